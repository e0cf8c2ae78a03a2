import { createHash, createHmac, randomBytes } from "node:crypto";
import { z } from "zod";
import type { Context, Store } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import { sharedWork } from "../spool/shared-work.ts";

const STORE_NAME = "sign-ins";
const HOUR = 3_600_000;
const UNUSED_FOR = 12 * HOUR;
const LONGEST = 30 * 24 * HOUR;
/** Use is written down this seldom. */
const RENEWED_EVERY = HOUR / 4;
/** For each account, so that nobody can push out another's. */
const MOST_EACH = 20;

/** `hash` is of the browser's secret. `seal` is of the password, keyed by that secret: it is no help in guessing. */
const signIn = z.object({
  hash: z.string(),
  role: z.string(),
  name: z.string(),
  seal: z.string(),
  since: z.number(),
  usedAt: z.number(),
});
type SignInRecord = z.infer<typeof signIn>;

const stored = z.object({ realm: z.string().regex(/^\w+$/), signIns: z.array(signIn) });

type Holder = { role: string; name: string };

const hashOf = (secret: string) => createHash("sha256").update(secret).digest("base64url");
const sealOf = (secret: string, password: string) => createHmac("sha256", secret).update(password).digest("base64url");

/** Who is signed in with a browser. It outlasts a restart, and knows nothing of HTTP or of the config. */
export class SignIns {
  /** Tells this spool's cookie from another's. */
  readonly realm: string;
  readonly #byHash: Map<string, SignInRecord>;
  readonly #context: Context;
  readonly #write: () => Promise<void>;

  static async open(store: Store, context: Context): Promise<SignIns> {
    const found = await store
      .read(STORE_NAME)
      .catch((error) => context.log.warn(`Cannot read the sign-ins, so all must sign in again: ${messageOf(error)}`));
    return new SignIns(stored.safeParse(found).data, store, context);
  }

  private constructor(found: z.infer<typeof stored> | undefined, store: Store, context: Context) {
    this.realm = found?.realm ?? randomBytes(6).toString("hex");
    this.#byHash = new Map(found?.signIns.map((each) => [each.hash, each]));
    this.#context = context;
    this.#write = sharedWork(() => store.write(STORE_NAME, { realm: this.realm, signIns: [...this.#byHash.values()] }));
  }

  /** Gives the secret for the browser. */
  async begin({ role, name }: Holder, password: string): Promise<string> {
    const secret = randomBytes(32).toString("base64url");
    const [hash, now] = [hashOf(secret), this.#context.clock.now()];
    const theirs = [...this.#byHash.values()].filter((each) => each.role === role && each.name === name);
    for (const each of theirs.sort((a, b) => b.usedAt - a.usedAt).slice(MOST_EACH - 1)) this.#byHash.delete(each.hash);
    this.#byHash.set(hash, { hash, role, name, seal: sealOf(secret, password), since: now, usedAt: now });
    await this.#save();
    return secret;
  }

  /** Counts as a use. `madeWith` says whether the sign-in was made with that password; once not, never again. */
  find(secret: string): (Holder & { madeWith(password: string): boolean }) | undefined {
    const found = this.#byHash.get(hashOf(secret));
    if (!found || this.#hasExpired(found)) return undefined;
    const now = this.#context.clock.now();
    if (now - found.usedAt >= RENEWED_EVERY) {
      found.usedAt = now;
      void this.#save();
    }
    const madeWith = (password: string) => {
      if (found.seal && sealOf(secret, password) !== found.seal) {
        found.seal = "";
        void this.#save();
      }
      return found.seal !== "";
    };
    return { role: found.role, name: found.name, madeWith };
  }

  async end(secret: string): Promise<void> {
    if (this.#byHash.delete(hashOf(secret))) await this.#save();
  }

  #hasExpired({ since, usedAt }: SignInRecord): boolean {
    return this.#context.clock.now() >= Math.min(usedAt + UNUSED_FOR, since + LONGEST);
  }

  /** A full disk must not lock out those who can drain it, so a failure is only logged. */
  async #save(): Promise<void> {
    for (const each of this.#byHash.values()) if (this.#hasExpired(each)) this.#byHash.delete(each.hash);
    await this.#write().catch((error) =>
      this.#context.log.warn(`Cannot save who is signed in, so a restart may undo the change: ${messageOf(error)}`),
    );
  }
}
