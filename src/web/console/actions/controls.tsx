// flush, pause, resume and sync.
import { counted, numberText } from "../../../base/counts.ts";
import type { FlushResult, PauseResult, SyncResult } from "../../../operations/api-types.ts";
import { aimText, type PauseAim } from "../../../operations/words.ts";
import { api } from "../../shared/api.ts";
import { ActionButton } from "./actions.tsx";
import type { Plan, Report } from "./dialog.tsx";

export const flushPlan: Plan = {
  title: "Retry now?",
  async preview() {
    const { events, destinations } = await api<FlushResult>("POST", "api/flush", { dryRun: true });
    if (events + destinations.length === 0) return { body: <p>Nothing is waiting for another try.</p> };
    const body = (
      <>
        {events > 0 && (
          <p>{counted(events, "event")} in Error or Paused would be tried at once, without waiting for the next try.</p>
        )}
        {destinations.length > 0 && <p>What is down would be tested at once: {destinations.join(", ")}.</p>}
      </>
    );
    async function run() {
      const result = await api<FlushResult>("POST", "api/flush", {});
      const tested = result.destinations.map((name) => ` Testing ${name}.`).join("");
      return { text: `Trying ${counted(result.events, "event")} again.${tested}` };
    }
    return { body, confirm: { label: "Retry now", run } };
  },
};

async function sync(dryRun: boolean): Promise<Report> {
  const { found, added, problems } = await api<SyncResult>("POST", "api/sync", { dryRun });
  const text = `Siebel has ${counted(found, "open task")}; ${numberText(added)} ${dryRun ? "would be " : ""}added to the spool.`;
  if (problems.length === 0) return { text };
  return {
    text: `${text} ${numberText(problems.length)} cannot be taken over, such as ${problems[0]}`,
    warning: true,
  };
}

export const syncPlan: Plan = {
  title: "Sync with Siebel?",
  async preview() {
    const body = (
      <>
        <p>
          <strong>{(await sync(true)).text}</strong>
        </p>
        <p>A sync adds and routes every task at 00 or 01 that the spool lacks, as each start does.</p>
      </>
    );
    return { body, confirm: { label: "Sync", run: () => sync(false) } };
  },
};

export const EVERYTHING: PauseAim = { scope: "all", name: "" };

export function pausePlan(action: "pause" | "resume", aim: PauseAim): Plan {
  const verb = action === "pause" ? "Pause" : "Resume";
  const send = (dryRun: boolean) =>
    api<PauseResult>("POST", `api/${action}`, { ...(aim.scope !== "all" && { [aim.scope]: aim.name }), dryRun });
  async function run() {
    await send(false);
    return { text: `${verb}d ${aimText(aim)}.` };
  }
  return {
    title: `${verb} ${aimText(aim)}?`,
    async preview() {
      const { pauses } = await send(true);
      const body = (
        <>
          <p>
            {action === "pause"
              ? "New tasks are still accepted and stored, and those at the router can still reach an agent. The rest of the work waits until you resume, even across a restart."
              : "The work that has been waiting goes on at once."}
          </p>
          <p class="muted">Paused after this: {pauses.map(aimText).join(", ") || "nothing"}.</p>
        </>
      );
      return { body, confirm: { label: verb, run } };
    },
  };
}

export function PauseButton({ aim, paused, disabled }: { aim: PauseAim; paused: boolean; disabled?: boolean }) {
  const verb = paused ? "Resume" : "Pause";
  return (
    <ActionButton
      small
      disabled={disabled}
      label={`${verb} ${aimText(aim)}`}
      action={pausePlan(paused ? "resume" : "pause", aim)}
    >
      {verb}
    </ActionButton>
  );
}
