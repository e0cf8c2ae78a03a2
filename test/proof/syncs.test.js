import { basename } from "node:path";
import { expect } from "chai";
import { LOST, NOT_PUBLISHED, PARTIAL_FILE, ROUTED_THOUGH_ENDED, ROUTED_TWICE, WRONG_STATUS } from "./invariants.js";
import { lateScenarios } from "./late-scenarios.js";
import { afterAKill, scenarios as plainScenarios } from "./scenarios.js";
import { expectToBreak, POLICIES, sweep } from "./sweep.js";
import { ROOT } from "./world.js";

const scenarios = { ...plainScenarios, ...lateScenarios };

/** Which of the product's syncs a disk call is; undefined for any other call. */
function syncOf(call, path, text) {
  if (call === "fsync folder") {
    const own = { "/": "the folder above the spool", [ROOT]: "the spool's folder" }[path];
    return own ?? (path.includes(".evtspool") ? `the folder ${basename(path)}` : "a group's folder");
  }
  if (call !== "fsync") return undefined;
  if (path.includes("/tmp/")) return text ? "a new file" : "a new, empty day of history";
  if (path.includes("/history/")) return "the history";
  return text ? `the fact "${JSON.parse(text).fact}"` : "a repeat";
}

/** Each sync, with a scenario and the invariant that it breaks without that sync. */
const NEEDED = [
  ["a new file", "route", PARTIAL_FILE],
  ["a group's folder", "route", LOST],
  ["the spool's folder", "route", LOST],
  ["the folder above the spool", "route", LOST],
  ["the history", "a late repeat", ROUTED_TWICE],
  ["the folder history", "a late repeat", ROUTED_TWICE],
  ["the folder .evtspool", "a late repeat", ROUTED_TWICE],
  ['the fact "outcome"', "an outcome", ROUTED_TWICE],
  ['the fact "outcome"', "the built-in router: reject, accept, transfer and finish", ROUTED_TWICE],
  ['the fact "removal"', "remove", ROUTED_THOUGH_ENDED],
  ['the fact "asked"', "remove with no file, and publish the 03", NOT_PUBLISHED],
  ['the fact "settled"', "a late repeat, and then the task anew", LOST],
  ['the fact "reopened"', "a reopen that was seen, and that a late 01 then overwrites", LOST],
  ['the fact "submitted"', "a router that cannot be asked, once the file waits", ROUTED_TWICE],
  ["a repeat", "a RemoveTask", ROUTED_THOUGH_ENDED],
];

/** An empty file has no bytes to lose. It is synced because all new files are made in one way. */
const NOT_NEEDED = ["a new, empty day of history"];

describe("the power-cut proof can fail", () => {
  for (const [sync, name, invariant] of NEEDED) {
    it(`without the sync of ${sync}, "${name}" ends in: ${invariant}`, async () => {
      const [scenario, trouble] = name in scenarios ? [scenarios[name], "cut"] : [afterAKill[name], "kill"];
      const skips = (...call) => syncOf(...call) === sync;
      await expectToBreak(invariant, sweep(scenario, trouble, { skips, policies: [...POLICIES, 3, 4, 5, 6, 7, 8] }));
    });
  }

  it("but not by another invariant, a scenario that does not exist, or one that passes", async () => {
    const lose = (world) => (world.siebel.status.set("A", "00"), world.until(() => false));
    const outcomes = [];
    for (const scenario of [lose, scenarios["no such scenario"], scenarios["a late repeat"]]) {
      await expectToBreak(WRONG_STATUS, sweep(scenario)).catch((error) => outcomes.push(error.invariant ?? error.name));
    }
    expect(outcomes).to.deep.equal([LOST, "TypeError", "AssertionError"]);
  });

  it("and the scenarios make no sync that is not listed here", async () => {
    const made = new Set();
    const skips = (...call) => void made.add(syncOf(...call));
    for (const scenario of Object.values({ ...scenarios, ...afterAKill }))
      await sweep(scenario, undefined, { skips, policies: [1] });
    expect([...made].filter(Boolean)).to.have.members([...new Set(NEEDED.map(([sync]) => sync)), ...NOT_NEEDED]);
  });
});
