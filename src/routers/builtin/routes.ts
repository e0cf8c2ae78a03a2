import { Hono, type Context, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Clock } from "../../base/clock.ts";
import { streamState } from "../../http/event-stream.ts";
import { jsonBody } from "../../http/json-body.ts";
import { administratorOnly, type AdminEnv } from "../../http/roles.ts";
import { foldName } from "../../task/mail-text.ts";
import { UnknownAgent } from "./roster.ts";
import type { BuiltinRouter } from "./router.ts";
import { doneBody, readyBody, transferBody } from "./views.ts";

/** For paths with an `:agent`. The administrator may act for anyone. */
const thatAgentOnly: MiddlewareHandler<AdminEnv> = async (c, next) => {
  const { identity } = c.var;
  if (identity.role === "agent" && foldName(identity.id) !== foldName(c.req.param("agent") ?? "")) {
    throw new HTTPException(403, { message: `you are signed in as "${identity.id}" and may act only as that agent` });
  }
  await next();
};

const actorOf = (c: Context<AdminEnv>) => (c.var.identity.role === "agent" ? {} : { byAdministrator: true });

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

  /** An agent with no password works at the administrator's page. For one who has their own, that is only a visit. */
  function attend(c: Context<AdminEnv>, agent: string): () => void {
    const { identity, fromPage } = c.var;
    const isOwn = identity.role === "agent";
    if (fromPage && !isOwn && router.account(agent)?.password !== undefined) return () => {};
    return router.attend(agent, fromPage ? "page" : "program", isOwn || c.req.method !== "GET");
  }

  const attended: MiddlewareHandler<AdminEnv> = async (c, next) => {
    attend(c, c.req.param("agent") ?? "")();
    await next();
  };

  app.get("/api/agents", administratorOnly, (c) => c.json(router.agents()));
  app.get("/api/queues", administratorOnly, (c) => c.json(router.queues()));
  app.get("/api/agents/:agent", thatAgentOnly, attended, (c) => c.json(router.desk(c.req.param("agent"))));

  app.get("/api/agents/:agent/events", thatAgentOnly, attended, (c) => {
    const { id } = router.desk(c.req.param("agent")).agent;
    function watch(changed: () => void) {
      const stops = [attend(c, id), router.watch(changed, id)];
      return () => stops.forEach((stop) => stop());
    }
    return streamState(c, { event: "desk", read: () => deskIfAny(id), watch }, clock);
  });

  app.put("/api/agents/:agent/ready", thatAgentOnly, attended, async (c) => {
    const { ready } = await jsonBody(c.req, readyBody, '{"ready": true}');
    await router.setReady(c.req.param("agent"), ready);
    return c.json(deskIfAny(c.req.param("agent")) ?? {});
  });

  const actions: Record<string, (agent: string, ticket: string, c: Context<AdminEnv>) => unknown> = {
    accept: (agent, ticket) => router.accept(agent, ticket),
    reject: (agent, ticket, c) => router.reject(agent, ticket, actorOf(c)),
    async transfer(agent, ticket, c) {
      const { queue } = await jsonBody(c.req, transferBody, '{"queue": "Billing"}');
      await router.transfer(agent, ticket, queue, actorOf(c));
    },
    async done(agent, ticket, c) {
      const { undoable } = await jsonBody(c.req, doneBody, '{"undoable": true}');
      return undoable ? router.doneSoon(agent, ticket, actorOf(c)) : router.done(agent, ticket, actorOf(c));
    },
    undo: (agent, ticket) => router.undo(agent, ticket),
  };
  for (const [name, act] of Object.entries(actions)) {
    app.post(`/api/agents/:agent/tasks/:ticket/${name}`, thatAgentOnly, attended, async (c) => {
      const { agent, ticket } = c.req.param();
      await act(agent, ticket, c);
      return c.json(deskIfAny(agent) ?? {});
    });
  }

  return app;
}
