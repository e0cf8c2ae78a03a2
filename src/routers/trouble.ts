import type { Context } from "../base/context.ts";

export type Trouble = { code: string; message: string; remedy: string; task?: string };

/** The log gets it too, since a site may have no mail configured. */
export function raise({ log, notices }: Context, trouble: Trouble): void {
  const { message, ...fields } = trouble;
  log.warn(message, fields);
  notices.emit({ type: "trouble", ...trouble });
}
