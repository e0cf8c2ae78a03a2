// Who is asking on the admin port, as the routes of the API and of the routers see it.
import { z } from "zod";
import { ROLES, WAYS, type Actor } from "../base/actor.ts";

export const identity = z.object({
  role: z.enum(ROLES),
  user: z.string().describe("The name under which the audit log has them"),
  via: z.enum(WAYS),
  id: z.string().describe("The agent whose desk is theirs").optional(),
  name: z.string().describe("For display").optional(),
  anonymous: z.boolean().describe("For an administrator: a simulated run let them in with no credentials").optional(),
});
export type Identity = z.infer<typeof identity>;

export const signInWays = z.object({
  passwords: z.boolean().describe("Whether anyone has one"),
  sso: z.string().describe("Where single sign-on begins").optional(),
});
export type SignInWays = z.infer<typeof signInWays>;

/** The page has the words for each, so that a link cannot put its own there. */
export type SignInProblem = "link" | "provider" | "attempt" | "no-role" | "no-desk" | "disabled";

/** What a port lets those do who give no credentials. */
export type Openness = "all" | "monitoring" | "nothing";

/** What a follower says of a request that it has passed on. */
export type Relay = { address: string | undefined; openness: Openness };

/** One change, for the audit log. It must hold nothing of a customer's. */
export type Change = {
  action: string;
  /** The agent, user, token, group, destination or node. */
  about?: string | undefined;
  /** MediaURLs, and the event ids of other kinds of event. */
  tasks?: string[] | undefined;
  detail?: string | undefined;
};

/** The sign-ins of agents who are not the config's. */
export type AgentLogins = {
  /** Whether that agent has any way to sign in. */
  has(agentId: string): boolean;
  /** Throws UserError, unless `setPassword` would work. */
  checkPassword(agentId: string, password: string): void;
  setPassword(agentId: string, password: string): Promise<void>;
  forget(agentIds: string[]): Promise<void>;
};

export type AdminEnv = {
  Variables: {
    identity: Identity;
    actor: Actor;
    /** Resolves once the audit log has it. */
    record: (change: Change) => Promise<void>;
    agentLogins: AgentLogins;
    /** The request is from one of our own pages, not from a program. */
    fromPage: boolean;
    /** For a reply that outlives its request: they may have signed out, or been disabled. */
    stillAllowed: () => boolean;
    /** Calls `changed` when that may have changed. The result stops it. */
    watchAccess: (changed: () => void) => () => void;
  };
};
