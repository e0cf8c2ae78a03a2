// Erases in the events' files. An open task is canceled first, so that no crash can leave an empty one to be routed.
import { sleep } from "../base/clock.ts";
import { forEachGently } from "../base/each.ts";
import { BadInput, messageOf } from "../base/errors.ts";
import { withoutAddresses } from "../base/redact.ts";
import { recordOf } from "../kafka/mapping.ts";
import { MESSAGE, tryMessage, type MessageFact } from "../kafka/message.ts";
import { eventOf } from "../kafka/payload.ts";
import type { Scheduled } from "../scheduler/record.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { Unreadable, writeLines, type EventFile } from "../spool/event-file.ts";
import { COPY, decodeKey, DROP, TASK } from "../spool/names.ts";
import { isParked } from "../spool/states.ts";
import { Gone, type Transaction } from "../spool/transaction.ts";
import { readMediaUrl } from "../task/task.ts";
import { tryStateOf } from "../workflow/task-record.ts";
import { ADMINISTRATOR, hasEnded, isClosing, type TaskState } from "../workflow/task-state.ts";
import type { Customer } from "./customer.ts";
import { blotted, erased, isFrom, isSame, isSentTo, payloadOf, tasksOf, type Lines } from "./events.ts";
import { ID_HAS_ADDRESS, type ErasureJob, type Touched } from "./job.ts";
import { openText, withoutTasksOf } from "./requests.ts";

/** For steps that are running, which would write what they know of the task. */
const PATIENCE = 15_000;
const LOOK_EVERY = 100;
/** Files at once; they share their syncs. */
const WIDTH = 16;

const AGAIN_WHEN_DONE = "erase again when it is done";
const NOT_UNDERSTOOD = "it names the address outside a task of theirs: edit or delete it";

/** `cancel` comes first. `content` is undefined to delete the file. */
type Remedy = {
  cancel?: string[];
  change?: { note: string; content: string | Uint8Array | undefined };
  /** Why it is to be tried again, or why it is left. */
  wait?: string;
  left?: string;
};

export async function cancelAll({ inbox, by, dryRun, tasks, canceled }: ErasureJob, mediaUrls: string[]) {
  for (const MediaURL of mediaUrls.filter((each) => !canceled.has(each))) {
    try {
      const id = readMediaUrl({ MediaURL });
      if (!dryRun) await inbox.remove(id, { source: ADMINISTRATOR, by });
      for (const set of [tasks, canceled]) set.add(id);
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
    }
  }
}

const leftIn = (text: string, customer: Customer) =>
  customer.isNamedIn(text.replaceAll("\0", "")) ? NOT_UNDERSTOOD : undefined;

/** For a file that is not ours to change. */
export const searchOnly = ({ customer }: ErasureJob, bytes: Uint8Array): Remedy => ({
  left: leftIn(openText(bytes).text, customer),
});

/** For a dropped request, and for any file that cannot be read. */
export function remedyForText({ customer }: ErasureJob, bytes: Uint8Array): Remedy {
  const opened = openText(bytes);
  const { mediaUrls, rest } = withoutTasksOf(opened.text, customer) ?? { rest: opened.text };
  const left = leftIn(rest ?? "", customer);
  if (!mediaUrls) return { left };
  const note = rest === undefined ? "the whole file" : "their tasks in it";
  return { cancel: mediaUrls, change: { note, content: rest === undefined ? undefined : opened.save(rest) }, left };
}

const changeTo = ({ header, facts }: Lines, note: string) => ({
  note,
  content: writeLines([{ ...header, erased: true }, ...facts]),
});

function remedyForTask(job: ErasureJob, entry: Entry, file: EventFile, state: TaskState | undefined): Remedy {
  const { customer, spool } = job;
  if (!isFrom(file, customer)) {
    const isNamed = isSentTo(file, customer) || !isSame(file, blotted(file, customer));
    return { left: isNamed ? `it is another sender's, and names the address: ${AGAIN_WHEN_DONE}` : undefined };
  }
  for (const id of tasksOf(file)) job.tasks.add(id);
  const change = changeTo(erased(file, customer), "its sender, subject and fields");
  if (!state || spool.history.has(entry.id)) return { change };
  const { attempt, task } = state;
  // A removal goes to a task's newest file.
  const isNewest = spool.catalog.byKey(entry.key).findLast((each) => each === entry || !each.ignored) === entry;
  if (attempt.routed && isNewest) job.canceled.delete(task.MediaURL);
  if (attempt.routed && !hasEnded(attempt)) return { left: `${attempt.routed.agentId} has it: ${AGAIN_WHEN_DONE}` };
  // The router may yet say that an agent has it.
  const isAskingRouter = job.look !== undefined && !job.dryRun && attempt.begun && !hasEnded(attempt);
  if (isClosing(state) && !isAskingRouter) return { change };
  // After a fault of the disk, a removal may be in the file and not yet under way.
  if (isClosing(state))
    return { cancel: state.removal && isNewest ? [task.MediaURL] : [], wait: "the router has yet to let it go" };
  if (!isNewest) return { left: `a later event has the same MediaURL: ${AGAIN_WHEN_DONE}` };
  return { cancel: [task.MediaURL], change: job.dryRun ? change : undefined };
}

/** What the topic's settings would make of a message that has not been looked at yet. */
function mapped({ topics }: ErasureJob, { header }: Lines) {
  const message = tryMessage(header);
  const topic = topics.find(({ name }) => name === message?.topic);
  try {
    return message && topic?.action ? recordOf(eventOf(message, topic), topic) : undefined;
  } catch (error) {
    if (error instanceof BadInput) return undefined;
    throw error;
  }
}

/** One of theirs becomes a removal, which keeps its place among the task's other messages. */
function remedyForMessage(job: ErasureJob, entry: Entry, file: EventFile): Remedy {
  const { customer, spool } = job;
  const payload = payloadOf(entry.kind, file, job);
  const isNamed = customer.isNamedIn(payload);
  const record = mapped(job, file);
  const rest = customer.blotOut(payload);
  const isTheirs =
    isFrom(file, customer) || customer.isIn(record?.Sender) || (isNamed && withoutAddresses(rest) === rest);
  if (entry.kind !== MESSAGE || !isTheirs) {
    const left = `it names the address, and may be about someone else too: delete its file, or ${AGAIN_WHEN_DONE}`;
    return { left: isNamed || !isSame(file, blotted(file, customer)) ? left : undefined };
  }
  const { header, facts } = erased(file, customer);
  // A message that only names them, with no sender, may still be about another's task.
  const mediaUrl = tasksOf(file)[0] ?? record?.MediaURL;
  if (mediaUrl !== undefined && !isFrom(file, customer) && !customer.isIn(record?.Sender))
    return { left: `it names the address, and is about a task of another sender: ${AGAIN_WHEN_DONE}` };
  if (!facts.some(({ fact }) => fact === "handed")) {
    const removal = mediaUrl === undefined ? {} : ({ action: "RemoveTask", mediaUrl } as const);
    facts.push({ fact: "decided", ...removal, after: spool.newId() } satisfies MessageFact as MessageFact);
    if (mediaUrl !== undefined) for (const set of [job.tasks, job.canceled]) set.add(mediaUrl);
  }
  return { change: changeTo({ header, facts }, "its content") };
}

async function remedyFor(job: ErasureJob, tx: Transaction, entry: Entry): Promise<Remedy> {
  const bytes = await tx.readBytes(entry);
  const file = entry.kind === DROP ? undefined : await tx.tryRead(entry);
  if (!file) return remedyForText(job, bytes);
  if (!job.customer.mayBeIn(JSON.stringify([file.header, file.facts]))) return {};
  if (entry.kind === COPY && file.header.task) return remedyForTask(job, entry, file, undefined);
  if (entry.kind !== TASK) return remedyForMessage(job, entry, file);
  const state = tryStateOf(file);
  return state ? remedyForTask(job, entry, file, state) : remedyForText(job, bytes);
}

function describe(entry: Entry, note: string): Touched {
  const { kind, key, id, file } = refOf(entry);
  if (kind === TASK) return { what: "task", name: key, note };
  return kind === DROP || kind === COPY ? { what: "file", name: file, note } : { what: "message", name: id, note };
}

/** Gives the tasks to cancel before the next try, or undefined if it needs no other. */
async function tryToErase(job: ErasureJob, tx: Transaction, entry: Scheduled): Promise<string[] | undefined> {
  const { cancel = [], change, wait, left } = await remedyFor(job, tx, entry);
  const toCancel = cancel.filter((id) => !job.canceled.has(id));
  if (toCancel.length > 0) return toCancel;
  job.left.delete(entry.id);
  if (!job.dryRun && (wait ?? (change ? entry.open : cancel.length > 0))) {
    job.left.set(entry.id, describe(entry, `${wait ?? "a step is still running for it"}: erase again in a minute`));
    return [];
  }
  if (change) job.files.set(entry.id, describe(entry, change.note));
  const stays = !change || change.content !== undefined;
  const note = left ?? (stays && job.customer.isNamedIn(decodeKey(entry)) && ID_HAS_ADDRESS);
  if (note) job.left.set(entry.id, describe(entry, note));
  if (!change || job.dryRun) return undefined;
  await tx.replace(entry, change.content);
  if (entry.failures) entry.failures.cause = { whole: "(erased)", scrubbed: "(erased)" };
  if (entry.kind === MESSAGE && isParked(entry.state)) await tx.move(entry, "evt");
  else if (stays && entry.state === "error") job.look?.(entry);
  return undefined;
}

/** Gives whether it needs another try. */
async function visit(job: ErasureJob, entry: Entry): Promise<boolean> {
  try {
    for (let tries = 0; tries < 2; tries++) {
      const toCancel = await job.spool.withKey(entry.key, (tx) => tryToErase(job, tx, entry));
      if (!toCancel?.length) return toCancel !== undefined;
      await cancelAll(job, toCancel);
    }
    return true;
  } catch (error) {
    if (error instanceof Gone) job.left.delete(entry.id);
    else if (error instanceof Unreadable)
      job.left.set(entry.id, describe(entry, `it was not searched: ${messageOf(error)}`));
    else throw error;
    return false;
  }
}

async function eraseInAll(job: ErasureJob, isWanted: (entry: Entry) => boolean): Promise<void> {
  const { clock, spool } = job;
  async function stillBusy(entries: Entry[]): Promise<Entry[]> {
    const busy: Entry[] = [];
    await forEachGently(entries, async (entry) => (await visit(job, entry)) && busy.push(entry), { width: WIDTH });
    return busy;
  }
  let busy = await stillBusy([...spool.catalog.all()].filter(isWanted));
  for (const end = clock.elapsed() + PATIENCE; busy.length > 0 && clock.elapsed() < end; busy = await stillBusy(busy))
    await sleep(clock, LOOK_EVERY);
}

/** Tasks last, since the others make tasks. */
export async function eraseInSpool(job: ErasureJob): Promise<void> {
  await eraseInAll(job, ({ kind }) => kind !== TASK);
  await eraseInAll(job, ({ kind }) => kind === TASK);
}
