import "./shared/base.css";
import "./agent/agent.css";
import { render } from "preact";
import type { Identity } from "../http/roles.ts";
import { AgentList } from "./agent/agent-list.tsx";
import { DeskView } from "./agent/desk.tsx";
import { useAddress } from "./console/address.ts";
import { Console } from "./console/console.tsx";
import { Shell } from "./shared/shell.tsx";

const onAgentPage = location.pathname.endsWith("/agent");

/** An agent sees their own desk. The administrator chooses one, with `?id=`. */
function AgentPage({ identity }: { identity: Identity }) {
  const id = identity.role === "agent" ? identity.id : new URLSearchParams(location.search).get("id");
  return id ? <DeskView key={id} agentId={id} /> : <AgentList />;
}

function App() {
  const address = useAddress();
  const home = onAgentPage ? "./" : "";
  const links = [
    { href: `${home}#/`, label: "Overview", current: !onAgentPage && address.page === "overview" },
    { href: `${home}#/events`, label: "Events", current: !onAgentPage && address.page !== "overview" },
    { href: "agent", label: "Agents", current: onAgentPage },
  ];
  return (
    <Shell links={links}>
      {(identity) =>
        onAgentPage || identity.role === "agent" ? <AgentPage identity={identity} /> : <Console address={address} />
      }
    </Shell>
  );
}

render(<App />, document.getElementById("app") ?? document.body);
