import { backoff } from "../base/clock.ts";
import { BadInput } from "../base/errors.ts";
import type { Entry } from "../spool/catalog.ts";
import type { EventFile } from "../spool/event-file.ts";
import { readTask, routeTime, TASK_FIELDS, type Task } from "../task/task.ts";
import type { EventType, Next, Step, StepCall } from "../scheduler/event-type.ts";
import { decide, type Action } from "./decide.ts";
import { ROUTER, SIEBEL, type Parts } from "./parts.ts";
import type { Statuses } from "./statuses.ts";
import { HOLD_REASON, isClosing, foldTask, tryReadTask, type TaskState, type TaskFact } from "./task-state.ts";
import type { Tickets } from "./tickets.ts";

/** A shorter subject would be found in ordinary words. */
const SHORTEST_SCRUBBED = 4;

const step = (name: string, needs: string | undefined, run: Step["run"]): Step => ({ type: "step", name, needs, run });

/** Turns the workflow's decisions into steps for the scheduler. */
export class TaskEvents implements EventType {
  readonly needs = SIEBEL;
  readonly #parts: Parts;
  readonly #statuses: Statuses;
  readonly #tickets: Tickets;
  readonly left: (entry: Entry) => void;

  constructor(parts: Parts, statuses: Statuses, tickets: Tickets, left: (entry: Entry) => void) {
    this.#parts = parts;
    this.#statuses = statuses;
    this.#tickets = tickets;
    this.left = left;
  }

  action(entry: Entry, taskState: TaskState): Action {
    const { clock, groups, settings, timeZone } = this.#parts;
    const pause =
      taskState.refusals === 0 ? 0 : backoff(taskState.refusals, settings.firstRetry, settings.longestRetry);
    const now = clock.now();
    // A return that seems to lie ahead means that the clock was set back.
    const returnedAt = taskState.previous && taskState.previous.at <= now ? taskState.previous.at : 0;
    return decide(taskState, {
      now,
      mustQuery: this.#statuses.mustQuery(entry, taskState),
      steps: groups.get(entry.group).stepNames,
      submitAt: Math.max(routeTime(taskState.task, timeZone) ?? 0, returnedAt + pause),
      ...this.#tickets.situation(entry, taskState),
    });
  }

  next(entry: Entry, file: EventFile): Next {
    const taskState = foldTask(file);
    const [statuses, tickets] = [this.#statuses, this.#tickets];
    const twin = this.#twinOf(entry, taskState);
    if (twin) return step("compare", undefined, () => this.#setOneAside(entry, twin));
    const action = this.action(entry, taskState);
    switch (action.do) {
      case "queryStatus":
        return step("QueryTaskById", SIEBEL, (call) => statuses.queryStatus(entry, taskState, call));
      case "updateStatus":
        return step(`UpdateTaskById(${action.status})`, SIEBEL, (call) =>
          statuses.updateStatus(entry, taskState, action.status, tickets.scriptSelectorOf(entry, taskState), call),
        );
      case "step":
        return step(action.name, action.name, (call) => this.#runModule(entry, taskState.task, action.name, call));
      case "find":
      case "submit":
        // A find that only serves a removal or an agent's open task takes up no room.
        if (!taskState.removal && !taskState.attempt.routed && !tickets.room.admits(entry)) return { type: "wait" };
        return step(action.do, ROUTER, (call) => tickets[action.do as "find" | "submit"](entry, taskState, call));
      case "resume":
        return step("resume", undefined, ({ record }) => {
          const { ticket } = taskState.attempt;
          if (!tickets.wasWithdrawn(ticket)) return tickets.resume(entry, taskState, action.reference);
          return record<TaskFact>({ fact: "outcome", ticket, outcome: { type: "returned", reason: HOLD_REASON } });
        });
      case "cancel":
        return step("cancel", ROUTER, (call) => tickets.cancel(entry, taskState, action.reference, call));
      case "wait":
        return { type: "wait", until: action.until, proven: action.for === "agent" };
      case "finish":
        return { type: "done", result: action.result, status: action.status };
    }
  }

  scrub(message: string, { header }: EventFile): string {
    const subject: unknown = (header.task as Partial<Task> | undefined)?.Subject;
    const words = typeof subject === "string" ? subject.trim() : "";
    if (words.length < SHORTEST_SCRUBBED) return message;
    const inQuery = new URLSearchParams({ "": words }).toString().slice(1);
    const spellings = [
      words,
      JSON.stringify(words).slice(1, -1),
      inQuery,
      encodeURIComponent(words.replace(/\p{Cs}/gu, "")),
    ];
    return spellings.reduce((text, spelling) => text.replaceAll(spelling, "[subject]"), message);
  }

  async #runModule(entry: Entry, task: Task, name: string, { signal, record }: StepCall): Promise<void> {
    const { groups, timeZone } = this.#parts;
    const returned: unknown = await groups.get(entry.group).steps.get(name)?.({ ...task }, { signal });
    signal.throwIfAborted();
    const changes = Object.entries(typeof returned === "object" ? { ...returned } : {}).filter(
      ([field, value]) => field !== "MediaURL" && TASK_FIELDS.some((each) => each === field) && value !== undefined,
    );
    const fields = Object.fromEntries(changes) as Partial<Task>;
    try {
      readTask({ ...task, ...fields }, timeZone);
    } catch (error) {
      throw error instanceof BadInput ? new Error(`it returned a bad field: ${error.message}`) : error;
    }
    await record<TaskFact>({ fact: "step", step: name, ...(changes.length > 0 && { fields }) });
  }

  /** A later file follows a task that is closing. Beside one that is not, it is a second file for the same task. */
  #twinOf(entry: Entry, taskState: TaskState): Entry | undefined {
    const { catalog, history } = this.#parts.spool;
    if (isClosing(taskState)) return undefined;
    return catalog.byKey(entry.key).find(({ id, ignored }) => id > entry.id && !ignored && !history.has(id));
  }

  #setOneAside(entry: Entry, twin: Entry): Promise<void> {
    const { spool } = this.#parts;
    return spool.locked(entry.key, async () => {
      const taskState = (await tryReadTask(spool, twin))?.taskState;
      if (!taskState) return void (twin.ignored = true);
      const loser = twin.open || taskState.everUpdated || isClosing(taskState) ? entry : twin;
      if (!(await spool.locate(loser))) return;
      await spool.setAside(loser, loser.group, spool.pathOf(loser));
      spool.forget(loser);
    });
  }
}
