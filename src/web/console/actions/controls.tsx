// flush, pause and resume.
import { counted } from "../../../base/counts.ts";
import type { FlushResult, PauseResult, PauseTarget, Test } from "../../../operations/api-types.ts";
import { aimText, testText, type PauseAim } from "../../../operations/words.ts";
import { api } from "../../shared/api.ts";
import { withoutCommand } from "../../shared/parts.tsx";
import { ActionButton } from "./actions.tsx";
import type { Plan, Report } from "./dialog.tsx";

function reportOf(done: string, tests: Test[] = []): Report {
  const text = [done, ...tests.map((test) => withoutCommand(testText(test)))].join(" ").trim();
  return { text: text || "Nothing was waiting any more.", warning: tests.some(({ outcome }) => outcome === "down") };
}

export const flushPlan: Plan = {
  title: "Retry now?",
  route: "POST /api/flush",
  async preview() {
    const { events, destinations } = await api<FlushResult>("POST", "api/flush", { dryRun: true });
    if (events + destinations.length === 0) return { body: <p>Nothing is waiting for another try.</p> };
    const body = (
      <>
        {events > 0 && (
          <p>{counted(events, "event")} in Error or Paused would be tried at once, without waiting for the next try.</p>
        )}
        {destinations.length > 0 && (
          <p>What is down would be tested at once: {destinations.join(", ")}. That can take a minute.</p>
        )}
      </>
    );
    async function run(reason: string) {
      const result = await api<FlushResult>("POST", "api/flush", { reason });
      return reportOf(result.events > 0 ? `Trying ${counted(result.events, "event")} again.` : "", result.tests);
    }
    return { body, confirm: { label: "Retry now", run } };
  },
};

/** After a refused login nothing calls Siebel, lest the account be locked, until it is resumed. */
export const logInPlan: Plan = {
  title: "Log in to Siebel again?",
  route: "POST /api/resume",
  async preview() {
    async function run(reason: string) {
      const { tests, pauses } = await api<PauseResult>("POST", "api/resume", {
        destination: "siebel",
        keepPause: true,
        reason,
      });
      if (pauses.some(({ scope, name }) => scope === "destination" && name === "siebel"))
        return { text: "Siebel is paused. The login is tried when it is resumed.", warning: true };
      const refused = tests?.some(({ outcome }) => outcome !== "up");
      return refused ? reportOf("The login did not work.", tests) : { text: "Siebel has accepted the login." };
    }
    const body = (
      <p>The configured login is tried once more. Each refusal brings Siebel nearer to locking the account.</p>
    );
    return { body, confirm: { label: "Log in", run } };
  },
};

export const EVERY_GROUP: PauseAim = { scope: "all", name: "" };

export function pausePlan(action: "pause" | "resume", aim: PauseAim): Plan {
  const verb = action === "pause" ? "Pause" : "Resume";
  const target: PauseTarget = aim.scope === "all" ? { everyGroup: true } : { [aim.scope]: aim.name };
  const send = (rest: object) => api<PauseResult>("POST", `api/${action}`, { ...target, ...rest });
  const run = async (reason: string) => reportOf(`${verb}d ${aimText(aim)}.`, (await send({ reason })).tests);
  return {
    title: `${verb} ${aimText(aim)}?`,
    route: `POST /api/${action}`,
    async preview() {
      const { pauses } = await send({ dryRun: true });
      const body = (
        <>
          <p>
            {action === "pause"
              ? "New tasks are still accepted and stored, and those at the router can still reach an agent. The rest of the work waits until you resume, even across a restart."
              : "The work that waits for just this pause goes on at once."}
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
