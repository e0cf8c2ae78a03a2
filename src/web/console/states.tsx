import type { StateOrDone } from "../../operations/api-types.ts";
import type { State } from "../../spool/states.ts";

type Look = { label: string; tone: "" | "accent" | "good" | "warning" | "danger"; meaning: string };

/** In the order of the overview's columns. */
export const STATES: Record<StateOrDone, Look> = {
  evt: { label: "Queued", tone: "", meaning: "Waits for its turn" },
  xevt: { label: "Running", tone: "accent", meaning: "Its steps are running" },
  waiting: {
    label: "Waiting",
    tone: "accent",
    meaning: "Waits for an agent, for capacity at the router or for its time",
  },
  paused: { label: "Paused", tone: "warning", meaning: "Its destination went down" },
  error: { label: "Error", tone: "danger", meaning: "A step failed, and is tried again" },
  "retry.evt": { label: "Retry", tone: "warning", meaning: "Was running at a crash, and is tried once more" },
  "retry.xevt": {
    label: "Retry running",
    tone: "warning",
    meaning: "Was running at a crash, and its step now runs alone",
  },
  crash: { label: "Crash", tone: "danger", meaning: "Parked after two crashes" },
  failed: { label: "Failed", tone: "danger", meaning: "Parked as unreadable" },
  hold: { label: "On hold", tone: "warning", meaning: "Parked by an administrator" },
  done: { label: "Done", tone: "good", meaning: "Finished, and kept in the history" },
};

export const SPOOL_STATES = Object.keys(STATES).filter((state) => state !== "done") as State[];

export function StateBadge({ state }: { state: StateOrDone }) {
  const { label, tone, meaning } = STATES[state];
  return (
    <span class={`badge state ${tone}`} title={meaning}>
      {label}
    </span>
  );
}
