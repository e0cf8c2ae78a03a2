import { UserError } from "../base/errors.ts";
import type { ImportFact } from "../intake/drop-events.ts";
import { MESSAGE } from "../kafka/message.ts";
import { readLines, type Chunk } from "../spool/days.ts";
import { isMissing } from "../spool/disk.ts";
import { historyFiles, parseLine, type Finished } from "../spool/history-reader.ts";
import { ownPath } from "../spool/layout.ts";
import { DROP, makeName, TASK } from "../spool/names.ts";
import { blotted, erased, isFrom, isSame, isSentTo, payloadOf, tasksOf } from "./events.ts";
import { ID_HAS_ADDRESS, type ErasureJob } from "./job.ts";

const ABOUT_TASK = /"mediaUrl":("(?:[^"\\]|\\.)*")/;
const ONLY_RECIPIENT = "another sender's task was sent to this address alone, so it counts as one of your mailboxes";

const importedBy = (record: Finished | undefined): string[] =>
  (record?.facts ?? []).flatMap((fact) => (fact.fact === "imported" ? ((fact as ImportFact).keys ?? []) : []));

const isOfKind = (line: string, kind: string) => line.includes(`"kind":"${kind}"`);

/** Undefined if it stays as it is. */
function withoutCustomer(job: ErasureJob, record: Finished): Finished | undefined {
  const { customer, tasks } = job;
  const { id, kind, key } = record;
  const before = { header: record.header, facts: record.facts ?? [] };
  const isOwn = isFrom(before, customer);
  if (isOwn) for (const each of tasksOf(before)) tasks.add(each);
  const isTheirs = isOwn || (kind === MESSAGE && tasksOf(before).some((each) => tasks.has(each)));
  const after = { ...record, ...(isTheirs ? erased : blotted)(before, customer) };
  // It is done with, and which of its fields are about whom is not known.
  if (!isTheirs && customer.isNamedIn(payloadOf(kind, before, job))) after.header = erased(before, customer).header;
  // A file's name is free text.
  if (kind === DROP && (customer.isNamedIn(key) || importedBy(record).some((each) => tasks.has(each))))
    Object.assign(after, { key: "", header: { ...after.header, event: makeName(id, DROP, "").stem } });
  const name = kind === TASK ? key : id;
  job.left.delete(id);
  if (customer.isNamedIn(after.key)) job.left.set(id, { what: "history", name: id, note: ID_HAS_ADDRESS });
  else if (isSentTo(after, customer)) job.left.set(id, { what: "history", name, note: ONLY_RECIPIENT });
  if (isSame(before, after)) return undefined;
  const what = kind === TASK ? "task" : kind === DROP ? "file" : "message";
  const note = isTheirs
    ? `its ${what === "task" ? "sender, subject and fields" : "content"}`
    : "where it names the address";
  job.records.set(id, { what: "history", name, note });
  return after;
}

/** In the very bytes of the line that it replaces. It says that it was erased if that fits. */
function lineFor(record: Finished, length: number): Buffer | undefined {
  const texts = [{ ...record, header: { ...record.header, erased: true } }, record].map((each) => JSON.stringify(each));
  const text = texts.find((each) => Buffer.byteLength(each) <= length);
  return text === undefined ? undefined : Buffer.from(text + " ".repeat(length - Buffer.byteLength(text)));
}

/** Gives whether the day has messages from Kafka, or dropped files. */
async function eraseInDay(job: ErasureJob, day: string, wanted: (line: string) => boolean): Promise<boolean> {
  const { disk, root, history, reserve } = job.spool;
  const path = ownPath(root, "history", day);
  const size = (await disk.stat(path))?.size ?? 0;
  const patches: Chunk[] = [];
  let hasOthers = false;
  await readLines(disk, path, 0, size, (line, start, length) => {
    hasOthers ||= isOfKind(line, MESSAGE) || isOfKind(line, DROP);
    if (!wanted(line)) return;
    const record = parseLine(line);
    const after = record && withoutCustomer(job, record);
    const bytes = after && lineFor(after, length);
    if (bytes) patches.push({ start, bytes });
    else if (after)
      job.left.set(after.id, { what: "history", name: after.id, note: "its line was edited, and cannot be rewritten" });
    else if (!record && job.customer.isNamedIn(line)) {
      job.records.set(`${day} ${start}`, { what: "history", name: day, note: "a torn line" });
      patches.push({ start, bytes: Buffer.alloc(length, " ") });
    }
  }).catch((error) => (isMissing(error) ? undefined : Promise.reject(error)));
  if (job.dryRun || patches.length === 0) return hasOthers;
  if (!(await reserve.hasRoomFor(size)))
    throw new UserError(
      `The disk has no room above its reserve for a copy of the history's ${day}. Free some, and erase again.`,
    );
  await history.patch(day, patches);
  return hasOthers;
}

export async function eraseInHistory(job: ErasureJob): Promise<void> {
  const { disk, root } = job.spool;
  const isAboutTheirs = (line: string) =>
    isOfKind(line, DROP)
      ? importedBy(parseLine(line)).some((each) => job.tasks.has(each))
      : job.tasks.has(JSON.parse(ABOUT_TASK.exec(line)?.[1] ?? '""') as string);
  const withOthers: string[] = [];
  for (const day of await historyFiles(disk, root))
    if (await eraseInDay(job, day, (line) => job.customer.mayBeIn(line))) withOthers.push(day);
  // A removal may give the subject and not the sender. Only now is it known which tasks are theirs.
  if (job.tasks.size > 0) for (const day of withOthers) await eraseInDay(job, day, isAboutTheirs);
}
