import type { Command } from "commander";
import { checkMail } from "../monitoring/alerts/mail.ts";
import type { SyncResult } from "../operations/api-types.ts";
import { withSpool } from "../base/text.ts";
import { systemClock } from "../base/clock.ts";
import { counted } from "../base/counts.ts";
import { messageOf } from "../base/errors.ts";
import { loadConfig, type Config } from "../settings.ts";
import { Catalog } from "../spool/catalog.ts";
import { Spool } from "../spool/spool.ts";
import { handlerModules } from "../kafka/settings.ts";
import type { SiteModule } from "../scheduler/thread/messages.ts";
import { StepThreads } from "../scheduler/thread/threads.ts";
import { createGroups } from "../workflow/groups.ts";
import { checkRouter, type Finding } from "../routers/check.ts";
import { checkSiebel } from "./checks/siebel.ts";
import { checkSpool } from "./checks/spool.ts";
import { needsAttention, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { lookOnlyDisk } from "./shared/stopped.ts";
import { quietContext } from "../base/context.ts";
import { answer } from "./shared/output.ts";
import { withProgress } from "./shared/progress.ts";
import { siebelUrlOption } from "./start.ts";
import { table } from "./shared/table.ts";

type CheckOptions = UsualOptions & { config?: string; siebelUrl?: string };
type CheckResult = { name: string; result: "ok" | "warning" | "failed"; text: string; takeover?: SyncResult };

async function attempt(name: string, check: () => Promise<Finding>): Promise<CheckResult> {
  try {
    const { warning, ...finding } = await check();
    return { name, result: warning ? "warning" : "ok", ...finding };
  } catch (error) {
    return { name, result: "failed", text: messageOf(error) };
  }
}

async function loadModules({ worker }: Config, modules: SiteModule[]): Promise<void> {
  const threads = new StepThreads(worker, quietContext());
  await threads.load(modules).finally(() => threads.close());
}

async function checkGroups(config: Config): Promise<Finding> {
  const { names, modules } = createGroups(config);
  await loadModules(config, modules);
  return { text: `${names.join(", ")}; ${counted(modules.length, "step module")}` };
}

async function checkKafka(config: Config, kafka: NonNullable<Config["kafka"]>): Promise<Finding> {
  await loadModules(config, handlerModules(kafka));
  return { text: await (await import("../kafka/check.ts")).checkKafka(kafka) };
}

async function checkDatabase(cluster: NonNullable<Config["cluster"]>): Promise<Finding> {
  return (await import("../cluster/postgres/check.ts")).checkDatabase(cluster, systemClock);
}

async function checkAll(root: string, options: CheckOptions): Promise<CheckResult[]> {
  let config: Config;
  let ofConfig: CheckResult = {
    name: "config",
    result: "ok",
    text: options.config ?? "none is given, so every key has its default",
  };
  try {
    config = await loadConfig(options.config, (text) => (ofConfig = { name: "config", result: "failed", text }));
  } catch (error) {
    const problems = messageOf(error).split("\n");
    return problems.map((text) => ({ name: "config", result: "failed", text }));
  }
  const { siebel, alerts, kafka, cluster } = config;
  const url = options.siebelUrl ?? siebel.url;
  const opening = Spool.open({ root, disk: lookOnlyDisk, settings: config.spool, simulated: false }, quietContext());
  const results = await Promise.all([
    Promise.resolve(ofConfig),
    attempt("groups", () => checkGroups(config)),
    attempt("spool", async () => checkSpool(await opening, config.spool)),
    attempt("router", () => checkRouter(config.router, quietContext())),
    attempt("mail", async () => ({ text: await checkMail(alerts), warning: !alerts.smtp && !alerts.webhook })),
    ...(kafka ? [attempt("kafka", () => checkKafka(config, kafka))] : []),
    ...(cluster ? [attempt("database", () => checkDatabase(cluster))] : []),
  ]);
  const { catalog } = await opening.catch(() => ({ catalog: new Catalog() }));
  // After the others, since root gives up its rights to count a refused login.
  return results.toSpliced(3, 0, await attempt("siebel", () => checkSiebel({ ...siebel, url }, { root, catalog })));
}

async function check(spool: string, options: CheckOptions): Promise<void> {
  const results = await withProgress("Checking", () => checkAll(spool, options));
  const ok = results.every(({ result }) => result !== "failed");
  const checks = results.map(({ name, result, text }) => ({ name, result, text }));
  answer(options, { ok, checks, takeover: results.find(({ takeover }) => takeover)?.takeover }, () =>
    table(
      checks.map(({ name, result, text }) => [
        result === "ok" ? "ok" : result.toUpperCase(),
        name,
        withSpool(text, spool),
      ]),
    ),
  );
  needsAttention(!ok);
}

export function addCheck(program: Command): void {
  spoolCommand(program, {
    name: "check",
    description:
      "Try the config, the disk, Siebel's login, the router, mail, Kafka and a cluster's database, and count the tasks that a start would " +
      "take over from Siebel. It changes nothing, but a refused login is counted in the spool.",
    examples: ["evtspool check spool --config evtspool.yaml"],
  })
    .option("--config <file>", "a YAML config")
    .addOption(siebelUrlOption())
    .action(check);
}
