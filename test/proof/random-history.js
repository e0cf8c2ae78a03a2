import { expect } from "chai";
import { seeded } from "../support/random.js";
import { sampleTask } from "../support/tasks.js";
import { demandNoStepBack } from "./invariants.js";
import { reconciled } from "./late-scenarios.js";
import { limitRouter } from "./router-limits.js";
import { Rounds } from "./rounds.js";
import { UnrecordedSubmits } from "./unrecorded-submits.js";
import { ROOT, World } from "./world.js";

const MOVES = 40;
const IDS = ["A", "B", "C"];
const GROUPS = ["default", "sales"];
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

const routed = { type: "routed", agentId: "agent-1" };
const returned = (reason) => ({ type: "returned", reason, agentId: "agent-1" });
const withState = (name, state) => name.replace(/\.[a-z.]+$/, `.${state}`);

/** What Siebel, agents, administrators and bad luck do to three tasks, and what must come of it. */
export class RandomHistory {
  /** The Rounds of each MediaURL that Siebel has opened. */
  tasks = new Map();

  /** The tasks whose step hangs. */
  hanging = new Set();
  /** The .retry.xevt files that a crash has left. A power cut can bring back several. */
  #leftRunning = [];
  #mostRetries = [];
  #breaches;
  #submits;
  /** The updates and submits that were made to come late, and have not yet: { id, isSubmit }. */
  #late = new Set();

  constructor(seed) {
    const random = seeded(seed);
    const pick = (this.pick = (list) => list[Math.floor(random() * list.length)]);
    const world = (this.world = new World({ policy: seed, groups: GROUPS, trouble: () => this.#watchRetries() }));
    const site = (this.site = {
      callMs: pick([0, 0, 300, 2000, 10_000]),
      listsTasks: pick([false, true]),
      canFind: pick([true, true, false]),
      limits: pick([{}, {}, { perSecond: 1 }, { inFlight: 1 }, { perSecond: 2, inFlight: 2 }]),
      // Otherwise no update overtakes an earlier one, and so no status may ever step back.
      unruly: pick([false, true]),
    });
    Object.assign(world.siebel, { callMs: site.callMs, listsTasks: site.listsTasks });
    if (site.unruly) world.siebel.listsTasks = site.listsTasks = true;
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
    for (const [id, task] of this.tasks) if (this.filesOf(id).length > 0) task.crashed();
  }

  isUnderWay(id) {
    const { router, siebel } = this.world;
    const isLate = [...this.#late].some((each) => each.id === id && each.isSubmit);
    return this.filesOf(id).length > 0 || router.live(id) || siebel.statusOf(id) === "00" || isLate;
  }

  filesOf(id) {
    return this.world.files().filter((name) => name.includes(`_${id}.`));
  }

  /** Siebel sets the activity to 00, with the fields that it had or with others. */
  #open(id) {
    const { world, tasks } = this;
    if (!tasks.has(id)) tasks.set(id, new Rounds(world, id));
    const task = tasks.get(id);
    if (!this.isUnderWay(id)) task.rest();
    const changed = { Value1: this.pick(GROUPS), Subject: `Round ${task.sent.length + 1}` };
    const round = task.open(this.pick([changed, task.sent.at(-1) ?? changed]));
    world.siebel.add(sampleTask(id, round.fields));
    return round;
  }

  async #openAndSend(id, delay = 0) {
    const round = this.#open(id);
    if (delay > 0) await this.world.pass(delay);
    round.newTask = await this.tasks.get(id).deliver(round.fields);
  }

  /** After a removal or an end, a NewTask would be a successor. One that was lost stays lost. */
  #canRepeat(id) {
    const round = this.tasks.get(id)?.latest;
    return round?.newTask && !round.removed && !round.ended;
  }

  /** The daemon has heard that an agent has each round so far. Until then it rightly takes a reopen for a repeat. */
  #canReopen(id) {
    const { router, siebel } = this.world;
    const task = this.tasks.get(id);
    const isHeard = router.contactsOf(id).every(({ state, unreported }) => state !== "queued" && !unreported.length);
    return task?.isAnswered && !task.latest.removed && !task.latest.ended && isHeard && siebel.statusOf(id) !== "00";
  }

  /** Calls `goOn` `ms` after the held call has arrived. */
  #delay(late, hasArrived, goOn, ms) {
    const { world } = this;
    void world.until(hasArrived).then(() => {
      this.#late.add(late);
      world.clock.after(ms, () => (goOn(), world.clock.after(1, () => this.#late.delete(late))));
    });
  }

  /** If a power cut takes the line of its 01, a deleted activity looks like one that is yet to be committed. */
  #cancelIfStranded(id) {
    const { world } = this;
    const { latest } = this.tasks.get(id);
    const isStranded = (name) =>
      name.endsWith(".error") && !world.disk.bytesOf(`${ROOT}/${name}`).includes('"fact":"status"');
    const isOver = () => this.tasks.get(id).latest !== latest;
    void world.until(() => isOver() || this.filesOf(id).some(isStranded)).then(() => isOver() || world.remove(id));
  }

  unrulyMoves = {
    "commit late": (id) => {
      const hold = this.world.siebel.holdUpdate(id, this.pick([undefined, "01", "02", "02"]));
      this.#delay({ id }, () => hold.rows, hold.commit, this.pick([5000, 45_000, 100_000]));
    },
    "submit late": (id) => {
      const hold = this.world.router.holdSubmit(id);
      const land = () => (this.tasks.get(id).submittedLate(), hold.land());
      this.#delay({ id, isSubmit: true }, () => hold.arrived, land, this.pick([130_000, 300_000]));
    },
    reopen: (id) => this.#canReopen(id) && this.#openAndSend(id, this.pick([0, 0, 2000])),
    "answer, and reopen": async (id) => {
      const contact = this.world.router.live(id);
      if (contact?.state !== "queued" || contact.untouchable) return;
      void this.world.router.act(contact, { ...routed, open: this.pick([false, true]) });
      await this.world.pass(this.pick([1, 1000]));
      await this.unrulyMoves.reopen(id);
    },
    "lose a NewTask": (id) => void ((!this.isUnderWay(id) || this.#canReopen(id)) && this.#open(id)),
    "send an old round again": (id) => {
      const task = this.tasks.get(id);
      return this.#canRepeat(id) && task.repeat(this.pick(task.sent));
    },
    "end in Siebel, with no RemoveTask": (id) => {
      const { router, siebel } = this.world;
      const [task, contact] = [this.tasks.get(id), router.live(id)];
      if (!task?.isPlain || contact?.state !== "queued" || contact.untouchable) return;
      const isAtRest = this.filesOf(id).every((name) => name.endsWith(".waiting")) && siebel.statusOf(id) === "01";
      const [quiet, deleted] = [isAtRest && this.pick([true, true, false]), this.pick([false, true])];
      // An activity that is deleted before its 01 stays in .error until a person acts.
      if (deleted && !quiet) return;
      task.end({ quiet, deleted });
      if (deleted) this.#cancelIfStranded(id);
      contact.untouchable = quiet;
      if (deleted) siebel.delete(id);
      else siebel.setStatus(id, "03");
    },
    "wait for the reconciliation": () => this.world.pass(this.pick([70_000, 6 * MINUTE])),
  };

  moves = {
    /** A first NewTask, a successor once the task is over, or else a repeat. */
    send: (id) => {
      if (!this.isUnderWay(id)) return this.#openAndSend(id);
      const task = this.tasks.get(id);
      return this.#canRepeat(id) && task.repeat(task.latest.fields);
    },
    "open with no NewTask, for the snapshot to find": (id) => {
      if (!this.site.listsTasks || this.isUnderWay(id)) return;
      this.#open(id);
      this.crash("kill");
    },
    sync: async () => void (await this.world.up()).engine.reconciliation.sync().catch(() => {}),
    "repeat late": (id) => {
      const task = this.tasks.get(id);
      return this.world.siebel.statusOf(id) === "02" && this.#canRepeat(id) && task.repeat(task.latest.fields);
    },
    remove: async (id) => {
      if (!this.tasks.has(id)) return;
      this.tasks.get(id).remove();
      await this.world.remove(id);
    },
    "remove and send again": async (id) => {
      const { world, tasks } = this;
      const contact = world.router.live(id);
      if (!tasks.get(id)?.isPlain || contact?.state !== "queued") return;
      contact.untouchable = true;
      await world.remove(id);
      await world.send(id, tasks.get(id).latest.fields);
    },
    act: (id) => {
      const contact = this.world.router.live(id);
      if (!contact || contact.untouchable) return;
      const outcomes =
        contact.state === "held"
          ? [{ type: "closed" }, returned("REROUTE")]
          : [routed, { ...routed, open: true }, returned("REJECT"), { type: "returned", reason: "BUSY" }];
      const outcome = this.pick(outcomes);
      if (outcome.reason === "REROUTE") this.tasks.get(id).transferred();
      void this.world.router.act(contact, outcome);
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
    "jump the clock": () => {
      this.world.clock.jump(this.pick(this.site.unruly ? [1, 25] : [-25, -1, -0.01, 1, 25]) * HOUR);
      for (const task of this.tasks.values()) task.clockJumped();
    },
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
    const moves = { ...this.moves, ...(this.site.unruly && this.unrulyMoves) };
    if (this.site.unruly)
      likely.push("send", "send", "wait", "commit late", "answer, and reopen", "answer, and reopen");
    await world.until(() => world.process.engine);
    for (let left = MOVES; left > 0; left--) {
      const [move, id] = [this.pick([...Object.keys(moves), ...likely]), this.pick(IDS)];
      await moves[move](id);
    }
    const mendedAt = world.clock.elapsed();
    await this.settle();
    // A step that still hangs, then the longest wait for a retry, a rescan, and each task's own calls.
    const { worker, spool, siebel } = world.settings;
    const bound = worker.stepTimeout + worker.longestRetry + spool.rescanEvery + 10 * IDS.length * this.site.callMs;
    // The latest submit, and two reconciliations for a 00 to have stayed.
    const unrulyBound = bound + 300_000 + 2 * siebel.syncEvery;
    expect(world.clock.elapsed() - mendedAt, "milliseconds to drain").to.be.at.most(
      this.site.unruly ? unrulyBound : bound,
    );
    if (this.site.unruly) await reconciled(world).then(() => this.settle());
    this.check();
  }

  /** All is mended, what is on hold is released, and agents take and finish what is left. */
  async settle() {
    const { world } = this;
    world.siebel.down = world.router.down = false;
    world.siebel.repliesToLose = world.router.repliesToLose = 0;
    world.disk.freeBytes = 2 ** 40;
    this.hanging.clear();
    for (const peer of [world.siebel, world.router]) peer.forgetHolds();
    await world.until(() => {
      for (const contact of world.router.contacts) {
        if (contact.state === "over") continue;
        if (contact.untouchable && !this.tasks.get(contact.task).isEndOverwritten) continue;
        void world.router.act(contact, contact.state === "held" ? { type: "closed" } : routed);
      }
      const left = world.files().filter((name) => !/_copy\+.*\.hold$/.test(name));
      for (const name of left.filter((each) => each.endsWith(".hold"))) {
        const to = withState(name, "evt");
        if (!left.includes(to)) world.disk.move(`${ROOT}/${name}`, `${ROOT}/${to}`);
      }
      return left.length + this.#late.size === 0 && !world.siebel.status.values().includes("00");
    });
  }

  check() {
    const { router, siebel } = this.world;
    const complaints = [...router.violations, ...this.#breaches];
    expect(complaints, complaints.join("; ")).to.have.length(0);
    expect(this.#mostRetries, `${this.#mostRetries.join(" ")} at once`).to.have.length.of.at.most(1);
    for (const task of this.tasks.values()) task.check();
    const written = siebel.written.filter(([id]) => !this.tasks.get(id).mayHaveDoubled);
    if (!this.site.unruly) demandNoStepBack({ written });
  }
}
