// Seeded random histories of the whole workflow. EVTSPOOL_SEEDS=5000 runs more of them than the default.
import { expect } from "chai";
import { seeded } from "../support/random.js";
import { demandNoStepBack } from "./invariants.js";
import { ROOT, World } from "./world.js";

const SEEDS = Number(process.env.EVTSPOOL_SEEDS ?? 600);
const MOVES = 40;
const IDS = ["A", "B", "C"];
const HOUR = 3_600_000;

const routed = { type: "routed", agentId: "agent-1" };
const returned = (reason) => ({ type: "returned", reason, agentId: "agent-1" });
const withState = (name, state) => name.replace(/\.[a-z.]+$/, `.${state}`);

/** What Siebel, agents, administrators and bad luck do to three tasks, and what must come of it. */
class History {
  /** MediaURL to the times that Siebel has opened it, and whether the latest was removed. */
  tasks = new Map();

  constructor(world, random) {
    this.world = world;
    this.pick = (list) => list[Math.floor(random() * list.length)];
  }

  filesOf(id) {
    return this.world.files().filter((name) => name.includes(`_${id}.`));
  }

  answers(id) {
    return this.world.router.answered.filter((each) => each === id).length;
  }

  moves = {
    /** A first NewTask, a successor once the task is over, or else a repeat. */
    send: async (id) => {
      const { world, tasks } = this;
      const task = tasks.get(id);
      const fields = { Value1: this.pick(["default", "sales"]) };
      if (task && (this.filesOf(id).length > 0 || world.router.live(id))) {
        // After a removal, it would be a successor.
        return task.removed || world.send(id, fields);
      }
      tasks.set(id, { answersBefore: this.answers(id) });
      await world.open(id, fields);
    },
    "repeat late": (id) =>
      this.world.siebel.status.get(id) === "02" && !this.tasks.get(id).removed && this.world.send(id),
    remove: async (id) => {
      if (!this.tasks.has(id)) return;
      this.tasks.get(id).removed = true;
      await this.world.remove(id);
    },
    "remove and send again": async (id) => {
      const { world, tasks } = this;
      if (!tasks.has(id) || tasks.get(id).removed || world.router.live(id)?.state !== "queued") return;
      const contact = world.router.live(id);
      contact.untouchable = true;
      await world.remove(id);
      await world.send(id);
    },
    act: (id) => {
      const contact = this.world.router.live(id);
      if (!contact || contact.untouchable) return;
      const outcomes =
        contact.state === "held"
          ? [{ type: "closed" }, returned("REROUTE")]
          : [routed, { ...routed, open: true }, returned("REJECT"), { type: "returned", reason: "BUSY" }];
      void this.world.router.act(contact, this.pick(outcomes));
    },
    "answer before submit returns": () => (this.world.router.instant = !this.world.router.instant),
    "lose a reply": () => this.pick([this.world.siebel, this.world.router]).repliesToLose++,
    outage: () => {
      const destination = this.pick([this.world.siebel, this.world.router]);
      destination.down = !destination.down;
    },
    rename: (id) => {
      const name = this.pick(this.filesOf(id));
      const group = this.pick(["default", "sales", "other"]);
      const to = name && withState(`${group}/${name.split("/")[1]}`, this.pick(["evt", "evt", "hold", "paused"]));
      if (to && !this.world.files().includes(to)) this.world.disk.move(`${ROOT}/${name}`, `${ROOT}/${to}`);
    },
    copy: (id) => {
      const name = this.pick(this.filesOf(id));
      const to = name && this.pick([withState(`other/${name.split("/")[1]}`, "evt"), "default/copy of it.evt"]);
      if (to && !this.world.files().includes(to))
        this.world.disk.put(`${ROOT}/${to}`, this.world.disk.bytesOf(`${ROOT}/${name}`));
    },
    "jump the clock": () => this.world.clock.jump(this.pick([-25, -1, -0.01, 1, 25]) * HOUR),
    crash: () => this.world.crash(this.pick(["cut", "kill"])),
    wait: () => this.world.pass(this.pick([1, 1000, 40_000])),
    "wait a moment": async () => {
      let turns = this.pick([1, 2, 3, 5, 8, 13]);
      await this.world.until(() => turns-- === 0);
    },
  };

  async play() {
    const { world } = this;
    const likely = ["send", "send", "act", "act", "act", "wait", "wait a moment", "wait a moment", "wait a moment"];
    await world.until(() => world.process.engine);
    for (let left = MOVES; left > 0; left--) {
      const [move, id] = [this.pick([...Object.keys(this.moves), ...likely]), this.pick(IDS)];
      await this.moves[move](id);
    }
    await this.settle();
    this.check();
  }

  /** All is mended, what is on hold is released, and agents take and finish what is left. */
  async settle() {
    const { world } = this;
    world.siebel.down = world.router.down = false;
    await world.until(() => {
      for (const contact of world.router.contacts) {
        if (contact.state === "over" || contact.untouchable) continue;
        void world.router.act(contact, contact.state === "held" ? { type: "closed" } : routed);
      }
      const left = world.files().filter((name) => !/_copy\+.*\.hold$/.test(name));
      for (const name of left.filter((each) => each.endsWith(".hold"))) {
        const to = withState(name, "evt");
        if (!left.includes(to)) world.disk.move(`${ROOT}/${name}`, `${ROOT}/${to}`);
      }
      return left.length === 0;
    });
  }

  check() {
    const { router, siebel } = this.world;
    expect(router.violations).to.deep.equal([]);
    demandNoStepBack(siebel);
    for (const [id, { answersBefore, removed }] of this.tasks) {
      const ending = `${id}: ${this.answers(id) - answersBefore} answers, at ${siebel.status.get(id)}`;
      expect(ending).to.be.oneOf([`${id}: 1 answers, at 02`, ...(removed ? [`${id}: 0 answers, at 03`] : [])]);
    }
  }
}

describe("the workflow, in seeded random histories", function () {
  this.timeout(SEEDS * 2000);

  it("answers each task once, unless it is removed, and leaves Siebel at the right status", async () => {
    const failures = [];
    for (let seed = 1; seed <= SEEDS; seed++) {
      const world = new World({ policy: seed });
      const history = new History(world, seeded(seed));
      await world.run(() => history.play()).catch((error) => failures.push(`seed ${seed}: ${error.message}`));
    }
    expect(failures.join("\n")).to.equal("");
  });
});
