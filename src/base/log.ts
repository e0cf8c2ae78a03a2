import winston from "winston";
import { z } from "zod";
import { isoTime } from "./clock.ts";
import { messageOf, UserError } from "./errors.ts";
import { FileOutlet, stdoutOutlet } from "./log-outlets.ts";
import { filePath } from "../config/values.ts";
import { withoutAddresses } from "./redact.ts";
import { printable } from "./text.ts";

/** Name the task in `task` (its MediaURL). Never log a secret or a customer's words. */
export type LogFields = Record<string, string | number | boolean | undefined>;

export const LOG_LEVELS = ["error", "warn", "info", "debug"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type Log = Record<LogLevel, (message: string, fields?: LogFields) => void>;

export const logSettings = z
  .strictObject({
    level: z.enum(LOG_LEVELS).default("info").describe("The least severe lines that are written"),
    file: filePath.optional().describe("A file that gets the JSON lines too, such as `/var/log/evtspool/evtspool.log`"),
    maxMegabytes: z
      .number()
      .positive()
      .default(50)
      .describe("Past this size `evtspool.log` becomes `evtspool1.log`, and older ones move up by one"),
    keep: z.int().min(1).max(1000).default(10).describe("How many older files are kept"),
  })
  .prefault({});
export type LogSettings = z.output<typeof logSettings>;

export type ProcessLog = Log & {
  /** Opens the file anew. Throws UserError, and then nothing has changed. */
  configure(settings: LogSettings): void;
  /** Writes to standard output what has been logged so far. An exit, a warning and an error do so too. */
  flush(): void;
};

type Line = LogFields & { time: string; level: LogLevel; message: string };

/** These name our own people. In any other field, an address may be a customer's. */
const OF_STAFF = new Set(["agent", "by", "to", "example"]);

function fitToLeave(line: Line): Line {
  for (const name in line) {
    const value = line[name];
    if (typeof value === "string" && !OF_STAFF.has(name)) line[name] = withoutAddresses(value);
  }
  return line;
}

const ignore = () => {};
export const silentLog: Log = { error: ignore, warn: ignore, info: ignore, debug: ignore };

const COLOURS = { error: 31, warn: 33, info: 32, debug: 90 };

const paint = (colour: number, text: string) => (process.env.NO_COLOR ? text : `\x1b[${colour}m${text}\x1b[0m`);

function forTerminal({ time, level, message, task, stack, ...fields }: Line): string {
  const details = Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : [`${name}=${value}`]));
  const head = [
    new Date(time).toTimeString().slice(0, 8),
    paint(COLOURS[level], level.padEnd(5)),
    ...(task === undefined ? [] : [paint(36, printable(String(task)))]),
    printable(message),
    paint(90, printable(details.join(" "))),
  ];
  const frames = stack === undefined ? [] : String(stack).split("\n");
  return [head.join(" "), ...frames.map((frame) => paint(90, `  ${printable(frame)}`))].join("\n");
}

/** Readable on a terminal, JSON lines otherwise. It has no file until `configure` gives it one. */
export function createLog(level: LogLevel): ProcessLog {
  const toStdout = stdoutOutlet((message) => log.warn(message));
  const file = new FileOutlet((message) => log.warn(message));
  // Lines of one turn of the event loop share a write.
  let [forStdout, forFile] = ["", ""];
  function flush(): void {
    if (forStdout === "") return;
    const [shown, json] = [forStdout, forFile];
    forStdout = forFile = "";
    void file.add(json);
    toStdout(shown);
  }
  process.on("exit", () => {
    flush();
    file.writeNow();
  });
  const transport = new winston.transports.Console({
    log(line: Line, next: () => void) {
      const json = JSON.stringify(line);
      if (forStdout === "") setImmediate(flush);
      forStdout += `${process.stdout.isTTY ? forTerminal(line) : json}\n`;
      forFile += `${json}\n`;
      if (line.level === "error" || line.level === "warn") flush();
      next();
    },
  });
  const logger = winston.createLogger({ level, format: winston.format((line) => line)(), transports: [transport] });
  const at =
    (name: LogLevel): Log[LogLevel] =>
    (message, fields) => {
      if (LOG_LEVELS.indexOf(name) > LOG_LEVELS.indexOf(logger.level as LogLevel)) return;
      logger.log(fitToLeave({ time: isoTime(Date.now()), level: name, message, ...fields }));
    };
  const log: ProcessLog = {
    error: at("error"),
    warn: at("warn"),
    info: at("info"),
    debug: at("debug"),
    configure(settings) {
      flush();
      try {
        file.use(settings.file === undefined ? undefined : { ...settings, file: settings.file });
      } catch (error) {
        throw new UserError(`Cannot open log.file: ${messageOf(error)}. Name a file that this user may write to.`);
      }
      logger.level = settings.level;
    },
    flush,
  };
  return log;
}
