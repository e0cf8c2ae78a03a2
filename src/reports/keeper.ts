// The daemon's care of the statistics: they are brought up to date and written each minute, and old ones deleted.
import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import { Expiry } from "../spool/day-expiry.ts";
import type { Spool } from "../spool/spool.ts";
import { BASIS, basisFrom, type StoredBasis } from "./basis.ts";
import { Statistics } from "./statistics.ts";

const SAVE_EVERY = 60_000;
/** 13 months, and some days. */
const KEPT_DAYS = 400;

export type Keeper = {
  statistics: Statistics;
  /** Adds the agents' times so far. It is for the statistics' `exclusively`. */
  takeTimes(this: void): Promise<void>;
  reconfigure(basis: StoredBasis): Promise<void>;
  close(): Promise<void>;
};

export function keepStatistics(
  spool: Spool,
  router: ManagedRouter,
  first: StoredBasis,
  { clock, log }: Context,
): Keeper {
  const { disk, root, simulated, store } = spool;
  const statistics = new Statistics({ disk, root, simulated, spool }, basisFrom(first));
  const expiry = new Expiry(clock, KEPT_DAYS * 86_400_000);
  const stopping = new AbortController();
  let [basis, isBasisSaved, hasFailed] = [first, false, false];

  const takeTimes = () =>
    statistics.addAgentTimes(statistics.basis.dayOf(clock.now()), router.takeAgentTimes?.() ?? new Map());

  async function saveBasis(): Promise<void> {
    if (!isBasisSaved && JSON.stringify(await store.read(BASIS)) !== JSON.stringify(basis))
      await store.write(BASIS, basis);
    isBasisSaved = true;
  }

  async function update(): Promise<void> {
    const files = await statistics.files.list();
    const firstKept = expiry.firstKept([...new Set(files.map(({ day }) => day))]);
    await takeTimes();
    await statistics.catchUp(firstKept);
    await statistics.save();
    for (const file of files) if (file.day < firstKept) await statistics.files.remove(file);
  }

  /** What cannot be written now is counted again from the history. */
  const attempt = (work: () => Promise<unknown>) =>
    statistics
      .exclusively(() => saveBasis().then(work))
      .then(
        () => void (hasFailed = false),
        (error) => {
          if (!hasFailed && !stopping.signal.aborted) log.warn(`Cannot write the statistics yet: ${messageOf(error)}`);
          hasFailed = true;
        },
      );

  async function keepUp(): Promise<void> {
    await attempt(async () => {});
    while (await sleep(clock, SAVE_EVERY, stopping.signal).then(() => !stopping.signal.aborted)) await attempt(update);
  }
  void keepUp();

  return {
    statistics,
    takeTimes,
    reconfigure(next) {
      [basis, isBasisSaved] = [next, false];
      statistics.basis = basisFrom(next);
      return attempt(async () => {});
    },
    /** The history can wait for the next run, and the agents' times cannot. */
    close() {
      stopping.abort();
      statistics.interrupt();
      return attempt(() => takeTimes().then(() => statistics.save()));
    },
  };
}
