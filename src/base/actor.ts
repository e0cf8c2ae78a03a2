// Who makes a change. The console's bundle uses this too, so it imports nothing.

export const ROLES = ["administrator", "supervisor", "viewer", "agent"] as const;
export type Role = (typeof ROLES)[number];

/**
 * How they are known: by a password in the config or a local user's, by single sign-on, by a token, by a sign-in link,
 * as the system user of a command, or not at all: on an open port, by a file that was renamed, or by a signal.
 */
export const WAYS = ["config", "password", "sso", "token", "link", "command", "open", "rename", "signal"] as const;

export type Actor = {
  user: string;
  role?: Role | undefined;
  via: (typeof WAYS)[number];
  /** The system user whom they became through sudo. */
  as?: string | undefined;
  /** The address that the request came from, or a command's host. */
  from?: string | undefined;
  /** The address that a proxy at `from` says it came from. */
  forwardedFor?: string | undefined;
  reason?: string | undefined;
};

/** For where no name is known. */
export const NOBODY = "unknown";

/** What an event's file keeps of an actor. */
export type Attribution = { actor?: string | undefined; reason?: string | undefined };

export const attributionOf = ({ user, reason }: Actor): Attribution => ({ actor: user, reason });
