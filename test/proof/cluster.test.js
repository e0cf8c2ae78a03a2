// EVTSPOOL_SEEDS=2000 runs more histories than the default, and EVTSPOOL_SEEDS=17-17 one alone.
import { expect } from "chai";
import { seeded } from "../support/random.js";
import { sampleTask } from "../support/tasks.js";
import { ClusterWorld, FAULTS, LEASE } from "./cluster-world.js";
import { demandAnswers, demandStatuses } from "./invariants.js";
import { ROOT } from "./world.js";

const [LAST, FIRST = 1] = (process.env.EVTSPOOL_SEEDS ?? "60").split("-").map(Number).toReversed();
const routed = { type: "routed", agentId: "agent-1" };
const [LEADER, FOLLOWER] = [0, 1];

const eventsOn = ({ disk }) => disk.paths().filter((path) => /\/\d{8}T[^/]*$/.test(path));
const historyOn = ({ disk }) =>
  disk
    .paths()
    .filter((path) => path.endsWith(".jsonl"))
    .map((path) => disk.bytesOf(path).toString())
    .join("");

/** Five tasks side by side, through both kinds of node. Siebel's snapshot is empty, so it makes up for no loss. */
async function playTasks(world) {
  const { siebel, router } = world;
  const send = (id, node) => world.request(node, (inbox) => inbox.accept(sampleTask(id)));
  const open = (id, node) => (siebel.add(sampleTask(id)), send(id, node));
  const remove = (id, node) => world.request(node, (inbox) => inbox.remove(id));
  const agent = async (id, ...outcomes) => {
    for (const outcome of outcomes) void router.act(await world.until(() => router.live(id)), outcome);
  };
  /** A file on a disk that is lost before it has gone on is lost with it, so its sender drops it again. */
  async function drop(id) {
    siebel.add(sampleTask(id));
    while (siebel.statusOf(id) === "00") {
      const { disk } = world.nodes[FOLLOWER];
      disk.put(`${ROOT}/default/dropped.evt`, JSON.stringify(sampleTask(id)));
      await world.until(() => siebel.statusOf(id) !== "00" || world.nodes[FOLLOWER].disk !== disk);
    }
  }
  await Promise.all([
    open("A", LEADER).then(() => agent("A", { ...routed, open: true }, { type: "closed" })),
    open("B", FOLLOWER).then(() => agent("B", { type: "returned", reason: "REJECT", agentId: "agent-2" }, routed)),
    open("C", FOLLOWER).then(() => remove("C", LEADER)),
    open("D", LEADER)
      .then(() => remove("D", FOLLOWER))
      .then(() => send("D", LEADER))
      .then(() => world.until(() => siebel.statusesOf("D").includes("03")))
      .then(() => agent("D", routed)),
    drop("E").then(() => agent("E", routed)),
  ]);
}

/** As an administrator would: a task gets there by running at two takeovers. */
function requeueCrashes({ leader }) {
  for (const path of leader?.disk.paths().filter((each) => each.endsWith(".crash")) ?? [])
    leader.disk.move(path, path.replace(/crash$/, "evt"));
}

async function play(world, onCalm = () => {}) {
  const { nodes, database } = world;
  world.start(nodes[0]);
  await world.until(() => world.leader);
  for (const node of nodes.slice(1)) world.start(node);
  await world.until(() => nodes.every(({ process }) => process.isOpen));
  void world.until(() => requeueCrashes(world));
  await playTasks(world);
  const isDrained = () =>
    database.inbox.length === 0 && [...database.files.values()].every(({ name, path }) => !path || path === name);
  await world.until(isDrained);
  onCalm();
  const agree = () => nodes.every((node) => eventsOn(node).length === 0 && historyOn(node) === historyOn(nodes[0]));
  await world.until(() => world.leader && isDrained() && agree());
  demandAnswers(world.router, ["A", "B", "D", "E"]);
  demandStatuses(world.siebel, { A: "02", B: "02", C: "03", D: "02", E: "02" });
  expect(world.unfenced, `calls without the lease: ${world.unfenced.join()}`).to.eql([]);
}

/** Gives the number of calls that there were, if it ends right. */
async function withFaultAt(number, fault) {
  let [calls, isCalm] = [0, false];
  const trouble = (node, method) => {
    const counts = !isCalm && (node.name === world.database.leader?.name || ["acquire", "enqueue"].includes(method));
    return counts && ++calls === number ? fault : undefined;
  };
  const world = new ClusterWorld({ count: 2, trouble });
  await world.run(() => play(world, () => (isCalm = true)));
  return calls;
}

describe("a cluster, on a model of its database", () => {
  for (const fault of FAULTS) {
    it(`routes each task once if the leader ${fault.what} ${fault.when} any one of its calls to the database`, async () => {
      const [calls, failures] = [await withFaultAt(0), []];
      expect(calls).to.be.above(30);
      for (let number = 1; number <= calls; number++)
        await withFaultAt(number, fault).catch((error) => failures.push(`call ${number}: ${error.message}`));
      expect(failures.join("\n")).to.equal("");
    });
  }

  it("does so if the leader's disk becomes read-only, until that node can follow again", async () => {
    const trouble = (node, method) => void (method === "commit" && (node.isReadOnly ??= node === world.nodes[LEADER]));
    const world = new ClusterWorld({ count: 2, trouble });
    function mend() {
      expect(world.leader).to.equal(world.nodes[FOLLOWER]);
      world.nodes[LEADER].isReadOnly = false;
    }
    await world.run(() => play(world, mend));
  });

  it("does so through seeded runs of such faults, on any of three nodes, with handovers and a slow Siebel", async () => {
    const failures = [];
    for (let seed = FIRST; seed <= LAST; seed++) {
      const random = seeded(seed);
      const pick = (list) => list[Math.floor(random() * list.length)];
      let left = 6;
      const trouble = (node, method) => {
        if (left === 0 || random() > (method === "commit" ? 0.15 : 0.01)) return undefined;
        left--;
        return random() < 0.15 ? node.process.member.handOver(pick(world.nodes).name) : pick(FAULTS);
      };
      const world = new ClusterWorld({ count: 3, trouble, policy: seed });
      world.siebel.callMs = pick([0, 0, 100, LEASE / 10]);
      await world.run(() => play(world)).catch((error) => failures.push(`seed ${seed}: ${error.message}`));
    }
    expect(failures.join("\n")).to.equal("");
  });
});
