import type { ComponentChildren } from "preact";
import { numberText } from "../../../base/counts.ts";

export type Effect = { name: string; about: ComponentChildren; says: string; muted?: boolean };

/** What an action would do, or did not do, to each event. `total` includes those that the daemon did not name. */
export function Effects({
  label,
  effects,
  total = effects.length,
}: {
  label: string;
  effects: Effect[];
  total?: number;
}) {
  if (total === 0) return null;
  return (
    <div class="effects" tabIndex={0} role="group" aria-label={label}>
      <table>
        <tbody>
          {effects.map(({ name, about, says, muted }, index) => (
            <tr key={index}>
              <th scope="row">{name}</th>
              <td>{about}</td>
              <td class={muted ? "muted" : ""}>{says}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {total > effects.length && <p class="muted">and {numberText(total - effects.length)} more</p>}
    </div>
  );
}
