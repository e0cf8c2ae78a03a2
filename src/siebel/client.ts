import pLimit from "p-limit";
import { unlessAborted } from "../base/abort.ts";
import type { Context, Store } from "../base/context.ts";
import { createHttpClient } from "../http/client.ts";
import { textElement } from "../soap/xml.ts";
import { Connection, type Compose } from "./connection.ts";
import type { Reply } from "./replies.ts";
import { writeUpdates, type Operation } from "./requests.ts";
import type { SiebelTarget } from "./settings.ts";
import type { Siebel, SiebelRecord } from "./siebel.ts";
import { UpdateQueue } from "./updates.ts";

export interface SiebelClient extends Siebel {
  /** The administrator allows logins again after a refusal. */
  resume(): Promise<void>;
  /** Changed credentials allow logins again; the same ones do not. */
  reconfigure(settings: SiebelTarget): void;
  /** Logs the sessions off, within seconds. Calls in flight, and later ones, throw Unavailable. */
  close(): Promise<void>;
}

function recordsOf(operation: Operation, reply: Reply): Iterable<SiebelRecord> {
  if (reply.kind !== "done") throw new Error(`Siebel refused ${operation}: ${reply.cause}`);
  if (reply.records.isOfAnotherForm) {
    throw new Error(`Siebel's reply to ${operation} is of another form: name each record RoutingAdapterTask`);
  }
  return reply.records;
}

function oneField(name: string, value: string, signal?: AbortSignal): Compose {
  return () => {
    signal?.throwIfAborted();
    return textElement(name, value);
  };
}

/** `openHttp` lets the proof reach a Siebel on a simulated clock. */
export function createSiebel(
  settings: SiebelTarget,
  store: Store,
  context: Context,
  openHttp = createHttpClient,
): SiebelClient {
  const connection = new Connection(settings, store, context, openHttp);

  const call = connection.call.bind(connection);
  // A snapshot can hold its session for minutes.
  const oneSnapshot = pLimit(1);
  const updates = new UpdateQueue(
    (wanted) => call("UpdateTaskById", (current) => writeUpdates(wanted(), current)),
    () => connection.settings,
    context.clock,
  );

  return {
    settings: () => connection.settings,
    // A request that is under way is left to finish: its reply may be a refused login, which has to be counted, and
    // the next update of its row must not overtake it.
    update: (update, options) => unlessAborted(options.signal, () => updates.add(update, options)),

    async queryById(mediaUrl, { signal }) {
      const reply = await unlessAborted(signal, () => call("QueryTaskById", oneField("MediaURL", mediaUrl, signal)));
      const records = reply.kind === "missing" ? [] : [...recordsOf("QueryTaskById", reply)];
      const record = records.find(({ MediaURL }) => typeof MediaURL === "string" && MediaURL.trim() === mediaUrl);
      if (record || records.length === 0) return record;
      throw new Error("Siebel answered QueryTaskById with another activity: check the service's search specification");
    },

    async queryByStatus(status, { signal }) {
      const compose = oneField("MCA_RoutingStatus", status, signal);
      const reply = await unlessAborted(signal, () => oneSnapshot(() => call("QueryTaskByStatus", compose)));
      return recordsOf("QueryTaskByStatus", reply);
    },

    probe: ({ signal }) => unlessAborted(signal, () => connection.probe(signal)),
    resume: () => connection.logins.resume(),
    reconfigure: (next) => connection.reconfigure(next),
    close: () => connection.close(),
  };
}
