import { setTimeout } from "node:timers/promises";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const TIMEOUT_MS = 3000;
const CALL_MS = 100;
const LATE_SHARE = 0.02;
const REOPENED_SHARE = 0.02;
const RESENT_SHARE = 0.03;
/** A stale NewTask that crosses our 02 over a minute after our 01 is routed by design, so these stay clear of that. */
const SOON_MS = 30_000;
const OLD_MS = 120_000;

/** Makes the simulated Siebel slow, commit batches after their time-out, reopen tasks and send old ones again. */
export class UnrulySiebel {
  /** The daemon's, so that time-outs and reconciliations happen many times in a run. */
  static settings = { timeout: `${TIMEOUT_MS}ms`, syncEvery: "15s" };

  reopened = new Set();
  counts = { "late batches": 0, "sent again soon": 0, "sent again when old": 0 };
  #siebel;
  #random;
  #send;
  #toReopen = new Set();
  /** The tasks to send again: with the time of their NewTask, and once past their 02, of their latest update. */
  #toResend = new Map();
  #old = new Map();
  #pending = new Set();
  #calm = false;

  /** `send(task)` resolves once the daemon has acknowledged it. */
  constructor(siebel, random, send) {
    [this.#siebel, this.#random, this.#send] = [siebel, random, send];
    siebel.callMs = CALL_MS;
    siebel.beforeCommit = (updates) => this.#track(this.#beforeCommit(updates));
  }

  /** Call it before the first NewTask of a task that is not removed. */
  follow(id) {
    const draw = this.#random();
    if (draw < REOPENED_SHARE) this.#toReopen.add(id);
    else if (draw < REOPENED_SHARE + RESENT_SHARE) this.#toResend.set(id, performance.now());
  }

  /** Resolves when every late commit has landed and every NewTask is acknowledged. */
  async calmDown() {
    this.#calm = true;
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }

  /** Resolves when a reconciliation that began after this call is over, and the next has begun. */
  reconciled() {
    const { calls } = this.#siebel;
    const before = calls.QueryTaskByStatus;
    return until(() => calls.QueryTaskByStatus >= before + 4, "two reconciliations", 600_000);
  }

  #track(work) {
    this.#pending.add(work);
    return work.finally(() => this.#pending.delete(work));
  }

  async #beforeCommit(updates) {
    if (this.#calm) return;
    for (const { MediaURL: id, MCA_RouteStatus: status } of updates) {
      if (this.#old.delete(id)) this.#old.set(id, performance.now());
      if (status !== "02") continue;
      if (this.#toReopen.delete(id)) void this.#track(this.#reopen(id));
      if (this.#toResend.has(id)) void this.#track(this.#resend(id));
    }
    this.#resendOld();
    if (this.#random() >= LATE_SHARE) return;
    this.counts["late batches"]++;
    await setTimeout(TIMEOUT_MS * (1 + 2 * this.#random()));
  }

  /** Half of them at once, so that the 02 overwrites the 00. A field differs, as it must for those to be routed. */
  async #reopen(id) {
    if (this.#random() < 0.5) await setTimeout(this.#random() * 2000);
    const task = sampleTask(id, { Subject: "It has still not come" });
    this.reopened.add(id);
    this.#siebel.add(task);
    await this.#send(task);
  }

  async #resend(id) {
    const age = performance.now() - this.#toResend.get(id);
    this.#toResend.delete(id);
    if (age > SOON_MS || this.#random() < 0.5) return void this.#old.set(id, performance.now());
    this.counts["sent again soon"]++;
    await setTimeout(this.#random() * 2 * CALL_MS);
    await this.#send(sampleTask(id));
  }

  #resendOld() {
    for (const [id, updatedAt] of this.#old) {
      if (performance.now() - updatedAt < OLD_MS) return;
      this.#old.delete(id);
      this.counts["sent again when old"]++;
      void this.#track(this.#send(sampleTask(id)));
    }
  }
}
