// The types for authors of step, router and handler modules.
export type { Call } from "./base/context.ts";
export type { Receipt } from "./kafka/broker.ts";
export type { EventRecord, SiebelEvent } from "./kafka/event.ts";
export type { Handler, HandlerCall } from "./kafka/handler.ts";
export type { PropertySet } from "./kafka/property-set.ts";
export type { Outcome, Router, RouterHost, RouterModule, Ticket } from "./routers/router.ts";
export type { Task } from "./task/task.ts";
export type { Step } from "./workflow/groups.ts";
