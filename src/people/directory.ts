// Who is known beside the config: local users, those who have come by single sign-on, and programs' tokens.
import { createHash } from "node:crypto";
import { z } from "zod";
import { ROLES } from "../base/actor.ts";
import type { Store } from "../base/context.ts";
import { UserError } from "../base/errors.ts";
import { KeyedLock } from "../base/keyed-lock.ts";
import { foldName } from "../task/mail-text.ts";

const STORE_NAME = "people";

const [text, role] = [z.string(), z.enum(ROLES)];
const stored = z.object({
  users: z.array(z.object({ name: text, role, passwordHash: text, since: text })),
  /** As at their last sign-in. `subject` is the provider's own id of the person. */
  guests: z.array(
    z.object({ subject: text, name: text, role, agentId: text.optional(), fullName: text.optional(), since: text }),
  ),
  /** It ends every way in that has this name. */
  /** The system users who have signed in by a link. */
  linked: z.array(text).optional(),
  disabled: z.array(text),
  tokens: z.array(
    z.object({ name: text, role, agentId: text.optional(), hash: text, since: text, until: text.optional() }),
  ),
});
export type People = z.infer<typeof stored>;
export type LocalUser = People["users"][number];
export type Guest = People["guests"][number];
export type Token = People["tokens"][number];

const NOBODY_YET: People = { users: [], guests: [], disabled: [], tokens: [] };

/** For a secret that is too long to guess. */
export const digestOfSecret = (secret: string): string => createHash("sha256").update(secret).digest("base64url");

export const isNamed = (name: string) => (each: { name: string }) => foldName(each.name) === foldName(name);

export class Directory {
  readonly #store: Store;
  readonly #lock = new KeyedLock();
  readonly #listeners = new Set<() => void>();
  #people = NOBODY_YET;

  /** Call `load` first. */
  constructor(store: Store) {
    this.#store = store;
  }

  get people(): Readonly<People> {
    return this.#people;
  }

  /** Throws UserError: to start without the file's content would let in those who were disabled. */
  async load(): Promise<this> {
    const { data } = stored.safeParse((await this.#store.read(STORE_NAME)) ?? NOBODY_YET);
    if (!data) throw new UserError("The spool's .evtspool/people.json is damaged: restore it, or delete it.");
    this.#people = data;
    return this;
  }

  user(name: string): LocalUser | undefined {
    return this.#people.users.find(isNamed(name));
  }

  isDisabled(...names: (string | undefined)[]): boolean {
    return names.some((name) => name !== undefined && this.#people.disabled.includes(foldName(name)));
  }

  /** One at a time. `edit` changes a copy, and may throw. The change counts once it is on disk. */
  change<T>(edit: (people: People) => T, { dryRun = false } = {}): Promise<T> {
    return this.#lock.run("", async () => {
      const next = structuredClone(this.#people);
      const result = edit(next);
      if (dryRun || JSON.stringify(next) === JSON.stringify(this.#people)) return result;
      await this.#store.write(STORE_NAME, next);
      this.#people = next;
      for (const listener of this.#listeners) listener();
      return result;
    });
  }

  onChange(listener: () => void): void {
    this.#listeners.add(listener);
  }
}
