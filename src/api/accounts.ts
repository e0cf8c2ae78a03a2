// Who has a name and a password on the admin port.
import type { Context } from "../base/context.ts";
import { shorten } from "../base/text.ts";
import { sameSecret } from "../http/listener.ts";
import type { Identity } from "../http/roles.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import { foldName } from "../task/mail-text.ts";
import type { AdminSettings } from "./settings.ts";

/** A reload replaces `settings`. */
export type Accounts = { settings: AdminSettings; router?: ManagedRouter; token?: string };
export type Account = { identity: Identity; name: string; password: string };
export type NameAndPassword = { username: string; password: string };

export const ADMINISTRATOR: Identity = { role: "administrator", anonymous: false };

/** An agent may have the administrator's name. */
export function accountsNamed({ settings, router }: Accounts, name: string): Account[] {
  const agent = router?.account?.(name);
  const found: Account[] = [];
  if (agent?.password !== undefined) {
    const { id, password } = agent;
    found.push({ identity: { role: "agent", id, name: agent.name }, name: id, password });
  }
  if (settings.password !== undefined && name === settings.username)
    found.push({ identity: ADMINISTRATOR, name, password: settings.password });
  return found;
}

export function accountFor(accounts: Accounts, given: NameAndPassword): Account | undefined {
  return accountsNamed(accounts, given.username).find(({ password }) => sameSecret(given.password, password));
}

export const WRONG_PASSWORDS = { most: 10, perMs: 60_000 };

/** Gives the account, or undefined for a wrong password, or "blocked" after too many of those. */
export function checkPasswords(accounts: Accounts, { clock, log }: Context) {
  // By address and name, so that behind a proxy one agent's typing does not lock out the others.
  const failures = new Map<string, number>();
  let countedSince = clock.elapsed();

  return (given: NameAndPassword, address: string | undefined): Account | "blocked" | undefined => {
    if (clock.elapsed() - countedSince >= WRONG_PASSWORDS.perMs) {
      failures.clear();
      countedSince = clock.elapsed();
    }
    const key = `${address} ${shorten(foldName(given.username), 100)}`;
    const failed = failures.get(key) ?? 0;
    if (failed >= WRONG_PASSWORDS.most) return "blocked";
    const account = accountFor(accounts, given);
    if (account) return account;
    failures.set(key, failed + 1);
    // Not the name: people type their password there.
    if (failed + 1 === WRONG_PASSWORDS.most) log.warn("Too many wrong passwords on the admin port", { address });
    return undefined;
  };
}
