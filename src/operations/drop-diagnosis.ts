// What is wrong with a dropped file. Its bytes are never changed, so its errors are not written into it.
import { join } from "node:path";
import pLimit from "p-limit";
import { BadInput } from "../base/errors.ts";
import { nameProblems, readRequest } from "../intake/request.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { readBytes } from "../spool/event-file.ts";
import { ANY_STYLE } from "../task/time.ts";
import type { View } from "./view.ts";

/** The largest file takes seconds to read, and the console asks every few. */
const known = new WeakMap<Entry, { version: string; cause: Promise<string | undefined> }>();
const oneAtATime = pLimit(1);

async function findCause({ disk, timeStyle = ANY_STYLE }: View, path: string): Promise<string | undefined> {
  try {
    const { problems } = await readRequest(await readBytes(disk, path), timeStyle);
    return problems.length > 1 ? `${problems.length} of its tasks are invalid: ${nameProblems(problems)}` : problems[0];
  } catch (error) {
    if (error instanceof BadInput) return error.message;
    throw error;
  }
}

/** Undefined for a file that could be taken as it now stands. Throws Unreadable or DiskFault. */
export async function diagnoseDrop(view: View, entry: Entry): Promise<string | undefined> {
  const path = join(view.root, refOf(entry).file);
  const stats = await view.disk.stat(path);
  const version = `${stats?.size}/${stats?.mtimeMs}`;
  const earlier = known.get(entry);
  if (earlier?.version === version) return earlier.cause;
  const cause = oneAtATime(() => findCause(view, path));
  known.set(entry, { version, cause });
  cause.catch(() => known.delete(entry));
  return cause;
}
