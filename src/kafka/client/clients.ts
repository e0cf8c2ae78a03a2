// Opens and closes the library's clients, with the site's login and behind a leader's fence.
import { randomInt } from "node:crypto";
import type { Base, BaseOptions, SASLOptions } from "@platformatic/kafka";
import { unlessAborted } from "../../base/abort.ts";
import { sleep } from "../../base/clock.ts";
import type { Context } from "../../base/context.ts";
import type { KafkaSettings } from "../settings.ts";
import { fetchToken } from "./oauth.ts";

const CONNECT_TIMEOUT = 5000;
export const REQUEST_TIMEOUT = 15_000;
/** A broker that hangs must not hold up a shutdown. */
const LEAVE_TIMEOUT = 3000;

// All that the library needs of Node 22, but for zstd.
if (!("withResolvers" in Promise)) {
  const withResolvers = () => {
    const settlers = {};
    const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
    return { promise, ...settlers };
  };
  Object.defineProperty(Promise, "withResolvers", { value: withResolvers, writable: true, configurable: true });
}

type Client = Pick<Base, "connections" | "on"> & { close(): Promise<void> };

function saslOf({ sasl, tls }: KafkaSettings): SASLOptions | undefined {
  if (sasl?.mechanism !== "OAUTHBEARER") return sasl;
  return {
    mechanism: "OAUTHBEARER",
    token: () => fetchToken(sasl, tls?.ca),
    // A refusal is any reply that is not empty (RFC 7628). The library would take it for a success.
    authBytesValidator: (reply, done) =>
      done(reply.length > 0 ? new Error("the broker refused the token: check its audience, issuer and scope") : null),
  };
}

function optionsOf(settings: KafkaSettings): BaseOptions {
  const { brokers, clientId, sasl } = settings;
  // A password goes in the clear only if the config says so.
  const { enabled, ...certificates } = settings.tls ?? { enabled: sasl !== undefined };
  // A client stays with the first broker that takes its connection, even if that one hangs.
  const first = randomInt(brokers.length);
  return {
    clientId,
    bootstrapBrokers: [...brokers.slice(first), ...brokers.slice(0, first)],
    tls: enabled ? { ...certificates, rejectUnauthorized: true } : undefined,
    sasl: saslOf(settings),
    connectTimeout: CONNECT_TIMEOUT,
    requestTimeout: REQUEST_TIMEOUT,
    // How long a broker waits for its replicas.
    timeout: REQUEST_TIMEOUT - 5000,
    // Enough to follow a new leader. Longer outages are the caller's to wait out.
    retries: 2,
    retryDelay: 200,
    autocreateTopics: false,
  };
}

export class Clients {
  readonly settings: KafkaSettings;
  readonly context: Context;
  readonly #open = new Set<Client>();
  readonly #ended = new AbortController();
  readonly #onFenced = () => this.#cutOff(this.context.fence?.signal.reason);

  constructor(settings: KafkaSettings, context: Context) {
    this.settings = settings;
    this.context = context;
    context.fence?.signal.addEventListener("abort", this.#onFenced);
  }

  /** Aborts when the fence is lost or all is closed. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  /** It connects at its first call. */
  open<C extends Client>(create: (options: BaseOptions) => C): C {
    this.#ended.signal.throwIfAborted();
    const client = create(optionsOf(this.settings));
    // This comes before each request, the library's own heartbeats and retries too.
    client.on("client:performWithRetry", () => this.#checkFence());
    this.#open.add(client);
    return client;
  }

  /** Rejects without the fence, and as soon as that is lost or all is closed. */
  async call<T>(action: () => Promise<T>): Promise<T> {
    this.#checkFence();
    return unlessAborted(this.#ended.signal, action);
  }

  /** Waits for `work`, but not for long, and never rejects. */
  async briefly(work: Promise<unknown>): Promise<void> {
    const done = new AbortController();
    await Promise.race([work.catch(() => {}), sleep(this.context.clock, LEAVE_TIMEOUT, done.signal)]);
    done.abort();
  }

  async close(client: Client): Promise<void> {
    if (!this.#open.has(client)) return;
    await this.briefly(client.close());
    this.#open.delete(client);
    // A consumer that could not leave its group keeps its connections.
    client.connections.close(() => {});
  }

  async closeAll(): Promise<void> {
    this.#ended.abort(new Error("the connection to Kafka is closed"));
    await Promise.all(Array.from(this.#open, (client) => this.close(client)));
    this.context.fence?.signal.removeEventListener("abort", this.#onFenced);
  }

  #checkFence(): void {
    try {
      this.context.fence?.check();
    } catch (error) {
      this.#cutOff(error);
    }
  }

  /** Not even a farewell to the consumer group is sent. */
  #cutOff(reason: unknown): void {
    this.#ended.abort(reason);
    for (const client of this.#open) client.connections.close(() => {});
  }
}

/** A client that is opened anew after a failure, since it keeps what it knew of brokers and topics. */
export function reopening<C extends Client>(clients: Clients, create: (options: BaseOptions) => C) {
  let current: { client: C; users: number } | undefined;
  return async <T>(action: (client: C) => Promise<T>): Promise<T> => {
    const mine = (current ??= { client: clients.open(create), users: 0 });
    mine.users++;
    try {
      return await clients.call(() => action(mine.client));
    } catch (error) {
      if (current === mine) current = undefined;
      throw error;
    } finally {
      if (--mine.users === 0 && current !== mine) void clients.close(mine.client);
    }
  };
}
