import { Hono, type HonoRequest } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Clock } from "../base/clock.ts";
import { BadInput, messageOf, UserError } from "../base/errors.ts";
import { MOST_TASKS } from "../intake/request.ts";
import * as schemas from "../operations/api-types.ts";
import type { Series, SpoolStatus } from "../operations/api-types.ts";
import type { AdminEnv } from "../http/roles.ts";
import { streamState } from "../http/event-stream.ts";
import type { Operations } from "../operations/operations.ts";
import { BULK_ACTIONS } from "../operations/selection.ts";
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

/** The administrator's API, behind the console and the evtspool command. */
export function apiRoutes(operations: Operations, series: (after?: string) => Series, clock: Clock): Hono<AdminEnv> {
  const app = new Hono<AdminEnv>();
  const stream = { event: "status", read: shared(() => operations.status(), clock), everyMs: STREAM_EVERY };

  app.get("/api/status", async (c) => c.json(await operations.status()));
  app.get("/api/status/events", (c) => streamState(c, stream, clock));
  app.get("/api/series", (c) => c.json(series(c.req.query("after"))));
  app.get("/api/events", async (c) => c.json(await operations.search(searchOf(c.req))));
  // In the query, since a MediaURL may be "..", which no path can carry.
  app.get("/api/event", async (c) => {
    const id = c.req.query("id");
    if (!id) throw new BadInput("give a MediaURL or an event's id, as in ?id=1-58DME");
    const details = await operations.show(id);
    if (details.events.length > 0) return c.json(details);
    throw new HTTPException(404, { message: "it is in neither the spool nor the history" });
  });

  for (const action of BULK_ACTIONS) {
    app.post(`/api/${action}`, async (c) =>
      c.json(await operations.bulkAction(action, await jsonBody(c.req, schemas.bulkRequest))),
    );
  }
  for (const action of ["pause", "resume"] as const) {
    app.post(`/api/${action}`, async (c) =>
      c.json(await operations[action](await jsonBody(c.req, schemas.pauseTarget))),
    );
  }
  app.post("/api/flush", async (c) => c.json(await operations.flush(await jsonBody(c.req, schemas.onlyDryRun))));
  app.post("/api/submit", async (c) => c.json(await operations.submit(await jsonBody(c.req, submission))));
  app.post("/api/sync", async (c) => {
    const result = await operations.sync(await jsonBody(c.req, schemas.syncRequest)).catch((error: unknown) => {
      throw error instanceof UserError ? error : new HTTPException(503, { message: messageOf(error) });
    });
    return c.json(result);
  });
  app.post("/api/cluster/handover", async (c) =>
    c.json(await operations.handOver(await jsonBody(c.req, schemas.handoverRequest))),
  );
  app.post("/api/cluster/forget", async (c) =>
    c.json(await operations.forgetNode(await jsonBody(c.req, schemas.forgetRequest))),
  );
  app.get("/api/openapi.json", async (c) => c.json((await import("./openapi.ts")).openApi));
  return app;
}
