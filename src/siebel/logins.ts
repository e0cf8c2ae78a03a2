// Siebel's database locks an account after 10 failed logins, so evtspool allows itself 3, across restarts.
import { randomBytes, scrypt } from "node:crypto";
import pLimit from "p-limit";
import { z } from "zod";
import type { Context, Store } from "../base/context.ts";
import { messageOf, Unavailable } from "../base/errors.ts";
import type { SiebelTarget } from "./settings.ts";
import { LOGIN_REFUSED } from "./siebel.ts";

const MOST_FAILURES = 3;
/** Each name has one writer at a time: the holder of the spool's lock, and a command that runs without it. */
const OURS = "siebel-logins";
const THEIRS = "siebel-logins-unlocked";
const NONE = { failures: 0 };
const REMEDY =
  "Correct siebel.username and siebel.password and reload the config, or mend the account in Siebel. " +
  "To log in again, run: evtspool resume <spool> --destination siebel";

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
export async function forgetFailedLogins(store: Store): Promise<void> {
  await store.write(OURS, NONE);
  await store.write(THEIRS, NONE);
}

/** The store as a command without the spool's lock must see it: the daemon's count is read, and never written. */
export function withoutLock(store: Store): Store {
  return {
    read: (name) => store.read(name === OURS ? THEIRS : OURS),
    write: async (name, value) => (name === OURS ? store.write(THEIRS, value) : undefined),
  };
}

export class Logins {
  readonly #store: Store;
  readonly #context: Context;
  /** Each login under way may yet fail. */
  readonly #limit = pLimit(MOST_FAILURES);
  #credentials: string;
  #failures = 0;
  /** Those of other processes, with the same credentials. */
  #theirFailures = 0;
  /** After a refusal, logins go one at a time until one works. */
  #inDoubt = false;
  #longCalls = 0;
  #refusal: string | undefined;
  #lastMark: { of: string; mark: Promise<string> } | undefined;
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
    if (this.#refusal) throw new Unavailable(`${this.#refusal}. ${REMEDY}`);
  }

  /** Runs calls that have no session token, and so make Siebel check the password. */
  async attempt<T>(calls: () => Promise<T>): Promise<T> {
    if (!this.#refusal) await this.#inOrder(() => this.#loadTheirs());
    return this.#limit(calls);
  }

  /**
   * The same for a call that may hang. It counts among the logins under way, but no other ever waits for it alone.
   * `tryPassword` comes first if the password is in doubt.
   */
  async attemptLong<T>(tryPassword: () => Promise<void>, call: () => Promise<T>): Promise<T> {
    await this.attempt(async () => {
      if (this.#inDoubt) await tryPassword();
      this.#longCalls += 1;
      this.#setLimit();
    });
    try {
      return await call();
    } finally {
      this.#longCalls -= 1;
      this.#setLimit();
    }
  }

  async accepted(used: SiebelTarget): Promise<void> {
    if (!this.#inDoubt || this.#refusal || credentialsOf(used) !== this.#credentials) return;
    this.#setLimit(false);
    this.#failures = 0;
    await this.#inOrder(async () => {
      await this.#save();
      if (this.#theirFailures > 0) await this.#store.write(THEIRS, NONE);
    });
  }

  async refused(used: SiebelTarget, cause: string): Promise<void> {
    if (credentialsOf(used) !== this.#credentials) return;
    this.#setLimit(true);
    this.#failures += 1;
    this.#stop(cause);
    await this.#inOrder(() => this.#save(cause));
  }

  resume(): Promise<void> {
    return this.#startAfresh(() => forgetFailedLogins(this.#store));
  }

  /** The other count stays, since `check` may have tried the new credentials already. */
  reconfigure(settings: SiebelTarget): void {
    if (credentialsOf(settings) === this.#credentials) return;
    this.#credentials = credentialsOf(settings);
    void this.#startAfresh(() => this.#save());
  }

  #startAfresh(save: () => Promise<void>): Promise<void> {
    return this.#inOrder(() => {
      this.#failures = 0;
      this.#refusal = undefined;
      return save();
    });
  }

  #setLimit(inDoubt = this.#inDoubt): void {
    this.#inDoubt = inDoubt;
    this.#limit.concurrency = inDoubt ? 1 : Math.max(1, MOST_FAILURES - this.#longCalls);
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

  /** The hash is slow, and the other count is read before every login. */
  async #isAboutOurCredentials({ salt, mark }: z.infer<typeof savedFailures>): Promise<boolean> {
    const of = salt + this.#credentials;
    if (this.#lastMark?.of !== of) this.#lastMark = { of, mark: markOf(this.#credentials, salt) };
    return mark === (await this.#lastMark.mark);
  }

  async #load(): Promise<void> {
    const saved = savedFailures.safeParse(await this.#store.read(OURS)).data;
    if (!saved) return;
    this.#setLimit(true);
    if (!(await this.#isAboutOurCredentials(saved))) return;
    this.#failures = saved.failures;
    if (saved.failures >= MOST_FAILURES) this.#stop(saved.cause);
  }

  async #loadTheirs(): Promise<void> {
    const saved = savedFailures.safeParse(await this.#store.read(THEIRS)).data;
    this.#theirFailures = 0;
    if (!saved || !(await this.#isAboutOurCredentials(saved))) return;
    this.#theirFailures = saved.failures;
    this.#setLimit(true);
    if (this.#failures + saved.failures >= MOST_FAILURES) this.#stop(saved.cause);
  }

  async #save(cause?: string): Promise<void> {
    const failures = this.#failures;
    if (failures === 0) return this.#store.write(OURS, NONE);
    const salt = randomBytes(16).toString("hex");
    await this.#store.write(OURS, { failures, cause, salt, mark: await markOf(this.#credentials, salt) });
  }
}
