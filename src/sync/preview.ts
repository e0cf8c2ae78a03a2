import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import type { Catalog } from "../spool/catalog.ts";
import { encodeKey, TASK } from "../spool/names.ts";
import { STATUS } from "../task/status.ts";
import { readMediaUrl } from "../task/task.ts";
import type { TaskRecord } from "../workflow/task-record.ts";
import { needsFile, PAGE, readRecord, type SnapshotParts, type SnapshotResult, type SyncWatch } from "./snapshot.ts";

type PreviewParts = Pick<SnapshotParts, "siebel" | "timeStyle" | "onKnown" | "listed" | keyof SyncWatch> & {
  catalog: Catalog;
};

/** What a snapshot would find and add. It changes nothing. Throws unless Siebel gave both lists. */
export async function previewSync(parts: PreviewParts): Promise<SnapshotResult> {
  const { siebel, catalog, timeStyle, listed = new Set() } = parts;
  const result: SnapshotResult = { found: 0, added: 0, problems: [] };
  for (const status of [STATUS.routing, STATUS.new]) {
    const records = await siebel.queryByStatus(status, { signal: new AbortController().signal });
    let length = 0;
    await forEachGently(records, async (record) => {
      length++;
      let id = "a record";
      try {
        id = readMediaUrl(record);
        const key = encodeKey(TASK, id);
        if (listed.has(key)) return;
        result.found = listed.add(key).size;
        const files: readonly TaskRecord[] = catalog.byKey(key);
        const [known] = files;
        if (known) parts.onKnown?.(known, status);
        const reopened = status === STATUS.new && files.length === 1 && known?.confirmed?.status === STATUS.routed;
        if (!reopened && !needsFile(files, status)) return;
        const task = readRecord(record, status, timeStyle);
        if (parts.only?.has(key) === false) return;
        parts.onChange?.(key, "add", task);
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
