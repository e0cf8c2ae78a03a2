import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import type { Siebel } from "../siebel/siebel.ts";
import type { Catalog } from "../spool/catalog.ts";
import { encodeKey, TASK } from "../spool/names.ts";
import { STATUS } from "../task/status.ts";
import { readMediaUrl } from "../task/task.ts";
import type { TimeStyle } from "../task/time.ts";
import { needsFile, PAGE, readRecord, type SnapshotResult } from "./snapshot.ts";

/** What a snapshot would find and add. It changes nothing. Throws unless Siebel gave both lists. */
export async function previewSync(siebel: Siebel, catalog: Catalog, timeStyle: TimeStyle): Promise<SnapshotResult> {
  const result: SnapshotResult = { found: 0, added: 0, problems: [] };
  const seen = new Set<string>();
  for (const status of [STATUS.routing, STATUS.new]) {
    const records = await siebel.queryByStatus(status, { signal: new AbortController().signal });
    let length = 0;
    await forEachGently(records, async (record) => {
      length++;
      let id = "a record";
      try {
        id = readMediaUrl(record);
        if (seen.has(id)) return;
        result.found = seen.add(id).size;
        if (!needsFile(catalog.byKey(encodeKey(TASK, id)), status)) return;
        readRecord(record, status, timeStyle);
        result.added++;
      } catch (error) {
        if (!(error instanceof BadInput)) throw error;
        result.problems.push(`${id}: ${error.message}`);
      }
    });
    if (length === PAGE) result.paged = true;
  }
  return result;
}
