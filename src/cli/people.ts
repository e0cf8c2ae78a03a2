// user and token.
import { Option, type Command } from "commander";
import { ROLES, type Role } from "../base/actor.ts";
import { checked } from "../http/json-body.ts";
import { byName, type UserList } from "../operations/api-types.ts";
import type { Operations } from "../operations/operations.ts";
import { wayText } from "../operations/words.ts";
import { askPassword } from "./shared/ask.ts";
import { spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer, remark, timeText } from "./shared/output.ts";
import { reachToChange } from "./shared/reach.ts";
import { table } from "./shared/table.ts";

type PeopleOptions = UsualOptions & { role: Role; agent?: string; expiresIn?: string; config?: string };
type UserCommand = {
  does: string;
  done: string;
  takes?: ("role" | "password")[];
  run(
    operations: Operations,
    request: { name: string; role: Role; password: string; dryRun?: true },
  ): Promise<UserList>;
};

const USER_COMMANDS: Record<string, UserCommand> = {
  add: {
    does: "Add a local user. An agent's name is their id. The password is asked for, or read from standard input.",
    done: "added",
    takes: ["role", "password"],
    run: (operations, request) => operations.addUser(request),
  },
  password: {
    does: "Give a local user a new password, which ends their sign-ins.",
    done: "given a new password",
    takes: ["password"],
    run: (operations, request) => operations.changeUser(request),
  },
  role: {
    does: "Give a local user another role.",
    done: "given that role",
    takes: ["role"],
    run: (operations, request) => operations.changeUser(request),
  },
  disable: {
    does: "Sign someone out at once and keep them out, however they sign in.",
    done: "disabled",
    run: (operations, request) => operations.changeUser({ ...request, disabled: true }),
  },
  enable: {
    does: "Let someone who was disabled sign in again.",
    done: "enabled",
    run: (operations, request) => operations.changeUser({ ...request, disabled: false }),
  },
  remove: {
    does: "Delete a local user, or forget someone who came by single sign-on.",
    done: "removed",
    run: (operations, request) => operations.removeUser(request),
  },
};

const roleOption = () => new Option("--role <role>", "what they may do").choices(ROLES).makeOptionMandatory();
const configOption = () => new Option("--config <file>", "while no daemon runs: the config, for those who are in it");
const toRead = async (spool: string, options: PeopleOptions) =>
  (await reachToChange(spool, { ...options, dryRun: true })).operations;

function family(program: Command, name: string, description: string, example: string): Command {
  return program.command(name).description(description).addHelpText("after", `\nExample:\n  ${example}`);
}

export function addUser(program: Command): void {
  const user = family(
    program,
    "user",
    "Look after those who sign in.",
    "evtspool user add spool lead-1 --role supervisor",
  );
  for (const [verb, { does, done, takes = [], ...rest }] of Object.entries(USER_COMMANDS)) {
    const examples = [`evtspool user ${verb} spool lead-1${takes.includes("role") ? " --role supervisor" : ""}`];
    const command = spoolCommand(user, { name: verb, description: does, examples, changes: true }).argument(
      "<name>",
      "what they sign in with",
    );
    if (takes.includes("role")) command.addOption(roleOption());
    command.addOption(configOption()).action(async (spool: string, given: string, options: PeopleOptions) => {
      const { role, dryRun } = options;
      const { name } = checked(byName, { name: given });
      const password = (takes.includes("password") ? await askPassword() : undefined) as string;
      const result = await rest.run((await reachToChange(spool, options)).operations, { name, role, password, dryRun });
      answer(options, result, () => [`${name} ${dryRun ? "would be" : "is"} ${done}.`]);
      if (verb !== "disable" && result.users.some(({ disabled }) => disabled))
        remark("They are disabled, until: evtspool user enable");
    });
  }
  spoolCommand(user, { name: "list", description: "List all who can sign in.", examples: ["evtspool user list spool"] })
    .addOption(configOption())
    .action(async (spool: string, options: PeopleOptions) => {
      const result = await (await toRead(spool, options)).users();
      const rows = result.users.map(({ name, role, via, disabled }) => [
        name,
        role,
        wayText(via),
        disabled ? "disabled" : "active",
      ]);
      answer(options, result, () =>
        rows.length > 0 ? table([["NAME", "ROLE", "SIGNS IN BY", "STATE"], ...rows]) : ["There is no user yet."],
      );
    });
}

export function addToken(program: Command): void {
  const example = "evtspool token add spool prometheus --role viewer";
  const token = family(program, "token", "Look after the tokens with which programs call the admin port.", example);
  spoolCommand(token, {
    name: "add",
    description: "Make a token, and print it this once.",
    examples: [example],
    changes: true,
  })
    .argument("<name>", "what the audit log calls the program")
    .addOption(roleOption())
    .option("--agent <id>", "for the role agent: whose desk it opens")
    .option("--expires-in <time>", "such as 90d (default: never)")
    .action(async (spool: string, given: string, options: PeopleOptions) => {
      const { role, agent, expiresIn, dryRun } = options;
      const { name } = checked(byName, { name: given });
      const result = await (
        await reachToChange(spool, options)
      ).operations.addToken({ name, role, agent, expiresIn, dryRun });
      answer(options, result, () => [result.token ?? `${name} would be added.`]);
      if (result.token && !options.json) remark("It is not shown again. Send it as: Authorization: Bearer TOKEN");
    });
  spoolCommand(token, {
    name: "revoke",
    description: "End a token at once.",
    examples: ["evtspool token revoke spool prometheus"],
    changes: true,
  })
    .argument("<name>", "as evtspool token list shows it")
    .action(async (spool: string, name: string, options: PeopleOptions) => {
      const result = await (
        await reachToChange(spool, options)
      ).operations.revokeToken({ name, dryRun: options.dryRun });
      answer(options, result, () => [`${result.name} ${options.dryRun ? "would be" : "is"} revoked.`]);
    });
  spoolCommand(token, {
    name: "list",
    description: "List the tokens.",
    examples: ["evtspool token list spool"],
  }).action(async (spool: string, options: PeopleOptions) => {
    const result = await (await toRead(spool, options)).tokens();
    const rows = result.tokens.map(({ name, role, agentId = "", since, until }) => [
      name,
      `${role} ${agentId}`,
      timeText(since),
      until ? timeText(until) : "never",
    ]);
    answer(options, result, () =>
      rows.length > 0 ? table([["NAME", "ROLE", "MADE", "EXPIRES"], ...rows]) : ["There is no token yet."],
    );
  });
}
