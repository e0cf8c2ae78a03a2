import { backoff } from "../base/clock.ts";
import { BadInput } from "../base/errors.ts";
import { shorten } from "../base/text.ts";
import { checked } from "../http/json-body.ts";
import {
  LOCAL_STEP,
  type EventType,
  type Need,
  type Next,
  type NextStep,
  type StepCall,
} from "../scheduler/event-type.ts";
import type { Entry } from "../spool/catalog.ts";
import type { EventFile } from "../spool/event-file.ts";
import { STATUS } from "../task/status.ts";
import { StepFields, stepVerdict, type StepVerdict } from "../task/step-fields.ts";
import { withoutCustomer } from "../task/personal.ts";
import { readTask, routeTime, type Task } from "../task/task.ts";
import { decide, type Decision } from "./decide.ts";
import { arrivalOf, isoOf, startOf } from "./due.ts";
import { isGivenUp } from "./optional-steps.ts";
import { ROUTER, type Parts } from "./parts.ts";
import * as statuses from "./statuses.ts";
import { setOneAside, successorOf } from "./successors.ts";
import { stateOf, tryStateOf, type TaskRecord } from "./task-record.ts";
import { HOLD_REASON, isClosing, type TaskFact, type TaskState } from "./task-state.ts";
import type { Tickets } from "./tickets.ts";

const LONGEST_REASON = 500;

/** What the router holds is offered to agents through any pause. */
const RESUME: Need = { destination: "resume", internal: true, unpausable: true, inPlace: true };

const step = (name: string, need: Need, run: NextStep["run"], announced?: TaskFact[]): Next => ({
  type: "step",
  name,
  need,
  announced,
  run,
});

/** Turns the workflow's decisions into steps for the scheduler. */
export class TaskEvents implements EventType {
  readonly #parts: Parts;
  readonly #tickets: Tickets;
  readonly #stepFields: StepFields;

  constructor(parts: Parts, tickets: Tickets) {
    this.#parts = parts;
    this.#tickets = tickets;
    this.#stepFields = new StepFields(parts.log);
  }

  left(entry: Entry): void {
    void this.#tickets.withdraw(entry);
  }

  firstNeed(entry: Entry): Need {
    return entry.unverified && statuses.verifiedStatus(entry) === undefined ? statuses.VERIFY : statuses.UPDATE;
  }

  next(entry: TaskRecord, file: EventFile): Next {
    const [parts, tickets, state] = [this.#parts, this.#tickets, stateOf(file)];
    const { isSiteCode: siteCode, limits } = tickets.router;
    // A later file follows a task that is closing. Beside one that is not, it is a second file for the same task.
    const twin = !isClosing(state) && !state.reopened && successorOf(parts.spool, entry);
    if (twin) return step("compare", LOCAL_STEP, () => setOneAside(parts, entry, twin));
    const decision = this.#decide(entry, state);
    const atRouter: Need = { destination: ROUTER, siteCode };
    switch (decision.do) {
      case "queryStatus": {
        const need = statuses.queryNeed(parts, entry, state, tickets.scriptSelectorOf(entry, state));
        return step("QueryTaskById", need, (call) => statuses.queryStatus(parts, entry, state, call));
      }
      case "updateStatus":
        return step(`UpdateTaskById(${decision.status})`, statuses.updateNeed(state), (call) =>
          statuses.updateStatus(parts, entry, state, decision.status, call),
        );
      case "hold":
        return step("hold", LOCAL_STEP, () =>
          parts.spool.withKey(entry.key, (tx) => tx.holdByRule(entry, state.holdWanted?.reason)),
        );
      case "step":
        if (isGivenUp(parts, entry, state, decision.name))
          return step("skip", LOCAL_STEP, (call) => this.#skip(entry, state, decision.name, call));
        return step(decision.name, { destination: decision.name, siteCode: true, ownDeadline: true }, (call) =>
          this.#runModule(entry, state, decision.name, call),
        );
      case "find":
      case "submit": {
        // A find for a task that is closing needs no place, and a submit that never came back has one.
        const placed = isClosing(state) || entry.attempt?.heldFor;
        const limited = limits && (placed ? "rate" : "rate and place");
        const need: Need = { lane: limited, limited, ...atRouter };
        const announced = decision.do === "submit" ? tickets.announcement(entry, state) : undefined;
        return step(decision.do, need, (call) => tickets[decision.do](entry, state, call), announced);
      }
      case "resume":
        return step("resume", { ...RESUME, siteCode }, ({ record }) => {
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

  scrub(message: string, { header, facts }: EventFile): string {
    const ofSteps = (facts as TaskFact[]).map((each) => (each.fact === "step" ? each.fields : undefined));
    return withoutCustomer(message, header.task as Partial<Task> | undefined, ...ofSteps);
  }

  #decide(entry: Entry, state: TaskState): Decision {
    const { clock, groups, settings, timeStyle } = this.#parts;
    const pause = state.refusals === 0 ? 0 : backoff(state.refusals, settings.firstRetry, settings.longestRetry);
    const now = clock.now();
    // A return that seems to lie ahead means that the clock was set back.
    const returnedAt = state.previous && state.previous.at <= now ? state.previous.at : 0;
    return decide(state, {
      now,
      mustQuery: statuses.mustQuery(this.#parts, entry, state),
      steps: groups.get(entry.group).stepNames,
      startAt: routeTime(state.task, timeStyle) ?? 0,
      resubmitAt: returnedAt + pause,
      ...this.#tickets.situation(entry, state),
    });
  }

  #ending(entry: Entry, state: TaskState, { result, status }: { result: string; status: string }): Next {
    const before = this.#parts.spool.history.latest(entry.key);
    // A NewTask is routed without a query after our own 03, but not after Siebel's.
    const foreign = status === STATUS.canceled && !state.removal && before?.status !== status;
    const unconfirmed = state.unconfirmed || before?.unconfirmed || undefined;
    return { type: "done", result, status: foreign ? undefined : status, unconfirmed };
  }

  async #skip(entry: TaskRecord, { task }: TaskState, name: string, { record }: StepCall): Promise<void> {
    await record<TaskFact>({ fact: "step", step: name, skipped: true });
    entry.optional = entry.failures = undefined;
    this.#parts.log.warn(`The step ${name} keeps failing, so the task goes on without it.`, { task: task.MediaURL });
  }

  async #runModule(
    entry: TaskRecord,
    state: TaskState,
    name: string,
    { signal, alone, record }: StepCall,
  ): Promise<void> {
    const { task } = state;
    const { groups, siteCode, timeStyle } = this.#parts;
    const module = groups.get(entry.group).steps.get(name);
    // A reload has taken the step away.
    if (!module) return;
    const returned = await siteCode.run(module, task, { name, signal, alone });
    signal.throwIfAborted();
    const fields = this.#stepFields.read(name, returned);
    let changed: Task;
    let verdict: StepVerdict;
    try {
      changed = readTask({ ...task, ...fields }, timeStyle);
      verdict = checked(stepVerdict, { ...(typeof returned === "object" && returned) });
    } catch (error) {
      throw error instanceof BadInput ? new Error(`it returned a bad field: ${error.message}`) : error;
    }
    const isMoved = changed.MCA_RouteTimeStamp !== task.MCA_RouteTimeStamp;
    const dueAt = isMoved ? groups.get(entry.group).dueAt(startOf(arrivalOf(state), changed, timeStyle)) : undefined;
    const reason = verdict.reason && shorten(verdict.reason, LONGEST_REASON);
    const fact: TaskFact = {
      fact: "step",
      step: name,
      ...(Object.keys(fields).length > 0 && { fields }),
      ...verdict,
      reason,
      dueAt: isoOf(dueAt),
    };
    // A task's next NewTask is stored apart once it is being canceled, so that must last.
    await record(fact, { sync: verdict.action === "cancel" });
    Object.assign(entry, {
      optional: undefined,
      dueAt: dueAt ?? entry.dueAt,
      closing: verdict.action === "cancel" || entry.closing,
    });
  }
}
