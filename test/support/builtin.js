import { startAdmin } from "../../src/api/server.ts";
import { adminSettings } from "../../src/api/settings.ts";
import { Directory } from "../../src/people/directory.ts";
import { createBuiltinRouter } from "../../src/routers/builtin/router.ts";
import { builtinSettings } from "../../src/routers/builtin/settings.ts";
import { calendarsSettings } from "../../src/task/calendar-settings.ts";
import { ALWAYS_OPEN, createCalendar } from "../../src/task/calendar.ts";
import { createGroups } from "../../src/workflow/groups.ts";
import { afterTest } from "./cleanup.js";
import { memoryStore, testContext } from "./context.js";
import { fakeClock } from "./fake-clock.js";
import { sampleTask } from "./tasks.js";

export const parseBuiltin = (config) => builtinSettings.parse({ type: "builtin", ...config });

/**
 * The built-in router, with as much of the workflow as it needs: a returned task gets a new ticket.
 * `tickets` plays the spool. Set `disk.write` to hold up or fail reports.
 */
export async function builtinSite(config, { clock = fakeClock(), ready = [], calendar } = {}) {
  const context = testContext(clock);
  const store = memoryStore();
  const site = { ...context, context, store, tickets: new Map(), reports: [], disk: { write: async () => {} } };
  const open = calendar ? createCalendar(calendarsSettings.parse({ calendar }).calendar) : ALWAYS_OPEN;
  const tasks = {
    hoursOf: () => ({ calendar: open, dueAt: () => undefined }),
    customerOf: createGroups({ groups: [], sharedSenders: ["form@*"] }).customerOf,
    async *finishedSince() {},
    async direct(id, direction) {
      const named = direction.forAgent !== undefined && { notBefore: undefined, directedAt: clock.now() };
      site.tickets.set(id, { ...site.tickets.get(id), ...direction, ...named });
    },
  };

  async function record(ticketId, outcome) {
    const ticket = site.tickets.get(ticketId);
    if (!ticket) return;
    site.reports.push({ task: ticket.task.MediaURL, ...outcome });
    const outcomes = [...ticket.outcomes, outcome];
    if (outcome.type === "routed")
      return void site.tickets.set(ticketId, { ...ticket, outcomes, acceptedAt: clock.now() });
    site.tickets.delete(ticketId);
    if (outcome.type !== "returned") return;
    const id = `${ticket.task.MediaURL}.${outcomes.length}`;
    const { scriptSelector = ticket.scriptSelector, forAgent, notBefore } = outcome;
    const direction = { forAgent, notBefore, directedAt: clock.now(), acceptedAt: undefined };
    await submit({ ...ticket, id, outcomes, scriptSelector, ...direction });
  }

  async function submit(given) {
    const ticket = { ...given, attemptTimes: [...(given.attemptTimes ?? []), clock.now()] };
    site.tickets.set(ticket.id, ticket);
    await site.router.submit(ticket);
    return ticket;
  }

  /** Replaces the router as a kill and a start would: reports under way are lost, and accepted tickets come first. */
  site.restart = async (next = config) => {
    await site.router?.close();
    site.router = undefined;
    const report = async (ticketId, outcome) => {
      await site.disk.write();
      if (site.router === router) await record(ticketId, outcome);
    };
    const host = { ...context, store, tasks, report, note: async () => {}, groupSelectorOf: () => undefined };
    const router = await createBuiltinRouter(parseBuiltin(next), host);
    site.router = router;
    const tickets = [...site.tickets.values()];
    const accepted = (ticket) => ticket.outcomes.at(-1)?.type === "routed";
    for (const ticket of tickets.filter(accepted)) await router.resume(ticket, ticket.id);
    router.ready();
    for (const ticket of tickets.filter((ticket) => !accepted(ticket))) await router.resume(ticket, ticket.id);
  };

  /** The first ticket's id is the MediaURL. */
  site.add = (id, { selector = "any", ageMs = 0, ticket, ...fields } = {}) => {
    const receivedAt = clock.now() - ageMs;
    return submit({
      id,
      task: sampleTask(id, fields),
      scriptSelector: selector,
      receivedAt,
      outcomes: [],
      recovered: false,
      ...ticket,
    });
  };
  const at = (state) => (agent) =>
    site.router
      .desk(agent)
      .tasks.filter((task) => task.state === state)
      .map(({ ticketId }) => ticketId);
  site.offered = at("offered");
  site.accepted = at("accepted");

  await site.restart();
  afterTest(() => site.router.close());
  for (const agent of ready) await site.router.setReady(agent, true);
  return site;
}

export const basic = (name, password) => `Basic ${Buffer.from(`${name}:${password}`).toString("base64")}`;

/** Calls the admin port at `url`, and gives the reply's status, headers and JSON. */
export function adminCaller(url, authorization) {
  return async (method, path, body) => {
    const response = await fetch(url + path, {
      method,
      headers: authorization ? { authorization } : {},
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const json = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      headers: response.headers,
      body: await (json ? response.json() : response.text()),
    };
  };
}

/** With no password it is open, as a simulated run's is. `admin.audited` has the records of the audit log. */
export async function serveAdmin({ store, router, context }, config = {}, parts = {}) {
  const settings = adminSettings.parse({ port: 0, ...config });
  const [audited, directory] = [[], await new Directory(store).load()];
  const audit = { record: async (actor, change) => void audited.push({ ...actor, ...change }) };
  const admin = await startAdmin(settings, { store, router, directory, audit, simulated: true, ...parts }, context);
  afterTest(() => admin.close());
  return { ...admin, audited, directory };
}
