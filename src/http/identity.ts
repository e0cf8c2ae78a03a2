// The web pages import this type, so this file imports nothing.

/** Who is asking. `anonymous`: they gave no credentials, and the administrator has no password. */
export type Identity = { role: "administrator"; anonymous: boolean } | { role: "agent"; id: string };
