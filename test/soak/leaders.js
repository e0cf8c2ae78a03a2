// The soak's cluster: three nodes, whose leader is got rid of in every way that it may go.
import { setTimeout } from "node:timers/promises";
import { createCluster } from "../support/cluster.js";
import { startRelay } from "../support/ports.js";
import { urlOf } from "../support/postgres.js";
import { until } from "../support/until.js";

/** Each gives what brings the node back. */
const MISHAPS = {
  "killed, folder deleted": (node) => node.lose().then(() => node.start),
  killed: (node) => node.daemon.kill().then(() => node.start),
  stopped: (node) => node.daemon.stop().then(() => node.start),
  frozen: ({ daemon: { child } }) => (child.kill("SIGSTOP"), () => child.kill("SIGCONT")),
  "cut off": ({ relay }) => (relay.cut(), relay.mend),
  "handed over": (node) => node.json("cluster handover").then(() => () => {}),
};

/** The site's `spool` and `files` are the leader's. */
export async function startSoakCluster(config, random) {
  const site = await createCluster({ config, cluster: { lease: "3s" } });
  delete site.siebel.faults.QueryTaskByStatus;
  const relays = await Promise.all([1, 2, 3].map(() => startRelay(site.database.port)));
  const nodes = await site.startNodes(3, (index) => ({ cluster: { url: urlOf(relays[index].port) } }));
  for (const [index, node] of nodes.entries()) node.relay = relays[index];
  let [leader] = nodes;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const mishaps = {};

  async function changeLeader() {
    const name = pick(Object.keys(MISHAPS));
    mishaps[name] = (mishaps[name] ?? 0) + 1;
    await site.untilCaughtUp();
    const former = await site.leader();
    const mend = await MISHAPS[name](former);
    leader = await site.leader(nodes.filter((node) => node !== former));
    site.spool = leader.spool;
    await setTimeout(random() * 1000);
    await mend();
  }
  const isInboxEmpty = async () => (await site.database.query("select from evtspool.inbox limit 1")).length === 0;
  return Object.assign(site, {
    spool: leader.spool,
    files: () => leader.files(),
    mishaps,
    changeLeader,
    leading: () => leader.daemon,
    anyDaemon: () => pick(nodes).daemon,
    untilInboxEmpty: () => until(isInboxEmpty, "an empty inbox", 600_000),
  });
}
