import "./agent.css";
import type { Identity } from "../../http/roles.ts";
import { AgentList } from "./agent-list.tsx";
import { DeskView } from "./desk.tsx";

/** An agent sees their own desk. The administrator chooses one, with `?id=`. */
export function AgentPage({ identity }: { identity: Identity }) {
  const id = identity.role === "agent" ? identity.id : new URLSearchParams(location.search).get("id");
  return id ? <DeskView key={id} agentId={id} /> : <AgentList />;
}
