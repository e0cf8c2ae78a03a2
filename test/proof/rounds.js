import { isDeepStrictEqual } from "node:util";
import { Broken, LOST, ROUTED_TWICE, WRONG_STATUS } from "./invariants.js";

const MINUTE = 60_000;
/** How long an update that was never answered may be feared to commit. */
const LONGEST_DOUBT = 15 * MINUTE;
/** An update waits this long at most for others to share its batch. */
const BATCHING = 25;

/**
 * What must come of one activity. Each time that Siebel opens it is a round, which gets exactly one answer, unless it
 * was removed or ended, or falls in a window that a register without compare-and-set leaves:
 *
 * - unheard: an update of ours overwrites the round's 00, and its NewTask is lost, or comes later after the reply than
 *   three times as long as the update took, or a minute. It may get no answer.
 * - alike: an update of ours overwrites the round's 00, and its NewTask has the fields of the round before and comes
 *   within a minute of that one's 01. It may get no answer.
 * - unlike: a stale NewTask that an update of ours may have crossed has other fields, or comes over a minute after our
 *   01. It may get an answer of its own.
 * - overwritten: Siebel ends the activity under an update that we had to send. It may be answered, and end at 02.
 *   If that update was a 01 that got no answer, the 01 may stay.
 * - mistaken: Siebel ends it after a 03 of ours, and an update was never answered. The same may follow.
 * - overtaken: a final status of ours commits after the next round's. It may stay, since it may as well be Siebel's.
 *
 * Two more are not Siebel's doing. A round may merge with the one before it, if that is transferred and so offered again
 * anyway. And an agent may take a submit that lands after the removal's 03, before it can be canceled.
 *
 * Each is judged by what reached Siebel and when, never by what the daemon says.
 */
export class Rounds {
  #world;
  #id;
  /** The rounds since it was last at rest, and the stale NewTasks among them. */
  #rounds = [];
  #repeats = [];
  #answersBefore = 0;
  /** The fields of every round so far. */
  sent = [];
  /** A stale NewTask has been allowed an answer, and so a 01 after our 02. */
  mayHaveDoubled = false;

  constructor(world, id) {
    this.#world = world;
    this.#id = id;
  }

  get latest() {
    return this.#rounds.at(-1);
  }

  get #now() {
    return this.#world.clock.elapsed();
  }

  get #updates() {
    return this.#world.siebel.updates.filter(({ id }) => id === this.#id);
  }

  /** What the daemon does on an answer from Siebel may reach it this much later. */
  get #lag() {
    return 2 * this.#world.siebel.callMs + BATCHING;
  }

  get #answers() {
    return this.#world.router.answered.filter((each) => each === this.#id).length - this.#answersBefore;
  }

  /** No round still waits for an agent, or may be dropped. */
  get isAnswered() {
    return this.#answers === this.#rounds.length && !this.#repeats.some((repeat) => this.#mayDouble(repeat));
  }

  get isPlain() {
    return this.#rounds.length === 1 && !this.latest.removed && !this.latest.ended;
  }

  /** Nothing of it is under way, so the count must be right already. */
  rest() {
    this.#checkAnswers();
    this.#answersBefore += this.#answers;
    this.#rounds = [];
    this.#repeats = [];
  }

  /** Siebel has set 00. Give the round a `newTask` once that is acknowledged. */
  open(fields) {
    const alike = isDeepStrictEqual(fields, this.sent.at(-1));
    const round = {
      fields,
      alike,
      at: this.#now,
      earlier: this.#updates,
      committed: new Set(this.#updates.filter((each) => "from" in each)),
    };
    this.sent.push(fields);
    this.#rounds.push(round);
    return round;
  }

  /** Sends a NewTask, and gives the span in which the daemon took it and the updates that were sent before. */
  async deliver(fields) {
    const [from, earlier] = [this.#now, this.#updates];
    await this.#world.send(this.#id, fields);
    return { from, to: this.#now, earlier };
  }

  async repeat(fields) {
    const round = this.latest;
    const newTask = await this.deliver(fields);
    this.#repeats.push({ ...newTask, round, alike: isDeepStrictEqual(fields, round.fields) });
  }

  remove() {
    for (const round of this.#rounds) round.removed = true;
  }

  transferred() {
    for (const round of this.#rounds.slice(1)) round.merged = true;
  }

  submittedLate() {
    for (const round of this.#rounds) round.submittedLate = true;
  }

  /** Siebel has set 03 or deleted it. `quiet`: the daemon owes it no update, and no agent will take it. */
  end({ quiet, deleted }) {
    this.latest.ended = { quiet, deleted, at: this.#now };
  }

  /** After a crash, the daemon may not know which updates of an unfinished task were answered, or when. */
  crashed() {
    for (const update of this.#updates) update.forgottenAt = this.#now;
  }

  /** The wall clock no longer tells how long ago our 01 was. */
  clockJumped() {
    for (const update of this.#updates) update.jumpedAt ??= this.#now;
  }

  /** Whether an update has undone Siebel's end of it, in one of the two windows that allow that. */
  get isEndOverwritten() {
    const { ended } = this.latest ?? {};
    if (!ended) return false;
    const earlier = this.#updates.filter(({ sentAt }) => sentAt <= ended.at);
    const isInDoubt = (update) => !("answeredAt" in update) || "forgottenAt" in update;
    const mayBeOurs = earlier.some(({ status }) => status === "03") && earlier.some(isInDoubt);
    const undoes = ({ from, committedAt, sentAt }) =>
      from === "03" && committedAt >= ended.at && (!ended.quiet || mayBeOurs || sentAt <= ended.at + this.#lag);
    return this.#updates.some(undoes);
  }

  /** The least and the most time that the daemon can think has passed since our last 01, when a NewTask comes. */
  #since01({ from, to }, { earlier }) {
    const set = earlier.filter(({ status }) => status === "01");
    const known = set.findLast(({ answeredAt }) => answeredAt <= from);
    if (!known || known.jumpedAt <= to || known.forgottenAt <= to) return { least: 0, most: Infinity };
    // A 01 that is set again for a repeat need not count.
    const first = set.find(({ sentAt }) => sentAt >= (this.#rounds.findLast(({ at }) => at <= known.sentAt)?.at ?? 0));
    if (first.jumpedAt <= to) return { least: 0, most: Infinity };
    return { least: from - Math.max(known.answeredAt, set.at(-1).sentAt), most: to - first.sentAt };
  }

  #mayBeDropped(round) {
    const { newTask, committed } = round;
    const over = this.#updates.find((each) => each.from === "00" && !committed.has(each));
    const isItsOwn = over?.status === "01" && !over.reason && over.sentAt > round.at && over.sentAt >= newTask?.to;
    if (!over || isItsOwn) return false;
    if (!newTask) return over.status !== "01" || over.reason !== undefined || over.sentAt <= round.at + this.#lag;
    const took = (over.answeredAt ?? Infinity) - over.sentAt;
    if (newTask.to > over.committedAt + Math.min(3 * took, MINUTE)) return true;
    return over.sentAt <= newTask.to + this.#lag && round.alike && this.#since01(newTask, round).least <= MINUTE;
  }

  #mayDouble(repeat) {
    const inDoubtUntil = ({ sentAt, answeredAt, forgottenAt = -Infinity }) =>
      Math.max(answeredAt === undefined ? sentAt + LONGEST_DOUBT : answeredAt + MINUTE, forgottenAt + LONGEST_DOUBT);
    const sent = this.#updates.filter(({ sentAt }) => sentAt <= repeat.to + this.#lag);
    const crossed =
      sent.some(({ status }) => status === "02") &&
      sent.some((each) => (each.status === "02" || !("answeredAt" in each)) && repeat.from <= inDoubtUntil(each));
    return crossed && (!repeat.alike || this.#since01(repeat, repeat).most > MINUTE);
  }

  #checkAnswers() {
    const rounds = this.#rounds;
    const isOwed = (round) => !round.removed && !round.ended && !round.merged && !this.#mayBeDropped(round);
    const least = rounds.filter(isOwed).length;
    const doubles = this.#repeats.filter((repeat) => this.#mayDouble(repeat)).length;
    this.mayHaveDoubled ||= doubles > 0;
    const withdrawn = this.latest?.ended?.quiet && !this.isEndOverwritten ? 1 : 0;
    const most = rounds.length - withdrawn + doubles;
    const answers = this.#answers;
    if (answers >= least && answers <= most) return;
    throw new Broken(
      answers < least ? LOST : ROUTED_TWICE,
      `${this.#id} has ${answers} answers, not ${least} to ${most}`,
    );
  }

  /** Call it when all has settled. */
  check() {
    this.#checkAnswers();
    const status = this.#world.siebel.statusOf(this.#id);
    if (this.#statuses().includes(status) || this.#isOvertaken(status)) return;
    throw new Broken(WRONG_STATUS, `${this.#id} has ${this.#answers} answers, and is at ${status}`);
  }

  #isOvertaken(status) {
    const committed = this.#updates.filter((each) => "from" in each);
    const last = committed.toSorted((a, b) => a.committedAt - b.committedAt).at(-1);
    return last !== committed.at(-1) && last.status === status && status > "01" && last.from > "01";
  }

  #statuses() {
    const { latest } = this;
    const answered = this.#answers > 0;
    if (latest.ended) {
      const late01 = this.#updates.some(
        (each) => each.status === "01" && each.from === "03" && !("answeredAt" in each),
      );
      return [latest.ended.deleted ? undefined : "03", ...(answered ? ["02"] : []), ...(late01 ? ["01"] : [])];
    }
    // An earlier round's status may be what stands.
    if (this.#mayBeDropped(latest)) return ["02", "03"];
    if (!latest.removed) return ["02"];
    const isOne = this.#rounds.length === 1 && !this.#repeats.some((repeat) => this.#mayDouble(repeat));
    return isOne && !(answered && latest.submittedLate) ? [answered ? "02" : "03"] : ["02", "03"];
  }
}
