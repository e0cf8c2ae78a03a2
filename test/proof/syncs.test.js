import { basename } from "node:path";
import { expect } from "chai";
import { afterAKill, scenarios } from "./scenarios.js";
import { POLICIES, sweep } from "./sweep.js";
import { ROOT } from "./world.js";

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

/** Each sync, with a scenario that fails without it. */
const NEEDED = {
  "a new file": "route",
  "a group's folder": "route",
  "the spool's folder": "route",
  "the folder above the spool": "route",
  "the history": "a late repeat",
  "the folder history": "a late repeat",
  "the folder .evtspool": "a late repeat",
  'the fact "outcome"': "an outcome",
  'the fact "removal"': "remove",
  'the fact "asked"': "remove with no file, and publish the 03",
  'the fact "settled"': "a late repeat, and then the task anew",
  'the fact "submitted"': "a router that cannot be asked, once the file waits",
  "a repeat": "a RemoveTask",
};

/** An empty file has no bytes to lose. It is synced because all new files are made in one way. */
const NOT_NEEDED = ["a new, empty day of history"];

describe("the power-cut proof can fail", function () {
  this.timeout(300_000);

  for (const [sync, name] of Object.entries(NEEDED)) {
    it(`without the sync of ${sync}`, async () => {
      const skips = (...call) => syncOf(...call) === sync;
      const options = { skips, policies: [...POLICIES, 3, 4, 5, 6, 7, 8] };
      const swept =
        name in scenarios ? sweep(scenarios[name], "cut", options) : sweep(afterAKill[name], "kill", options);
      const outcome = await swept.then(
        () => "it passed",
        (error) => error.message,
      );
      expect(outcome).to.match(/the power cut's policy/);
    });
  }

  it("and the scenarios make no sync that is not listed here", async () => {
    const made = new Set();
    const skips = (...call) => void made.add(syncOf(...call));
    for (const scenario of Object.values({ ...scenarios, ...afterAKill }))
      await sweep(scenario, undefined, { skips, policies: [1] });
    expect([...made].filter(Boolean)).to.have.members([...Object.keys(NEEDED), ...NOT_NEEDED]);
  });
});
