// What `evtspool check` says of the router.
import type { Context } from "../base/context.ts";
import { counted } from "../base/counts.ts";
import { UserError } from "../base/errors.ts";
import { loadFunction } from "../base/modules.ts";
import type { BuiltinSettings } from "./builtin/settings.ts";
import { Budget } from "./cisco/budget.ts";
import { CcpClient } from "./cisco/client.ts";
import type { CiscoSettings } from "./cisco/settings.ts";
import type { RouterSettings } from "./settings.ts";

/** A check gives this, or throws. */
export type Finding = { text: string; warning?: boolean };

function checkBuiltin({ agents, queues }: BuiltinSettings): Finding {
  if (agents.length === 0)
    return { text: "tasks will wait, since there is no agent: set router.agents", warning: true };
  const isServed = (skills?: string[]) =>
    skills && agents.some((agent) => skills.every((each) => agent.skills.includes(each)));
  const unserved = Object.entries(queues).filter(
    ([, queue]) => ![queue, ...queue.escalate].some(({ skills }) => isServed(skills)),
  );
  const text = `built in, with ${counted(agents.length, "agent")}`;
  if (unserved.length === 0) return { text };
  return {
    text: `${text}; none has the skills of the queue ${unserved.map(([name]) => name).join(", ")}`,
    warning: true,
  };
}

async function checkCisco(settings: CiscoSettings, context: Context): Promise<Finding> {
  const { feedUrl, username, requestsPerHour, perSecond } = settings;
  if (!feedUrl) throw new UserError("router.feedUrl is missing: give the URL of Cisco's task feed");
  const budget = new Budget(requestsPerHour, context.clock);
  const client = new CcpClient({ ...settings, feedUrl, submitsPerSecond: perSecond }, budget, context);
  const { signal } = new AbortController();
  try {
    await client.probe(signal);
    if (username) await client.search("evtspool_check", signal);
  } finally {
    client.close();
  }
  const login = username ? `accepts the login of ${username}` : "answers, but router.username is not set";
  return {
    text: `${new URL(feedUrl).host} ${login}; the feed is not tried, since that makes a task`,
    warning: !username,
  };
}

export async function checkRouter(settings: RouterSettings, context: Context): Promise<Finding> {
  switch (settings.type) {
    case "builtin":
      return checkBuiltin(settings);
    case "cisco":
      return checkCisco(settings, context);
    case "module":
      await loadFunction(settings.module, "router module");
      return { text: `${settings.module} loads; it is not started` };
  }
}
