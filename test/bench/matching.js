// Does the built-in router's matching slow down with the backlog?
//
// 1,000 agents work through 20 queues. In each cycle one answers an offer (accept and done, or one time in ten
// reject) and is matched again, and a task is submitted for each that ends, so that the backlog keeps its size.
// One task in ten has a preferred agent, each is due by a calendar, each customer has about three in a conversation, and
// half of the queues assign. There is no disk and no HTTP: this is the router alone.
import { setImmediate } from "node:timers/promises";
import { systemClock } from "../../dist/base/clock.js";
import { silentLog } from "../../dist/base/log.js";
import { Notices } from "../../dist/base/notices.js";
import { createBuiltinRouter } from "../../dist/routers/builtin/router.js";
import { builtinSettings } from "../../dist/routers/builtin/settings.js";
import { configSchema } from "../../dist/settings.js";
import { createGroups } from "../../dist/workflow/groups.js";
import { memoryStore } from "../support/context.js";
import { sampleTask } from "../support/tasks.js";

const AGENTS = 1000;
const QUEUES = 20;
const CYCLES = 20_000;
const ROUNDS = 5;
const BACKLOGS = [10_000, 100_000];

const range = (length) => [...Array(length).keys()];
const skill = (n) => `skill-${n % QUEUES}`;
const queue = (n) => ({
  skills: [skill(n)],
  priority: n % 3,
  escalate: [{ after: "10m", skills: [skill(n + 1)] }],
  conversations: true,
  assign: n % 2 === 0,
});
const groups = createGroups(
  configSchema.parse({
    calendars: { most: { timeZone: "Europe/Zurich", hours: { "mon-sun": ["00:10-12:00", "12:10-24:00"] } } },
    groups: [{ name: "mail", calendar: "most", answerWithin: "4h" }],
  }),
);
const services = { hoursOf: () => groups.get("mail"), customerOf: groups.customerOf, async *finishedSince() {} };
const settings = builtinSettings.parse({
  type: "builtin",
  offerTimeout: "1h",
  returnHeldAfter: "16h",
  agents: range(AGENTS).map((n) => ({
    id: `agent-${n}`,
    skills: [skill(n), skill(n + 7)],
    capacity: { Email: 2, Chat: 1 },
  })),
  queues: Object.fromEntries(range(QUEUES).map((n) => [`queue-${n}`, queue(n)])),
});

function ticketNumber(n) {
  const preferred = n % 10 === 0 ? { MCA_PreferredAgentID: `agent-${(n / 10) % AGENTS}` } : {};
  const task = sampleTask(`1-${n}`, {
    Sender: `customer-${n % QUEUES}-${Math.floor(n / (3 * QUEUES))}@example.org`,
    ChannelType: n % 3 === 0 ? "Chat" : "Email",
    ...preferred,
  });
  const receivedAt = Date.now() - ((n * 7919) % 1_200_000);
  return { id: `ticket-${n}`, task, scriptSelector: `queue-${n % QUEUES}`, receivedAt, outcomes: [], recovered: false };
}

async function measure(backlog) {
  const host = { clock: systemClock, log: silentLog, notices: new Notices(), store: memoryStore() };
  const router = await createBuiltinRouter(settings, {
    ...host,
    tasks: services,
    report: async () => {},
    note: async () => {},
    groupSelectorOf: () => undefined,
  });
  let tickets = 0;
  while (tickets < backlog + 3 * AGENTS) await router.submit(ticketNumber(tickets++));
  for (const { id } of settings.agents) await router.setReady(id, true);
  router.ready();
  // Assigned tasks show once they are recorded.
  await setImmediate();

  let [start, atDesks] = [performance.now(), 0];
  for (let cycles = 0, turn = 0; cycles < CYCLES; turn++) {
    const agentId = `agent-${turn % AGENTS}`;
    atDesks -= performance.now();
    const { tasks } = router.desk(agentId);
    atDesks += performance.now();
    if (tasks.length === 0) continue;
    const { ticketId, task, state, queue: scriptSelector, ageMs } = tasks[0];
    if (++cycles % 10 === 0 && state === "offered" && !settings.queues[scriptSelector].assign) {
      await router.reject(agentId, ticketId);
      const outcomes = [{ type: "returned", reason: "REJECT", agentId }];
      await router.submit({ id: `${ticketId}+`, task, scriptSelector, receivedAt: Date.now() - ageMs, outcomes });
    } else {
      await router.accept(agentId, ticketId);
      await router.done(agentId, ticketId);
      await router.submit(ticketNumber(tickets++));
    }
  }
  const [microseconds, desk] = [performance.now() - start - atDesks, atDesks].map((ms) => (ms * 1000) / CYCLES);
  const waiting = router.queues().reduce((sum, queue) => sum + queue.waiting, 0);
  await router.close();
  return { backlog, waiting, microseconds, desk };
}

/** The sizes take turns, after a round to warm up, so that other load on the machine falls on both. */
export async function benchMatching() {
  const runs = [];
  await measure(BACKLOGS[0]);
  for (const backlog of range(ROUNDS).flatMap(() => BACKLOGS)) runs.push(await measure(backlog));
  return BACKLOGS.map((backlog) => {
    const mine = runs.filter((run) => run.backlog === backlog);
    const times = mine.map((run) => Math.round(run.microseconds)).toSorted((a, b) => a - b);
    const spread = { medianMicroseconds: times[Math.floor(ROUNDS / 2)], least: times[0], most: times.at(-1) };
    const desks = mine.map((run) => Math.round(run.desk)).toSorted((a, b) => a - b);
    return { backlog, waitingAtEnd: mine.at(-1).waiting, ...spread, andForTheDesk: desks[Math.floor(ROUNDS / 2)] };
  });
}
