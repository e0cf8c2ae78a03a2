// Who may do what on the admin port. The server enforces it, and the pages and the OpenAPI description follow it.
import type { Role } from "../base/actor.ts";

/** "signed-in" is any role. "agent" is the agent whom the path names. */
export type LeastRole = Role | "anyone" | "signed-in";

/** A route that is not here is the administrator's. */
export const LEAST_ROLE = {
  "GET /": "anyone",
  "GET /agent": "anyone",
  "GET /app.js": "anyone",
  "GET /ticker.js": "anyone",
  "GET /app.css": "anyone",
  "GET /icon.svg": "anyone",
  "GET /api/sign-in": "anyone",
  "POST /api/sign-in": "anyone",
  "DELETE /api/sign-in": "anyone",
  "GET /api/sign-in/link": "anyone",
  "GET /api/sign-in/sso": "anyone",
  "GET /api/sign-in/callback": "anyone",

  "GET /api/me": "signed-in",
  "PUT /api/me/password": "signed-in",
  "GET /api/openapi.json": "signed-in",

  "GET /api/agents/{agent}": "agent",
  "GET /api/agents/{agent}/events": "agent",
  "PUT /api/agents/{agent}/ready": "agent",
  "POST /api/agents/{agent}/tasks/{ticket}/accept": "agent",
  "POST /api/agents/{agent}/tasks/{ticket}/reject": "agent",
  "POST /api/agents/{agent}/tasks/{ticket}/transfer": "agent",
  "POST /api/agents/{agent}/tasks/{ticket}/done": "agent",
  "POST /api/agents/{agent}/tasks/{ticket}/undo": "agent",
  "POST /api/agents/{agent}/tasks/{ticket}/park": "agent",
  "POST /api/agents/{agent}/tasks/{ticket}/unpark": "agent",
  "POST /api/agents/{agent}/return": "agent",
  "GET /api/agents/{agent}/colleagues": "agent",

  "GET /metrics": "viewer",
  "GET /readyz": "viewer",
  "GET /api/status": "viewer",
  "GET /api/status/events": "viewer",
  "GET /api/series": "viewer",
  "GET /api/queues": "viewer",

  "GET /api/events": "supervisor",
  "GET /api/event": "supervisor",
  "POST /api/requeue": "supervisor",
  "POST /api/hold": "supervisor",
  "POST /api/release": "supervisor",
  "POST /api/cancel": "supervisor",
  "POST /api/flush": "supervisor",
  "POST /api/submit": "supervisor",
  "GET /api/report": "supervisor",
  "GET /api/report.csv": "supervisor",
  "POST /api/give": "supervisor",
  "POST /api/priority": "supervisor",
  "GET /api/agents": "supervisor",
  "PUT /api/agents/{agent}": "supervisor",
  "DELETE /api/agents/{agent}": "supervisor",
  "POST /api/team/import": "supervisor",
  "GET /api/cisco/tasks": "supervisor",
  "POST /api/cisco/tasks/{mediaUrl}/accepted": "supervisor",
  "POST /api/cisco/tasks/{mediaUrl}/handled": "supervisor",
  "POST /api/cisco/tasks/{mediaUrl}/dropped": "supervisor",

  "POST /api/pause": "administrator",
  "POST /api/resume": "administrator",
  "POST /api/sync": "administrator",
  "POST /api/cluster/handover": "administrator",
  "POST /api/cluster/forget": "administrator",
  "GET /api/users": "administrator",
  "POST /api/users/add": "administrator",
  "POST /api/users/change": "administrator",
  "POST /api/users/remove": "administrator",
  "GET /api/tokens": "administrator",
  "POST /api/tokens/add": "administrator",
  "POST /api/tokens/revoke": "administrator",
  "GET /api/audit": "administrator",
  "POST /api/erase": "administrator",
} as const satisfies Record<string, LeastRole>;

export type AdminRoute = keyof typeof LEAST_ROLE;

/** They hold nothing of a customer's, and need no credentials on loopback unless `admin.password` is set. */
export const FOR_MONITORING: AdminRoute[] = ["GET /metrics", "GET /readyz"];

const INCLUDES: Record<Role, LeastRole[]> = {
  administrator: ["supervisor", "viewer", "agent"],
  supervisor: ["viewer", "agent"],
  viewer: [],
  agent: [],
};

export const reaches = (role: Role, least: LeastRole): boolean =>
  [role, "anyone", "signed-in", ...INCLUDES[role]].includes(least);

export const may = (role: Role, route: AdminRoute): boolean => reaches(role, LEAST_ROLE[route]);
