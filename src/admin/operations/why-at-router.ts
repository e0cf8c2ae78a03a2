import { DEFAULT_GROUP } from "../../spool/layout.ts";
import { foldText } from "../../task/task.ts";
import type { TaskFact } from "../../workflow/story.ts";
import type { Reading } from "./event.ts";
import type { View } from "./view.ts";
import type { Why } from "./why.ts";
import { counted } from "./words.ts";

/** What the built-in router knows of a task in its queue. It looks at every agent, so it is for one task at a time. */
export function explainAtRouter({ live }: View, { entry, file, story }: Reading): Why | undefined {
  const router = live?.builtin;
  if (!router || entry?.state !== "waiting" || !story || story.removal) return undefined;
  const { ticket, reference, routed } = story.attempt;
  if (reference === undefined || routed) return undefined;
  const hasOffer = (id: string) => router.desk(id).tasks.some(({ ticketId }) => ticketId === ticket);
  const agent = router.agents().find(({ id, offered }) => offered > 0 && hasOffer(id));
  if (agent) return { why: `It is offered to ${agent.id}, who has not answered yet.` };

  const submit = (file?.facts as TaskFact[] | undefined)?.findLast((each) => each.fact === "ticket");
  const queues = router.queues();
  const named = (wanted = "") => queues.find(({ name }) => foldText(name) === foldText(wanted));
  const queue = named(submit?.scriptSelector) ?? named(DEFAULT_GROUP);
  if (!queue) return undefined;
  const place = `It waits in the queue ${queue.name} (${counted(queue.waiting, "task")})`;
  if (queue.readyAgents > 0)
    return { why: `${place} until one of ${counted(queue.readyAgents, "ready agent")} can take it.` };
  return { why: `${place}, and no agent for it is ready.`, remedy: "Have an agent with the queue's skills go ready." };
}
