import { join, resolve } from "node:path";
import { systemClock } from "../base/clock.ts";
import { UserError } from "../base/errors.ts";
import { guardDisk } from "../spool/disk.ts";
import { Durable } from "../spool/durable.ts";
import { FORMAT, writeLines } from "../spool/event-file.ts";
import { ownPath } from "../spool/layout.ts";
import { readMembership } from "../spool/membership.ts";
import { isSimulated, MODE } from "../spool/mode.ts";
import { fileName, idSource, makeName } from "../spool/names.ts";
import { realDisk } from "../spool/real-disk.ts";
import { readStored } from "../spool/store.ts";
import type { Outgoing } from "./broker.ts";
import { publicationOf } from "./outbox.ts";

/** Puts a publication into a spool without its lock, whether or not a daemon runs. Gives the file's path. */
export async function placeInSpool(folder: string, message: Outgoing): Promise<string> {
  const root = resolve(folder);
  const disk = guardDisk(realDisk, systemClock);
  // In a mistyped folder, the event would wait for ever.
  if (!(await disk.stat(ownPath(root)))) {
    throw new UserError(`${root} is not a spool: name a folder on which evtspool has been started.`);
  }
  if (isSimulated(await readStored(disk, root, MODE))) {
    throw new UserError(`${root} belongs to a simulated run, which sends nothing to Kafka: use --wait.`);
  }
  const { kind, key, label, group, body } = publicationOf(message);
  const name = makeName(idSource()(systemClock.now()), kind, key, label);
  // A node that has lost the lead keeps no file under one of our names that the database lacks.
  const prefix = (await readMembership(disk, root)) ? "new-" : "";
  const path = join(root, group, prefix + fileName(name, "evt"));
  await new Durable(disk, root).write(path, writeLines([{ format: FORMAT, event: name.stem, ...body }]));
  return path;
}
