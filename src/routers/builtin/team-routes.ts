import { Hono, type Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { UserError } from "../../base/errors.ts";
import { checked, jsonBody } from "../../http/json-body.ts";
import type { AdminEnv } from "../../http/visitor.ts";
import type { BuiltinRouter } from "./router.ts";
import { agent } from "./settings.ts";
import { readTeam } from "./team-csv.ts";
import type { TeamEdit } from "./team.ts";
import { agentBody, importQuery, type TeamChange, type TeamResult } from "./views.ts";
import { capacityText } from "./words.ts";

const ACTIONS = { added: "agent-add", changed: "agent-change", removed: "agent-remove" };

const recordOf = ({ id, skills, capacity, effect }: TeamChange) =>
  effect === "unchanged"
    ? []
    : {
        action: ACTIONS[effect],
        about: id,
        detail: `skills ${skills.join(", ") || "none"}; capacity ${capacityText(capacity)}`,
      };

/** Adding, changing and removing agents. */
export function teamRoutes(router: BuiltinRouter): Hono<AdminEnv> {
  const app = new Hono<AdminEnv>();

  async function change(c: Context<AdminEnv>, edit: TeamEdit): Promise<TeamResult> {
    const { dryRun = false } = edit;
    const agents = await router.changeTeam(edit);
    if (dryRun) return { dryRun, agents };
    await Promise.all(agents.flatMap(recordOf).map(c.var.record));
    await c.var.agentLogins.forget(agents.flatMap(({ id, effect }) => (effect === "removed" ? id : [])));
    return { dryRun, agents };
  }

  app.put("/api/agents/:agent", async (c) => {
    const { name, password, dryRun, ...given } = await jsonBody(c.req, agentBody);
    const { id, skills, capacity } = checked(agent, { id: c.req.param("agent"), ...given });
    const { agentLogins, actor } = c.var;
    if (password !== undefined) {
      if (actor.via === "open") throw new UserError("Sign in to give an agent a password: run evtspool console");
      if (router.account(id)?.password !== undefined) throw new UserError(`The password of "${id}" is the config's.`);
      agentLogins.checkPassword(id, password);
    }
    const put = [
      { id, name, skills: given.skills && skills, capacity: given.capacity === undefined ? undefined : capacity },
    ];
    const result = await change(c, { put, dryRun });
    if (password !== undefined && !dryRun) {
      await agentLogins.setPassword(router.account(id)?.id ?? id, password);
      await c.var.record({ action: "user-change", about: id, detail: "new password" });
    }
    return c.json(result);
  });

  app.delete("/api/agents/:agent", async (c) => {
    const id = c.req.param("agent");
    if (!router.account(id)) throw new HTTPException(404, { message: "there is no such agent" });
    const { dryRun } = await jsonBody(c.req, agentBody.pick({ dryRun: true }));
    return c.json(await change(c, { remove: [id], dryRun }));
  });

  app.post("/api/team/import", async (c) => {
    const { dryRun, removeOthers } = checked(importQuery, c.req.query());
    const { agents: put, ignored } = readTeam(new Uint8Array(await c.req.arrayBuffer()));
    const result = await change(c, { put, remove: removeOthers === "true" ? "others" : [], dryRun: dryRun === "true" });
    return c.json({ ...result, ignored } satisfies TeamResult);
  });
  return app;
}
