import type { Clock } from "../../base/clock.ts";
import type { Agent } from "./agent.ts";

/** Long enough for a reload, a browser's restart or a short break in the network. */
const ABSENT_AFTER = 60_000;

/** Notices when nothing has followed an agent's desk for a minute: no page, and no program. */
export class Presence {
  readonly #clock: Clock;
  readonly #onAbsent: (agent: Agent) => void;
  readonly #desks = new Map<Agent, { followers: number; pages: number; cancelTimer?: () => void }>();
  #closed = false;

  constructor(clock: Clock, onAbsent: (agent: Agent) => void) {
    this.#clock = clock;
    this.#onAbsent = onAbsent;
  }

  hasPage(agent: Agent): boolean {
    return Boolean(this.#desks.get(agent)?.pages);
  }

  /** The desk is followed until the result is called. */
  attend(agent: Agent, isPage = false): () => void {
    const desk = this.#desks.get(agent) ?? { followers: 0, pages: 0 };
    this.#desks.set(agent, desk);
    desk.cancelTimer?.();
    desk.followers++;
    desk.pages += Number(isPage);
    return () => {
      desk.pages -= Number(isPage);
      if (--desk.followers > 0 || this.#closed) return;
      desk.cancelTimer = this.#clock.after(ABSENT_AFTER, () => {
        this.#desks.delete(agent);
        this.#onAbsent(agent);
      });
    };
  }

  /** The minute begins anew. */
  touch(agent: Agent): void {
    this.attend(agent)();
  }

  close(): void {
    this.#closed = true;
    for (const { cancelTimer } of this.#desks.values()) cancelTimer?.();
  }
}
