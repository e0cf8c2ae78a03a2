import type { ComponentChildren } from "preact";
import { overviewAddress } from "../address.ts";

type PanelProps = { title: string; aside?: ComponentChildren; children: ComponentChildren };

export function Panel({ title, aside, children }: PanelProps) {
  return (
    <section class="card panel" aria-label={title}>
      <div class="heading">
        <h2>{title}</h2>
        {aside}
      </div>
      <div class="table">{children}</div>
    </section>
  );
}

type Choice = {
  name: string;
  labels: Record<string, string>;
  chosen: string;
  params: URLSearchParams;
  address?: typeof overviewAddress;
};

/** Links that set one parameter of the page's address. */
export function Choices({ name, labels, chosen, params, address = overviewAddress }: Choice) {
  return (
    <div class="choices">
      {Object.entries(labels).map(([value, label]) => (
        <a key={value} href={address({ ...Object.fromEntries(params), [name]: value })} aria-current={value === chosen}>
          {label}
        </a>
      ))}
    </div>
  );
}
