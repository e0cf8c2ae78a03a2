import { sampleTask } from "../support/tasks.js";
import { BuiltinFloor } from "./builtin-floor.js";
import { demandAnswers, demandEqual, demandStatuses, NOT_PUBLISHED, PARTIAL_FILE } from "./invariants.js";
import { ROOT } from "./world.js";

const routed = { type: "routed", agentId: "agent-1" };
const accepted = { ...routed, open: true };
const returned = (reason) => ({ type: "returned", reason, agentId: "agent-1" });
const waiting = (world) => world.until(() => world.files().some((name) => name.endsWith(".waiting")));

/** A ticket that is not withdrawn in ten minutes is left to the agents. */
const withdrawn = (world, id) => Promise.race([world.until(() => !world.router.live(id)), world.pass(600_000)]);

/** Agents take whatever is still at the router, the power goes once more, and then `statuses` and `answered` must hold. */
export async function endsWith(world, statuses, answered) {
  const { router, siebel } = world;
  const takeAll = () => {
    for (const contact of router.contacts) if (contact.state === "queued") void router.act(contact, routed);
  };
  await world.drain(takeAll);
  world.crash();
  await world.drain(takeAll);
  demandAnswers(router, answered);
  demandStatuses(siebel, statuses);
  const unreadable = world.noticed.filter(
    ({ type, message }) => type === "error" && /method (read|import)/.test(message),
  );
  demandEqual(PARTIAL_FILE, "the errors of reading", unreadable, []);
}

export const scenarios = {
  async route(world) {
    await world.open("A");
    await waiting(world);
    await world.agent("A");
    await endsWith(world, { A: "02" }, ["A"]);
  },

  async "route three at once, in two groups, before submit returns"(world) {
    world.router.instant = true;
    await Promise.all([world.open("A"), world.open("B"), world.open("C", { Value1: "sales" })]);
    await endsWith(world, { A: "02", B: "02", C: "02" }, ["A", "B", "C"]);
  },

  async "a late repeat"(world) {
    await world.open("A");
    await world.agent("A");
    await world.drain();
    await world.send("A");
    await endsWith(world, { A: "02" }, ["A"]);
  },

  async "a late repeat, and then the task anew"(world) {
    world.router.instant = true;
    await world.open("A");
    await world.drain();
    await world.send("A");
    await world.drain();
    world.crash();
    await world.open("A");
    await endsWith(world, { A: "02" }, ["A", "A"]);
  },

  async remove(world) {
    await world.open("A");
    await waiting(world);
    await world.remove("A");
    await withdrawn(world, "A");
    await endsWith(world, { A: "03" }, []);
  },

  async "remove with no file"(world) {
    world.siebel.status.set("A", "00");
    await world.remove("A");
    await endsWith(world, { A: "03" }, []);
  },

  async "remove with no file, and publish the 03"(world) {
    const published = new Set();
    world.equip = async ({ parts }) => {
      parts.onStatus = async ({ status }) => {
        await parts.spool.store.write("published", status);
        published.add(status);
      };
    };
    world.siebel.status.set("A", "00");
    await world.remove("A");
    await endsWith(world, { A: "03" }, []);
    demandEqual(NOT_PUBLISHED, "what was published", [...published], ["03"]);
  },

  async "remove, with a successor in another group"(world) {
    await world.open("A");
    await waiting(world);
    await world.remove("A");
    const first = world.router.live("A");
    await world.open("A", { Value1: "sales" });
    await world.until(() => first?.state !== "queued");
    await endsWith(world, { A: "02" }, ["A"]);
  },

  async "reject, accept, transfer and finish"(world) {
    await world.open("A");
    for (const outcome of [returned("REJECT"), accepted, returned("REROUTE"), accepted, { type: "closed" }]) {
      await world.agent("A", outcome);
    }
    await endsWith(world, { A: "02" }, ["A"]);
  },

  async "the built-in router: reject, accept, transfer and finish"(world) {
    const floor = new BuiltinFloor(world, ["ann", "bob", "cy"]);
    await world.open("A");
    for (const method of ["reject", "accept", "transfer", "accept"]) await floor.act("A", method);
    world.crash();
    await floor.act("A", "done");
    await world.drain();
    world.crash();
    await world.drain();
    demandStatuses(world.siebel, { A: "02" });
  },

  async "the built-in router assigns a task"(world) {
    const floor = new BuiltinFloor(world, ["ann", "bob"], { default: { assign: true } });
    await world.open("A");
    await floor.act("A", "done");
    await world.drain();
    demandStatuses(world.siebel, { A: "02" });
  },

  async refusal(world) {
    await world.open("A");
    await world.agent("A", { type: "failed", reason: "NO_SCRIPT" });
    await endsWith(world, { A: "99" }, []);
  },

  async "a step's error and a lost reply to submit"(world) {
    let failures = 2;
    world.step = async () => (failures-- > 0 ? Promise.reject(new Error("not yet")) : undefined);
    world.router.repliesToLose = 1;
    await world.open("A");
    await world.agent("A");
    await endsWith(world, { A: "02" }, ["A"]);
  },

  async outage(world) {
    world.siebel.down = world.router.down = true;
    await world.open("A");
    await world.pass(6000);
    world.siebel.down = false;
    await world.until(() => world.siebel.status.get("A") === "01");
    await world.pass(2000);
    world.router.down = false;
    await endsWith(world, { A: "02" }, ["A"]);
  },

  async import(world) {
    world.router.instant = true;
    for (const id of ["A", "B"]) world.siebel.status.set(id, "00");
    world.disk.put(
      `${ROOT}/default/dropped.evt`,
      JSON.stringify([sampleTask("A"), sampleTask("B", { Value1: "sales" })]),
    );
    await endsWith(world, { A: "02", B: "02" }, ["A", "B"]);
  },

  async "a router that cannot be asked, once the file waits"(world) {
    world.router.canFind = false;
    await world.open("A");
    await world.until(() => world.files().some((name) => name.endsWith(".waiting")) && world.router.live("A"));
    // Submits before this are the window that such a router leaves.
    for (const contact of world.router.contacts.slice(0, -1)) contact.state = "over";
    world.crash();
    await world.agent("A");
    await endsWith(world, { A: "02" }, ["A"]);
  },

  async "recovery itself"(world) {
    let hanging = 0;
    world.step = ({ MediaURL }) => (MediaURL === "A" ? undefined : new Promise(() => hanging++));
    await world.open("A");
    await waiting(world);
    await Promise.all([world.open("B"), world.open("C")]);
    await world.remove("C");
    await world.until(() => hanging > 0);
    world.step = async () => {};
    world.crash();
    await endsWith(world, { A: "02", B: "02", C: "03" }, ["A", "B"]);
  },
};

/** The process is killed before `request` is acknowledged, the sender repeats it, and then the power goes. */
export const afterAKill = {
  async "a NewTask"(world) {
    world.siebel.down = true;
    await world.open("A");
    world.crash();
    world.siebel.down = false;
    await endsWith(world, { A: "02" }, ["A"]);
  },

  async "a NewTask for a file that was copied in"(world) {
    world.siebel.down = true;
    world.siebel.status.set("A", "00");
    await world.until(() => world.process.engine);
    const event = "20260101T000000000-00000000_A";
    const line = JSON.stringify({ format: 1, event, source: "json", task: sampleTask("A") });
    world.disk.putUnsynced(`${ROOT}/default/${event}.evt`, `${line}\n`);
    await world.until(() => world.process.engine?.parts.spool.catalog.size === 1);
    await world.send("A");
    world.crash();
    world.siebel.down = false;
    await endsWith(world, { A: "02" }, ["A"]);
  },

  async "a RemoveTask"(world) {
    await world.open("A");
    await waiting(world);
    world.siebel.down = world.router.down = true;
    await world.remove("A");
    world.crash();
    world.siebel.down = world.router.down = false;
    await withdrawn(world, "A");
    await endsWith(world, { A: "03" }, []);
  },

  async "an outcome"(world) {
    await world.open("A");
    await waiting(world);
    await world.until(() => world.router.live("A"));
    world.siebel.readOnly = true;
    // A daemon that was killed just after it wrote the outcome never asks for it again.
    await Promise.race([world.agent("A"), world.pass(5000)]);
    world.crash();
    world.siebel.readOnly = false;
    await endsWith(world, { A: "02" }, ["A"]);
  },
};
