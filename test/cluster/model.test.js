import { expect } from "chai";
import { systemClock } from "../../src/base/clock.ts";
import { connectPostgres } from "../../src/cluster/postgres/postgres.ts";
import { clusterSettings } from "../../src/cluster/settings.ts";
import { ModelDatabase } from "../proof/model-database.js";
import { afterTest } from "../support/cleanup.js";
import { fakeClock } from "../support/fake-clock.js";
import { startPostgres } from "../support/postgres.js";
import { seeded } from "../support/random.js";

/** No lease runs out here. */
const LEASE = 600_000;
const NAMES = ["a", "b", ".evtspool/pauses.json"];
const KEYS = ["1-A", "", 'nul \0, "é" and \\'];

/** Gives a call that suits the model's state often enough to get somewhere. */
function randomCall(model, pick, number) {
  const node = { name: pick(["one", "two"]), address: { host: "h", port: 1 } };
  const { commit, days } = model.position();
  const term = pick([model.term, model.term, model.term, "stale"]);
  const [name, bytes, size] = [pick(NAMES), Buffer.from([number % 256, 0, 255, 92]), days[0]?.size ?? 0];
  const batch = {
    commit: commit + pick([1, 1, 1, 0, 2]),
    files: [{ name, path: pick([null, name.startsWith(".") ? name : `group/${name}`]), bytes }],
    renames: name === "b" ? [{ name: "a", path: `other-${number}/a` }] : [],
    days: [{ id: "day", name: "history/2030-01-01.jsonl", size: size + bytes.length, revision: number }],
    chunks: [
      { day: "day", start: size, bytes, revision: 0 },
      ...(size > 8 ? [{ day: "day", start: pick([0, 4, 8]), bytes, revision: pick([0, 1, number]) }] : []),
    ],
    inboxRows: model.inbox.slice(0, pick([0, 1])).map(({ id }) => id),
  };
  return pick([
    ["acquire", `term ${number}`, node, LEASE],
    ["renew", term, LEASE],
    ["release", term, pick([undefined, "two"])],
    ["commit", term, batch],
    ["commit", term, batch],
    ["prune", term, commit - pick([0, 3])],
    ["position"],
    ["state", node],
    ["changes", { commit: commit - pick([0, 1, 5]), name: pick([undefined, "a"]) }],
    ["listFiles", pick(["", "a"])],
    ["readFiles", [name]],
    ["readHistory", "day", size - pick([0, 8])],
    ["readRevised", "day", pick([0, 4]), pick([0, Math.max(0, number - 20)])],
    ["listHistory", "day", pick([0, 10])],
    ["enqueue", [pick(KEYS), pick(KEYS)].map((key) => ({ key, type: "removal", origin: { source: String(number) } }))],
    ["readInbox", pick([[], [pick(KEYS)]])],
    ["waitingKeys", [pick(KEYS)]],
  ]);
}

const comparable = (method, reply) =>
  JSON.parse(
    JSON.stringify(method === "state" ? [reply.commit, reply.isFree, reply.leader, reply.inbox] : (reply ?? null)),
    (key, value) => (["cluster", "waitedMs"].includes(key) ? undefined : value),
  );

describe("the proof's model of the database", () => {
  it("answers a seeded run of calls as PostgreSQL does", async () => {
    const real = connectPostgres(
      clusterSettings.parse({ url: (await startPostgres({ fsync: "off" })).url }),
      systemClock,
    );
    afterTest(() => real.close());
    await real.prepare();
    const [model, random] = [new ModelDatabase(fakeClock(), 1000), seeded(1)];
    for (let number = 0; number < 1500; number++) {
      const [method, ...args] = randomCall(model, (list) => list[Math.floor(random() * list.length)], number);
      const [found, expected] = [await real[method](...args), model[method](...args)];
      expect(comparable(method, found), `${number}: ${method}`).to.eql(comparable(method, expected));
    }
    expect(model.position().commit).to.be.above(50);
  });
});
