import winston from "winston";
import { printable } from "./text.ts";

/** Name the task in `task` (its MediaURL). Never log a secret or a customer's subject. */
export type LogFields = Record<string, string | number | boolean | undefined>;

export const LOG_LEVELS = ["error", "warn", "info", "debug"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type Log = Record<LogLevel, (message: string, fields?: LogFields) => void>;

const ignore = () => {};
export const silentLog: Log = { error: ignore, warn: ignore, info: ignore, debug: ignore };

const COLOURS: Record<string, number> = { error: 31, warn: 33, info: 32, debug: 90 };

const forTerminal = winston.format.printf(({ level, message, time, ...fields }) => {
  const details = Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${typeof value === "string" ? value : JSON.stringify(value)}`],
  );
  const clock = new Date(String(time)).toTimeString().slice(0, 8);
  const paint = (colour: number | undefined, text: string) =>
    process.env.NO_COLOR ? text : `\x1b[${colour}m${text}\x1b[0m`;
  const label = paint(COLOURS[level], level.padEnd(5));
  return `${clock} ${label} ${printable(String(message))} ${paint(90, printable(details.join(" ")))}`;
});

const asJson = winston.format.printf((line) => JSON.stringify(line));

/** Readable on a terminal, JSON lines otherwise. */
export function createLog(level: LogLevel): Log {
  const logger = winston.createLogger({
    level,
    format: process.stdout.isTTY ? forTerminal : asJson,
    transports: [new winston.transports.Console()],
  });
  const at = (name: LogLevel): Log[LogLevel] =>
    logger.isLevelEnabled(name)
      ? (message, fields) => void logger.log({ time: new Date().toISOString(), level: name, message, ...fields })
      : ignore;
  return { error: at("error"), warn: at("warn"), info: at("info"), debug: at("debug") };
}
