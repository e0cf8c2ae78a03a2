import { DiskFault } from "../../src/base/errors.ts";
import { DatabaseDown } from "../../src/cluster/database.ts";
import { Member } from "../../src/cluster/member.ts";
import { createEngine } from "../../src/engine.ts";
import { createSiebel } from "../../src/siebel/client.ts";
import { Spool } from "../../src/spool/spool.ts";
import { createGroups } from "../../src/workflow/groups.ts";
import { testContext } from "../support/context.js";
import { fakeClock } from "../support/fake-clock.js";
import { ModelDatabase } from "./model-database.js";
import { ModelRouter } from "./model-router.js";
import { ModelSiebel } from "./model-siebel.js";
import { diskFailure, SimulatedDisk } from "./simulated-disk.js";
import { DEFAULT_SETTINGS, isBusy, powerCut, processClock, ROOT } from "./world.js";

export const LEASE = 2000;
const LONGEST_RUN = 600_000;
const NEVER = () => new Promise(() => {});
const turn = () => new Promise((resolve) => setImmediate(resolve));
const PLAIN = createGroups({ groups: [] });
const GROUP = {
  ...PLAIN.get("default"),
  scriptSelector: "Email",
  steps: new Map([["./step.js", {}]]),
  stepNames: ["./step.js"],
};
const GROUPS = { ...PLAIN, get: () => GROUP };

/** What may befall a node, before a call has reached the database or after that has acted on it. */
export const FAULTS = ["dies", "loses its disk", "freezes", "loses the message", "is cut off"].flatMap((what) => [
  { what, when: "before" },
  { what, when: "after" },
]);

/**
 * Real members and engines on simulated disks and one simulated clock, with a model of the database between them. A
 * node that dies starts again. `trouble(node, method)` sees each call to the database, and may give one of FAULTS.
 */
export class ClusterWorld {
  clock = fakeClock(Date.UTC(2026, 0, 5));
  database = new ModelDatabase(this.clock);
  siebel = new ModelSiebel(this.clock);
  router = new ModelRouter();
  /** Calls that began after their node's lease had ended. */
  unfenced = [];
  nodes;
  #trouble;
  #cut;
  #checks = new Set();
  #activity = 0;
  #failure;

  constructor({ count, trouble, policy = "drops all" }) {
    this.nodes = Array.from({ length: count }, (_, index) => ({ name: `node-${index + 1}`, disk: this.#newDisk() }));
    this.#trouble = trouble;
    this.#cut = powerCut(policy);
  }

  get leader() {
    return this.nodes.find(({ process }) => process && !process.dead && !process.thawed && process.member.isLeading);
  }

  until(check) {
    return new Promise((resolve) => this.#checks.add({ check, resolve }));
  }

  pass(ms) {
    return new Promise((resolve) => this.clock.after(ms, resolve));
  }

  /** As a sender does behind a load balancer: it tries one node after another, until one acknowledges. */
  async request(first, send) {
    for (let index = first; ; index++, await this.pass(200)) {
      const { process } = this.nodes[index % this.nodes.length];
      if (!process?.isOpen || process.dead || process.thawed) continue;
      let answer;
      send(process.member.inbox).then(
        () => (answer = process.dead ? undefined : "acknowledged"),
        (error) => (answer = error),
      );
      await this.until(() => answer || process.dead);
      if (answer === "acknowledged") return;
      if (answer && !(answer instanceof DiskFault)) throw answer;
    }
  }

  /** Runs `script`, moving time on whenever nothing else can happen. */
  async run(script) {
    const onRejection = (error) => (this.#failure ??= error);
    const mochas = process.listeners("unhandledRejection");
    process.removeAllListeners("unhandledRejection").on("unhandledRejection", onRejection);
    let isDone = false;
    script(this).then(() => (isDone = true), onRejection);
    try {
      for (let idle = 0; !isDone;) {
        const before = this.#activity;
        await turn();
        if (this.#failure) throw this.#failure;
        for (const waiter of this.#checks) this.#look(waiter);
        idle = this.#activity === before && !isBusy() ? idle + 1 : 0;
        if (idle < 2) continue;
        if (this.clock.elapsed() > LONGEST_RUN) throw new Error(`stuck, with ${this.#describe()}`);
        this.clock.fireNext();
        idle = 0;
      }
    } finally {
      for (const node of this.nodes) this.#kill(node);
      await turn();
      process.off("unhandledRejection", onRejection);
      for (const listener of mochas) process.on("unhandledRejection", listener);
    }
  }

  start(node) {
    const timers = processClock(this.clock);
    const process = { timers, dead: false };
    /** Nothing gets past this in a process that is dead or frozen. */
    const awake = async () => {
      this.#activity++;
      if (process.thawed) await process.thawed;
      if (process.dead) await NEVER();
    };
    const clock = {
      ...timers,
      after(ms, action) {
        let isCanceled = false;
        const cancel = timers.after(ms, () => (process.thawed ? awake().then(() => isCanceled || action()) : action()));
        return () => ((isCanceled = true), cancel());
      },
    };
    const atDisk = async (call) => {
      await awake();
      if (node.isReadOnly && ["open", "write", "rename", "unlink", "access"].includes(call))
        throw diskFailure("EROFS", call);
    };
    process.member = new Member({
      ...testContext(clock),
      database: this.#connect(node, awake),
      spool: { root: ROOT, disk: node.disk.open(atDisk), settings: DEFAULT_SETTINGS.spool, simulated: false },
      leaseMs: LEASE,
      identity: () => ({ name: node.name, version: "1", address: {}, config: {} }),
      groups: () => GROUPS.names,
      lead: (leadership) => this.#lead(node, awake, leadership),
    });
    node.process = process;
    process.member.run().catch((error) => (this.#failure ??= error));
    void this.until(() => process.member.pulse.state || process.dead).then(() => (process.isOpen = true));
  }

  #look(waiter) {
    const result = waiter.check();
    if (!result) return;
    this.#checks.delete(waiter);
    waiter.resolve(result);
    this.#activity++;
  }

  #describe() {
    const files = [...this.database.files.values()].map(({ path }) => path).filter(Boolean);
    return `${this.leader?.name} leading, ${files.join(" ")}, and Siebel at ${[...this.siebel.status].join(" ")}`;
  }

  #newDisk() {
    const disk = new SimulatedDisk(() => this.clock.now());
    disk.put(`${ROOT}/.evtspool/lock`, "");
    return disk;
  }

  #kill({ process }) {
    if (process) process.dead = true;
    process?.timers.end();
  }

  #befall(node, what) {
    const { process } = node;
    if (what === "freezes") {
      process.thawed ??= this.pass(2 * LEASE).then(() => (process.thawed = undefined));
    } else if (what === "is cut off") {
      node.cutOffUntil = this.clock.elapsed() + 2 * LEASE;
    } else if (what === "loses the message") {
      throw new DatabaseDown("the connection was closed");
    } else {
      this.#kill(node);
      if (what === "dies") node.disk.cutPower(this.#cut);
      else node.disk = this.#newDisk();
      this.clock.after(LEASE, () => this.start(node));
    }
  }

  #connect(node, awake) {
    const call = async (method, args) => {
      await turn().then(awake);
      const fault = this.#trouble(node, method);
      const pass = async (when) => {
        await awake();
        if (fault?.when === when) this.#befall(node, fault.what);
        await awake();
        if (node.cutOffUntil > this.clock.elapsed()) throw new DatabaseDown("no answer");
      };
      await pass("before");
      const reply = await this.database[method](...args);
      await turn();
      await pass("after");
      return reply;
    };
    return new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            call(method, args),
      },
    );
  }

  async #lead(node, awake, { storage, context }) {
    const { term } = context.fence;
    const settings = DEFAULT_SETTINGS;
    const onTheWire = () => (this.#activity++, turn());
    /** A call that has begun goes on its way, whatever becomes of its process. */
    const outbound =
      (call) =>
      (...args) => {
        if (!this.database.isLeasedTo(term)) this.unfenced.push(`${node.name} at ${this.clock.elapsed()} ms`);
        return call(...args).finally(awake);
      };
    const openHttp = (options) => {
      const post = outbound(this.siebel.connect(onTheWire, options).post);
      return { post: async (...args) => (options.fence.check(), post(...args)), close() {} };
    };
    const createRouter = (host) => {
      // It reports again to the next leader.
      const report = (...args) => awake().then(() => host.report(...args).catch(NEVER));
      const { limits, ...calls } = this.router.connect(onTheWire, { report });
      return { limits, ...Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, outbound(call)])) };
    };
    const spool = await Spool.open({ root: ROOT, ...storage, settings: settings.spool, simulated: false }, context);
    const siebel = createSiebel(settings.siebel, spool.store, context, openHttp);
    const parts = { spool, siebel, createRouter, groups: GROUPS, siteCode: { run: outbound(async () => {}) } };
    const engine = await createEngine({ ...parts, timeStyle: settings.siebel, settings: settings.worker }, context);
    await engine.start();
    const rescan = () =>
      engine.reconciler.scan().then(
        () => context.clock.after(1000, rescan),
        () => {},
      );
    void rescan();
    return { spool, inbox: engine.workflow.inbox, stop: () => engine.stop().finally(() => siebel.close()) };
  }
}
