import { BadInput } from "../base/errors.ts";
import { duration } from "../config/values.ts";
import type { Filter, StateOrDone } from "./api-types.ts";
import { causeOf, type Reading } from "./event.ts";
import { idAt, decodeKey } from "../spool/names.ts";
import type { View } from "./view.ts";

type Named = { id: string; kind: string; group: string; state: StateOrDone };

export type Matcher = {
  /** Needs no file. */
  byName(event: Named): boolean;
  /** Undefined when the names say it all. */
  byContent?: (reading: Reading) => boolean;
  /** False only for a line of the history that cannot match, which then need not be parsed. */
  mayBeIn(line: string): boolean;
  /** No event with a lower id matches. */
  firstId: string;
};

const fold = (text: string) => text.normalize("NFC").toLowerCase();

function idAgo(view: View, text: string): string {
  const parsed = duration.safeParse(text);
  if (parsed.success) return idAt(view.clock.now() - parsed.data);
  throw new BadInput(`"${text}" is not an age: write a number and a unit, such as 30s, 5m, 2h or 1d.`);
}

function fieldsOf(view: View, reading: Reading) {
  const { entry, record, taskState } = reading;
  const { MediaURL, Sender, Destination, Subject } = taskState?.task ?? {};
  const error = causeOf(view, reading);
  const names = entry ? [entry.id, decodeKey(entry)] : [record.id, record.key];
  const text = [...names, MediaURL, Sender, Destination, Subject, taskState?.attempt.routed?.agentId, error];
  return { sender: [Sender], subject: [Subject], error: [error], text };
}

/** Throws BadInput. */
export function compileFilter(view: View, filter: Filter): Matcher {
  const { group, state, kind, olderThan, newerThan } = filter;
  const firstId = newerThan === undefined ? "" : idAgo(view, newerThan);
  const lastId = olderThan === undefined ? "~" : idAgo(view, olderThan);
  const wanted = (["sender", "subject", "error", "text"] as const).flatMap((field) => {
    const given = filter[field];
    // An unset shell variable must not turn a bulk action on a few events into one on all.
    if (given?.trim() === "") throw new BadInput(`The filter's ${field} is empty: give some text, or leave it out.`);
    return given === undefined ? [] : [{ field, text: fold(given) }];
  });
  const asInJson = wanted.map(({ text }) => JSON.stringify(text).slice(1, -1));

  function byContent(reading: Reading): boolean {
    const fields = fieldsOf(view, reading);
    return wanted.every(({ field, text }) => fields[field].some((value) => value && fold(value).includes(text)));
  }

  return {
    byName: (event) =>
      (group === undefined || event.group === group) &&
      (kind === undefined || event.kind === kind) &&
      (state === undefined || state.includes(event.state)) &&
      event.id > firstId &&
      event.id < lastId,
    byContent: wanted.length > 0 ? byContent : undefined,
    mayBeIn: (line) => asInJson.every((text) => fold(line).includes(text)),
    firstId,
  };
}
