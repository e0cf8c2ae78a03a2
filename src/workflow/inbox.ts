import type { Task } from "../task/task.ts";

export type Origin = {
  source?: string;
  /** Overrides the match rules. */
  group?: string;
  /** It may have been handed in before, so Siebel is asked before it is routed. */
  stale?: boolean;
};

/** Where every source hands in its tasks. Both calls resolve once on disk, or throw DiskFault. */
export interface Inbox {
  /** Calls about one MediaURL take effect in their order. */
  accept(task: Task, origin?: Origin): Promise<"stored" | "repeat">;
  remove(mediaUrl: string, origin?: Origin): Promise<void>;
}
