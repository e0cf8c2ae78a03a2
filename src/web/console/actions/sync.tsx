import { counted } from "../../../base/counts.ts";
import type { SyncResult } from "../../../operations/api-types.ts";
import { capitalised, SYNC_CHANGES, syncLines } from "../../../operations/words.ts";
import { api } from "../../shared/api.ts";
import type { Plan, Report } from "./dialog.tsx";
import { Effects, type Effect } from "./effects.tsx";

const effectOf = ({ key, change, subject }: SyncResult["tasks"][number]): Effect => ({
  name: key,
  about: <bdi>{subject}</bdi>,
  says: capitalised(SYNC_CHANGES[change]),
});

function summaryOf(result: SyncResult, dryRun: boolean): string {
  const { problems } = result;
  const odd = `${counted(problems.length, "task")} cannot be taken over, such as ${problems[0]}`;
  return [...syncLines(result, dryRun), ...(problems.length > 0 ? [odd] : [])].join(" ");
}

async function carryOut(upTo: string | undefined, reason: string): Promise<Report> {
  const result = await api<SyncResult>("POST", "api/sync", { upTo, reason });
  const overtaken = result.tasks.filter(({ change }) => change === "none");
  return {
    text: summaryOf(result, false),
    details: <Effects label="Left alone" effects={overtaken.map(effectOf)} />,
    warning: result.problems.length + overtaken.length > 0,
  };
}

export const syncPlan: Plan = {
  title: "Sync with Siebel?",
  route: "POST /api/sync",
  async preview() {
    const dry = await api<SyncResult>("POST", "api/sync", { dryRun: true });
    const total = dry.added + (dry.rechecked ?? 0);
    const body = (
      <>
        <p>
          <strong>{summaryOf(dry, true)}</strong>
        </p>
        <Effects label="What would happen to each" effects={dry.tasks.map(effectOf)} total={total} />
      </>
    );
    // With no task to change, a sync still renews what the status says of Siebel's lists.
    return { body, confirm: { label: "Sync", run: (reason) => carryOut(dry.upTo, reason) } };
  },
};
