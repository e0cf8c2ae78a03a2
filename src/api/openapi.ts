import { z } from "zod";
import { VERSION as version } from "../base/package.ts";
import { LEAST_ROLE, type AdminRoute } from "../http/access.ts";
import { identity, signInWays } from "../http/visitor.ts";
import { intakeReceipt, nodeRole } from "../intake/replies.ts";
import { MOST_TASKS } from "../intake/request.ts";
import * as api from "../operations/api-types.ts";
import { LONGEST_REASON } from "../people/audit.ts";
import { csvQuery, reportQuery, teamReport } from "../reports/shapes.ts";
import { ROUTER_ENDPOINTS, ROUTER_REPLIES } from "../routers/endpoints.ts";
import { LONGEST_FIELD, LONGEST_MEDIA_URL, OPTIONAL_FIELDS } from "../task/task.ts";
import { passwordBody, signInBody } from "./sign-in-routes.ts";

const text = z.string();
const reason = text.max(LONGEST_REASON).describe("For the audit log").optional();
const field = text.max(LONGEST_FIELD);

/** By their names in the description. A test holds each to real replies. */
export const schemas = {
  Status: api.spoolStatus,
  Series: api.series,
  Page: api.page,
  Details: api.details,
  BulkResult: api.bulkResult,
  PauseResult: api.pauseResult,
  FlushResult: api.flushResult,
  SyncResult: api.syncResult,
  HandoverResult: api.handoverResult,
  ForgetResult: api.forgetResult,
  Report: teamReport,
  Csv: text,
  AuditPage: api.auditPage,
  EraseResult: api.eraseResult,
  Users: api.userList,
  Tokens: api.tokenList,
  Token: api.tokenResult,
  SignInWays: signInWays,
  Role: nodeRole,
  Receipt: intakeReceipt,
  PartialReceipt: intakeReceipt.extend({ error: text, problems: z.array(text) }),
  Task: z.looseObject({
    MediaURL: text.min(1).max(LONGEST_MEDIA_URL),
    ChannelType: field.min(1),
    Sender: field,
    Destination: field,
    Subject: field,
    ...Object.fromEntries(OPTIONAL_FIELDS.map((name) => [name, field.optional()])),
  }),
  Identity: identity,
  ...ROUTER_REPLIES,
  Health: z.object({ status: z.literal("ok") }),
  Readiness: z.object({ ready: z.boolean(), problems: z.array(text) }),
  Empty: z.object({}),
  Description: z.looseObject({ openapi: text }),
  Error: z.object({ error: text, signedOut: z.boolean().describe("A sign-in has ended").optional() }),
};

type SchemaName = keyof typeof schemas;
type Extras = {
  body?: z.ZodType;
  query?: z.ZodObject;
  /** The media type of a body that is not JSON. */
  file?: string;
  /** That of such a reply. */
  gives?: string;
  status?: number;
  also?: Record<number, SchemaName>;
};
type Endpoint = readonly [route: string, summary: string, reply: SchemaName, extras?: Extras];

const BULK = { body: api.bulkRequest };

// prettier-ignore
const ENDPOINTS: Record<string, readonly Endpoint[]> = {
  Intake: [
    ["post /tasks", "Hand in one task or an array; the reply comes once they are on disk", "Receipt",
      { body: z.union([schemas.Task, z.array(schemas.Task)]), status: 202, also: { 422: "PartialReceipt" } }],
    ["delete /tasks/{id}", "Remove the task with this MediaURL, as RemoveTask does", "Receipt", { status: 202 }],
    ["get /healthz", "Whether intake is open", "Health"],
    ["get /leader", "Whether this node leads its cluster, as a single node does", "Role", { also: { 503: "Role" } }],
  ],
  Administration: [
    ["get /api/me", "Who the credentials count as", "Identity"],
    ["get /api/status", "Trouble, groups by states, ages, destinations and pauses", "Status"],
    ["get /api/status/events", "The status every second, in events named status", "Status", { gives: "text/event-stream" }],
    ["get /api/series", "Throughput, depth and oldest age over the last six hours", "Series",
      { query: z.object({ after: z.string().describe("Only samples with a later at").optional() }) }],
    ["get /api/events", "Search the spool and the history, a page at a time", "Page", { query: api.search }],
    ["get /api/event", "The timeline of each event with this name", "Details",
      { query: z.object({ id: z.string().describe("A MediaURL, an event's id or a file's name") }) }],
    ["get /api/report", "What was received and answered, and how quickly", "Report", { query: reportQuery }],
    ["get /api/report.csv", "The same for a spreadsheet", "Csv", { query: csvQuery, gives: "text/csv" }],
    ["post /api/requeue", "Run parked or failing events again, with strikes cleared", "BulkResult", BULK],
    ["post /api/hold", "Put events on hold, and withdraw them from the router", "BulkResult", BULK],
    ["post /api/release", "Let held events go on", "BulkResult", BULK],
    ["post /api/cancel", "Cancel tasks, as RemoveTask does", "BulkResult", BULK],
    ["post /api/flush", "Try now whatever waits for a retry", "FlushResult", { body: api.onlyDryRun }],
    ["post /api/pause", "Pause a group, a destination or every group", "PauseResult", { body: api.pauseTarget }],
    ["post /api/resume", "End one pause or all", "PauseResult", { body: api.pauseTarget }],
    ["post /api/submit", "Hand in tasks, all or none", "Receipt", { body: api.submission(MOST_TASKS) }],
    ["post /api/sync", "Take over the tasks that Siebel has at 00 or 01", "SyncResult", { body: api.syncRequest }],
    ["post /api/cluster/handover", "Begin to pass the lead on", "HandoverResult", { body: api.handoverRequest }],
    ["post /api/cluster/forget", "Forget a node that is missing", "ForgetResult", { body: api.forgetRequest }],
    ["get /readyz", "Whether work is going on, and if not, why", "Readiness", { also: { 503: "Readiness" } }],
    ["get /api/openapi.json", "This description", "Description"],
  ],
  "People and their data": [
    ["get /api/users", "All who can sign in", "Users"],
    ["post /api/users/add", "Add a local user", "Users", { body: api.newUser }],
    ["post /api/users/change", "Set a role or a password, or disable anyone", "Users", { body: api.userChange }],
    ["post /api/users/remove", "Delete a local user", "Users", { body: api.byName }],
    ["get /api/tokens", "The programs' tokens", "Tokens"],
    ["post /api/tokens/add", "Make a token", "Token", { body: api.newToken }],
    ["post /api/tokens/revoke", "End a token", "Token", { body: api.byName }],
    ["get /api/audit", "Search the audit log, a page at a time", "AuditPage", { query: api.auditSearch }],
    ["post /api/erase", "Cancel a sender's tasks, and erase their data", "EraseResult", { body: api.eraseRequest }],
  ],
  "Signing in": [
    ["get /api/sign-in", "The ways to sign in", "SignInWays"],
    ["put /api/me/password", "Change a local user's own password", "Empty", { body: passwordBody }],
    ["post /api/sign-in", "Sign in, for a cookie that stands for the credentials", "Identity", { body: signInBody }],
    ["delete /api/sign-in", "Sign out; an agent becomes not ready", "Empty"],
  ],
  ...ROUTER_ENDPOINTS,
};

function jsonSchema(schema: z.ZodType) {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return rest;
}

function reply(description: string, name: SchemaName, type = "application/json") {
  return { description, content: { [type]: { schema: { $ref: `#/components/schemas/${name}` } } } };
}

function parametersOf(path: string, query: z.ZodObject | undefined) {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
  const { properties = {}, required = [] } = query ? jsonSchema(query) : {};
  return [
    ...inPath.map((name) => ({ name, in: "path", required: true, schema: { type: "string" } })),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema,
    })),
  ];
}

function describePaths() {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const [tag, endpoints] of Object.entries(ENDPOINTS)) {
    for (const [route, summary, name, { body, file, query, gives, status = 200, also = {} } = {}] of endpoints) {
      const [method = "", path = ""] = route.split(" ");
      const least = tag === "Intake" ? undefined : LEAST_ROLE[`${method.toUpperCase()} ${path}` as AdminRoute];
      const withReason = least && least !== "anyone" && body instanceof z.ZodObject ? body.extend({ reason }) : body;
      (paths[path] ??= {})[method] = {
        operationId: route.replace("/api", "").replace(/\W+(\w?)/g, (_, letter: string) => letter.toUpperCase()),
        tags: [tag],
        summary,
        "x-least-role": least,
        ...(tag === "Intake" && { servers: [{ url: "http://127.0.0.1:8080", description: "The intake port" }] }),
        parameters: parametersOf(path, query),
        ...(withReason && { requestBody: { content: { "application/json": { schema: jsonSchema(withReason) } } } }),
        ...(file && { requestBody: { content: { [file]: {} } } }),
        responses: {
          [status]: reply("Success", name, gives),
          ...Object.fromEntries(Object.entries(also).map(([code, each]) => [code, reply("Not all is well", each)])),
          default: reply("A refusal, with its cause", "Error"),
        },
      };
    }
  }
  return paths;
}

export const openApi = {
  openapi: "3.1.0",
  info: { title: "evtspool", version, description: "The JSON endpoints of the intake port and the admin port." },
  servers: [{ url: "..", description: "The admin port" }],
  security: [{}, { basic: [] }, { bearer: [] }],
  tags: Object.keys(ENDPOINTS).map((name) => ({ name })),
  paths: describePaths(),
  components: {
    securitySchemes: { basic: { type: "http", scheme: "basic" }, bearer: { type: "http", scheme: "bearer" } },
    schemas: Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, jsonSchema(schema)])),
  },
};
