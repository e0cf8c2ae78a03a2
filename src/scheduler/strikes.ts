import type { Context } from "../base/context.ts";
import { parkedMessage } from "../base/notices.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { NotOurs, Unreadable, type RunFact } from "../spool/event-file.ts";
import { Gone, type Spool } from "../spool/spool.ts";
import { isRunning } from "../spool/states.ts";

/** Blames an event that was running when the last process died. Call it under the lock of its key. */
export async function strike(spool: Spool, entry: Entry, { log, notices }: Context): Promise<void> {
  if (!isRunning(entry.state)) return;
  const second = entry.state === "retry.xevt";
  const fact: RunFact = { fact: "strike", strike: second ? 2 : 1 };
  try {
    await spool.append(entry, await spool.read(entry), [fact]);
  } catch (error) {
    if (error instanceof NotOurs || error instanceof Gone) return;
    if (!(error instanceof Unreadable)) throw error;
  }
  if (!isRunning(entry.state) || !(await spool.move(entry, second ? "crash" : "retry.evt"))) return;
  const event = refOf(entry);
  const fields = { task: event.key, group: event.group };
  // Sites alert on this wording.
  if (!second) return log.warn(`Event ${event.file} may have caused crash, requeuing event for one retry.`, fields);
  const message = parkedMessage("crash", event);
  log.error(message, fields);
  notices.emit({ type: "crash", event, message });
}
