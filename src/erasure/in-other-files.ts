// The files under the spool that are no events: requests that have yet to be taken in, backups, and a module's store.
import { basename, join, relative, sep } from "node:path";
import { forEachGently } from "../base/each.ts";
import { messageOf } from "../base/errors.ts";
import { isWholeRequest } from "../intake/drop-events.ts";
import { isClosed, isMissing } from "../spool/disk.ts";
import { readBytes, Unreadable } from "../spool/event-file.ts";
import { isDropName, parseFileName } from "../spool/names.ts";
import { WRITER_PATIENCE } from "../spool/reconciler.ts";
import { cancelAll, remedyForText, searchOnly } from "./in-spool.ts";
import type { ErasureJob } from "./job.ts";

/** What is searched elsewhere, holds only our own people, or is not ours to open. */
const PASSED_OVER =
  /^(lost\+found|\.evtspool\/(history\/[\d-]+\.jsonl|history-index|audit|statistics|tmp|lock|(people|team|agents|sign-ins|alerts-told|reports-sent)\.json))$/;
/** A request, or an editor's copy of one or of an event, where the daemon looks for them. Only these are changed. */
const REQUEST_OR_BACKUP = /^(?:[^./][^/]*\/)?[^/]*(?:\.evt\b|\d{8}T\d{9}-\w{8}_)[^/]*$/i;
const COMPRESSED = /\.(gz|tgz|zip|bz2|xz|zst|7z)$/i;
/** Against links that go round in a circle. */
const DEEPEST = 6;

async function eraseInFile(job: ErasureJob, path: string, name: string, changedAt: number): Promise<void> {
  const { spool, clock, customer, dryRun } = job;
  const leave = (note: string) => void job.left.set(name, { what: "file", name, note });
  if (COMPRESSED.test(name)) return leave("it is compressed, and was not searched");
  const bytes = await readBytes(spool.disk, path);
  const {
    cancel = [],
    change,
    left,
  } = REQUEST_OR_BACKUP.test(name) ? remedyForText(job, bytes) : searchOnly(job, bytes);
  if (left) leave(left);
  if (change?.content !== undefined || !change)
    if (customer.isNamedIn(basename(path).replace(/\.evt$/i, "")))
      leave("its name has the address: rename or delete it");
  if (!change) return;
  if (Math.abs(clock.now() - changedAt) < WRITER_PATIENCE && !(await isWholeRequest(bytes)))
    return leave("it may still be being written: erase again in a minute");
  if (isDropName(basename(path))) await cancelAll(job, cancel);
  job.files.set(name, { what: "file", name, note: change.note });
  if (dryRun) return;
  // The read fails if the file has been taken in meanwhile, so that the rename does not make a second one.
  if (change.content !== undefined)
    return spool.durable.write(path, change.content, async () => void (await spool.disk.read(path, 0, 0)));
  await spool.disk.remove(path);
  await spool.durable.syncFolder(join(path, ".."));
}

export async function eraseInOtherFiles(job: ErasureJob, folder = job.spool.root): Promise<void> {
  const { disk, root, catalog } = job.spool;
  await forEachGently(await disk.list(folder, true), async (each) => {
    const path = join(folder, each);
    const name = relative(root, path).replaceAll(sep, "/");
    const depth = name.split("/").length;
    const parsed = depth === 2 ? parseFileName(each) : undefined;
    if (PASSED_OVER.test(name) || (parsed && catalog.get(parsed.id))) return;
    try {
      const found = await disk.stat(path);
      if (found?.isFolder && depth < DEEPEST) await eraseInOtherFiles(job, path);
      else if (found) await eraseInFile(job, path, name, found.mtimeMs);
    } catch (error) {
      if (error instanceof Unreadable || isClosed(error))
        job.left.set(name, { what: "file", name, note: `it was not searched: ${messageOf(error)}` });
      else if (!isMissing(error)) throw error;
    }
  });
}
