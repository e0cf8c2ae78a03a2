import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import type { AgentView, TaskView } from "../routers/builtin/views.ts";
import type { DeskActions } from "../routers/create.ts";

/** For `router.agents`. */
export const SIMULATED_AGENTS = ["agent-1", "agent-2", "agent-3"].map((id) => ({
  id,
  skills: [],
  capacity: { "*": 2 },
}));

const REJECT_EVERY = 5;

const between = (least: number, most: number) => least + Math.random() * (most - least);
const profile = ({ skills, capacity }: AgentView) => JSON.stringify([skills, capacity]);

/** Plays every configured agent: they go ready, accept most offers and finish them in a few seconds. */
export function simulateAgents(router: DeskActions, { clock, log }: Context): { close(): void } {
  const greeted = new Set<string>();
  /** Each pause has a signal of its own, since Node warns of a leak when many listen to one. */
  const inHand = new Map<string, AbortController>();
  let offers = 0;
  let closed = false;

  /** Only when a colleague will take it, so that nobody watches a task wait for no visible reason. */
  function feelsLikeRejecting(agent: AgentView, task: TaskView): boolean {
    if (++offers % REJECT_EVERY !== 0 || task.returns.length > 0) return false;
    return router.agents().some((other) => other.id !== agent.id && other.ready && profile(other) === profile(agent));
  }

  async function handle(agent: AgentView, task: TaskView, signal: AbortSignal): Promise<void> {
    const offered = task.state === "offered";
    const reading = Math.min(between(1000, 2000), (task.expiresInMs ?? 0) / 2);
    await sleep(clock, offered ? reading : between(2000, 4000), signal);
    if (signal.aborted) return;
    if (!offered) return router.done(agent.id, task.ticketId);
    return router[feelsLikeRejecting(agent, task) ? "reject" : "accept"](agent.id, task.ticketId);
  }

  function look(agentId: string): void {
    if (closed || !router.account(agentId)) return;
    const { agent, tasks } = router.desk(agentId);
    // Someone who switches an agent off on the agent page is obeyed.
    if (!greeted.has(agentId) || agent.reason === "no-answer") void router.setReady(agentId, true);
    greeted.add(agentId);
    for (const task of tasks) {
      const key = JSON.stringify([agentId, task.ticketId, task.state]);
      if (inHand.has(key)) continue;
      const pause = new AbortController();
      inHand.set(key, pause);
      void handle(agent, task, pause.signal)
        .catch((error) => log.debug(`A simulated agent came too late: ${messageOf(error)}`, { agent: agentId }))
        .finally(() => {
          inHand.delete(key);
          look(agentId);
        });
    }
  }

  const stopWatching = router.watch(look);
  for (const { id } of router.agents()) look(id);
  return {
    close() {
      closed = true;
      stopWatching();
      for (const pause of inHand.values()) pause.abort();
    },
  };
}
