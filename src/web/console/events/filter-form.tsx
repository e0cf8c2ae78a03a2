import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Filter } from "../../../operations/api-types.ts";
import { eventsAddress } from "../address.ts";
import { SPOOL_STATES, STATES } from "../states.tsx";
import { readFilter, TEXT_PARTS, type TextPart } from "./filter.ts";

const MORE: Partial<Record<TextPart, string>> = {
  sender: "",
  subject: "",
  error: "",
  olderThan: "30m, 2h, 1d",
  newerThan: "30m, 2h, 1d",
  kind: "task",
};

type FilterFormProps = { filter: Filter; history: boolean; groups: string[]; onRepeat: () => void };

/** The address is the truth: the form writes it, and follows it when it changes. */
export function FilterForm({ filter, history, groups, onRepeat }: FilterFormProps) {
  const address = eventsAddress({ ...filter, history });
  const [draft, setDraft] = useState({ ...filter, history });
  const more = useRef<HTMLDetailsElement>(null);
  useLayoutEffect(() => {
    setDraft({ ...filter, history });
    if (more.current && Object.keys(MORE).some((name) => name in filter)) more.current.open = true;
  }, [address]);

  function go(change: Partial<typeof draft> = {}) {
    const next = { ...draft, ...change };
    setDraft(next);
    const params = new URLSearchParams(eventsAddress(next).split("?")[1]);
    const target = eventsAddress({ ...readFilter(params), history: next.history });
    if (target === location.hash) onRepeat();
    else location.hash = target;
  }

  const input = (name: TextPart, placeholder: string) => (
    <label key={name} class={`field ${name}-part`}>
      {TEXT_PARTS[name]}
      <input
        value={draft[name] ?? ""}
        placeholder={placeholder}
        onInput={({ currentTarget: { value } }) => setDraft((last) => ({ ...last, [name]: value }))}
      />
    </label>
  );
  const states = draft.state ?? [];

  return (
    <form
      class="card filters"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        go();
      }}
    >
      <div class="parts">
        {input("text", "MediaURL, sender, recipient, subject, agent or error")}
        <label class="field">
          Group
          <select value={draft.group ?? ""} onChange={(event) => go({ group: event.currentTarget.value })}>
            <option value="">All groups</option>
            {[...new Set([...groups, filter.group ?? ""])].filter(Boolean).map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <button class="button primary">Search</button>
        <a class="button" href={eventsAddress()} onClick={() => setDraft({ history: false })}>
          Clear
        </a>
      </div>
      <div class="row" role="group" aria-label="States">
        {[...SPOOL_STATES, "done" as const].map((state) => (
          <label key={state} class="chip" title={STATES[state].meaning}>
            <input
              type="checkbox"
              checked={states.includes(state)}
              onChange={() =>
                go({ state: states.includes(state) ? states.filter((each) => each !== state) : [...states, state] })
              }
            />
            {STATES[state].label}
          </label>
        ))}
        <label class="chip apart">
          <input
            type="checkbox"
            checked={states.length > 0 ? states.includes("done") : draft.history}
            disabled={states.length > 0}
            onChange={() => go({ history: !draft.history })}
          />
          History too
        </label>
      </div>
      <details ref={more}>
        <summary>More filters</summary>
        <div class="parts">{Object.entries(MORE).map(([name, hint]) => input(name as TextPart, hint))}</div>
      </details>
    </form>
  );
}
