import { InvalidArgumentError, type Command } from "commander";
import type { EventSummary, Filter, Search } from "../../operations/api-types.ts";
import type { Readings } from "../../operations/operations.ts";
import { LARGEST_PAGE, STATES_AND_DONE } from "../../operations/selection.ts";
import { withProgress } from "./progress.ts";

function readStates(text: string, earlier: Filter["state"] = []): Filter["state"] {
  const states = text.split(",").map((word) => {
    const state = STATES_AND_DONE.find((name) => name === word.trim().toLowerCase().replace(/^\./, ""));
    if (!state) throw new InvalidArgumentError(`Name some of: ${STATES_AND_DONE.join(", ")}.`);
    return state;
  });
  return [...earlier, ...states];
}

export function addFilterOptions(command: Command): Command {
  return command
    .optionsGroup("Filters (all must match; text matches any part, whatever its case and accents):")
    .option("--group <name>", "in this group")
    .option("--state <states>", "in one of these, such as error,paused", readStates)
    .option("--older-than <age>", "received more than 30m, 2h or 1d ago")
    .option("--newer-than <age>", "received less than that ago")
    .option("--sender <text>", "in the sender's address or name; a whole address means that mailbox")
    .option("--subject <text>", "in the subject")
    .option("--error <text>", "in the error that it has not got past")
    .option("--text <text>", "in any of those, the id, the recipient, the agent or a dropped file's name")
    .option("--kind <kind>", "task, drop, copy, or one of Kafka's kinds");
}

/** Undefined if no filter is given. */
export function filterOf(options: Filter): Filter | undefined {
  const { group, state, olderThan, newerThan, sender, subject, error, text, kind } = options;
  const filter = { group, state, olderThan, newerThan, sender, subject, error, text, kind };
  return Object.values(filter).some((value) => value !== undefined) ? filter : undefined;
}

/** Every page of a search, up to `most` events. */
export function searchAll(readings: Readings, query: Search, most = Infinity) {
  return withProgress("Searching", async (progress) => {
    const events: EventSummary[] = [];
    let cursor: string | undefined;
    let total = 0;
    do {
      // One more than is wanted shows whether there are more.
      const page = await readings.search({ ...query, cursor, limit: Math.min(LARGEST_PAGE, most + 1 - events.length) });
      events.push(...page.events);
      // The spool is counted in files, and then the history in days.
      const inSpool = page.next?.startsWith("spool/");
      if (!cursor || inSpool !== cursor.startsWith("spool/")) total = page.remaining + (inSpool ? LARGEST_PAGE : 1);
      progress(total - page.remaining, total);
      cursor = page.next;
    } while (cursor && events.length <= most);
    return { events: events.slice(0, most), more: events.length > most };
  });
}
