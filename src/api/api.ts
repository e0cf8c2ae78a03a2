import { Hono, type Context, type HonoRequest } from "hono";
import { HTTPException } from "hono/http-exception";
import type { z } from "zod";
import type { Clock } from "../base/clock.ts";
import { BadInput, messageOf, UserError } from "../base/errors.ts";
import { withoutAddresses } from "../base/redact.ts";
import { MOST_TASKS } from "../intake/request.ts";
import * as schemas from "../operations/api-types.ts";
import type { Series, SpoolStatus } from "../operations/api-types.ts";
import type { AdminEnv } from "../http/visitor.ts";
import { streamState } from "../http/event-stream.ts";
import type { Operations, OperationsFor, Readings } from "../operations/operations.ts";
import { BULK_ACTIONS } from "../operations/selection.ts";
import { csvQuery, reportQuery } from "../reports/shapes.ts";
import { checked, jsonBody } from "../http/json-body.ts";

const STREAM_EVERY = 1000;
const submission = schemas.submission(MOST_TASKS);

function searchOf(request: HonoRequest) {
  const { history, brief, count, limit, ...rest } = request.query();
  const flag = (text: string | undefined) => (text === "true" || text === "false" ? text === "true" : text);
  const list = (name: string) => request.queries(name)?.flatMap((each) => each.split(","));
  const flags = { history: flag(history), brief: flag(brief), count: flag(count) };
  const typed = { ...flags, state: list("state"), ids: list("ids"), limit: limit && Number(limit) };
  return checked(schemas.search, { ...rest, ...typed });
}

/** However many consoles are open, the spool is counted once a second. */
function shared(read: () => Promise<SpoolStatus>, clock: Clock): () => Promise<SpoolStatus> {
  let latest: { at: number; status: Promise<SpoolStatus> } | undefined;
  return () => {
    const at = clock.elapsed();
    if (!latest || at - latest.at >= STREAM_EVERY) latest = { at, status: read() };
    return latest.status;
  };
}

/** The examples' causes may quote a customer. */
const figuresOf = (status: SpoolStatus): SpoolStatus => ({
  ...status,
  trouble: status.trouble.map(({ examples: _examples, message, ...rest }) => ({
    ...rest,
    message: withoutAddresses(message),
  })),
});

type ApiParts = { readings: Readings; operationsFor: OperationsFor; series(this: void, after?: string): Series };

/** The API behind the console and the evtspool command. */
export function apiRoutes({ readings, operationsFor, series }: ApiParts, clock: Clock): Hono<AdminEnv> {
  const app = new Hono<AdminEnv>();
  const latestStatus = shared(() => readings.status(), clock);
  const forRole = (c: Context<AdminEnv>, status: SpoolStatus) =>
    c.var.actor.role === "viewer" ? figuresOf(status) : status;

  app.get("/api/status", async (c) => c.json(forRole(c, await readings.status())));
  app.get("/api/status/events", (c) => {
    const read = async () => forRole(c, await latestStatus());
    return streamState(c, { event: "status", read, everyMs: STREAM_EVERY }, clock);
  });
  app.get("/api/series", (c) => c.json(series(c.req.query("after"))));
  app.get("/api/events", async (c) => c.json(await readings.search(searchOf(c.req))));
  // In the query, since a MediaURL may be "..", which no path can carry.
  app.get("/api/event", async (c) => {
    const id = c.req.query("id");
    if (!id) throw new BadInput("give a MediaURL or an event's id, as in ?id=1-58DME");
    const details = await readings.show(id);
    if (details.events.length > 0) return c.json(details);
    throw new HTTPException(404, { message: "it is in neither the spool nor the history" });
  });
  app.get("/api/audit", async (c) => {
    const { limit, ...rest } = c.req.query();
    return c.json(await readings.audit(checked(schemas.auditSearch, { ...rest, limit: limit && Number(limit) })));
  });
  app.get("/api/report", async (c) => c.json(await readings.report(checked(reportQuery, c.req.query()))));
  app.get("/api/report.csv", async (c) => {
    const { separator, ...query } = checked(csvQuery, c.req.query());
    const [report, { csvName, reportCsv }] = await Promise.all([readings.report(query), import("../reports/csv.ts")]);
    const headers = {
      "content-type": "text/csv; charset=utf-8",
      "content-disposition": `attachment; filename="${csvName(report)}"`,
    };
    return c.body(reportCsv(report, separator), 200, headers);
  });
  app.get("/api/users", async (c) => c.json(await operationsFor(c.var.actor).users()));
  app.get("/api/tokens", async (c) => c.json(await operationsFor(c.var.actor).tokens()));
  app.get("/api/openapi.json", async (c) => c.json((await import("./openapi.ts")).openApi));

  function change<T>(path: string, body: z.ZodType<T>, act: (operations: Operations, request: T) => Promise<object>) {
    app.post(`/api/${path}`, async (c) => c.json(await act(operationsFor(c.var.actor), await jsonBody(c.req, body))));
  }
  for (const action of BULK_ACTIONS)
    change(action, schemas.bulkRequest, (operations, request) => operations.bulkAction(action, request));
  change("pause", schemas.pauseTarget, (operations, target) => operations.pause(target));
  change("resume", schemas.pauseTarget, (operations, target) => operations.resume(target));
  change("flush", schemas.onlyDryRun, (operations, request) => operations.flush(request));
  change("submit", submission, (operations, request) => operations.submit(request));
  change("sync", schemas.syncRequest, (operations, request) =>
    operations.sync(request).catch((error: unknown) => {
      throw error instanceof UserError ? error : new HTTPException(503, { message: messageOf(error) });
    }),
  );
  change("cluster/handover", schemas.handoverRequest, (operations, request) => operations.handOver(request));
  change("cluster/forget", schemas.forgetRequest, (operations, request) => operations.forgetNode(request));
  change("users/add", schemas.newUser, (operations, request) => operations.addUser(request));
  change("users/change", schemas.userChange, (operations, request) => operations.changeUser(request));
  change("users/remove", schemas.byName, (operations, request) => operations.removeUser(request));
  change("tokens/add", schemas.newToken, (operations, request) => operations.addToken(request));
  change("tokens/revoke", schemas.byName, (operations, request) => operations.revokeToken(request));
  change("erase", schemas.eraseRequest, (operations, request) => operations.erase(request));
  return app;
}
