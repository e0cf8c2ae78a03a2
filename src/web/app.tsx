import "./shared/base.css";
import { render } from "preact";
import { AgentPage } from "./agent/agent-page.tsx";
import { useAddress } from "./console/address.ts";
import { Console } from "./console/console.tsx";
import { Shell } from "./shared/shell.tsx";

const onAgentPage = location.pathname.endsWith("/agent");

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
