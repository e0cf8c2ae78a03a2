import { createHmac, randomBytes } from "node:crypto";
import { z } from "zod";
import type { Context, Store } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import { digestOfSecret } from "../people/directory.ts";
import { newSecret } from "../people/passwords.ts";
import { sharedWork } from "../spool/shared-work.ts";
import type { Account, Holder } from "./accounts.ts";

const STORE_NAME = "sign-ins";
const HOUR = 3_600_000;
const UNUSED_FOR = 12 * HOUR;
const LONGEST = 30 * 24 * HOUR;
/** Use is written down this seldom. */
const RENEWED_EVERY = HOUR / 4;
/** For each account, so that nobody can push out another's. */
const MOST_EACH = 20;

/** `hash` is of the browser's secret. `seal` is of the account's proof, keyed by that secret: it is no help in guessing. */
const signIn = z.object({
  hash: z.string(),
  kind: z.enum(["administrator", "agent", "user", "sso", "link"]),
  name: z.string(),
  seal: z.string(),
  until: z.number(),
  usedAt: z.number(),
  endedBecause: z.string().optional(),
});
type SignInRecord = z.infer<typeof signIn>;

const stored = z.object({ realm: z.string().regex(/^\w+$/), signIns: z.array(signIn) });

/** Gives the account, or why it no longer counts. */
type FindAccount = (holder: Holder) => Account | string;

const sealOf = (secret: string, proof: string) => createHmac("sha256", secret).update(proof).digest("base64url");

/** Who is signed in with a browser. It outlasts a restart. One that has ended stays so, whatever is changed back. */
export class SignIns {
  /** Tells this spool's cookie from another's. */
  readonly realm: string;
  readonly #byHash: Map<string, SignInRecord>;
  readonly #findAccount: FindAccount;
  readonly #context: Context;
  readonly #write: () => Promise<void>;

  static async open(store: Store, findAccount: FindAccount, context: Context): Promise<SignIns> {
    const found = await store
      .read(STORE_NAME)
      .catch((error) => context.log.warn(`Cannot read the sign-ins, so all must sign in again: ${messageOf(error)}`));
    return new SignIns(stored.safeParse(found).data, store, findAccount, context);
  }

  private constructor(
    found: z.infer<typeof stored> | undefined,
    store: Store,
    findAccount: FindAccount,
    context: Context,
  ) {
    this.realm = found?.realm ?? randomBytes(6).toString("hex");
    this.#byHash = new Map(found?.signIns.map((each) => [each.hash, each]));
    this.#findAccount = findAccount;
    this.#context = context;
    this.#write = sharedWork(() => store.write(STORE_NAME, { realm: this.realm, signIns: [...this.#byHash.values()] }));
  }

  /** Gives the secret for the browser. */
  async begin({ holder, proof }: Account, longestMs = LONGEST): Promise<string> {
    const secret = newSecret();
    const [hash, now] = [digestOfSecret(secret), this.#context.clock.now()];
    const theirs = [...this.#byHash.values()].filter(({ kind, name }) => kind === holder.kind && name === holder.name);
    for (const each of theirs.sort((a, b) => b.usedAt - a.usedAt).slice(MOST_EACH - 1)) this.#byHash.delete(each.hash);
    this.#byHash.set(hash, { hash, ...holder, seal: sealOf(secret, proof), until: now + longestMs, usedAt: now });
    await this.#save();
    return secret;
  }

  /** Counts as a use. Gives the account, or why the sign-in has ended. */
  find(secret: string): Account | string {
    const found = this.#byHash.get(digestOfSecret(secret));
    if (!found || this.#hasExpired(found)) return "your sign-in has expired";
    const account = found.endedBecause ?? this.#findAccount(found);
    if (typeof account === "string") return this.#endBecause(found, account);
    if (sealOf(secret, account.proof) !== found.seal)
      return this.#endBecause(found, found.kind === "sso" ? "the roles were changed" : "your password was changed");
    const now = this.#context.clock.now();
    if (now - found.usedAt >= RENEWED_EVERY) {
      found.usedAt = now;
      void this.#save();
    }
    return account;
  }

  /** Ends those of accounts that no longer count, also where no page is open to notice. */
  review(): void {
    for (const each of this.#byHash.values()) {
      const account = this.#findAccount(each);
      if (typeof account === "string") this.#endBecause(each, account);
    }
  }

  async end(secret: string): Promise<void> {
    if (this.#byHash.delete(digestOfSecret(secret))) await this.#save();
  }

  #endBecause(record: SignInRecord, why: string): string {
    if (record.endedBecause) return record.endedBecause;
    record.endedBecause = why;
    void this.#save();
    return why;
  }

  #hasExpired({ until, usedAt }: SignInRecord): boolean {
    return this.#context.clock.now() >= Math.min(usedAt + UNUSED_FOR, until);
  }

  /** A full disk must not lock out those who can drain it, so a failure is only logged. */
  async #save(): Promise<void> {
    for (const each of this.#byHash.values()) if (this.#hasExpired(each)) this.#byHash.delete(each.hash);
    await this.#write().catch((error) =>
      this.#context.log.warn(`Cannot save who is signed in, so a restart may undo the change: ${messageOf(error)}`),
    );
  }
}
