import postgres, { type Sql } from "postgres";
import { within, type Clock } from "../../base/clock.ts";
import { codeOf, messageOf, UserError } from "../../base/errors.ts";
import { isLoopback } from "../../http/listener.ts";
import { DatabaseDown } from "../database.ts";
import type { ClusterSettings } from "../settings.ts";

type ClientOptions = postgres.Options<{}>;

/** Enough to get past two hosts that do not answer. */
const PATIENCE = 5000;
const CONNECT_SECONDS = 2;

const SESSION = {
  application_name: "evtspool",
  // Whatever the server's default: an acknowledgement rests on the commit.
  synchronous_commit: "on",
  // These end what a node has left behind, when it froze or gave up.
  lock_timeout: PATIENCE,
  statement_timeout: 60_000,
  idle_in_transaction_session_timeout: 30_000,
};

const CAUSES: Record<string, string> = {
  CONNECTION_DESTROYED: "none of its hosts takes writes",
  CONNECTION_CLOSED: "the connection was closed",
  CONNECT_TIMEOUT: `no answer within ${CONNECT_SECONDS} s`,
  SSL_NOT_SUPPORTED: "it offers no TLS: turn that on, or add ?sslmode=disable to cluster.url",
};

function causeOf(error: unknown): string {
  const code = String(codeOf(error));
  return CAUSES[code] ?? messageOf(error) + (/CERT|SIGNATURE/.test(code) ? ": check cluster.tls.ca" : "");
}

/** A wrong login, database, setting or certificate. */
const isLasting = (error: unknown) => /^(28...|3D000|42704|22023)$|CERT|SIGNATURE|SSL_/.test(String(codeOf(error)));

function clientFor(url: string, options: ClientOptions): Sql {
  try {
    return postgres(url, options);
  } catch (error) {
    throw new UserError(`cluster.url cannot be used: ${messageOf(error)}`);
  }
}

/** Any sslmode but disable is verified. Without one, only this machine is reached in the clear. */
function optionsOf({ url, tls, schema }: ClusterSettings): ClientOptions & { host: string[]; port: number[] } {
  const { host, port, ssl } = clientFor(url, {}).options;
  const isLocal = host.every((each) => isLoopback(each) || each.startsWith("/"));
  const inTheClear = /[?&]sslmode=disable\b/.test(url) || (isLocal && !ssl && !tls.ca && !tls.cert);
  return {
    ...({ host, port } as { host: string & string[]; port: number & number[] }),
    ssl: !inTheClear && { ...tls, rejectUnauthorized: true },
    target_session_attrs: "read-write",
    max: 1,
    max_lifetime: null,
    connect_timeout: CONNECT_SECONDS,
    backoff: () => 0.2,
    onnotice: () => {},
    types: { count: { to: 20, from: [20], serialize: String, parse: Number } },
    connection: { ...SESSION, search_path: `"${schema}"` },
  };
}

/** One connection. A peer that has vanished says nothing, so one that is silent for too long is replaced. */
export class DatabaseConnection {
  readonly #open: () => Sql;
  readonly #clock: Clock;
  #sql: Sql;

  constructor(settings: ClusterSettings, clock: Clock) {
    const options = optionsOf(settings);
    this.#open = () => clientFor(settings.url, options);
    this.#clock = clock;
    this.#sql = this.#open();
  }

  /** Throws DatabaseDown, or a UserError of the action's. */
  async call<T>(action: (sql: Sql) => Promise<T>, longerMs = 0): Promise<T> {
    const sql = this.#sql;
    try {
      return await within(this.#clock, PATIENCE + longerMs, "a call", action(sql));
    } catch (error) {
      if (error instanceof UserError) throw error;
      if (sql !== this.#sql) throw new DatabaseDown("the connection was given up");
      // Also after an answer such as "read-only", since another host may be the primary now.
      this.#sql = this.#open();
      void sql.end({ timeout: 0 });
      throw new DatabaseDown(causeOf(error));
    }
  }

  close(): Promise<void> {
    return this.#sql.end({ timeout: 0 });
  }
}

/**
 * Reads from the primary, with the server's own settings. It tries each host by itself, since the client tells only of
 * the last. Throws UserError if one of them refuses us for good, and else DatabaseDown.
 */
export async function atPrimary<T>(settings: ClusterSettings, clock: Clock, read: (sql: Sql) => Promise<T>) {
  const { host: hosts, port: ports, connection, ...options } = optionsOf(settings);
  const failures: { place: string; error: unknown }[] = [];
  for (const [index, host] of hosts.entries()) {
    const port = ports[index];
    const only = { host: [host] as string & string[], port, connection: { search_path: connection?.search_path } };
    const sql = clientFor(settings.url, { ...options, ...only });
    try {
      return { host, port, isEncrypted: Boolean(options.ssl), found: await within(clock, PATIENCE, "it", read(sql)) };
    } catch (error) {
      if (error instanceof UserError) throw error;
      failures.push({ place: `${host} port ${port}`, error });
    } finally {
      await sql.end({ timeout: 0 });
    }
  }
  const words = (error: unknown) => (codeOf(error) === "CONNECTION_DESTROYED" ? "it is a standby" : causeOf(error));
  const message = failures.map(({ place, error }) => `${place}: ${words(error)}`).join("; ");
  if (failures.some(({ error }) => isLasting(error))) throw new UserError(`Cannot use the database. ${message}.`);
  throw new DatabaseDown(message);
}
