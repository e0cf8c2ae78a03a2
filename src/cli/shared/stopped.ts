// The operations on a spool whose daemon is stopped.
import { createOperations, type Operations } from "../../operations/operations.ts";
import { previewSync } from "../../sync/preview.ts";
import { listIfSpool, type View } from "../../operations/view.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { Audit, readReason } from "../../people/audit.ts";
import { Directory } from "../../people/directory.ts";
import { accountsIn, loadConfig, type Config } from "../../settings.ts";
import { createSiebel } from "../../siebel/client.ts";
import { forgetFailedLogins } from "../../siebel/logins.ts";
import { listIfThere, type Disk } from "../../spool/disk.ts";
import { DEFAULT_GROUP } from "../../spool/layout.ts";
import { tryLockSpool } from "../../spool/lock.ts";
import { readMembership } from "../../spool/membership.ts";
import { claimMode, isSimulated, MODE } from "../../spool/mode.ts";
import { realDisk } from "../../spool/real-disk.ts";
import { Spool } from "../../spool/spool.ts";
import { readStored } from "../../spool/store.ts";
import { createGroups } from "../../workflow/groups.ts";
import { ROUTER, SIEBEL } from "../../workflow/parts.ts";
import { takeSnapshot } from "../../sync/snapshot.ts";
import { TaskInbox } from "../../workflow/inbox.ts";
import { quietContext } from "../../base/context.ts";
import { commandActor } from "./actor.ts";
import { loginStore } from "./login-store.ts";
import { remark } from "./output.ts";
import { becomeOwner } from "./owner.ts";

export type StoppedOptions = {
  config?: string;
  dryRun?: true | undefined;
  reason?: string;
  /** What cannot be done right without the config. */
  needs?: "rules" | "siebel";
};

const skip = async () => {};

/** Reads the real disk and drops every write: for dry runs and `check`. */
export const lookOnlyDisk: Disk = {
  ...realDisk,
  create: skip,
  append: skip,
  rename: skip,
  remove: skip,
  makeFolder: skip,
  syncFolder: skip,
  list: (folder) => listIfThere(realDisk, folder),
};

function siebelOf({ siebel }: Config) {
  if (siebel.url !== undefined) return { ...siebel, url: siebel.url };
  throw new UserError("No daemon is running, so give --config FILE, with siebel.url in it.");
}

/** Undefined if another process has taken the lock meanwhile. Throws UserError. */
export async function openStopped(root: string, options: StoppedOptions): Promise<Operations | undefined> {
  const { dryRun, needs } = options;
  const actor = commandActor(readReason(options.reason));
  const config = await loadConfig(options.config);
  const folders = (await listIfSpool(realDisk, root)).map(({ group }) => group).filter(Boolean);
  const mode = isSimulated(await readStored(realDisk, root, MODE));
  // A daemon makes a folder for each group, so a used spool with no other folder has no rules.
  const hasNoRules = mode !== undefined && folders.join() === DEFAULT_GROUP;
  if (needs === "rules" && options.config === undefined && !hasNoRules) {
    throw new UserError("No daemon is running to choose a group. Give --config FILE, or --group NAME.");
  }
  if (needs === "siebel") siebelOf(config);
  if (!dryRun && (await readMembership(realDisk, root))) {
    throw new UserError(
      `${root} belongs to a cluster, and its node is stopped. Run the command on a node that is running.`,
    );
  }
  if (!dryRun) {
    becomeOwner(root);
    if (!tryLockSpool(root)) return undefined;
  }

  const context = quietContext();
  const simulated = needs !== "siebel" && mode === true;
  const disk = dryRun ? lookOnlyDisk : realDisk;
  const spool = await Spool.open({ root, disk, settings: config.spool, simulated }, context);
  const rules = createGroups(config);
  const inbox = new TaskInbox({ ...context, spool, groups: () => rules, timeStyle: config.siebel });
  const groups = [...new Set([DEFAULT_GROUP, ...config.groups.map(({ name }) => name), ...folders])];
  const view: View = {
    root,
    simulated,
    disk: spool.disk,
    catalog: spool.catalog,
    clock: context.clock,
    daemon: { state: "stopped" },
    groups: () => groups,
    dropped: spool.strays.length,
    timeStyle: options.config === undefined ? undefined : config.siebel,
  };
  await claimMode(spool);

  const operationsFor = createOperations({
    // Only a daemon deletes old days: a command may not have been given the config.
    audit: new Audit(spool, Infinity, { ...context, log: { ...context.log, error: remark } }),
    directory: await new Directory(spool.store).load(),
    inConfig: () => accountsIn(config),
    topics: config.kafka?.topics ?? [],
    view,
    spool,
    inbox,
    destinations: () => [
      SIEBEL,
      ROUTER,
      "kafka",
      ...config.groups.flatMap(({ steps }) => steps.map(({ name }) => name)),
    ],
    allowLogins: () => forgetFailedLogins(spool.store),
    async compareWithSiebel(_dryRun, watch) {
      const siebel = createSiebel(siebelOf(config), dryRun ? loginStore(root) : spool.store, context);
      const parts = { ...context, ...watch, spool, siebel, inbox, timeStyle: config.siebel };
      try {
        if (dryRun) return await previewSync({ ...parts, catalog: spool.catalog });
        return await takeSnapshot(parts, { signal: new AbortController().signal });
      } catch (error) {
        throw new UserError(messageOf(error));
      } finally {
        await siebel.close();
      }
    },
  });
  return operationsFor(actor);
}
