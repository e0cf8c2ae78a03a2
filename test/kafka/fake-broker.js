import { Unavailable } from "../../src/base/errors.ts";

/** A broker that outlives its clients, with one partition a topic. */
export class FakeBroker {
  /** Topic to its messages, and to the offset after the last one committed. */
  logs = new Map();
  committed = new Map();
  /** What clients have published. */
  sent = [];
  down = false;
  /** Commits go unrecorded, so that the next consumer gets those messages again. */
  losesCommits = false;
  #time = Date.UTC(2026, 0, 1);
  #waiting = [];

  constructor(topics) {
    for (const topic of topics) this.createTopic(topic);
  }

  /** Anew, if it is there. */
  createTopic(topic) {
    this.logs.set(topic, []);
    this.committed.set(topic, 0);
  }

  add(topic, value, key = null) {
    const log = this.logs.get(topic);
    const bytes = (given) => (given === null ? null : Buffer.from(given));
    const position = { topic, partition: 0, offset: String(log.length), timestamp: ++this.#time };
    log.push({ ...position, key: bytes(key), value: bytes(value) });
    for (const wake of this.#waiting.splice(0)) wake();
  }

  lagOf(topic) {
    return this.logs.get(topic).length - this.committed.get(topic);
  }

  /** `reach()` never resolves once the calling process is dead. */
  connect(reach = async () => {}) {
    const call = async (action) => {
      await reach();
      if (this.down) throw new Unavailable("no broker answers");
      const reply = action();
      await reach();
      return reply;
    };
    const consume = async (topics, { take }, signal) => {
      const next = await call(() => new Map(this.committed));
      const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
      while (!signal.aborted) {
        const topic = topics.find((each) => this.logs.get(each).length > next.get(each));
        if (!topic) {
          await Promise.race([stopped, new Promise((resolve) => this.#waiting.push(resolve))]);
          continue;
        }
        const messages = await call(() => this.logs.get(topic).slice(next.get(topic)));
        await take(messages);
        next.set(topic, next.get(topic) + messages.length);
        await call(() => this.losesCommits || this.committed.set(topic, next.get(topic)));
      }
    };
    return {
      consume,
      send: (message) => call(() => ({ partition: 0, offset: String(this.sent.push(message) - 1) })),
      topics: () => call(() => [...this.logs.keys()]),
      offsets: (topics) =>
        call(() =>
          topics.map((topic) => {
            const [end, committed] = [this.logs.get(topic).length, this.committed.get(topic)].map(BigInt);
            return { topic, partition: 0, start: 0n, end, committed };
          }),
        ),
      close: async () => {},
    };
  }
}
