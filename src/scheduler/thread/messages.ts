// What passes between the daemon and a step thread.
import { codeOf, messageOf } from "../../base/errors.ts";

/** `role` names it in a message, such as "step of group sales". */
export type SiteModule = { path: string; role: string };

/** An error that is cloned as it is loses its code. */
type Packed = { value: unknown } | { message: string; code: string | undefined };

export type ThreadSide = {
  load(module: SiteModule): Promise<Packed>;
  run(id: number, module: SiteModule, argument: unknown, extras: object, callbacks: string[]): Promise<Packed>;
  abort(id: number, reason: string): void;
  isIdle(): Promise<boolean>;
};

export type DaemonSide = { callBack(name: string, argument: unknown): Promise<Packed> };

export async function pack(action: () => Promise<unknown>): Promise<Packed> {
  try {
    return { value: await action() };
  } catch (error) {
    const code = codeOf(error);
    return { message: messageOf(error), code: typeof code === "string" ? code : undefined };
  }
}

export function unpack(packed: Packed): unknown {
  if ("value" in packed) return packed.value;
  throw Object.assign(new Error(packed.message), { code: packed.code });
}
