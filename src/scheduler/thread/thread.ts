import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { createBirpc } from "birpc";
import { unlessAborted } from "../../base/abort.ts";
import { sleep, within } from "../../base/clock.ts";
import type { Call, Context } from "../../base/context.ts";
import { codeOf, Crash, messageOf, UserError, withoutMessage } from "../../base/errors.ts";
import { inPackage } from "../../base/package.ts";
import type { WorkerSettings } from "../settings.ts";
import { pack, unpack, type DaemonSide, type SiteModule, type ThreadSide } from "./messages.ts";

/** The built file, also when this one runs from src/. */
const MAIN = inPackage("dist/scheduler/thread/main.js");
/** How long a thread may take to confirm that a step is given up. */
const ANSWERS_WITHIN = 1000;
const EXITS_WITHIN = 2000;
/** However short the deadline of a step is. */
const LOADS_WITHIN = 60_000;

export type SiteCall = Call & {
  /** Names the step in a message. */
  name: string;
  /** The module finds these beside `signal` in its second argument. */
  extras?: object;
  /** A name stands for the same function in every call. */
  callbacks?: Record<string, (argument: never) => Promise<unknown>>;
};

/** One worker thread. Once it has died, its calls throw Crash. */
export class StepThread {
  readonly exited: Promise<unknown>;
  readonly #worker: Worker;
  readonly #remote;
  readonly #calls = new Set<number>();
  /** They outlast the calls, since a module may keep them. */
  readonly #callbacks: NonNullable<SiteCall["callbacks"]> = {};
  readonly #settings: WorkerSettings;
  readonly #context: Context;
  #lastId = 0;
  #retired = false;
  #ended: Promise<void> | undefined;

  /** With `forOne`, it runs one step at a time. */
  constructor(settings: WorkerSettings, context: Context, { forOne = false } = {}) {
    this.#settings = settings;
    this.#context = context;
    const resourceLimits = { maxOldGenerationSizeMb: settings.stepHeapMegabytes };
    const worker = (this.#worker = new Worker(MAIN, { resourceLimits }));
    const callBack: DaemonSide["callBack"] = (name, argument) =>
      pack(async () => this.#callbacks[name]?.(argument as never));
    this.#remote = createBirpc<ThreadSide, DaemonSide>(
      { callBack },
      {
        post: (message) => worker.postMessage(message),
        on: (listener) => void worker.on("message", listener),
        timeout: -1,
      },
    );
    this.exited = new Promise((resolve) => worker.on("exit", resolve));
    // A turn later, so that the calls whose results came with the news have ended.
    const soon = (how: () => string) => void setImmediate().then(() => this.#die(how()));
    worker.on("exit", (code) => soon(() => `exited with code ${code}`));
    worker.on("error", (error) => soon(() => this.#describe(error, forOne && this.#calls.size > 0)));
  }

  get hasEnded(): boolean {
    return this.#ended !== undefined;
  }

  /** Throws UserError. */
  async load(modules: SiteModule[]): Promise<void> {
    const { clock } = this.#context;
    for (const module of modules) {
      const limit = Math.max(LOADS_WITHIN, this.#settings.stepTimeout);
      const packed = await within(clock, limit, "loading", this.#remote.load(module)).catch((error) => {
        throw new UserError(`Cannot load the ${module.role}, ${module.path}: ${messageOf(error)}`);
      });
      if ("message" in packed) throw new UserError(packed.message);
    }
  }

  async run(module: SiteModule, argument: unknown, call: SiteCall): Promise<unknown> {
    const { name, signal, extras = {}, callbacks = {} } = call;
    const { stepTimeout } = this.#settings;
    const id = ++this.#lastId;
    const givenUp = new AbortController();
    const late = () => givenUp.abort(new Error(`${name} passed its deadline of ${stepTimeout / 1000} s`));
    const stop = () => givenUp.abort(signal.reason);
    const cancelDeadline = this.#context.clock.after(stepTimeout, late);
    signal.addEventListener("abort", stop);
    this.#calls.add(id);
    Object.assign(this.#callbacks, callbacks);
    try {
      const start = () => this.#remote.run(id, module, argument, extras, Object.keys(callbacks));
      return unpack(await unlessAborted(givenUp.signal, start));
    } catch (error) {
      if (givenUp.signal.aborted) await this.#abort(id, messageOf(error));
      throw error;
    } finally {
      cancelDeadline();
      signal.removeEventListener("abort", stop);
      this.#calls.delete(id);
      if (this.#retired) this.retire();
    }
  }

  /** Whether no timer, socket or other work is left in it. */
  isIdle(): Promise<boolean> {
    return within(this.#context.clock, ANSWERS_WITHIN, "the answer", this.#remote.isIdle()).catch(() => false);
  }

  /** Ends it once its calls have ended. */
  retire(): void {
    this.#retired = true;
    if (this.#calls.size === 0) void this.end();
  }

  /** Its calls throw `reason`. */
  end(reason = new Error("the step's thread was ended")): Promise<void> {
    this.#remote.$close(reason);
    return (this.#ended ??= this.#terminate());
  }

  /** A thread that does not confirm is spinning or blocked. */
  async #abort(id: number, reason: string): Promise<void> {
    const answered = new AbortController();
    const answer = this.#remote.abort(id, reason).finally(() => answered.abort());
    const watch = async () => {
      await sleep(this.#context.clock, ANSWERS_WITHIN, answered.signal);
      // If this thread was the busy one, the answer has yet to be read.
      await setImmediate();
      if (!answered.signal.aborted) this.#die("stopped answering");
    };
    await Promise.all([answer, watch()]);
  }

  /** An error's message can quote a customer, whose words can be taken out only if it is known who that is. */
  #describe(error: unknown, withMessage: boolean): string {
    if (codeOf(error) === "ERR_WORKER_OUT_OF_MEMORY") return "filled its heap (worker.stepHeapMegabytes)";
    const { kind, frames } = withoutMessage(error);
    const place = /(file:\S+:\d+):\d+\)?$/m.exec(frames)?.[1];
    return `threw an uncaught ${kind}${place ? ` at ${place}` : ""}${withMessage ? `: ${messageOf(error)}` : ""}`;
  }

  #die(how: string): void {
    if (this.#ended) return;
    const cause = `the step's thread ${how}`;
    // Otherwise the strikes of its events tell of it.
    if (this.#calls.size === 0 && !this.#retired) {
      const message = `While no step ran, ${cause}. It is replaced.`;
      const remedy = "Mend the step or handler module that leaves work behind, and reload the config.";
      this.#context.log.error(message);
      this.#context.notices.emit({ type: "trouble", code: "thread-died", message, remedy });
    }
    void this.end(new Crash(cause));
  }

  /** Node cannot end a thread that is blocked in a system call, and would wait for it at exit. */
  async #terminate(): Promise<void> {
    const { clock, log } = this.#context;
    const kill = () => process.kill(process.pid, "SIGKILL");
    await within(clock, EXITS_WITHIN, "ending", this.#worker.terminate()).catch(() => {
      log.warn("A step is blocked in a system call. If it still is when evtspool stops, the process ends by SIGKILL.");
      process.once("exit", kill);
      void this.exited.then(() => process.off("exit", kill));
    });
  }
}
