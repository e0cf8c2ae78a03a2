import { FORMAT, writeLines } from "../../src/spool/event-file.ts";
import { decodeKey, idSource, makeName, TASK } from "../../src/spool/names.ts";
import { sampleTask } from "./tasks.js";

/** A day's file of the history, in which each of `keys` was routed at `time`. `more` is added to each record. */
export function writeDay(time, keys, more) {
  const nextId = idSource();
  const at = new Date(time).toISOString();
  const records = keys.map((key) => {
    const name = makeName(nextId(time), TASK, key);
    const ticket = `${name.id}.1`;
    const facts = [
      { at, fact: "status", status: "01" },
      { at, fact: "ticket", ticket, scriptSelector: "default" },
      { at, fact: "submitted", ticket, reference: ticket },
      { at, fact: "outcome", ticket, outcome: { type: "routed", agentId: "agent-1" } },
      { at, fact: "status", status: "02" },
    ];
    const header = { format: FORMAT, event: name.stem, source: "soap", task: sampleTask(key) };
    const ending = { finished: at, result: "routed", status: "02", ...more };
    return { id: name.id, kind: TASK, key: decodeKey(name), group: "default", ...ending, header, facts };
  });
  return { name: `${at.slice(0, 10)}.jsonl`, text: writeLines(records), ids: records.map(({ id }) => id) };
}
