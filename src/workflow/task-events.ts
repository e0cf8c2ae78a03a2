import { backoff } from "../base/clock.ts";
import { BadInput } from "../base/errors.ts";
import type { Router } from "../routers/router.ts";
import type { EventType, Need, Next, NextStep, StepCall } from "../scheduler/event-type.ts";
import { LOCAL_STEP } from "../scheduler/event-type.ts";
import type { Entry } from "../spool/catalog.ts";
import type { EventFile } from "../spool/event-file.ts";
import { STATUS } from "../task/status.ts";
import { readTask, routeTime, TASK_FIELDS, withoutSubject, type Task } from "../task/task.ts";
import { decide, type Decision } from "./decide.ts";
import { ROUTER, type Parts } from "./parts.ts";
import { UPDATE, verifiedStatus, VERIFY, type Statuses } from "./statuses.ts";
import { endAsRepeat, successorOf } from "./successors.ts";
import { stateOf, tryReadTask, tryStateOf, type TaskRecord } from "./task-record.ts";
import { HOLD_REASON, isClosing, type TaskFact, type TaskState } from "./task-state.ts";
import type { Tickets } from "./tickets.ts";

/** What the router holds is offered to agents through any pause. */
const RESUME: Need = { destination: "resume", internal: true, unpausable: true, inPlace: true };

const step = (name: string, need: Need, run: NextStep["run"]): NextStep => ({ type: "step", name, need, run });

/** Turns the workflow's decisions into steps for the scheduler. */
export class TaskEvents implements EventType {
  readonly #parts: Parts;
  readonly #given: { router: Router; statuses: Statuses; tickets: Tickets };

  constructor(parts: Parts, router: Router, statuses: Statuses, tickets: Tickets) {
    this.#parts = parts;
    this.#given = { router, statuses, tickets };
  }

  left(entry: Entry): void {
    void this.#given.tickets.withdraw(entry);
  }

  firstNeed(entry: Entry): Need {
    return entry.unverified && verifiedStatus(entry) === undefined ? VERIFY : UPDATE;
  }

  next(entry: TaskRecord, file: EventFile): Next {
    const state = stateOf(file);
    const { router, statuses, tickets } = this.#given;
    const twin = this.#twinOf(entry, state);
    if (twin) return step("compare", LOCAL_STEP, () => this.#setOneAside(entry, twin));
    const decision = this.#decide(entry, state);
    const scriptSelector = tickets.scriptSelectorOf(entry, state);
    const atRouter: Need = { destination: ROUTER, siteCode: router.isSiteCode };
    switch (decision.do) {
      case "queryStatus":
        return step("QueryTaskById", statuses.queryNeed(entry, state, scriptSelector), (call) =>
          statuses.queryStatus(entry, state, call),
        );
      case "updateStatus":
        return step(`UpdateTaskById(${decision.status})`, statuses.updateNeed(state), (call) =>
          statuses.updateStatus(entry, state, decision.status, call),
        );
      case "step":
        return step(decision.name, { destination: decision.name, siteCode: true, ownDeadline: true }, (call) =>
          this.#runModule(entry, state.task, decision.name, call),
        );
      case "find":
      case "submit": {
        // A find for a task that is closing needs no place, and a submit that never came back has one.
        const placed = isClosing(state) || entry.attempt?.heldFor;
        const limited = router.limits && (placed ? "rate" : "rate and place");
        return step(decision.do, { ...atRouter, lane: limited, limited }, (call) =>
          tickets[decision.do](entry, state, call),
        );
      }
      case "resume":
        return step("resume", { ...RESUME, siteCode: router.isSiteCode }, ({ record }) => {
          const { ticket } = state.attempt;
          if (!tickets.withdrawn.has(ticket)) return tickets.resume(entry, state, decision.reference);
          return record<TaskFact>({ fact: "outcome", ticket, outcome: { type: "returned", reason: HOLD_REASON } });
        });
      case "cancel":
        return step("cancel", atRouter, (call) => tickets.cancel(entry, state, decision.reference, call));
      case "wait":
        return { type: "wait", wait: decision.wait };
      case "finish":
        return this.#ending(entry, state, decision);
    }
  }

  interruptedStep({ group }: Entry, file: EventFile): string | undefined {
    const { attempt, stepsDone = [], returns = 0 } = tryStateOf(file) ?? {};
    if (attempt?.status !== STATUS.routing || attempt.reference !== undefined) return undefined;
    if (attempt.begun) return "submit";
    return returns > 0 ? undefined : this.#parts.groups.get(group).stepNames.find((name) => !stepsDone.includes(name));
  }

  scrub(message: string, { header }: EventFile): string {
    return withoutSubject(message, (header.task as Partial<Task> | undefined)?.Subject);
  }

  #decide(entry: Entry, state: TaskState): Decision {
    const { clock, groups, settings, timeStyle } = this.#parts;
    const pause = state.refusals === 0 ? 0 : backoff(state.refusals, settings.firstRetry, settings.longestRetry);
    const now = clock.now();
    // A return that seems to lie ahead means that the clock was set back.
    const returnedAt = state.previous && state.previous.at <= now ? state.previous.at : 0;
    return decide(state, {
      now,
      mustQuery: this.#given.statuses.mustQuery(entry, state),
      steps: groups.get(entry.group).stepNames,
      startAt: routeTime(state.task, timeStyle) ?? 0,
      resubmitAt: returnedAt + pause,
      ...this.#given.tickets.situation(entry, state),
    });
  }

  #ending(entry: Entry, state: TaskState, { result, status }: { result: string; status: string }): Next {
    const before = this.#parts.spool.history.latest(entry.key);
    // A NewTask is routed without a query after our own 03, but not after Siebel's.
    const foreign = status === STATUS.canceled && !state.removal && before?.status !== status;
    const unconfirmed = state.unconfirmed || before?.unconfirmed || undefined;
    return { type: "done", result, status: foreign ? undefined : status, unconfirmed };
  }

  async #runModule(entry: Entry, task: Task, name: string, { signal, alone, record }: StepCall): Promise<void> {
    const { groups, siteCode, timeStyle } = this.#parts;
    const module = groups.get(entry.group).steps.get(name);
    // A reload has taken the step away.
    if (!module) return;
    const returned = await siteCode.run(module, task, { name, signal, alone });
    signal.throwIfAborted();
    const changes = Object.entries(typeof returned === "object" ? { ...returned } : {}).filter(
      ([field, value]) => field !== "MediaURL" && TASK_FIELDS.some((each) => each === field) && value !== undefined,
    );
    const fields = Object.fromEntries(changes) as Partial<Task>;
    try {
      readTask({ ...task, ...fields }, timeStyle);
    } catch (error) {
      throw error instanceof BadInput ? new Error(`it returned a bad field: ${error.message}`) : error;
    }
    await record<TaskFact>({ fact: "step", step: name, ...(changes.length > 0 && { fields }) });
  }

  /** A later file follows a task that is closing. Beside one that is not, it is a second file for the same task. */
  #twinOf(entry: Entry, state: TaskState): Entry | undefined {
    return isClosing(state) || state.reopened ? undefined : successorOf(this.#parts.spool, entry);
  }

  #setOneAside(entry: Entry, twin: Entry): Promise<void> {
    const { spool } = this.#parts;
    return spool.withKey(entry.key, async (tx) => {
      const task = await tryReadTask(tx, twin);
      if (!task) return void (twin.ignored = true);
      const { state } = task;
      if (state.follows && !state.everUpdated && !state.removal)
        return endAsRepeat(this.#parts, tx, task, "the task has come back, and is being routed again");
      const loser = twin.open || state.everUpdated || isClosing(state) ? entry : twin;
      if (!(await tx.locate(loser))) return;
      await tx.setAside(loser, loser.group, spool.pathOf(loser));
      tx.forget(loser);
    });
  }
}
