import { UserError } from "../base/errors.ts";
import { TASK } from "./names.ts";
import type { Spool } from "./spool.ts";

/** The name in the store of `{ simulated: boolean }`: the kind of run that last used the spool. */
export const MODE = "mode";

export function isSimulated(stored: unknown): boolean | undefined {
  return (stored as { simulated?: boolean } | null | undefined)?.simulated;
}

/** A simulated run would "route" real customers' mail, and a real one would send made-up tasks to Siebel. */
export async function claimMode(spool: Spool): Promise<void> {
  const before = isSimulated(await spool.store.read(MODE));
  if (before === spool.simulated) return;
  const entries = [...spool.catalog.all()];
  if (before === false && entries.length + spool.strays.length > 0) {
    throw new UserError(`${spool.root} holds events of a real run. Give --simulate a folder of its own.`);
  }
  if (before === true && entries.some(({ kind }) => kind === TASK)) {
    throw new UserError(`${spool.root} holds events of a simulated run. Delete its group folders, or use another.`);
  }
  await spool.store.write(MODE, { simulated: spool.simulated });
}
