import { InvalidArgumentError, type Command } from "commander";
import { counted } from "../base/counts.ts";
import { BadInput, UserError } from "../base/errors.ts";
import { LARGEST_REQUEST, readRequest } from "../intake/request.ts";
import { TASK_FIELDS, type Task } from "../task/task.ts";
import { ANY_STYLE } from "../task/time.ts";
import { readInput, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { ACTS_AT_START, answer } from "./shared/output.ts";
import { inBatches } from "./shared/progress.ts";
import { reachToChange } from "./shared/reach.ts";

type SubmitOptions = UsualOptions & { field?: Partial<Task>; group?: string; config?: string };

const USUAL_FIELDS = { ChannelType: "Email - Inbound", Sender: "", Destination: "", Subject: "" };
const MOST_PROBLEMS_NAMED = 20;

function readField(text: string, earlier: Partial<Task> = {}): Partial<Task> {
  const [, name, value] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  const field = TASK_FIELDS.find((each) => each.toLowerCase() === name?.toLowerCase());
  if (!field) throw new InvalidArgumentError(`Write NAME=VALUE, with one of: ${TASK_FIELDS.join(", ")}.`);
  if (field in earlier) throw new InvalidArgumentError(`Give ${field} once: the fields make one task.`);
  return { ...earlier, [field]: value };
}

/** Throws UserError unless all of it is valid. */
async function wholeRequest(bytes: Uint8Array): Promise<{ tasks: Task[]; removals: string[] }> {
  let problems: string[];
  try {
    const request = await readRequest(bytes, ANY_STYLE);
    if (request.problems.length === 0) return { tasks: [...request.tasks], removals: request.removals };
    problems = request.problems;
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    problems = [error.message];
  }
  const unnamed = problems.length - MOST_PROBLEMS_NAMED;
  const lines = [...problems.slice(0, MOST_PROBLEMS_NAMED), ...(unnamed > 0 ? [`and ${unnamed} more`] : [])];
  throw new UserError(["Nothing was submitted:", ...lines].join("\n  "));
}

async function submit(spool: string, file: string | undefined, options: SubmitOptions, command: Command) {
  const { field, group, dryRun } = options;
  if ((file === undefined) === (field === undefined)) command.error("error: give either a file or --field");
  const { tasks, removals } = await wholeRequest(
    file === undefined
      ? Buffer.from(JSON.stringify({ ...USUAL_FIELDS, ...field }))
      : await readInput(file, LARGEST_REQUEST),
  );
  const needs = tasks.length > 0 && group === undefined ? "rules" : undefined;
  const { operations, running } = await reachToChange(spool, { ...options, needs });
  const receipt = { stored: 0, repeats: 0, removed: 0 };
  async function send(part: { tasks: Task[] } | { removals: string[] }): Promise<void> {
    const answered = await operations.submit({ ...part, group, dryRun });
    for (const name of ["stored", "repeats", "removed"] as const) receipt[name] += answered[name];
  }
  // Only the daemon or its config knows the order of a slashed date, and a refusal must come before the first batch.
  const dated = tasks.filter((task) => task.MCA_RouteTimeStamp?.includes("/"));
  await inBatches("Checking", dated, async (batch) => void (await operations.submit({ tasks: batch, dryRun: true })));
  await inBatches("Submitting", tasks, (batch) => send({ tasks: batch }));
  await inBatches("Removing", removals, (batch) => send({ removals: batch }));

  answer(options, receipt, () => {
    const { stored, repeats, removed } = receipt;
    const [verb, repeated] = [dryRun ? "would be " : "", repeats > 0 ? `, ${repeats} already under way` : ""];
    return [
      removed > 0
        ? `${counted(removed, "removal")} ${verb}accepted.`
        : `${counted(stored, "task")} ${verb}stored${repeated}.`,
      ...(running || dryRun ? [] : [ACTS_AT_START]),
    ];
  });
}

export function addSubmit(program: Command): void {
  spoolCommand(program, {
    name: "submit",
    description: "Hand in tasks as Siebel would. If one is invalid, none is taken.",
    examples: [
      "evtspool submit spool tasks.json",
      "evtspool submit spool -f MediaURL=1-58DME -f Destination=support@example.com",
    ],
    changes: true,
  })
    .argument("[file]", "a SOAP NewTask or RemoveTask, or JSON tasks; - is standard input")
    .option(
      "-f, --field <name=value>",
      "a field of one task, in place of a file; MediaURL is required, and ChannelType is Email - Inbound unless given",
      readField,
    )
    .option("--group <name>", "put them in this group, whatever the rules say")
    .option("--config <file>", "while no daemon runs: the config with the groups' rules")
    .action(submit);
}
