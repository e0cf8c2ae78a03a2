import { within } from "../../src/base/clock.ts";
import { DiskFault } from "../../src/base/errors.ts";
import { createEngine } from "../../src/engine.ts";
import { createSiebel } from "../../src/siebel/client.ts";
import { siebelSettings } from "../../src/siebel/settings.ts";
import { spoolSettings } from "../../src/spool/settings.ts";
import { Spool } from "../../src/spool/spool.ts";
import { workerSettings } from "../../src/scheduler/settings.ts";
import { createGroups } from "../../src/workflow/groups.ts";
import { testContext } from "../support/context.js";
import { fakeClock } from "../support/fake-clock.js";
import { seeded } from "../support/random.js";
import { sampleTask } from "../support/tasks.js";
import { whyStuck } from "./invariants.js";
import { ModelRouter } from "./model-router.js";
import { LOGIN, ModelSiebel } from "./model-siebel.js";
import { diskFailure, SimulatedDisk } from "./simulated-disk.js";

export const ROOT = "/spool";
const NEVER = () => new Promise(() => {});
const turn = () => new Promise((resolve) => setImmediate(resolve));
/** More simulated time than any scenario needs: a wait that outlasts it would never end. */
const LONGEST_RUN = 3 * 3_600_000;
/** More turns of the event loop than any work needs while time stands still. */
const MOST_TURNS = 300_000;

/** Nothing in a World waits for real time or real I/O, so all that is under way shows as an immediate. */
export const isBusy = () => process.getActiveResourcesInfo().includes("Immediate");

function parseSettings({ spool = {}, worker = {}, siebel = {} }) {
  return {
    spool: spoolSettings.parse(spool),
    worker: workerSettings.parse(worker),
    siebel: siebelSettings.parse({ url: "http://siebel.invalid/", timeZone: "UTC", ...LOGIN, ...siebel }),
  };
}
export const DEFAULT_SETTINGS = parseSettings({});

/** One process's view of the world's clock. Its timers end with it. */
export function processClock(clock) {
  const origin = clock.elapsed();
  const cancels = new Set();
  let ended = false;
  return {
    now: () => clock.now(),
    elapsed: () => clock.elapsed() - origin,
    after(ms, action) {
      if (ended) return () => {};
      const cancel = clock.after(ms, () => (cancels.delete(cancel), action()));
      cancels.add(cancel);
      return () => (cancels.delete(cancel), cancel());
    },
    end() {
      ended = true;
      for (const cancel of cancels) cancel();
    },
  };
}

/** What a power cut does to all that is not synced. A number is a seed. */
export function powerCut(policy) {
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
 * The real engine and Siebel client on a simulated disk and clock, restarted whenever they die, with a Siebel and a
 * router around them. `settings` has the config's `spool`, `worker` and `siebel`. A task's Value1 names its group.
 * `trouble(number, call, path, text)` sees each disk call, and may give "cut", "kill", "skip" or an error code.
 */
export class World {
  /** It outlives each process. */
  clock = fakeClock(Date.UTC(2026, 0, 5));
  siebel = new ModelSiebel(this.clock);
  router = new ModelRouter();
  disk = new SimulatedDisk(() => this.now());
  /** The user's step of every group. */
  step = async () => {};
  /** The default exports of handler modules, by their paths. */
  handlers = new Map();
  /** Called with each new engine before it starts. */
  equip = async () => {};
  /** An administrator requeues each .crash file. */
  requeuesCrashes = true;
  noticed = [];
  calls = 0;
  process;
  #activity = 0;
  #checks = new Set();
  #trouble;
  #cut;
  #groupNames;
  #listing = {};
  #mayHoldCrashes = false;

  constructor({ trouble = () => {}, policy = "drops all", settings, groups = ["default"] } = {}) {
    this.settings = settings ? parseSettings(settings) : DEFAULT_SETTINGS;
    this.#groupNames = groups;
    this.#trouble = trouble;
    this.#cut = powerCut(policy);
  }

  now() {
    return this.clock.now();
  }

  /** As `group/name`. */
  files() {
    const { version } = this.disk;
    if (this.#listing.version !== version) {
      const inGroups = this.disk.paths().filter((path) => !path.startsWith(`${ROOT}/.`));
      this.#listing = { version, names: inGroups.map((path) => path.slice(ROOT.length + 1)).sort() };
    }
    return this.#listing.names;
  }

  /** The history's records of this key, oldest first. */
  historyOf(key) {
    const days = this.disk.paths().filter((path) => /\/history\/[^/]*\.jsonl$/.test(path));
    const lines = days.sort().flatMap((path) => this.disk.bytesOf(path).toString().split("\n"));
    return lines.filter((line) => line.includes(`"key":"${key}"`)).map((line) => JSON.parse(line));
  }

  /** Ends the process; with `cut`, by taking the power away. The next one starts by itself. */
  crash(how = "cut") {
    if (this.process) this.process.dead = true;
    this.process?.clock.end();
    if (how === "cut") this.disk.cutPower(this.#cut);
    this.#activity++;
  }

  /** Resolves with what `check` gives, once that is truthy. */
  until(check) {
    return new Promise((resolve) => this.#checks.add({ check, resolve }));
  }

  /** Lets this much time pass. */
  pass(ms) {
    let passed = false;
    this.clock.after(ms, () => (passed = true));
    return this.until(() => passed);
  }

  /** Resolves with the process, once there is one that takes requests. */
  up() {
    return this.until(() => this.process?.engine && !this.process.dead && this.process);
  }

  /** Does what a sender does: calls the daemon again and again, until one call is acknowledged. */
  async request(send) {
    for (;;) {
      const process = await this.up();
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
    this.siebel.add(sampleTask(id, fields));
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
      this.crash("kill");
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
    for (let [idle, turns] = [0, 0]; !outcome;) {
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
      if (this.process.equipping) continue;
      if (++turns > MOST_TURNS) throw new Error("the daemon keeps busy while no time passes");
      idle = this.#activity === before && !isBusy() ? idle + 1 : 0;
      // The second turn shows what the checks have set off.
      if (idle < 2) continue;
      const time = this.clock.elapsed();
      if (time > LONGEST_RUN) throw whyStuck(this.siebel, this.files());
      this.#requeueCrashes();
      if (!this.clock.fireNext()) throw new Error("nothing is left that could happen");
      if (this.clock.elapsed() > time) turns = 0;
      idle = 0;
    }
    if (outcome.error) throw outcome.error;
  }

  #requeueCrashes() {
    if (!this.requeuesCrashes || !this.#mayHoldCrashes) return;
    this.#mayHoldCrashes = false;
    for (const name of this.files().filter((each) => each.endsWith(".crash"))) {
      this.disk.move(`${ROOT}/${name}`, `${ROOT}/${name.replace(/crash$/, "evt")}`);
    }
  }

  #groups() {
    const steps = new Map([["./step.js", { path: "/step.js", role: "step" }]]);
    const plain = createGroups({ groups: [] });
    const group = { ...plain.get("default"), scriptSelector: "Email", steps, stepNames: [...steps.keys()] };
    const choose = (task) => task.Value1 ?? "default";
    return { ...plain, names: this.#groupNames, choose, get: (name) => ({ ...group, name }) };
  }

  /** Stands in for the step threads. A step that throws Crash has killed its thread. */
  #siteCode(reach, clock) {
    const run = async ({ path }, argument, { signal, extras, callbacks, alone }) => {
      await reach();
      if (path === "/step.js") return this.step(argument, { alone });
      return this.handlers.get(path)(structuredClone(argument), { ...extras, ...callbacks, signal });
    };
    return {
      run: (module, argument, call) =>
        within(clock, this.settings.worker.stepTimeout, call.name, run(module, argument, call)),
    };
  }

  #boot() {
    const { settings } = this;
    // No process starts in the millisecond in which the last one died.
    this.clock.jump(1000);
    this.#mayHoldCrashes = true;
    const clock = processClock(this.clock);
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
    context.notices.listen((notice) => {
      this.noticed.push(notice);
      if (notice.type === "crash") this.#mayHoldCrashes = true;
    });
    const groups = this.#groups();

    const start = async () => {
      const spool = await Spool.open({ root: ROOT, disk, settings: settings.spool, simulated: false }, context);
      const createRouter = (host) => this.router.connect(reach, host);
      const siebel = createSiebel(settings.siebel, spool.store, context, (options) =>
        this.siebel.connect(reach, options),
      );
      const siteCode = this.#siteCode(reach, clock);
      const options = {
        spool,
        siebel,
        siteCode,
        groups,
        timeStyle: settings.siebel,
        settings: settings.worker,
        createRouter,
      };
      const engine = await createEngine(options, context);
      // This may load a module, which takes real time. Simulated time must not run away meanwhile.
      process.equipping = true;
      await this.equip(engine, reach);
      process.equipping = false;
      process.engine = engine;
      await engine.start();
      process.started = true;
      for (;;) {
        await engine.reconciler
          .scan()
          .catch((error) => (error instanceof DiskFault ? undefined : Promise.reject(error)));
        await new Promise((resolve) => clock.after(settings.spool.rescanEvery, resolve));
      }
    };
    // A disk fault before intake is open makes the start fail, and the service manager tries again.
    start().catch((error) =>
      error instanceof DiskFault && !process.engine ? this.crash("kill") : (process.failure = error),
    );
  }
}
