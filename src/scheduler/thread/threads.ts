import type { Context } from "../../base/context.ts";
import type { Problem } from "../../base/notices.ts";
import type { WorkerSettings } from "../settings.ts";
import type { SiteModule } from "./messages.ts";
import { StepThread, type SiteCall } from "./thread.ts";

const SPARE_KEPT = 5000;

/** Runs step and handler modules, each call within `worker.stepTimeout`. */
export interface SiteCode {
  /** Throws Crash if the thread dies. With `alone`, the call has a thread of its own. */
  run(module: SiteModule, argument: unknown, call: SiteCall & { alone: boolean }): Promise<unknown>;
}

/** One thread for all steps and handlers, replaced when it dies, and another in which a suspect's call runs alone. */
export class StepThreads implements SiteCode {
  readonly #settings: WorkerSettings;
  readonly #context: Context;
  readonly #alive = new Set<StepThread>();
  #shared: StepThread | undefined;
  #spare: { thread: StepThread; cancel(this: void): void } | undefined;
  #loads = 0;
  /** The module that killed an idle thread is there until a reload. */
  #idleDeath: Problem | undefined;

  constructor(settings: WorkerSettings, context: Context) {
    this.#settings = settings;
    this.#context = context;
    context.notices.addSource(() => [this.#idleDeath]);
    context.notices.listen((notice) => {
      if (notice.type !== "trouble" || notice.code !== "thread-died") return;
      this.#idleDeath = { level: "notice", code: notice.code, message: notice.message, remedy: notice.remedy };
    });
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
      this.#loads++;
      this.#idleDeath = undefined;
      this.#takeSpare()?.retire();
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
    const thread = this.#takeSpare() ?? this.#start({ forOne: true });
    const loads = this.#loads;
    let isClean = false;
    try {
      // A module that cannot be loaded is not the suspect's fault.
      await thread.load([module]);
      const result = await thread.run(module, argument, call);
      isClean = await thread.isIdle();
      return result;
    } finally {
      if (isClean && loads === this.#loads) this.#keep(thread);
      else thread.retire();
    }
  }

  /** A thread takes long to start, so one in which nothing is left that could crash serves the next suspect too. */
  #keep(thread: StepThread): void {
    this.#takeSpare()?.retire();
    this.#spare = { thread, cancel: this.#context.clock.after(SPARE_KEPT, () => this.#takeSpare()?.retire()) };
  }

  #takeSpare(): StepThread | undefined {
    const { thread, cancel } = this.#spare ?? {};
    cancel?.();
    this.#spare = undefined;
    return thread?.hasEnded ? undefined : thread;
  }

  async close(): Promise<void> {
    this.#takeSpare();
    await Promise.all(Array.from(this.#alive, (thread) => thread.end()));
  }

  #start(options?: { forOne: boolean }): StepThread {
    const thread = new StepThread(this.#settings, this.#context, options);
    this.#alive.add(thread);
    void thread.exited.then(() => this.#alive.delete(thread));
    return thread;
  }
}
