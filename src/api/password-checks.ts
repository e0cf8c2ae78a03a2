import { createHmac, randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Context } from "../base/context.ts";
import { shorten } from "../base/text.ts";
import { sameSecret } from "../http/listener.ts";
import type { Directory } from "../people/directory.ts";
import { matchesHash } from "../people/passwords.ts";
import { foldName } from "../task/mail-text.ts";
import type { Account, Accounts } from "./accounts.ts";

export type NameAndPassword = { username: string; password: string };
/** Gives the account, or undefined for a wrong password, or "blocked" after too many of those. */
export type CheckPassword = (given: NameAndPassword, address?: string) => Promise<Account | "blocked" | undefined>;

export const WRONG_PASSWORDS = { most: 10, perMs: 60_000 };
const MOST_REMEMBERED = 1000;

export function checkPasswords(accounts: Accounts, directory: Directory, { clock, log }: Context): CheckPassword {
  // By address and name, so that behind a proxy one agent's typing does not lock out the others.
  const failures = new Map<string, number>();
  let countedSince = clock.elapsed();
  // A hash is slow by design, and a program sends its password with each request.
  const verdicts = new LRUCache<string, Promise<boolean>>({ max: MOST_REMEMBERED });
  const pepper = randomBytes(32);
  const markOf = (...parts: (string | undefined)[]) =>
    createHmac("sha256", pepper).update(JSON.stringify(parts)).digest("base64");

  return async ({ username, password }, address) => {
    if (clock.elapsed() - countedSince >= WRONG_PASSWORDS.perMs) {
      failures.clear();
      countedSince = clock.elapsed();
    }
    const key = `${address} ${shorten(foldName(username), 100)}`;
    const failed = failures.get(key) ?? 0;
    if (failed >= WRONG_PASSWORDS.most) return "blocked";
    const named = accounts.named(username);
    const user = named.find(({ holder }) => holder.kind === "user");
    const ofConfig = named.find((each) => each !== user && sameSecret(password, each.proof));
    if (ofConfig) return ofConfig;

    const mark = markOf(key, user?.proof, password);
    let verdict = verdicts.get(mark);
    // A guess counts from its start, so that many at once are no way around the limit.
    if (!verdict) {
      failures.set(key, failed + 1);
      verdict = directory.people.users.length > 0 ? matchesHash(password, user?.proof) : Promise.resolve(false);
      verdicts.set(mark, verdict);
      void verdict.then(
        (isRight) => (isRight ? failures.set(key, Math.max(0, (failures.get(key) ?? 0) - 1)) : verdicts.delete(mark)),
        () => verdicts.delete(mark),
      );
    }
    if (await verdict) return user;
    // Not the name: people type their password there.
    if (failed + 1 === WRONG_PASSWORDS.most) log.warn("Too many wrong passwords on the admin port", { address });
    return undefined;
  };
}
