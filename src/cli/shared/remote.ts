// The operations of a running daemon, over its command port.
import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import type { Details } from "../../operations/api-types.ts";
import type { SignInLink } from "../../api/command-port.ts";
import type { Actor } from "../../base/actor.ts";
import { ACTOR_HEADER, COMMAND_HOST, commandKey, readAnnouncement } from "../../api/announcement.ts";
import { handshake } from "../../http/keyed-tls.ts";
import type { Operations } from "../../operations/operations.ts";
import { codeOf, messageOf, UserError } from "../../base/errors.ts";
import { commandActor } from "./actor.ts";

type CommandLine = { open(this: void): Promise<TLSSocket>; actor: Actor; adminUrl: string };

class NotFound extends UserError {}

async function call<T>({ open, actor }: CommandLine, path: string, body?: object): Promise<T> {
  let status: number | undefined;
  let reply: unknown;
  try {
    const socket = await open();
    const headers = { [ACTOR_HEADER]: encodeURIComponent(JSON.stringify(actor)) };
    const request = httpRequest({ path, method: body ? "POST" : "GET", headers, createConnection: () => socket });
    const [response] = (await once(request.end(body && JSON.stringify(body)), "response")) as [IncomingMessage];
    status = response.statusCode;
    // Only a path that the daemon lacks is answered in plain text.
    if (status !== 404 || response.headers["content-type"]?.includes("json")) reply = await json(response);
    else response.resume();
  } catch (error) {
    const partly = body ? " Some of the change may have been made; repeating it does no harm." : "";
    throw new UserError(`The daemon stopped answering (${messageOf(error)}). Run the command again.${partly}`);
  }
  if (status === 200) return reply as T;
  if (!reply) throw new UserError("The daemon does not know this command. After an upgrade, restart the daemon.");
  throw new (status === 404 ? NotFound : UserError)((reply as { error: string }).error);
}

function queryOf(values: object): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
}

function operationsAt(line: CommandLine): Operations {
  return {
    status: () => call(line, "/api/status"),
    search: (query) => call(line, `/api/events?${queryOf(query)}`),
    show: (id) =>
      call<Details>(line, `/api/event?${queryOf({ id })}`).catch((error: unknown) => {
        if (error instanceof NotFound) return { events: [] };
        throw error;
      }),
    flush: (options) => call(line, "/api/flush", options),
    bulkAction: (action, request) => call(line, `/api/${action}`, request),
    pause: (target) => call(line, "/api/pause", target),
    resume: (target) => call(line, "/api/resume", target),
    submit: (submission) => call(line, "/api/submit", submission),
    sync: (options) => call(line, "/api/sync", options),
    handOver: (request) => call(line, "/api/cluster/handover", request),
    forgetNode: (request) => call(line, "/api/cluster/forget", request),
    audit: (query) => call(line, `/api/audit?${queryOf(query)}`),
    report: (query) => call(line, `/api/report?${queryOf(query)}`),
    erase: (request) => call(line, "/api/erase", request),
    users: () => call(line, "/api/users"),
    addUser: (request) => call(line, "/api/users/add", request),
    changeUser: (request) => call(line, "/api/users/change", request),
    removeUser: (request) => call(line, "/api/users/remove", request),
    tokens: () => call(line, "/api/tokens"),
    addToken: (request) => call(line, "/api/tokens/add", request),
    revokeToken: (request) => call(line, "/api/tokens/revoke", request),
  };
}

async function connect(root: string, actor: Actor): Promise<CommandLine | "silent" | "unknown"> {
  try {
    const { commandPort, token, adminUrl } = await readAnnouncement(root);
    const key = await commandKey(root, token);
    const open = () => handshake({ host: COMMAND_HOST, port: commandPort }, key);
    (await open()).destroy();
    return { open, actor, adminUrl };
  } catch (error) {
    return codeOf(error) === "EACCES" ? "unknown" : "silent";
  }
}

/** For a spool whose lock is held. "unknown": this user may not read the daemon's key. */
export async function callDaemon(root: string, actor = commandActor()): Promise<Operations | "silent" | "unknown"> {
  const line = await connect(root, actor);
  return typeof line === "string" ? line : operationsAt(line);
}

/** A link that signs this system user in. Throws UserError. */
export async function askForLink(root: string): Promise<{ url: string; lastsMs: number }> {
  const line = await connect(root, commandActor());
  if (line === "unknown") throw new UserError("Only the daemon's user and root may ask for a sign-in link.");
  if (line === "silent") throw new UserError("The daemon does not answer. If it is starting, try again.");
  const { url = `${line.adminUrl}/`, link, lastsMs } = await call<SignInLink>(line, "/link", {});
  return { url: url + link, lastsMs };
}
