import "./shared/base.css";
import "./agent/agent.css";
import { render } from "preact";
import type { Identity } from "../http/visitor.ts";
import { AgentList } from "./agent/agent-list.tsx";
import { DeskView } from "./agent/desk.tsx";
import { useAddress } from "./console/address.ts";
import { Console } from "./console/console.tsx";
import { Shell } from "./shared/shell.tsx";

const onAgentPage = location.pathname.endsWith("/agent");

/** An agent sees their own desk. A supervisor chooses one, with `?id=`. */
function AgentPage({ identity }: { identity: Identity }) {
  const id = identity.role === "agent" ? identity.id : new URLSearchParams(location.search).get("id");
  return id ? <DeskView key={id} agentId={id} /> : <AgentList />;
}

function App() {
  const address = useAddress();
  const home = onAgentPage ? "./" : "";
  const page = onAgentPage ? undefined : address.page;
  const links = [
    { href: `${home}#/`, label: "Overview", current: page === "overview", route: "GET /api/status" },
    {
      href: `${home}#/events`,
      label: "Events",
      current: page === "events" || page === "event",
      route: "GET /api/events",
    },
    { href: `${home}#/floor`, label: "Floor", current: page === "floor", route: "GET /api/agents" },
    { href: `${home}#/reports`, label: "Reports", current: page === "reports", route: "GET /api/report" },
    { href: "agent", label: "Agents", current: onAgentPage, route: "GET /api/agents" },
    { href: `${home}#/audit`, label: "Audit", current: page === "audit", route: "GET /api/audit" },
  ] as const;
  return (
    <Shell links={links}>
      {(identity) =>
        (onAgentPage && identity.role !== "viewer") || identity.role === "agent" ? (
          <AgentPage identity={identity} />
        ) : (
          <Console address={address} />
        )
      }
    </Shell>
  );
}

render(<App />, document.getElementById("app") ?? document.body);
