import { setImmediate } from "node:timers/promises";
import { createCiscoRouter } from "../../../src/routers/cisco/router.ts";
import { ciscoSettings } from "../../../src/routers/cisco/settings.ts";
import { startCcpSimulator } from "../../../src/simulator/ccp.ts";
import { afterTest } from "../../support/cleanup.js";
import { memoryStore, testContext } from "../../support/context.js";
import { fakeClock } from "../../support/fake-clock.js";
import { sampleTask } from "../../support/tasks.js";

export const MINUTE = 60_000;
export const call = () => ({ signal: new AbortController().signal });

/** No other timer has this length, so that the running ones are the requests in flight. */
const TIMEOUT = 987_654;

/** The Cisco router and a simulated CCP, over real HTTP and on one fake clock, which stands still during a request. */
export async function ciscoSite({ settings = {}, simulator = {}, login = true } = {}) {
  const time = fakeClock();
  let inFlight = 0;
  const after = (ms, action) => {
    const cancel = time.after(ms, action);
    if (ms !== TIMEOUT) return cancel;
    inFlight += 1;
    return () => {
      inFlight -= 1;
      cancel();
    };
  };
  const context = testContext({ ...time, after });
  const ccp = await startCcpSimulator({ clock: time, ...simulator });
  afterTest(() => ccp.close());
  afterTest(() => site.router.close());

  const reports = [];
  const notes = [];
  const host = {
    ...context,
    store: memoryStore(),
    report: async (ticketId, outcome) => void reports.push({ ticketId, outcome }),
    note: async (_ticketId, text) => void notes.push(text),
  };
  const credentials = login ? { username: ccp.username, password: ccp.password } : {};
  const parse = (more) =>
    ciscoSettings.parse({
      type: "cisco",
      feedUrl: ccp.feedUrl,
      timeout: `${TIMEOUT}ms`,
      ...credentials,
      ...settings,
      ...more,
    });
  let tickets = 0;

  const site = {
    ccp,
    host,
    notes,
    parse,
    clock: time,
    router: createCiscoRouter(parse(), host),
    outcomes: ({ id }) => reports.filter(({ ticketId }) => ticketId === id).map(({ outcome }) => outcome),
    alerts: () => context.noticed.map(({ code }) => code),
    ticket(fields = {}, more = {}) {
      tickets += 1;
      const task = sampleTask(`1-${tickets}`, fields);
      return {
        id: `t${tickets}`,
        task,
        scriptSelector: "Email",
        receivedAt: time.now(),
        outcomes: [],
        recovered: false,
        ...more,
      };
    },
    async pass(ms, step = 500) {
      for (let left = ms; left > 0; left -= step) {
        await time.advance(Math.min(step, left));
        while (inFlight > 0) await setImmediate();
      }
    },
    /** Lets time pass until a call of the router has ended. */
    async run(promise) {
      let ended = false;
      const end = () => (ended = true);
      promise.then(end, end);
      await site.pass(1);
      while (!ended) await site.pass(25);
      return promise;
    },
    failure: (promise) =>
      site.run(promise).then(
        (value) => Promise.reject(new Error(`it gave ${value}`)),
        (error) => error,
      ),
    async submit(ticket = site.ticket()) {
      const reference = await site.run(site.router.submit(ticket, call()));
      return { ...ticket, reference, contact: ccp.contacts.all.get(reference) };
    },
    cancel: (ticket) => site.run(site.router.cancel(ticket, ticket.reference, call())),
    /** Waits as the workflow does. */
    async find(ticket) {
      for (;;) {
        try {
          return await site.run(site.router.find(ticket, call()));
        } catch (error) {
          if (error.code !== "TOO_EARLY") throw error;
          await site.pass(error.retryAt - time.now());
        }
      }
    },
    async restart(held = [], downMs = 0) {
      await site.router.close();
      await time.advance(downMs);
      site.router = createCiscoRouter(parse(), host);
      for (const each of held) await site.router.resume({ ...each, outcomes: site.outcomes(each) }, each.reference);
    },
    take({ contact }, agentId = "1001") {
      ccp.contacts.offer(contact, agentId);
      ccp.contacts.accept(contact);
    },
  };
  return site;
}
