import type { HttpBindings } from "@hono/node-server";
import { Hono, type Context as HonoContext } from "hono";
import type { z } from "zod";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import { isLoopback, listen, type Listener } from "../http/listener.ts";
import { shorten } from "../base/text.ts";
import { SOAP_1_1, SOAP_1_2, type SoapVersion } from "../soap/envelope.ts";
import type { XmlElement } from "../soap/xml.ts";
import { readMediaUrl } from "../task/task.ts";
import type { TimeStyle } from "../task/time.ts";
import type { Inbox } from "../workflow/inbox.ts";
import { allowList, passesBasic, passesWsSecurity } from "./access.ts";
import { readBody } from "./body.ts";
import {
  Denied,
  InvalidRecords,
  jsonRefusal,
  jsonReply,
  refusalOf,
  soapReceipt,
  soapRefusal,
  xmlReply,
  type IntakeReceipt,
  type nodeRole,
} from "./replies.ts";
import { handIn, readJsonRequest, readSoapRequest, type Request } from "./request.ts";
import type { IntakeSettings } from "./settings.ts";
import { writeWsdl } from "./wsdl.ts";

/** A single node is the leader. One that is cut off from its database takes no tasks. */
type IntakeParts = { inbox: Inbox; timeStyle: TimeStyle; role?: () => z.infer<typeof nodeRole>["role"] };
/** `namespace` is that of the envelope, once its start is read. */
type IntakeEnv = { Bindings: HttpBindings; Variables: { namespace?: string } };
type Exchange = HonoContext<IntakeEnv>;
type ExchangeHandler = (exchange: Exchange) => Response | Promise<Response>;

const LONGEST_LOGGED_CAUSE = 2000;
const NO_BASIC =
  "the credentials are missing or wrong: send intake.username and intake.password by Basic authentication";
const NO_CREDENTIALS = `${NO_BASIC} or in a clear-text WS-Security UsernameToken`;

/** The envelope says. Where none was read, the Content-Type does, which for MTOM has the type in a parameter. */
function versionOf({ req, var: { namespace } }: Exchange): SoapVersion {
  const named = [SOAP_1_1, SOAP_1_2].find((version) => version.namespace === namespace);
  return named ?? (req.header("content-type")?.toLowerCase().includes(SOAP_1_2.mediaType) ? SOAP_1_2 : SOAP_1_1);
}

const soapFault = (error: unknown, exchange: Exchange) => soapRefusal(error, versionOf(exchange));

function createHandlers(settings: IntakeSettings, { inbox, timeStyle }: IntakeParts) {
  async function take(request: Request, source: string): Promise<IntakeReceipt> {
    const receipt = await handIn(request, inbox, { source });
    if (request.problems.length > 0) throw new InvalidRecords(receipt, request.problems);
    return receipt;
  }

  async function admittedSoap(exchange: Exchange): ReturnType<typeof readSoapRequest> {
    const { req, env } = exchange;
    let admitted = passesBasic(req.raw, settings);
    const admit = (header?: XmlElement) => {
      admitted ||= passesWsSecurity(header, settings);
      if (!admitted) throw new Denied(401, NO_CREDENTIALS);
    };
    const watcher = { onHeader: admit, onRoot: (namespace?: string) => exchange.set("namespace", namespace) };
    const soap = await readBody(env.incoming, (source) => readSoapRequest(source, timeStyle, watcher)).catch(
      (error) => {
        if (admitted || error instanceof Denied) throw error;
        throw new Denied(401, `no credentials could be read, because ${messageOf(error)}`);
      },
    );
    admit();
    return soap;
  }

  function requireBasic({ req }: Exchange): void {
    if (!passesBasic(req.raw, settings)) throw new Denied(401, NO_BASIC);
  }

  return {
    wsdl: ({ req }) => xmlReply(200, writeWsdl(new URL(settings.path, req.url).href)),
    soap: async (exchange) => {
      const { operation, request } = await admittedSoap(exchange);
      return soapReceipt(operation, await take(request, "soap"), versionOf(exchange));
    },
    post: async (exchange) => {
      requireBasic(exchange);
      const request = await readBody(exchange.env.incoming, ({ text }) => readJsonRequest(text, timeStyle));
      return jsonReply(202, await take(request, "json"));
    },
    remove: async (exchange) => {
      requireBasic(exchange);
      const removals = [readMediaUrl({ MediaURL: exchange.req.param("id") })];
      return jsonReply(202, await take({ tasks: [], removals, problems: [] }, "json"));
    },
  } satisfies Record<string, ExchangeHandler>;
}

/** Gives a wrapper that checks the sender, and turns whatever is thrown into a log line and a refusal. */
function createGuard(settings: IntakeSettings, { log }: Context) {
  const isAllowed = allowList(settings.allow);
  return (handler: ExchangeHandler, refuse: (error: unknown, exchange: Exchange) => Response): ExchangeHandler =>
    async (exchange) => {
      const { incoming } = exchange.env;
      const from = incoming.socket.remoteAddress;
      try {
        if (!isAllowed(from)) throw new Denied(403, `the address ${from} is not in intake.allow`);
        // This port serves no page, so even a request from "its own" origin is a site that borrowed our address.
        if (incoming.headers.origin !== undefined) throw new Denied(403, "web pages may not call the intake");
        return await handler(exchange);
      } catch (error) {
        const level = refusalOf(error).status < 500 ? "warn" : "error";
        log[level](`Refused a request: ${shorten(messageOf(error), LONGEST_LOGGED_CAUSE)}`, { from });
        return refuse(error, exchange);
      }
    };
}

function createApp(settings: IntakeSettings, parts: IntakeParts, context: Context) {
  const handlers = createHandlers(settings, parts);
  const guard = createGuard(settings, context);
  const { path } = settings;
  const usage = {
    error: `use POST ${path}, GET ${path}?wsdl, POST /tasks, DELETE /tasks/<MediaURL>, GET /healthz or GET /leader`,
  };

  return new Hono<IntakeEnv>({ strict: false })
    .post(path, guard(handlers.soap, soapFault))
    .get(path, guard(handlers.wsdl, soapFault))
    .post("/tasks", guard(handlers.post, jsonRefusal))
    .delete("/tasks/:id{.+}", guard(handlers.remove, jsonRefusal))
    .get("/healthz", () => jsonReply(200, { status: "ok" }))
    .get("/leader", () => {
      const role = parts.role?.() ?? "leader";
      return jsonReply(role === "leader" ? 200 : 503, { role });
    })
    .notFound(() => jsonReply(404, usage));
}

export type Intake = Listener & {
  /** Takes the new credentials and allow-list. The address, port, path and certificates stay until a restart. */
  reconfigure(settings: IntakeSettings): void;
};

/** Opens the intake port. Throws UserError if it cannot. */
export async function startIntake(settings: IntakeSettings, parts: IntakeParts, context: Context): Promise<Intake> {
  let app = createApp(settings, parts, context);
  const listener = await listen((request, bindings) => app.fetch(request, bindings), settings, context);
  return {
    ...listener,
    reconfigure({ username, password, allow }) {
      // The new config may be valid only for an address or a certificate that this listener does not have.
      if (!password && !allow && !settings.tls?.ca && !isLoopback(settings.host)) {
        return context.log.warn(`The intake stays on ${settings.host} until a restart, so it keeps its access rules.`);
      }
      app = createApp({ ...settings, username, password, allow }, parts, context);
    },
  };
}
