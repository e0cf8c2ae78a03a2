import { Hono } from "hono";
import { jsonBody } from "../../http/json-body.ts";
import type { AdminEnv } from "../../http/visitor.ts";
import type { CiscoRouter } from "./router.ts";
import { acceptedBody, settleBody } from "./views.ts";

const UNKNOWN = { error: "no task with this MediaURL is at Cisco: it has ended, or has not been submitted yet" };
const NOT_IN_DOUBT = { error: "Cisco is still routing this task: only a task that raised an alert can be settled" };

/** The Cisco router's API. */
export function ciscoRoutes(router: CiscoRouter): Hono<AdminEnv> {
  const app = new Hono<AdminEnv>();

  app.get("/api/cisco/tasks", (c) => c.json(router.tasks()));

  app.post("/api/cisco/tasks/:mediaUrl/accepted", async (c) => {
    const { agentId } = await jsonBody(c.req, acceptedBody, '{"agentId": "1001"}');
    const mediaUrl = c.req.param("mediaUrl");
    if ((await router.accepted(mediaUrl, agentId, c.var.actor.user)) === "unknown") return c.json(UNKNOWN, 404);
    await c.var.record({ action: "accept", about: agentId, tasks: [mediaUrl] });
    return c.json({});
  });

  for (const fate of ["handled", "dropped"] as const) {
    app.post(`/api/cisco/tasks/:mediaUrl/${fate}`, async (c) => {
      const { reference } = await jsonBody(c.req, settleBody, "{}");
      const mediaUrl = c.req.param("mediaUrl");
      const result = await router.settle(mediaUrl, fate, reference, c.var.actor.user);
      if (result === "unknown") return c.json(UNKNOWN, 404);
      if (result === "not-in-doubt") return c.json(NOT_IN_DOUBT, 409);
      await c.var.record({ action: "settle", tasks: [mediaUrl], detail: `${fate} at Cisco` });
      return c.json({});
    });
  }

  return app;
}
