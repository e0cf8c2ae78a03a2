// A task's clock: it starts at its arrival or its MCA_RouteTimeStamp, whichever is later, and stops when an agent accepts.
import { isoTime } from "../base/clock.ts";
import { receivedAt } from "../spool/names.ts";
import { routeTime, type Task } from "../task/task.ts";
import type { TimeStyle } from "../task/time.ts";
import type { Group } from "./groups.ts";
import { eventIdOf, type TaskState } from "./task-state.ts";

export const startOf = (arrived: number, task: Task, timeStyle: TimeStyle): number =>
  Math.max(arrived, routeTime(task, timeStyle) ?? 0);

export const arrivalOf = ({ came, attempt }: TaskState): number =>
  Date.parse(came ?? "") || receivedAt(eventIdOf(attempt.ticket));

export const clockStartOf = (state: TaskState, timeStyle: TimeStyle): number =>
  startOf(arrivalOf(state), state.task, timeStyle);

/** As stored. A task from before its group had a time to answer goes by the group as it is now. */
export const dueAtOf = (state: TaskState, group: Group, timeStyle: TimeStyle): number | undefined =>
  state.bare ? undefined : (state.dueAt ?? group.dueAt(clockStartOf(state, timeStyle)));

export const isoOf = (time: number | undefined): string | undefined => (time === undefined ? undefined : isoTime(time));
