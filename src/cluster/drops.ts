import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import { Notices } from "../base/notices.ts";
import { isWholeRequest } from "../intake/drop-events.ts";
import type { Entry } from "../spool/catalog.ts";
import { fileName, oldestFirst } from "../spool/names.ts";
import { Reconciler } from "../spool/reconciler.ts";
import { Spool, type SpoolOptions } from "../spool/spool.ts";
import { DatabaseDown, type Database } from "./database.ts";

/** They keep their order, as one key's requests do. No MediaURL is empty. */
const KEY = "";

export type DropForwarder = { forward(groups: string[]): Promise<void>; close(): void };

/** A follower's group folders are a spool in which nothing runs: a file gets its name there, and goes to the inbox. */
export async function forwardDrops(options: SpoolOptions, database: Database, given: Context): Promise<DropForwarder> {
  const context = { ...given, notices: new Notices() };
  const spool = await Spool.open(options, context);
  const reconciler = new Reconciler(spool, isWholeRequest, context);
  const complainedOf = new WeakSet<Entry>();

  const send = (entry: Entry) =>
    spool.withKey(entry.key, async (tx) => {
      const base64 = Buffer.from(await tx.readBytes(entry)).toString("base64");
      const name = fileName(entry, entry.state);
      await database.enqueue([{ key: KEY, type: "file", group: entry.group, name, base64 }]);
      await spool.disk.remove(spool.pathOf(entry));
      tx.forget(entry);
      context.log.info("A dropped file has gone to the leader.", { file: `${entry.group}/${name}` });
    });

  return {
    async forward(groups) {
      await Promise.allSettled(groups.map((name) => spool.makeGroup(name)));
      await reconciler.scan();
      for (const entry of [...spool.catalog.all()].filter((each) => !complainedOf.has(each)).sort(oldestFirst)) {
        await send(entry).catch((error) => {
          if (error instanceof DatabaseDown) throw error;
          complainedOf.add(entry);
          context.log.warn(`A dropped file stays on this node: ${messageOf(error)}`, { file: spool.pathOf(entry) });
        });
      }
    },
    close: () => reconciler.close(),
  };
}
