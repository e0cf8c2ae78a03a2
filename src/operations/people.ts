// Local users, and tokens for programs.
import type { Actor, Role } from "../base/actor.ts";
import type { Clock } from "../base/clock.ts";
import { BadInput, UserError } from "../base/errors.ts";
import { positiveDuration } from "../config/values.ts";
import type { Recorder } from "../people/audit.ts";
import { digestOfSecret, isNamed, type Directory, type People } from "../people/directory.ts";
import { checkNewPassword, hashPassword, newSecret } from "../people/passwords.ts";
import { foldName } from "../task/mail-text.ts";
import type * as Api from "./api-types.ts";

export type PeopleParts = {
  directory: Directory;
  audit: Recorder;
  clock: Clock;
  /** Those whose passwords are in the config. */
  inConfig(): { name: string; role: Role }[];
};

export type PeopleOperations = ReturnType<typeof peopleOperations>;

const LONGEST_LIFE = 100 * 365 * 86_400_000;

function endOfLife(expiresIn: string | undefined, now: number): string | undefined {
  if (expiresIn === undefined) return undefined;
  const { data: ms = Infinity } = positiveDuration.safeParse(expiresIn);
  if (ms > LONGEST_LIFE) throw new BadInput(`"${expiresIn}" is no time to expire in: write one such as 12h or 90d.`);
  return new Date(now + ms).toISOString();
}

export function peopleOperations(parts: PeopleParts, actor: Actor) {
  const { directory, audit, clock } = parts;
  const now = () => new Date(clock.now()).toISOString();

  function usersIn({ users, guests, linked = [], disabled }: People): Api.UserView[] {
    const isOff = (...names: (string | undefined)[]) => names.some((name) => name && disabled.includes(foldName(name)));
    const inUse = parts.inConfig().filter(({ name, role }) => role !== "agent" || !users.some(isNamed(name)));
    return [
      ...inUse.map(({ name, role }) => ({ name, role, via: "config" as const, disabled: isOff(name) })),
      ...users.map(({ name, role, since }) => ({ name, role, via: "password" as const, disabled: isOff(name), since })),
      ...linked.map((name) => ({ name, role: "administrator" as const, via: "link" as const, disabled: isOff(name) })),
      ...guests.map(({ name, role, agentId, since }) => ({
        name,
        role,
        via: "sso" as const,
        disabled: isOff(name, agentId),
        since,
      })),
    ].sort((a, b) => a.name.localeCompare(b.name, "en"));
  }

  async function change<T>(
    action: string,
    { name, dryRun }: Api.ByName,
    detail: string | undefined,
    edit: (people: People) => T,
  ) {
    // What is made there would still count when the spool is used for real.
    if (actor.via === "open") throw new UserError("Sign in first, or use the evtspool command.");
    const result = await directory.change(edit, { dryRun });
    if (!dryRun) await audit.record(actor, { action, about: name, detail });
    return result;
  }

  const changeUsers = (
    action: string,
    request: Api.ByName,
    detail: string | undefined,
    edit: (people: People) => void,
  ) =>
    change(action, request, detail, (people): Api.UserList => {
      edit(people);
      return { users: usersIn(people).filter(isNamed(request.name)) };
    });

  const hashOf = (password: string) => (checkNewPassword(password), hashPassword(password));

  function localUser({ users }: People, name: string) {
    const user = users.find(isNamed(name));
    if (user) return user;
    throw new UserError(`There is no local user "${name}". evtspool user list names them.`);
  }

  function setDisabled(people: People, name: string, disabled: boolean): void {
    const ofGuests = people.guests.filter(({ name: own, agentId = own }) =>
      [own, agentId].map(foldName).includes(foldName(name)),
    );
    const isKnown = ofGuests.length > 0 || people.disabled.includes(foldName(name));
    if (!isKnown && !usersIn(people).some(isNamed(name)))
      throw new UserError(`Nobody signs in as "${name}". evtspool user list names those who do.`);
    const names = [name, ...ofGuests.flatMap((guest) => [guest.name, guest.agentId ?? name])].map(foldName);
    people.disabled = people.disabled.filter((each) => !(disabled ? [foldName(name)] : names).includes(each));
    if (disabled) people.disabled.push(foldName(name));
  }

  return {
    users: async (): Promise<Api.UserList> => ({ users: usersIn(directory.people) }),

    async addUser(request: Api.NewUser) {
      const { name, role, password } = request;
      const passwordHash = await hashOf(password);
      return changeUsers("user-add", request, role, ({ users }) => {
        if (users.some(isNamed(name))) throw new UserError(`There is a user "${name}" already (case does not count).`);
        users.push({ name, role, passwordHash, since: now() });
      });
    },

    async changeUser(request: Api.UserChange) {
      const { name, role, password, disabled } = request;
      const passwordHash = password === undefined ? undefined : await hashOf(password);
      const said = [
        role && `role ${role}`,
        passwordHash && "new password",
        disabled !== undefined && (disabled ? "disabled" : "enabled"),
      ];
      const detail = said.filter(Boolean).join(", ");
      if (!detail) throw new BadInput("Give a role, a password, or whether they are disabled.");
      return changeUsers("user-change", request, detail, (people) => {
        if (role) localUser(people, name).role = role;
        if (passwordHash) localUser(people, name).passwordHash = passwordHash;
        if (disabled !== undefined) setDisabled(people, name, disabled);
      });
    },

    /** Whoever was disabled stays so, lest the provider or the config let them in again. */
    removeUser: (request: Api.ByName) =>
      changeUsers("user-remove", request, undefined, (people) => {
        const { users, guests, linked = [] } = people;
        const isOther = (each: { name: string }) => !isNamed(request.name)(each);
        const others = linked.filter((name) => isOther({ name }));
        if (guests.every(isOther) && others.length === linked.length) localUser(people, request.name);
        Object.assign(people, { users: users.filter(isOther), guests: guests.filter(isOther), linked: others });
      }),

    tokens: async (): Promise<Api.TokenList> => ({
      tokens: directory.people.tokens.map(({ hash: _hash, ...rest }) => rest),
    }),

    async addToken(request: Api.NewToken): Promise<Api.TokenResult> {
      const { name, role, agent: agentId, expiresIn, dryRun } = request;
      if ((role === "agent") !== (agentId !== undefined))
        throw new BadInput("Name an agent for the role agent, and for no other.");
      const made = { name, role, agentId, since: now(), until: endOfLife(expiresIn, clock.now()) };
      const token = `evtspool_${newSecret()}`;
      await change("token-add", request, [role, agentId].filter(Boolean).join(" "), ({ tokens }) => {
        if (tokens.some(isNamed(name)))
          throw new UserError(`There is a token "${name}" already. Revoke it, or choose another name.`);
        tokens.push({ ...made, hash: digestOfSecret(token) });
      });
      return { ...made, token: dryRun ? undefined : token };
    },

    revokeToken: (request: Api.ByName): Promise<Api.TokenResult> =>
      change("token-revoke", request, undefined, (people) => {
        const found = people.tokens.find(isNamed(request.name));
        if (!found) throw new UserError(`There is no token "${request.name}". evtspool token list names them.`);
        people.tokens = people.tokens.filter((each) => each !== found);
        const { hash: _hash, ...rest } = found;
        return rest;
      }),
  };
}
