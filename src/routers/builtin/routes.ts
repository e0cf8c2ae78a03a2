import { Hono, type Context, type HonoRequest, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { attributionOf, type Actor } from "../../base/actor.ts";
import type { Clock } from "../../base/clock.ts";
import { streamState } from "../../http/event-stream.ts";
import { jsonBody } from "../../http/json-body.ts";
import type { AdminEnv } from "../../http/visitor.ts";
import { foldName } from "../../task/mail-text.ts";
import type { StandIn } from "./desks.ts";
import { UnknownAgent } from "./roster.ts";
import type { BuiltinRouter } from "./router.ts";
import { doneBody, giveBody, parkBody, priorityBody, readyBody, transferBody, type ReturnResult } from "./views.ts";

const isOwnDesk = (c: Context<AdminEnv>, agent: string) => foldName(c.var.identity.id ?? "") === foldName(agent);

const standInAt = (c: Context<AdminEnv>, agent: string): StandIn =>
  isOwnDesk(c, agent) ? {} : { by: c.var.actor.user };

/** The built-in router's API. */
export function agentRoutes(router: BuiltinRouter, clock: Clock): Hono<AdminEnv> {
  const app = new Hono<AdminEnv>().onError((error) => {
    throw error instanceof UnknownAgent ? new HTTPException(404, { message: error.message }) : error;
  });

  /** An agent who was removed vanishes with their last task. */
  function deskIfAny(agent: string) {
    try {
      return router.desk(agent);
    } catch (error) {
      if (error instanceof UnknownAgent) return undefined;
      throw error;
    }
  }

  /** An agent with no way to sign in works at a supervisor's page. For one who has their own, that is only a visit. */
  function attend(c: Context<AdminEnv>, agent: string): () => void {
    const { agentLogins, fromPage } = c.var;
    const isOwn = isOwnDesk(c, agent);
    if (fromPage && !isOwn && agentLogins.has(agent)) return () => {};
    return router.attend(agent, fromPage ? "page" : "program", isOwn || c.req.method !== "GET");
  }

  const attended: MiddlewareHandler<AdminEnv> = async (c, next) => {
    attend(c, c.req.param("agent") ?? "")();
    await next();
  };

  app.get("/api/agents", (c) => c.json(router.agents()));
  app.get("/api/queues", (c) => c.json(router.queues()));
  app.get("/api/agents/:agent", attended, (c) => c.json(router.desk(c.req.param("agent"))));

  app.get("/api/agents/:agent/events", attended, (c) => {
    const { id } = router.desk(c.req.param("agent")).agent;
    function watch(changed: () => void) {
      const stops = [attend(c, id), router.watch(changed, id)];
      return () => stops.forEach((stop) => stop());
    }
    return streamState(c, { event: "desk", read: () => deskIfAny(id), watch }, clock);
  });

  app.put("/api/agents/:agent/ready", attended, async (c) => {
    const { ready } = await jsonBody(c.req, readyBody, '{"ready": true}');
    const { id, ready: before } = router.desk(c.req.param("agent")).agent;
    const { reason } = c.var.actor;
    await router.setReady(id, ready, undefined, reason);
    if (ready !== before || (!ready && reason))
      await c.var.record({ action: ready ? "ready" : "not-ready", about: id });
    return c.json(deskIfAny(id) ?? {});
  });

  app.get("/api/agents/:agent/colleagues", (c) => c.json(router.colleaguesOf(c.req.param("agent"))));

  app.post("/api/agents/:agent/return", async (c) => {
    await jsonBody(c.req, z.strictObject({}));
    const { id } = router.desk(c.req.param("agent")).agent;
    const tasks = await router.returnAll(id, standInAt(c, id), c.var.actor.reason);
    await c.var.record({ action: "return", about: id, tasks });
    return c.json({ tasks } satisfies ReturnResult);
  });

  app.post("/api/give", async (c) => {
    const { task, agent } = await jsonBody(c.req, giveBody);
    await router.give(task, agent, attributionOf(c.var.actor));
    await c.var.record({ action: "give", about: agent, tasks: [task] });
    return c.json({});
  });

  app.post("/api/priority", async (c) => {
    const { task, priority } = await jsonBody(c.req, priorityBody);
    await router.setPriority(task, priority, attributionOf(c.var.actor));
    await c.var.record({ action: "priority", tasks: [task], detail: String(priority) });
    return c.json({});
  });

  type AtDesk = { agent: string; ticket: string; standIn: StandIn; actor: Actor; request: HonoRequest };
  /** Each may give a detail for the audit log. */
  const actions: Record<string, (at: AtDesk) => Promise<string | void> | void> = {
    accept: ({ agent, ticket, standIn }) => router.accept(agent, ticket, standIn),
    reject: ({ agent, ticket, standIn }) => router.reject(agent, ticket, standIn),
    async transfer({ agent, ticket, standIn, request }) {
      const to = await jsonBody(request, transferBody, '{"queue": "Billing"}');
      await router.transfer(agent, ticket, to, standIn);
      const target = to.agent ?? to.queue;
      return target && `to ${target}`;
    },
    async park({ agent, ticket, standIn, request }) {
      const { until } = await jsonBody(request, parkBody, '{"until": "2030-01-31T09:00:00+01:00"}');
      await router.park(agent, ticket, Date.parse(until), standIn);
      return `until ${until}`;
    },
    unpark: ({ agent, ticket, actor }) => router.unpark(agent, ticket, attributionOf(actor)),
    async done({ agent, ticket, standIn, request }) {
      const { undoable } = await jsonBody(request, doneBody, '{"undoable": true}');
      return undoable ? router.doneSoon(agent, ticket, standIn) : router.done(agent, ticket, standIn);
    },
    undo: ({ agent, ticket }) => router.undo(agent, ticket),
  };
  for (const [action, act] of Object.entries(actions)) {
    app.post(`/api/agents/:agent/tasks/:ticket/${action}`, attended, async (c) => {
      const { agent, ticket } = c.req.param();
      const tasks = [router.taskOf(ticket) ?? ticket];
      const detail =
        (await act({ agent, ticket, standIn: standInAt(c, agent), actor: c.var.actor, request: c.req })) ?? undefined;
      await c.var.record({ action, about: router.account(agent)?.id ?? agent, tasks, detail });
      return c.json(deskIfAny(agent) ?? {});
    });
  }

  return app;
}
