import type { Context } from "../../base/context.ts";
import type { WorkerSettings } from "../settings.ts";
import type { SiteModule } from "./messages.ts";
import { StepThread, type SiteCall } from "./thread.ts";

/** Runs step and handler modules, each call within `worker.stepTimeout`. */
export interface SiteCode {
  /** Throws Crash if the thread dies. With `alone`, the call has a thread of its own. */
  run(module: SiteModule, argument: unknown, call: SiteCall & { alone: boolean }): Promise<unknown>;
}

/** One thread for all steps and handlers, replaced when it dies, and one more for each suspect's call. */
export class StepThreads implements SiteCode {
  readonly #settings: WorkerSettings;
  readonly #context: Context;
  readonly #alive = new Set<StepThread>();
  #shared: StepThread | undefined;

  constructor(settings: WorkerSettings, context: Context) {
    this.#settings = settings;
    this.#context = context;
  }

  /**
   * Loads the modules into a new thread, which gets all later calls. `commit` is the caller's last step that may throw.
   * After a throw, nothing has changed.
   */
  async load(modules: SiteModule[], commit = () => {}): Promise<void> {
    let thread = modules.length > 0 ? this.#start() : undefined;
    try {
      await thread?.load(modules);
      commit();
      [thread, this.#shared] = [this.#shared, thread];
    } finally {
      thread?.retire();
    }
  }

  async run(module: SiteModule, argument: unknown, call: SiteCall & { alone: boolean }): Promise<unknown> {
    if (!call.alone) {
      if (!this.#shared || this.#shared.hasEnded) this.#shared = this.#start();
      return this.#shared.run(module, argument, call);
    }
    const thread = this.#start({ forOne: true });
    try {
      // A module that cannot be loaded is not the suspect's fault.
      await thread.load([module]);
      return await thread.run(module, argument, call);
    } finally {
      thread.retire();
    }
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#alive, (thread) => thread.end()));
  }

  #start(options?: { forOne: boolean }): StepThread {
    const thread = new StepThread(this.#settings, this.#context, options);
    this.#alive.add(thread);
    void thread.exited.then(() => this.#alive.delete(thread));
    return thread;
  }
}
