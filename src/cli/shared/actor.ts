import { hostname, userInfo } from "node:os";
import type { Actor } from "../../base/actor.ts";

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // The user has no name, as in a container.
    return `uid ${process.getuid?.()}`;
  }
}

/** Read at the start, since root becomes the spool's owner later. */
const me = systemUser();
const behindSudo = process.env.SUDO_USER || process.env.DOAS_USER;

export function commandActor(reason?: string): Actor {
  const user = behindSudo || me;
  return { user, role: "administrator", via: "command", as: user === me ? undefined : me, from: hostname(), reason };
}
