import { expect } from "chai";
import { seeded } from "../support/random.js";
import { sampleTask } from "../support/tasks.js";
import { demandNoStepBack } from "./invariants.js";
import { limitRouter } from "./router-limits.js";
import { UnrecordedSubmits } from "./unrecorded-submits.js";
import { ROOT, World } from "./world.js";

const MOVES = 40;
const IDS = ["A", "B", "C"];
const GROUPS = ["default", "sales"];
const HOUR = 3_600_000;

const routed = { type: "routed", agentId: "agent-1" };
const returned = (reason) => ({ type: "returned", reason, agentId: "agent-1" });
const withState = (name, state) => name.replace(/\.[a-z.]+$/, `.${state}`);

/** What Siebel, agents, administrators and bad luck do to three tasks, and what must come of it. */
export class RandomHistory {
  /** MediaURL to the times that Siebel has opened it, and whether the latest was removed. */
  tasks = new Map();

  /** The tasks whose step hangs. */
  hanging = new Set();
  /** The .retry.xevt files that a crash has left. A power cut can bring back several. */
  #leftRunning = [];
  #mostRetries = [];
  #breaches;
  #submits;

  constructor(seed) {
    const random = seeded(seed);
    const pick = (this.pick = (list) => list[Math.floor(random() * list.length)]);
    const world = (this.world = new World({ policy: seed, groups: GROUPS, trouble: () => this.#watchRetries() }));
    // Siebel's pace stays the same, so that no update overtakes an earlier one.
    const site = (this.site = {
      callMs: pick([0, 0, 300, 2000, 10_000]),
      listsTasks: pick([false, true]),
      canFind: pick([true, true, false]),
      limits: pick([{}, {}, { perSecond: 1 }, { inFlight: 1 }, { perSecond: 2, inFlight: 2 }]),
    });
    Object.assign(world.siebel, { callMs: site.callMs, listsTasks: site.listsTasks });
    world.router.canFind = site.canFind;
    world.step = async ({ MediaURL }) => (this.hanging.has(MediaURL) ? new Promise(() => {}) : undefined);
    this.#submits = new UnrecordedSubmits(world);
    this.#breaches = limitRouter(world, site.limits, (contact) => !contact.unrecorded);
  }

  /** Runs before each disk call. */
  #watchRetries() {
    const running = this.world.files().filter((name) => name.endsWith(".retry.xevt"));
    this.#leftRunning = this.#leftRunning.filter((name) => running.includes(name));
    const begun = running.filter((name) => !this.#leftRunning.includes(name));
    if (begun.length > this.#mostRetries.length) this.#mostRetries = begun;
  }

  crash(how) {
    this.#submits.around(() => this.world.crash(how));
    this.#leftRunning = this.world.files();
  }

  isUnderWay(id) {
    return this.filesOf(id).length > 0 || this.world.router.live(id) || this.world.siebel.statusOf(id) === "00";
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
      const fields = { Value1: this.pick(GROUPS) };
      if (this.isUnderWay(id)) {
        // After a removal, it would be a successor.
        return task.removed || world.send(id, fields);
      }
      tasks.set(id, { answersBefore: this.answers(id) });
      await world.open(id, fields);
    },
    "open with no NewTask, for the snapshot to find": (id) => {
      if (!this.site.listsTasks || this.isUnderWay(id)) return;
      this.tasks.set(id, { answersBefore: this.answers(id) });
      this.world.siebel.add(sampleTask(id));
      this.crash("kill");
    },
    sync: async () => void (await this.world.up()).engine.reconciliation.sync().catch(() => {}),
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
    "hang a step": (id) => this.hanging.delete(id) || this.hanging.add(id),
    /** It ends by itself, since a sender waits for that. */
    "run low on space": () => {
      const { disk, clock } = this.world;
      disk.freeBytes = 2 ** 20;
      clock.after(this.pick([2000, 90_000]), () => (disk.freeBytes = 2 ** 40));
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
    crash: () => this.crash(this.pick(["cut", "kill"])),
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
    const mendedAt = world.clock.elapsed();
    await this.settle();
    // A step that still hangs, then the longest wait for a retry, a rescan, and each task's own calls.
    const { worker, spool } = world.settings;
    const bound = worker.stepTimeout + worker.longestRetry + spool.rescanEvery + 10 * IDS.length * this.site.callMs;
    expect(world.clock.elapsed() - mendedAt, "milliseconds to drain").to.be.at.most(bound);
    this.check();
  }

  /** All is mended, what is on hold is released, and agents take and finish what is left. */
  async settle() {
    const { world } = this;
    world.siebel.down = world.router.down = false;
    world.siebel.repliesToLose = world.router.repliesToLose = 0;
    world.disk.freeBytes = 2 ** 40;
    this.hanging.clear();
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
      return left.length === 0 && !world.siebel.status.values().includes("00");
    });
  }

  check() {
    const { router, siebel } = this.world;
    const complaints = [...router.violations, ...this.#breaches];
    expect(complaints, complaints.join("; ")).to.have.length(0);
    expect(this.#mostRetries, `${this.#mostRetries.join(" ")} at once`).to.have.length.of.at.most(1);
    demandNoStepBack(siebel);
    for (const [id, { answersBefore, removed }] of this.tasks) {
      const ending = `${id}: ${this.answers(id) - answersBefore} answers, at ${siebel.status.get(id)}`;
      expect(ending).to.be.oneOf([`${id}: 1 answers, at 02`, ...(removed ? [`${id}: 0 answers, at 03`] : [])]);
    }
  }
}
