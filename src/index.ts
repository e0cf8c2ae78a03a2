// The types for authors of step and router modules.
export type { Call } from "./base/context.ts";
export type { Outcome, Router, RouterHost, RouterModule, Ticket } from "./routers/router.ts";
export type { Task } from "./task/task.ts";
export type { Step } from "./workflow/groups.ts";
