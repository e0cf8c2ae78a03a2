import { InvalidArgumentError, Option, type Command } from "commander";
import { httpUrl } from "../config/values.ts";
import type { StartOptions } from "./starting/run.ts";

function readPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Write a port from 0 to 65535.");
}

/** `init` and `check` take it too. */
export const siebelUrlOption = (): Option =>
  new Option("--siebel-url <url>", "the URL of Siebel's inbound web services").argParser((text) => {
    if (httpUrl.safeParse(text).success) return text;
    throw new InvalidArgumentError("Write a whole URL, starting with http:// or https://.");
  });

export function addStart(program: Command): void {
  program
    .command("start")
    .description("run the daemon on a spool")
    .argument("<spool>", "the spool's folder; it is made if it is not there")
    .option("--config <file>", "a YAML config")
    .addOption(siebelUrlOption())
    .option("--port <n>", "the intake port (default: 8080)", readPort)
    .option("--admin-port <n>", "the admin port (default: 8081)", readPort)
    .addOption(new Option("--simulate", "use a simulated Siebel and agents, with sample tasks").conflicts("siebelUrl"))
    .option("--standby", "if another evtspool has the spool, wait and take over when it ends")
    .option("--leave-cluster", "start a cluster's spool alone, and for good, with all that it holds")
    .addHelpText("after", "\nExample:\n  evtspool start spool --config evtspool.yaml")
    .action(async (spool: string, options: StartOptions) => (await import("./starting/run.ts")).start(spool, options));
}
