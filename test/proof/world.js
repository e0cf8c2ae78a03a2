import { DiskFault } from "../../src/base/errors.ts";
import { createEngine } from "../../src/engine.ts";
import { spoolSettings } from "../../src/spool/settings.ts";
import { Spool } from "../../src/spool/spool.ts";
import { workerSettings } from "../../src/scheduler/settings.ts";
import { testContext } from "../support/context.js";
import { fakeClock } from "../support/fake-clock.js";
import { seeded } from "../support/random.js";
import { sampleTask } from "../support/tasks.js";
import { ModelRouter, ModelSiebel } from "./outside.js";
import { diskFailure, SimulatedDisk } from "./simulated-disk.js";

export const ROOT = "/spool";
const NEVER = () => new Promise(() => {});
const turn = () => new Promise((resolve) => setImmediate(resolve));
const settings = { spool: spoolSettings.parse({}), worker: workerSettings.parse({}) };
/** More timers than any scenario needs: a wait that outlasts them would never end. */
const MOST_TIMERS = 3000;

/** What a power cut does to all that is not synced. A number is a seed. */
function powerCut(policy) {
  const random = seeded(Number(policy) || 0);
  const fixed = {
    "drops all": { keepsName: () => false, fateOfWrite: () => "drop" },
    "keeps names only": { keepsName: () => true, fateOfWrite: () => "drop" },
    "keeps bytes only": { keepsName: () => false, fateOfWrite: () => "keep" },
  };
  const fateOfWrite = () => ["keep", "drop", "tear", "zero"][Math.floor(random() * 4)];
  return { random, ...(fixed[policy] ?? { keepsName: () => random() < 0.5, fateOfWrite }) };
}

/**
 * The real engine on a simulated disk and clock, restarted whenever it dies, with a Siebel and a router around it.
 * `trouble(number, call, path, text)` sees each disk call, and may give "cut", "kill", "skip" or an error code.
 */
export class World {
  siebel = new ModelSiebel();
  router = new ModelRouter();
  disk = new SimulatedDisk(() => this.now());
  /** The user's step of every group. */
  step = async () => {};
  /** Called with each new engine before it starts. */
  equip = async () => {};
  noticed = [];
  calls = 0;
  process;
  #activity = 0;
  #checks = new Set();
  #trouble;
  #cut;

  constructor({ trouble = () => {}, policy = "drops all" } = {}) {
    this.#trouble = trouble;
    this.#cut = powerCut(policy);
  }

  now() {
    return this.process?.clock.now() ?? Date.UTC(2026, 0, 5);
  }

  /** As `group/name`. */
  files() {
    const inGroups = this.disk.paths().filter((path) => !path.startsWith(`${ROOT}/.`));
    return inGroups.map((path) => path.slice(ROOT.length + 1)).sort();
  }

  /** Ends the process; with `cut`, by taking the power away. The next one starts by itself. */
  crash(how = "cut") {
    if (this.process) this.process.dead = true;
    if (how === "cut") this.disk.cutPower(this.#cut);
    this.#activity++;
  }

  /** Resolves with what `check` gives, once that is truthy. */
  until(check) {
    return new Promise((resolve) => this.#checks.add({ check, resolve }));
  }

  /** Lets this much time pass. */
  pass(ms) {
    let [left, before] = [ms, undefined];
    return this.until(() => {
      const { clock } = this.process;
      if (before?.clock === clock) left -= clock.elapsed() - before.at;
      else clock.after(left, () => {});
      before = { clock, at: clock.elapsed() };
      return left <= 0;
    });
  }

  /** Does what a sender does: calls the daemon again and again, until one call is acknowledged. */
  async request(send) {
    for (;;) {
      const process = await this.until(() => this.process?.engine && !this.process.dead && this.process);
      let answer;
      send(process.engine).then(
        () => (answer = process.dead ? undefined : "acknowledged"),
        (error) => (answer = error),
      );
      await this.until(() => answer || process.dead);
      if (answer === "acknowledged") return;
      if (answer && !(answer instanceof DiskFault)) throw answer;
      if (answer) await this.pass(1000);
    }
  }

  send(id, fields) {
    return this.request(({ workflow }) => workflow.inbox.accept(sampleTask(id, fields)));
  }

  /** Siebel sets the activity to 00, and sends it. */
  open(id, fields) {
    this.siebel.status.set(id, "00");
    return this.send(id, fields);
  }

  remove(id) {
    return this.request(({ workflow }) => workflow.inbox.remove(id));
  }

  /** Waits until the router has the task, and has an agent do this with it. */
  async agent(id, outcome = { type: "routed", agentId: "agent-1" }) {
    const contact = await this.until(() => this.router.live(id));
    void this.router.act(contact, outcome);
    // A daemon that died between its sync and its acknowledgement goes on without hearing of it again.
    const wentOn = () => this.files().length === 0 || (this.router.live(id) ?? contact) !== contact;
    await this.until(() => contact.unreported.length === 0 || wentOn());
  }

  /** Waits until the spool is empty. */
  drain(alsoEachTime = () => {}) {
    return this.until(() => {
      alsoEachTime();
      return this.process.engine && !this.process.dead && this.files().length === 0;
    });
  }

  /** Runs `script`, moving time on whenever nothing else can happen. */
  async run(script) {
    const { random } = Math;
    // For the jitter of retries.
    Math.random = seeded(1);
    const wouldEndTheDaemon = (error) => (this.process.failure = error);
    const mochas = process.listeners("unhandledRejection");
    process.removeAllListeners("unhandledRejection").on("unhandledRejection", wouldEndTheDaemon);
    try {
      await this.#drive(script);
    } finally {
      Math.random = random;
      process.off("unhandledRejection", wouldEndTheDaemon);
      for (const listener of mochas) process.on("unhandledRejection", listener);
    }
  }

  async #drive(script) {
    let outcome;
    script(this).then(
      () => (outcome = {}),
      (error) => (outcome = { error }),
    );
    for (let [idle, timers] = [0, 0]; !outcome;) {
      if (!this.process || this.process.dead) this.#boot();
      const before = this.#activity;
      await turn();
      if (this.process.failure) throw this.process.failure;
      for (const waiter of this.#checks) {
        const result = waiter.check();
        if (!result) continue;
        this.#checks.delete(waiter);
        waiter.resolve(result);
        this.#activity++;
      }
      idle = this.#activity === before && !this.process.equipping ? idle + 1 : 0;
      if (idle < 3) continue;
      if (++timers > MOST_TIMERS) throw new Error(`stuck with ${this.files().join(" ") || "an empty spool"}`);
      this.#requeueCrashes();
      this.process.clock.fireNext();
      idle = 1;
    }
    this.process.dead = true;
    if (outcome.error) throw outcome.error;
  }

  /** As an administrator would. */
  #requeueCrashes() {
    for (const name of this.files().filter((each) => each.endsWith(".crash"))) {
      this.disk.move(`${ROOT}/${name}`, `${ROOT}/${name.replace(/crash$/, "evt")}`);
    }
  }

  #boot() {
    const clock = fakeClock(this.now() + 1000);
    const process = (this.process = { clock, dead: false });
    const reach = async () => {
      this.#activity++;
      await turn();
      if (process.dead) await NEVER();
    };
    const disk = this.disk.open(async (call, path, text) => {
      this.#activity++;
      const trouble = process.dead ? undefined : this.#trouble(++this.calls, call, path, text);
      if (trouble === "cut" || trouble === "kill") this.crash(trouble);
      if (process.dead) await NEVER();
      if (trouble?.startsWith("E")) throw diskFailure(trouble, call);
      return trouble;
    });
    const context = testContext(clock);
    context.notices.listen((notice) => this.noticed.push(notice));
    const steps = new Map([["./step.js", (task) => reach().then(() => this.step(task))]]);
    const group = { scriptSelector: "Email", steps, stepNames: [...steps.keys()] };
    const groups = { names: ["default"], choose: (task) => task.Value1 ?? "default", get: () => group };

    const start = async () => {
      const spool = await Spool.open({ root: ROOT, disk, settings: settings.spool, simulated: false }, context);
      const createRouter = (host) => this.router.connect(reach, host);
      const siebel = this.siebel.connect(reach);
      const options = { spool, siebel, groups, timeZone: "UTC", settings: settings.worker, createRouter };
      const engine = await createEngine(options, context);
      // This may load a module, which takes real time. Simulated time must not run away meanwhile.
      process.equipping = true;
      await this.equip(engine, reach);
      process.equipping = false;
      process.engine = engine;
      await engine.start();
      for (;;) {
        await engine.reconciler
          .scan()
          .catch((error) => (error instanceof DiskFault ? undefined : Promise.reject(error)));
        await new Promise((resolve) => clock.after(30_000, resolve));
      }
    };
    // A disk fault before intake is open makes the start fail, and the service manager tries again.
    start().catch((error) =>
      error instanceof DiskFault && !process.engine ? this.crash("kill") : (process.failure = error),
    );
  }
}
