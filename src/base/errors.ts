/** The user can mend this: show the message alone, without a stack. */
export class UserError extends Error {}

/** Input that is wrong as it stands; sending it again will not help. The message names the cause. */
export class BadInput extends UserError {}

/** A destination is down. Users' modules say the same with any error whose `code` is "UNAVAILABLE". */
export class Unavailable extends Error {
  readonly code = "UNAVAILABLE";
}

/** The spool's disk failed or is full. Never a task's fault; the sender should try again later. */
export class DiskFault extends Error {}

/** The thread that ran a step has died. */
export class Crash extends Error {}

export function codeOf(error: unknown): unknown {
  return typeof error === "object" && error !== null && "code" in error ? error.code : undefined;
}

export function isUnavailable(error: unknown): boolean {
  return codeOf(error) === "UNAVAILABLE";
}

export function isTimeout(error: unknown): boolean {
  return codeOf(error) === "ETIMEDOUT";
}

export function messageOf(error: unknown): string {
  if (typeof error === "object" && error !== null && "message" in error && error.message) {
    return typeof error.message === "string" ? error.message : JSON.stringify(error.message);
  }
  const rest = codeOf(error) ?? error;
  return Object(rest) === rest && !(rest instanceof Error) ? "an error with no message" : String(rest);
}

/** An error's name and code, and where it was thrown. */
export function withoutMessage(error: unknown): { kind: string; frames: string } {
  const { name = "error", stack = "" } = error instanceof Error ? error : {};
  const code = codeOf(error);
  const frames = stack.replace(messageOf(error), "").match(/^ +at .*/gm) ?? [];
  return { kind: typeof code === "string" ? `${name} ${code}` : name, frames: frames.join("\n") };
}
