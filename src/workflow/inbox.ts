import type { Task } from "../task/task.ts";

/** Where every source hands in its tasks. Both calls resolve once on disk, or throw DiskFault. */
export interface Inbox {
  /** `group` overrides the match rules. Calls about one MediaURL take effect in their order. */
  accept(task: Task, options?: { source?: string; group?: string }): Promise<"stored" | "repeat">;
  remove(mediaUrl: string, options?: { source?: string }): Promise<void>;
}
