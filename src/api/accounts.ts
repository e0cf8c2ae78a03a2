// Who counts as whom on the admin port, by the config and the directory as they are now.
import { BadInput, UserError } from "../base/errors.ts";
import { isLoopback, sameSecret } from "../http/listener.ts";
import type { AgentLogins, Identity, Openness } from "../http/visitor.ts";
import { digestOfSecret, isNamed, type Directory, type Guest } from "../people/directory.ts";
import { checkNewPassword, hashPassword } from "../people/passwords.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import { foldName } from "../task/mail-text.ts";
import type { AdminSettings } from "./settings.ts";

/** Whose a sign-in is. For "sso" the name is the provider's subject. */
export type Holder = { kind: "administrator" | "agent" | "user" | "sso" | "link"; name: string };

/** A sign-in lasts while `proof` stays the same: a password of the config, a user's hash, or what gave a guest's role. */
export type Account = { holder: Holder; identity: Identity; proof: string };

export type AccountParts = {
  directory: Directory;
  router?: ManagedRouter | undefined;
  /** The spool's own, which counts as an administrator for this run. */
  token?: string | undefined;
  simulated?: boolean;
};

export const DISABLED = "your account is disabled";
const GONE = "your account was removed";
const NO_DESK = "you are not in the team: ask a supervisor to add you";

export function opennessOf({ host, password, oidc }: AdminSettings, simulated = false): Openness {
  if (!isLoopback(host) || password !== undefined) return "nothing";
  return simulated && !oidc ? "all" : "monitoring";
}

export class Accounts implements AgentLogins {
  readonly #parts: AccountParts;
  readonly #watchers = new Set<() => void>();
  #settings: AdminSettings;

  constructor(settings: AdminSettings, parts: AccountParts) {
    this.#settings = settings;
    this.#parts = parts;
    parts.directory.onChange(() => this.changed());
  }

  get settings(): AdminSettings {
    return this.#settings;
  }

  get openness(): Openness {
    return opennessOf(this.#settings, this.#parts.simulated);
  }

  /** The address stays until a restart. */
  reconfigure(next: AdminSettings): void {
    this.#settings = { ...next, host: this.#settings.host };
    this.changed();
  }

  /** Tells whenever someone may have lost their access. The result stops it. */
  watch(listener: () => void): () => void {
    this.#watchers.add(listener);
    return () => void this.#watchers.delete(listener);
  }

  changed(): void {
    for (const listener of this.#watchers) listener();
  }

  /** Those with a password. A local user takes the place of the config's agent, and either may have the administrator's name. */
  named(name: string): Account[] {
    const kinds = [this.#parts.directory.user(name) ? "user" : "agent", "administrator"] as const;
    return kinds.flatMap((kind) => this.#find({ kind, name }) ?? []);
  }

  /** Or else why it no longer counts. */
  of(holder: Holder): Account | string {
    const account = this.#find(holder);
    return account ? (this.refusalOf(account.identity) ?? account) : GONE;
  }

  refusalOf({ role, user, id }: Identity): string | undefined {
    const { directory, router } = this.#parts;
    if (directory.isDisabled(user, id)) return DISABLED;
    return role === "agent" && !router?.account?.(id ?? "") ? NO_DESK : undefined;
  }

  byToken(secret: string, now: number): Identity | undefined {
    const { directory, token: own } = this.#parts;
    if (own && sameSecret(secret, own)) return this.#identity({ role: "administrator", user: "spool", via: "token" });
    const hash = digestOfSecret(secret);
    const token = directory.people.tokens.find((each) => each.hash === hash);
    if (!token || Date.parse(token.until ?? "") <= now) return undefined;
    return this.#identity({ role: token.role, user: token.name, via: "token", id: token.agentId });
  }

  /** Whether the sign-in form can be of use. */
  get hasPasswords(): boolean {
    const { directory, router } = this.#parts;
    return Boolean(this.#settings.password ?? directory.people.users[0] ?? router?.hasPasswords?.());
  }

  /** Someone whom the provider has vouched for. Gives the account, or why they are refused. */
  async admit(guest: Guest): Promise<Account | string> {
    const { directory } = this.#parts;
    const isSame = ({ subject }: Guest) => subject === guest.subject;
    const before = directory.people.guests.find(isSame);
    // A new name at the provider is no way around it.
    if (directory.isDisabled(before?.name, before?.agentId)) return DISABLED;
    await directory.change(({ guests }) => {
      const known = guests.find(isSame);
      if (known) Object.assign(known, guest, { since: known.since });
      else guests.push(guest);
    });
    return this.of({ kind: "sso", name: guest.subject });
  }

  /** A system user who has followed their link. They are listed from then on, so that they can be disabled. */
  async admitByLink(name: string): Promise<Account | string> {
    const { directory } = this.#parts;
    if (!directory.people.linked?.includes(name))
      // An administrator must get in on a full disk too.
      await directory.change((people) => void (people.linked ??= []).push(name)).catch(() => {});
    return this.of({ kind: "link", name });
  }

  has(agentId: string): boolean {
    const { guests } = this.#parts.directory.people;
    const isGuest = guests.some((guest) => foldName(guest.agentId ?? "") === foldName(agentId));
    return isGuest || this.named(agentId).some(({ holder }) => holder.kind !== "administrator");
  }

  checkPassword(agentId: string, password: string): void {
    checkNewPassword(password);
    const role = this.#parts.directory.user(agentId)?.role ?? "agent";
    if (role !== "agent")
      throw new UserError(`"${agentId}" signs in as ${role}: only an administrator can set that password.`);
  }

  async setPassword(agentId: string, password: string): Promise<void> {
    const passwordHash = await hashPassword(password);
    await this.#parts.directory.change(({ users }) => {
      this.checkPassword(agentId, password);
      const known = users.find(isNamed(agentId));
      if (known) known.passwordHash = passwordHash;
      else users.push({ name: agentId, role: "agent", passwordHash, since: new Date().toISOString() });
    });
  }

  async forget(agentIds: string[]): Promise<void> {
    const gone = new Set(agentIds.map(foldName));
    await this.#parts.directory.change((people) => {
      people.users = people.users.filter(({ name, role }) => role !== "agent" || !gone.has(foldName(name)));
    });
    this.changed();
  }

  /** A local user's own, once they have shown the present one. Throws UserError. */
  async changePassword({ holder, proof }: Account, password: string): Promise<void> {
    checkNewPassword(password);
    const passwordHash = await hashPassword(password);
    await this.#parts.directory.change(({ users }) => {
      const user = users.find(isNamed(holder.name));
      if (user?.passwordHash !== proof) throw new BadInput("your password has just been changed by someone else");
      user.passwordHash = passwordHash;
    });
  }

  #find(holder: Holder): Account | undefined {
    const { directory, router } = this.#parts;
    const { username, password, oidc } = this.#settings;
    const { kind, name } = holder;
    const account = (proof: string | undefined, identity: Identity, own = identity.user) =>
      proof === undefined ? undefined : { holder: { kind, name: own }, identity: this.#identity(identity), proof };
    switch (kind) {
      case "administrator":
        return name === username ? account(password, { role: kind, user: name, via: "config" }) : undefined;
      case "agent": {
        const agent = directory.user(name) ? undefined : router?.account?.(name);
        return agent && account(agent.password, { role: kind, user: agent.id, via: "config", id: agent.id });
      }
      case "user": {
        const user = directory.user(name);
        return user && account(user.passwordHash, { role: user.role, user: user.name, via: "password", id: user.name });
      }
      case "sso": {
        const guest = directory.people.guests.find(({ subject }) => subject === name);
        if (!guest || !oidc) return undefined;
        const { role, name: user, agentId: id, fullName } = guest;
        const proof = JSON.stringify([oidc.issuer, oidc.rolesClaim, oidc.roles[role]]);
        return account(proof, { role, user, via: "sso", id, name: fullName }, name);
      }
      case "link":
        return account("", { role: "administrator", user: name, via: "link" });
    }
  }

  /** With the agent's id and name as the team has them. */
  #identity(given: Identity): Identity {
    const agent =
      given.id === undefined || given.role === "viewer" ? undefined : this.#parts.router?.account?.(given.id);
    const identity = {
      ...given,
      id: agent?.id ?? (given.role === "agent" ? given.id : undefined),
      name: agent?.name ?? given.name,
    };
    return given.role === "administrator" ? { ...identity, anonymous: false } : identity;
  }
}
