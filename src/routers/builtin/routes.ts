import { Hono, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Clock } from "../../base/clock.ts";
import { streamState } from "../../http/event-stream.ts";
import { jsonBody } from "../../http/json-body.ts";
import { administratorOnly, type AdminEnv } from "../../http/roles.ts";
import { foldName } from "../../task/mail-text.ts";
import { UnknownAgent } from "./roster.ts";
import type { BuiltinRouter } from "./router.ts";
import { readyBody, transferBody } from "./views.ts";

/** For paths with an `:agent`. The administrator may act for anyone. */
const thatAgentOnly: MiddlewareHandler<AdminEnv> = async (c, next) => {
  const { identity } = c.var;
  if (identity.role === "agent" && foldName(identity.id) !== foldName(c.req.param("agent") ?? "")) {
    throw new HTTPException(403, { message: `you are signed in as "${identity.id}" and may act only as that agent` });
  }
  await next();
};

/** The built-in router's API. */
export function agentRoutes(router: BuiltinRouter, clock: Clock): Hono<AdminEnv> {
  const app = new Hono<AdminEnv>().onError((error) => {
    throw error instanceof UnknownAgent ? new HTTPException(404, { message: error.message }) : error;
  });

  /** An agent who was removed from the config vanishes with their last task. */
  function deskIfAny(agent: string) {
    try {
      return router.desk(agent);
    } catch (error) {
      if (error instanceof UnknownAgent) return undefined;
      throw error;
    }
  }

  app.get("/api/agents", administratorOnly, (c) => c.json(router.agents()));
  app.get("/api/queues", administratorOnly, (c) => c.json(router.queues()));
  app.get("/api/agents/:agent", thatAgentOnly, (c) => c.json(router.desk(c.req.param("agent"))));

  app.get("/api/agents/:agent/events", thatAgentOnly, (c) => {
    const { id } = router.desk(c.req.param("agent")).agent;
    const watch = (changed: () => void) => router.watch(changed, id);
    return streamState(c, { event: "desk", read: () => deskIfAny(id), watch }, clock);
  });

  app.put("/api/agents/:agent/ready", thatAgentOnly, async (c) => {
    const { ready } = await jsonBody(c.req, readyBody, '{"ready": true}');
    await router.setReady(c.req.param("agent"), ready);
    return c.json(deskIfAny(c.req.param("agent")) ?? {});
  });

  for (const action of ["accept", "reject", "done"] as const) {
    app.post(`/api/agents/:agent/tasks/:ticket/${action}`, thatAgentOnly, async (c) => {
      const { agent, ticket } = c.req.param();
      await router[action](agent, ticket);
      return c.json(deskIfAny(agent) ?? {});
    });
  }

  app.post("/api/agents/:agent/tasks/:ticket/transfer", thatAgentOnly, async (c) => {
    const { agent, ticket } = c.req.param();
    const { queue } = await jsonBody(c.req, transferBody, '{"queue": "Billing"}');
    await router.transfer(agent, ticket, queue);
    return c.json(deskIfAny(agent) ?? {});
  });

  return app;
}
