import { Hono, type Context, type HonoRequest, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Clock } from "../../base/clock.ts";
import { streamState } from "../../http/event-stream.ts";
import { jsonBody } from "../../http/json-body.ts";
import type { AdminEnv } from "../../http/visitor.ts";
import { foldName } from "../../task/mail-text.ts";
import { UnknownAgent } from "./roster.ts";
import type { BuiltinRouter } from "./router.ts";
import { doneBody, readyBody, transferBody } from "./views.ts";

const isOwnDesk = (c: Context<AdminEnv>, agent: string) => foldName(c.var.identity.id ?? "") === foldName(agent);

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
    await router.setReady(id, ready);
    if (ready !== before) await c.var.record({ action: ready ? "ready" : "not-ready", about: id });
    return c.json(deskIfAny(id) ?? {});
  });

  type AtDesk = { agent: string; ticket: string; standIn: { by?: string }; request: HonoRequest };
  /** Each may give a detail for the audit log. */
  const actions: Record<string, (at: AtDesk) => Promise<string | void> | void> = {
    accept: ({ agent, ticket, standIn }) => router.accept(agent, ticket, standIn),
    reject: ({ agent, ticket, standIn }) => router.reject(agent, ticket, standIn),
    async transfer({ agent, ticket, standIn, request }) {
      const { queue } = await jsonBody(request, transferBody, '{"queue": "Billing"}');
      await router.transfer(agent, ticket, queue, standIn);
      return queue && `to ${queue}`;
    },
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
      const standIn = isOwnDesk(c, agent) ? {} : { by: c.var.actor.user };
      const detail = (await act({ agent, ticket, standIn, request: c.req })) ?? undefined;
      await c.var.record({ action, about: router.account(agent)?.id ?? agent, tasks, detail });
      return c.json(deskIfAny(agent) ?? {});
    });
  }

  return app;
}
