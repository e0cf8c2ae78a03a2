// Siebel's database locks an account after 10 failed logins, so evtspool allows itself 3, across restarts.
import { randomBytes, scrypt } from "node:crypto";
import pLimit from "p-limit";
import { z } from "zod";
import type { Context, Store } from "../base/context.ts";
import { messageOf, Unavailable } from "../base/errors.ts";
import type { SiebelTarget } from "./settings.ts";
import { LOGIN_REFUSED } from "./siebel.ts";

const MOST_FAILURES = 3;
const STORE_NAME = "siebel-logins";
const REMEDY =
  "correct siebel.username and siebel.password and reload the config, " +
  "or mend the account in Siebel and run `evtspool resume <spool> --destination siebel`";

const savedFailures = z.object({ failures: z.number(), cause: z.string(), salt: z.string(), mark: z.string() });

/** The URL counts, since Siebel also takes a login in its query string. */
function credentialsOf({ url, auth, username, password }: SiebelTarget): string {
  return JSON.stringify([url, auth, username, password]);
}

/** Tells changed credentials from the same ones. Two bytes of a slow hash are too few to confirm a guessed password. */
function markOf(credentials: string, salt: string): Promise<string> {
  return new Promise((resolve, reject) =>
    scrypt(credentials, salt, 2, (error, key) => (error ? reject(error) : resolve(key.toString("hex")))),
  );
}

/** What `resume` does, for a spool whose daemon is stopped. */
export const forgetFailedLogins = (store: Store): Promise<void> => store.write(STORE_NAME, { failures: 0 });

export class Logins {
  readonly #store: Store;
  readonly #context: Context;
  /** Each login under way may yet fail. After a refusal they go one at a time, until one works. */
  readonly #limit = pLimit(MOST_FAILURES);
  #credentials: string;
  #failures = 0;
  #refusal: string | undefined;
  /** Reads and writes of the store, in order. It never rejects. */
  #stored: Promise<void> = Promise.resolve();

  constructor(settings: SiebelTarget, store: Store, context: Context) {
    this.#store = store;
    this.#context = context;
    this.#credentials = credentialsOf(settings);
    void this.#inOrder(() => this.#load());
  }

  /** Resolves once the count of an earlier run is known. */
  ready(): Promise<void> {
    return this.#stored;
  }

  /** Throws while calls are stopped. */
  check(): void {
    if (this.#refusal) throw new Unavailable(`${this.#refusal}: ${REMEDY}`);
  }

  /** Runs a call that has no session token, and so makes Siebel check the password. */
  attempt<T>(call: () => Promise<T>): Promise<T> {
    return this.#limit(call);
  }

  async accepted(used: SiebelTarget): Promise<void> {
    if (this.#limit.concurrency > 1 || this.#refusal || credentialsOf(used) !== this.#credentials) return;
    this.#limit.concurrency = MOST_FAILURES;
    this.#failures = 0;
    await this.#inOrder(() => this.#save());
  }

  async refused(used: SiebelTarget, cause: string): Promise<void> {
    if (credentialsOf(used) !== this.#credentials) return;
    this.#limit.concurrency = 1;
    this.#failures += 1;
    this.#stop(cause);
    await this.#inOrder(() => this.#save(cause));
  }

  resume(): Promise<void> {
    return this.#inOrder(() => {
      this.#failures = 0;
      this.#refusal = undefined;
      return this.#save();
    });
  }

  reconfigure(settings: SiebelTarget): void {
    if (credentialsOf(settings) === this.#credentials) return;
    this.#credentials = credentialsOf(settings);
    void this.resume();
  }

  #stop(cause: string): void {
    if (this.#refusal) return;
    const message = `${LOGIN_REFUSED}: ${cause}. Calls are stopped, so that the account is not locked`;
    this.#refusal = message;
    this.#context.log.error(message, { remedy: REMEDY });
    this.#context.notices.emit({ type: "trouble", code: "login-refused", message, remedy: REMEDY });
  }

  #inOrder(job: () => Promise<void>): Promise<void> {
    this.#stored = this.#stored.then(job).catch((error: unknown) => {
      this.#context.log.warn("Cannot keep the count of failed Siebel logins", { cause: messageOf(error) });
    });
    return this.#stored;
  }

  async #load(): Promise<void> {
    const saved = savedFailures.safeParse(await this.#store.read(STORE_NAME)).data;
    if (!saved) return;
    this.#limit.concurrency = 1;
    if (saved.mark !== (await markOf(this.#credentials, saved.salt))) return;
    this.#failures = saved.failures;
    if (saved.failures >= MOST_FAILURES) this.#stop(saved.cause);
  }

  async #save(cause?: string): Promise<void> {
    const failures = this.#failures;
    if (failures === 0) return this.#store.write(STORE_NAME, { failures });
    const salt = randomBytes(16).toString("hex");
    await this.#store.write(STORE_NAME, { failures, cause, salt, mark: await markOf(this.#credentials, salt) });
  }
}
