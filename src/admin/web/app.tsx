import "./shared/base.css";
import { render } from "preact";
import { AgentPage } from "./agent/agent-page.tsx";
import { Home } from "./home.tsx";
import { Shell } from "./shared/shell.tsx";

const onAgentPage = location.pathname.endsWith("/agent");
const links = [
  { href: "./", label: "Console", current: !onAgentPage },
  { href: "agent", label: "Agents", current: onAgentPage },
];

render(
  <Shell links={links}>
    {(identity) => (onAgentPage || identity.role === "agent" ? <AgentPage identity={identity} /> : <Home />)}
  </Shell>,
  document.getElementById("app") ?? document.body,
);
