// The operations of a running daemon, over its command port.
import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import type { Details } from "../../operations/api-types.ts";
import { COMMAND_HOST, commandKey, readAnnouncement } from "../../api/announcement.ts";
import { handshake } from "../../http/keyed-tls.ts";
import type { Operations } from "../../operations/operations.ts";
import { codeOf, messageOf, UserError } from "../../base/errors.ts";

type Open = () => Promise<TLSSocket>;

class NotFound extends UserError {}

async function call<T>(open: Open, path: string, body?: object): Promise<T> {
  let status: number | undefined;
  let reply: unknown;
  try {
    const socket = await open();
    const request = httpRequest({ path, method: body ? "POST" : "GET", createConnection: () => socket });
    const [response] = (await once(request.end(body && JSON.stringify(body)), "response")) as [IncomingMessage];
    [status, reply] = [response.statusCode, await json(response)];
  } catch (error) {
    const partly = body ? " Some of the change may have been made; repeating it does no harm." : "";
    throw new UserError(`The daemon stopped answering (${messageOf(error)}). Run the command again.${partly}`);
  }
  if (status === 200) return reply as T;
  throw new (status === 404 ? NotFound : UserError)((reply as { error: string }).error);
}

function queryOf(values: object): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
}

function operationsAt(open: Open): Operations {
  return {
    status: () => call(open, "/api/status"),
    search: (query) => call(open, `/api/events?${queryOf(query)}`),
    show: (id) =>
      call<Details>(open, `/api/event?${queryOf({ id })}`).catch((error: unknown) => {
        if (error instanceof NotFound) return { events: [] };
        throw error;
      }),
    flush: (options) => call(open, "/api/flush", options),
    bulkAction: (action, request) => call(open, `/api/${action}`, request),
    pause: (target) => call(open, "/api/pause", target),
    resume: (target) => call(open, "/api/resume", target),
    submit: (submission) => call(open, "/api/submit", submission),
    sync: (options) => call(open, "/api/sync", options),
    handOver: (request) => call(open, "/api/cluster/handover", request),
    forgetNode: (request) => call(open, "/api/cluster/forget", request),
  };
}

/** For a spool whose lock is held. "unknown": this user may not read the daemon's key. */
export async function callDaemon(root: string): Promise<Operations | "silent" | "unknown"> {
  try {
    const { commandPort, token } = await readAnnouncement(root);
    const key = await commandKey(root, token);
    const open = () => handshake({ host: COMMAND_HOST, port: commandPort }, key);
    (await open()).destroy();
    return operationsAt(open);
  } catch (error) {
    return codeOf(error) === "EACCES" ? "unknown" : "silent";
  }
}
