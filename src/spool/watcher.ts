import { basename, dirname, join, relative, resolve } from "node:path";
import type { FSWatcher } from "chokidar";
import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import { isGroupName } from "./layout.ts";
import type { Reconciler } from "./reconciler.ts";
import type { Place, Spool } from "./spool.ts";

const TICK = 1000;
/** Hints are gathered for this long, so that both halves of a rename are seen together. */
const GATHER = 20;
/** Above this many of our own changes or of hints in a tick, watching costs more than rescanning. */
const BUSY = 500;
/** Without the watcher, rescans may take one part in this many of the time. */
const SCAN_SHARE = 50;
/** To start, chokidar walks every file. Above this many it is left off, and rescans do its work. */
const MOST_WATCHED = 20_000;

/** Finds what others do to the spool. chokidar's events are hints for speed; the rescan is the guarantee. */
export function watchSpool(spool: Spool, reconciler: Reconciler, rescanEvery: number, { clock, log }: Context) {
  const stopping = new AbortController();
  const hints = new Map<string, Place>();
  let watcher: FSWatcher | undefined;
  let [changes, events] = [0, 0];
  let [scannedAt, scannedStamp, scanCost, scanWanted] = [-Infinity, "", 0, true];
  let looking: Promise<unknown> = Promise.resolve();
  spool.onChange(() => (changes += 1));

  function takeHints() {
    // Hints go on gathering until the look before is over.
    looking = looking.then(() => {
      const places = [...hints.values()];
      hints.clear();
      return reconciler.lookAtAll(places);
    });
  }

  function hint(path: string) {
    if (++events > BUSY) return stopWatching();
    const place = { group: relative(spool.root, dirname(path)), name: basename(path) };
    if (!isGroupName(place.group) || !isGroupName(place.name)) return;
    if (hints.size === 0) clock.after(GATHER, takeHints);
    hints.set(path, place);
  }

  async function startWatching() {
    const { watch } = await import("chokidar");
    if (stopping.signal.aborted) return;
    // chokidar follows the folders and tracks no file: its raw events cost far less than its checked ones.
    const ignored = (path: string, stats?: { isFile(): boolean }) =>
      path !== spool.root && (dirname(path) !== spool.root || !isGroupName(basename(path)) || !!stats?.isFile());
    watcher = watch(spool.root, { depth: 1, ignoreInitial: true, atomic: false, ignored })
      .on("raw", (_event, name, details) => {
        const { watchedPath } = details as { watchedPath?: string };
        if (name && watchedPath) hint(resolve(watchedPath, name));
      })
      .on("addDir", () => (scanWanted = true))
      .on("unlinkDir", () => (scanWanted = true))
      .on("ready", () => (scanWanted = true))
      .on("error", (error) => log.warn(`The spool watcher failed; rescans go on: ${messageOf(error)}`));
  }

  function stopWatching() {
    void watcher?.close();
    watcher = undefined;
  }

  /** Changes with any name in the spool. Like the watcher's events, it is only a hint. */
  async function foldersStamp(): Promise<string> {
    const names = [".", ...(await spool.disk.list(spool.root)).filter(isGroupName)];
    const times = names.map(async (name) => (await spool.disk.stat(join(spool.root, name)))?.mtimeMs);
    return JSON.stringify(await Promise.allSettled(times));
  }

  async function isScanDue(): Promise<boolean> {
    const waited = clock.elapsed() + TICK - scannedAt;
    if (scanWanted || waited >= rescanEvery) return true;
    if (watcher || waited < scanCost * SCAN_SHARE) return false;
    return (await foldersStamp().catch(() => "")) !== scannedStamp;
  }

  async function scan() {
    scanWanted = false;
    scannedAt = clock.elapsed();
    try {
      scannedStamp = await foldersStamp();
      await reconciler.scan();
      await spool.reserve.isLow();
    } catch (error) {
      log.error(`Cannot scan the spool: ${messageOf(error)}`);
    }
    scanCost = clock.elapsed() - scannedAt;
  }

  async function keepWatch() {
    while (!stopping.signal.aborted) {
      const busy = changes > BUSY || events > BUSY;
      [changes, events] = [0, 0];
      if (!watcher && !busy && spool.catalog.size <= MOST_WATCHED) await startWatching();
      if (await isScanDue()) await scan();
      await sleep(clock, Math.min(TICK, rescanEvery), stopping.signal);
    }
  }

  const watching = keepWatch();
  return {
    async close(): Promise<void> {
      stopping.abort();
      reconciler.close();
      await watching;
      stopWatching();
      await looking;
    },
  };
}
