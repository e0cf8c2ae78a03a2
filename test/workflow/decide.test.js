import { expect } from "chai";
import { decide, isSettledBy } from "../../src/workflow/decide.ts";
import { foldTask } from "../../src/workflow/task-state.ts";
import { sampleTask } from "../support/tasks.js";

const ID = "20260105T000000000-00000000";
const NOW = 1000;
const LATER = 2000;

const stateOf = (facts, header) => foldTask({ header: { event: `${ID}_A`, task: sampleTask("A"), ...header }, facts });

/** By default nothing is stale, nothing has to wait, the group has no steps and the router has the ticket. */
function situation({
  stale = false,
  unsure = false,
  restarted = false,
  steps = [],
  startAt = 0,
  resubmitAt = 0,
  findAt = 0,
  cancelAt = 0,
}) {
  return {
    now: NOW,
    mustQuery: stale,
    mustFind: unsure,
    routerKnows: !restarted,
    steps,
    startAt,
    resubmitAt,
    findAt,
    cancelAt,
  };
}

const ticket = `${ID}.1`;
const set = (status) => ({ fact: "status", status });
const asked = (status) => ({ fact: "asked", status });
const stepDone = (step) => ({ fact: "step", step });
const outcome = (given) => ({ fact: "outcome", ticket, outcome: given });
const cancel = (answer) => ({ fact: "cancel", ticket, answer });
const settled = { fact: "settled", status: "03" };
const removal = { fact: "removal", source: "api" };
const begun = [set("01"), { fact: "ticket", ticket, scriptSelector: "Email" }];
const submitted = { fact: "submitted", ticket, reference: "R" };
const queued = [...begun, submitted];
const routed = outcome({ type: "routed", agentId: "ann" });
const accepted = outcome({ type: "routed", agentId: "ann", open: true });
const returned = outcome({ type: "returned", reason: "REJECT", agentId: "ann" });
const refused = outcome({ type: "failed", reason: "NO_SCRIPT" });
const closed = outcome({ type: "closed" });

const [query, find, submit] = ["queryStatus", "find", "submit"].map((name) => ({ do: name }));
const update = (status) => ({ do: "updateStatus", status });
const run = (name) => ({ do: "step", name });
const finish = (result, status) => ({ do: "finish", result, status });
const withdraw = { do: "cancel", reference: "R" };
const resume = { do: "resume", reference: "R" };
const forAgent = (until) => ({ do: "wait", wait: { for: "agent", ...(until && { until }) } });
const forTime = (of) => ({ do: "wait", wait: { for: "time", of, until: LATER } });

/**
 * The case, the facts in the file, the situation, and the action.
 * @type {[string, object[], object, object][]}
 */
// prettier-ignore
const DECISIONS = [
  ["a new task",                                 [],                                             {},                                  update("01")],
  ["a task that may be stale",                   queued,                                         { stale: true },                     query],
  ["at 01",                                      [set("01")],                                    {},                                  submit],
  ["at 01, and Siebel shows 00 again",           [set("01"), asked("00")],                       {},                                  update("01")],
  ["before its first step",                      [set("01")],                                    { steps: ["a", "b"] },               run("a")],
  ["between steps",                              [set("01"), stepDone("a")],                     { steps: ["a", "b"] },               run("b")],
  ["after its steps",                            [set("01"), stepDone("a")],                     { steps: ["a"] },                    submit],
  ["a step added after a submit began",          begun,                                          { steps: ["a"] },                    submit],
  ["a step added after a return",                [...queued, returned, set("01")],               { steps: ["a"] },                    submit],
  ["not due, with a step to run",                [set("01")],                                    { steps: ["a"], startAt:  LATER },   run("a")],
  ["not due",                                    [set("01")],                                    { startAt:  LATER },                 forTime("start")],
  ["due just now",                               [set("01")],                                    { startAt:  NOW },                   submit],
  ["a submit that may have got through",         begun,                                          { unsure: true },                    find],
  ["the same, too early to find",                begun,                                          { unsure: true, findAt: LATER },     forTime("find")],
  ["queued",                                     queued,                                         {},                                  forAgent()],
  ["queued, after a restart",                    queued,                                         { restarted: true },                 resume],
  ["routed",                                     [...queued, routed],                            {},                                  update("02")],
  ["routed before submit returned",              [...begun, routed],                             { unsure: true },                    update("02")],
  ["routed, but it may be stale",                [...queued, routed],                            { stale: true },                     query],
  ["routed, and at 02",                          [...queued, routed, set("02")],                 {},                                  finish("routed", "02")],
  ["accepted",                                   [...queued, accepted],                          {},                                  update("02")],
  ["accepted, and at 02",                        [...queued, accepted, set("02")],               {},                                  forAgent()],
  ["accepted, after a restart",                  [...queued, accepted, set("02")],               { restarted: true },                 resume],
  ["accepted, with no reference",                [...begun, accepted, set("02")],                { unsure: true },                    find],
  ["the same, and the router cannot be asked",   [...begun, accepted, set("02")],                {},                                  forAgent()],
  ["accepted and closed",                        [...queued, accepted, set("02"), closed],       {},                                  finish("routed", "02")],
  ["closed before its 02",                       [...queued, accepted, closed],                  {},                                  update("02")],
  ["returned",                                   [...queued, returned],                          {},                                  update("01")],
  ["transferred",                                [...queued, accepted, set("02"), returned],     {},                                  update("01")],
  ["returned before submit returned",            [...begun, returned, submitted, set("01")],     {},                                  submit],
  ["returned, and within its backoff",           [...queued, returned, set("01")],               { resubmitAt: LATER },               forTime("backoff")],
  ["refused",                                    [...queued, refused],                           {},                                  update("99")],
  ["refused, and at 99",                         [...queued, refused, set("99")],                {},                                  finish("refused", "99")],
  ["removed before all else",                    [removal],                                      { steps: ["a"] },                    update("03")],
  ["removed while not due",                      [set("01"), removal],                           { startAt:  LATER },                 update("03")],
  ["removed, and perhaps submitted",             [...begun, removal],                            { unsure: true },                    find],
  ["removed while queued",                       [...queued, removal],                           {},                                  withdraw],
  ["removed while queued, after a restart",      [...queued, removal],                           { restarted: true },                 withdraw],
  ["removed, and the cancel came too late",      [...queued, removal, cancel("too-late")],       { cancelAt: LATER },                 forAgent(LATER)],
  ["the same, with no outcome since",            [...queued, removal, cancel("too-late")],       { cancelAt: NOW },                   withdraw],
  ["removed and canceled",                       [...queued, removal, cancel("canceled")],       { unsure: true },                    update("03")],
  ["removed, and at 03",                         [removal, set("03")],                           {},                                  finish("removed", "03")],
  ["removed, but an agent was first",            [...queued, removal, routed],                   {},                                  update("02")],
  ["removed and returned",                       [...queued, removal, returned],                 {},                                  update("03")],
  ["removed and refused",                        [...queued, refused, removal],                  {},                                  update("03")],
  ["ended in Siebel",                            [settled],                                      { stale: true },                     finish("settled", "03")],
  ["ended in Siebel while queued",               [...queued, settled],                           {},                                  withdraw],
  ["the same, and the cancel came too late",     [...queued, settled, cancel("too-late")],       {},                                  finish("settled", "03")],
];

/**
 * The case, the facts, the statuses that end the task unrouted, and what else is known.
 * @type {[string, object[], string[], object?][]}
 */
// prettier-ignore
const SETTLEMENTS = [
  ["a new task",                          [],                                          ["02", "03", "99"]],
  ["a task that follows our own 03",      [],                                          ["02", "99"],           { before: { status: "03" } }],
  ["the same, once it has set a status",  [set("01")],                                 ["02", "03", "99"],     { before: { status: "03" } }],
  ["a routed task",                       [...queued, routed],                         ["03", "99"]],
  ["a transfer that is not yet at 01",    [...queued, accepted, returned],             ["03", "99"]],
  ["a transfer that is at 01",            [...queued, accepted, returned, set("01")],  ["02", "03", "99"]],
  ["a removed task",                      [...queued, removal],                        ["02", "99"]],
  ["a refused task",                      [...queued, refused],                        ["02", "03"]],
  ["a removal that had no file",          [removal],                                   ["", "02", "03", "99"], { bare: true }],
  ["the same, once it has seen 00",       [removal, asked("00")],                      ["02", "99"],           { bare: true }],
];

describe("decide", () => {
  for (const [name, facts, given, action] of DECISIONS) {
    it(`${name}: ${Object.values({ ...action, wait: "", ...action.wait })
      .filter(Boolean)
      .join(" ")}`, () => {
      // A field that is undefined counts as one that is absent.
      expect(JSON.parse(JSON.stringify(decide(stateOf(facts), situation(given))))).to.deep.equal(action);
    });
  }
});

describe("isSettledBy", () => {
  for (const [name, facts, statuses, { bare, before } = {}] of SETTLEMENTS) {
    it(`ends ${name} at ${statuses.map((status) => status || "no status").join(", ")}`, () => {
      const ends = (status) => isSettledBy(stateOf(facts, { bare }), status, before);
      expect(["", "00", "01", "02", "03", "99"].filter(ends)).to.deep.equal(statuses);
    });
  }
});
