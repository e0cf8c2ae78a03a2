import { counted } from "../base/counts.ts";
import type { BuiltinRouter } from "../routers/builtin/router.ts";
import { DEFAULT_GROUP } from "../spool/layout.ts";
import { foldText } from "../task/task.ts";
import type { TaskFact } from "../workflow/task-state.ts";
import type { Reading } from "./event.ts";

export type Why = { why: string; remedy?: string };

/** Looks at the built-in router once, and gives what it knows of each task in its queues. */
export function askRouter(router: BuiltinRouter): (reading: Reading) => Why | undefined {
  const queues = new Map(router.queues().map((queue) => [foldText(queue.name), queue]));
  const busy = router.agents().filter(({ offered }) => offered > 0);
  const holders = new Map(busy.flatMap(({ id }) => router.desk(id).tasks.map(({ ticketId }) => [ticketId, id])));

  return ({ entry, file, taskState }) => {
    if (entry?.state !== "waiting" || !taskState || taskState.removal) return undefined;
    const { ticket, reference, routed } = taskState.attempt;
    if (reference === undefined || routed) return undefined;
    if (holders.has(ticket)) return { why: `It is offered to ${holders.get(ticket)}, who has not answered yet.` };
    const submit = (file?.facts as TaskFact[] | undefined)?.findLast((each) => each.fact === "ticket");
    const queue = queues.get(foldText(submit?.scriptSelector ?? "")) ?? queues.get(DEFAULT_GROUP);
    if (!queue) return undefined;
    const { name, waiting, readyAgents } = queue;
    const place = `It waits in the queue ${name} (${counted(waiting, "task")})`;
    if (readyAgents > 0) return { why: `${place}; ${counted(readyAgents, "agent")} ready, but none free for it yet.` };
    return {
      why: `${place}, and no agent for it is ready.`,
      remedy: "Have an agent with the queue's skills go ready.",
    };
  };
}
