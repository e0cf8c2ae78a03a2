import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import { unlessAborted } from "../base/abort.ts";
import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { DatabaseDown, type ClusterState } from "./database.ts";

export const BEAT_EVERY = 250;
/** With the above, a sender hears within 2 s that the database hangs. */
const LONGEST_SILENCE = 1500;

/** A node's signs of life, and what it learns by them: whether the database answers, and who leads. */
export class Pulse {
  /** The last that was read. */
  state: ClusterState | undefined;
  outage: { cause: string; since: number } | undefined;
  /** In elapsed time. */
  upSince: number;
  readonly #beat: () => Promise<ClusterState>;
  readonly #context: Context;
  #up = new AbortController();
  #sameLeader = new AbortController();

  constructor(beat: () => Promise<ClusterState>, context: Context) {
    this.#beat = beat;
    this.#context = context;
    this.upSince = context.clock.elapsed();
  }

  /** It aborts, with a DatabaseDown, when an outage begins. */
  get whileUp(): AbortSignal {
    return this.#up.signal;
  }

  /** It aborts when the term of `state.leader` is over. */
  get whileSameLeader(): AbortSignal {
    return this.#sameLeader.signal;
  }

  /** Throws what is no outage. */
  async beat(): Promise<void> {
    let isOver = false;
    // The reply may lie unread, if it is this process that has stalled.
    const onSilence = () =>
      setImmediate().then(() => isOver || this.#down(`no answer for ${LONGEST_SILENCE / 1000} s`));
    const cancel = this.#context.clock.after(LONGEST_SILENCE, () => void onSilence());
    try {
      this.#hear(await this.#beat());
    } catch (error) {
      if (!(error instanceof DatabaseDown)) throw error;
      this.#down(error.message);
    } finally {
      isOver = true;
      cancel();
    }
  }

  async keepBeating(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await unlessAborted(signal, () => this.beat()).catch((error) => signal.aborted || Promise.reject(error));
      await sleep(this.#context.clock, BEAT_EVERY, signal);
    }
  }

  #hear(state: ClusterState): void {
    const { clock, log } = this.#context;
    if (this.outage) {
      log.info("The database answers again.");
      [this.outage, this.#up, this.upSince] = [undefined, new AbortController(), clock.elapsed()];
    }
    const isSame = state.leader?.term === this.state?.leader?.term;
    this.state = state;
    if (isSame) return;
    this.#sameLeader.abort();
    this.#sameLeader = new AbortController();
    setMaxListeners(0, this.#sameLeader.signal);
  }

  #down(cause: string): void {
    const { clock, log } = this.#context;
    if (!this.outage) log.error(`The database does not answer, so this node takes no tasks: ${cause}`);
    this.outage = { cause, since: this.outage?.since ?? clock.now() };
    this.#up.abort(new DatabaseDown(`the database does not answer: ${cause}`));
  }
}
