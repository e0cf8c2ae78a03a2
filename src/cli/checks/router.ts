import { counted } from "../../base/counts.ts";
import { UserError } from "../../base/errors.ts";
import { loadFunction } from "../../base/modules.ts";
import type { Config } from "../../settings.ts";
import type { BuiltinSettings } from "../../routers/builtin/settings.ts";
import { Budget } from "../../routers/cisco/budget.ts";
import { CcpClient } from "../../routers/cisco/client.ts";
import type { CiscoSettings } from "../../routers/cisco/settings.ts";
import { quietContext } from "../shared/look-only.ts";
import type { Finding } from "./finding.ts";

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

async function checkCisco(settings: CiscoSettings): Promise<Finding> {
  const { feedUrl, username, requestsPerHour, perSecond } = settings;
  if (!feedUrl) throw new UserError("router.feedUrl is missing: give the URL of Cisco's task feed");
  const context = quietContext();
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

export async function checkRouter(settings: Config["router"]): Promise<Finding> {
  switch (settings.type) {
    case "builtin":
      return checkBuiltin(settings);
    case "cisco":
      return checkCisco(settings);
    case "module":
      await loadFunction(settings.module, "router module");
      return { text: `${settings.module} loads; it is not started` };
  }
}
