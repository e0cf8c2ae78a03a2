import { Hono } from "hono";
import { jsonBody } from "../../http/json-body.ts";
import { administratorOnly, type AdminEnv } from "../../http/roles.ts";
import type { CiscoRouter } from "./router.ts";
import { acceptedBody, settleBody } from "./views.ts";

const UNKNOWN = { error: "no task with this MediaURL is at Cisco: it has ended, or has not been submitted yet" };
const NOT_IN_DOUBT = { error: "Cisco is still routing this task: only a task that raised an alert can be settled" };

/** The Cisco router's API, for the administrator. */
export function ciscoRoutes(router: CiscoRouter): Hono<AdminEnv> {
  const app = new Hono<AdminEnv>();

  app.get("/api/cisco/tasks", administratorOnly, (c) => c.json(router.tasks()));

  app.post("/api/cisco/tasks/:mediaUrl/accepted", administratorOnly, async (c) => {
    const { agentId } = await jsonBody(c.req, acceptedBody, '{"agentId": "1001"}');
    const result = await router.accepted(c.req.param("mediaUrl"), agentId);
    return result === "unknown" ? c.json(UNKNOWN, 404) : c.json({});
  });

  for (const fate of ["handled", "dropped"] as const) {
    app.post(`/api/cisco/tasks/:mediaUrl/${fate}`, administratorOnly, async (c) => {
      const { reference } = await jsonBody(c.req, settleBody, "{}");
      const result = await router.settle(c.req.param("mediaUrl"), fate, reference);
      if (result === "unknown") return c.json(UNKNOWN, 404);
      return result === "not-in-doubt" ? c.json(NOT_IN_DOUBT, 409) : c.json({});
    });
  }

  return app;
}
