// KRaft nodes on the loopback address: one that the tests of a run share, or three for one test.
import { createPrivateKey, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fs from "fs-extra";
import { testCertificates } from "../support/certificates.js";
import { afterTest } from "../support/cleanup.js";
import { isOpen } from "../support/ports.js";
import { until } from "../support/until.js";
import { folder, runJava, spawnJava } from "./java.js";

export const USER = { username: "evtspool", password: "not-a-real-secret" };
const PROTOCOLS = { open: "PLAINTEXT", sasl: "SASL_SSL", mutual: "SSL", controller: "PLAINTEXT" };
const SECURITY = "org.apache.kafka.common.security";
const CLUSTER_ID = "ZXZ0c3Bvb2wtdGVzdHMtMQ";
const issuer = generateKeyPairSync("rsa", { modulusLength: 2048 });
const issuerKeys = pathToFileURL(join(folder, "jwks.json"));

/** A token that the broker takes, unless `claims` spoil it. */
export function issueToken(claims = {}) {
  const now = Math.floor(Date.now() / 1000);
  const body = { sub: USER.username, iss: "test", aud: "kafka", iat: now, exp: now + 3600, ...claims };
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const text = `${encode({ alg: "RS256", kid: "test" })}.${encode(body)}`;
  return `${text}.${sign("sha256", Buffer.from(text), issuer.privateKey).toString("base64url")}`;
}

/** The broker has to know its ports beforehand, and keeps them over a restart. */
async function freeAddresses(names) {
  const servers = names.map(() => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const addresses = names.map((name, index) => [name, `127.0.0.1:${servers[index].address().port}`]);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return Object.fromEntries(addresses);
}

const write = (name, text) => (fs.writeFileSync(join(folder, name), text), join(folder, name));

/** What any node has. `voters` are the addresses of each node's listeners, from node 1 on. */
function nodeSettings(name, id, voters) {
  const list = (value) => Object.keys(voters[id - 1]).map((each) => each.toUpperCase() + value(each));
  const listeners = list((each) => `://${voters[id - 1][each]}`).join();
  return `
    process.roles=broker,controller
    node.id=${id}
    controller.quorum.voters=${voters.map(({ controller }, index) => `${index + 1}@${controller}`).join()}
    controller.listener.names=CONTROLLER
    inter.broker.listener.name=OPEN
    listeners=${listeners}
    advertised.listeners=${listeners}
    listener.security.protocol.map=${list((each) => `:${PROTOCOLS[each]}`).join()}
    log.dirs=${join(folder, name)}
    log.cleaner.dedupe.buffer.size=4000000
    log.index.size.max.bytes=100000
    auto.create.topics.enable=true
    default.replication.factor=${voters.length}
    min.insync.replicas=${Math.ceil(voters.length / 2)}
    offsets.topic.replication.factor=${voters.length}
    offsets.topic.num.partitions=1
    transaction.state.log.replication.factor=1
    transaction.state.log.min.isr=1
    transaction.state.log.num.partitions=1
    group.initial.rebalance.delay.ms=0
    group.min.session.timeout.ms=1000
    broker.heartbeat.interval.ms=500
    broker.session.timeout.ms=4000
  `;
}

/** ACLs bind only the user who logs in, and only on what has any. */
async function securitySettings() {
  const { ca, server } = await testCertificates();
  const key = createPrivateKey(server.key).export({ type: "pkcs8", format: "pem" });
  fs.writeJsonSync(issuerKeys, { keys: [{ ...issuer.publicKey.export({ format: "jwk" }), kid: "test" }] });
  return `
    authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
    allow.everyone.if.no.acl.found=true
    super.users=User:ANONYMOUS
    ssl.keystore.type=PEM
    ssl.keystore.location=${write("server.pem", key + server.cert)}
    ssl.truststore.type=PEM
    ssl.truststore.location=${write("ca.pem", ca)}
    listener.name.mutual.ssl.client.auth=required
    listener.name.sasl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
    listener.name.sasl.plain.sasl.jaas.config=${SECURITY}.plain.PlainLoginModule required user_${USER.username}="${USER.password}";
    listener.name.sasl.scram-sha-256.sasl.jaas.config=${SECURITY}.scram.ScramLoginModule required;
    listener.name.sasl.scram-sha-512.sasl.jaas.config=${SECURITY}.scram.ScramLoginModule required;
    listener.name.sasl.oauthbearer.sasl.jaas.config=${SECURITY}.oauthbearer.OAuthBearerLoginModule required;
    listener.name.sasl.oauthbearer.sasl.server.callback.handler.class=${SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler
    sasl.oauthbearer.jwks.endpoint.url=${issuerKeys.href}
    sasl.oauthbearer.expected.audience=kafka
    sasl.oauthbearer.expected.issuer=test
  `;
}

async function createNode(name, addresses, text, formatting = []) {
  const settings = write(`${name}.properties`, text);
  await runJava(["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", settings, ...formatting]);
  const ports = Object.values(addresses).map((address) => Number(address.split(":")[1]));
  let run;
  return {
    ...addresses,
    async start() {
      if (run && !run.ended) return;
      run = spawnJava([`-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${issuerKeys.href}`, "kafka.Kafka", settings]);
      const isUp = async () => (await Promise.all(ports.map(isOpen))).every(Boolean);
      await until(async () => run.ended || (await isUp()), "the broker to listen", 120_000);
      if (run.ended) throw new Error(`the broker did not start:\n${run.stdout}${run.stderr}`);
    },
    stop: (signal = "SIGTERM") => (run?.child.kill(signal), run?.exited),
    signal: (which) => run.child.kill(which),
    segmentOf: (topic) => fs.readFileSync(join(folder, name, `${topic}-0`, `${"0".repeat(20)}.log`)),
  };
}

async function create() {
  const addresses = await freeAddresses(Object.keys(PROTOCOLS));
  const scram = (bits) => ["--add-scram", `SCRAM-SHA-${bits}=[name=${USER.username},password=${USER.password}]`];
  const settings = nodeSettings("data", 1, [addresses]) + (await securitySettings());
  return createNode("data", addresses, settings, [...scram(256), ...scram(512)]);
}

/** Until the test ends. Each topic has three replicas, of which two must take a message. `nodes` is by id. */
export async function startThreeBrokers() {
  const ids = [1, 2, 3];
  const free = await freeAddresses(ids.flatMap((id) => [`open${id}`, `controller${id}`]));
  const voters = ids.map((id) => ({ open: free[`open${id}`], controller: free[`controller${id}`] }));
  const start = async (id) => {
    const name = `node-${voters[id - 1].open.split(":")[1]}`;
    const node = await createNode(name, voters[id - 1], nodeSettings(name, id, voters));
    afterTest(() => node.stop("SIGKILL"));
    await node.start();
    return [id, node];
  };
  return { open: voters.map(({ open }) => open).join(), nodes: new Map(await Promise.all(ids.map(start))) };
}

let shared;

/** Call it within `describe`. `open`, `sasl` and `mutual` are the addresses of its listeners once a test runs. */
export function useBroker() {
  const broker = {};
  beforeEach(async function () {
    this.timeout(600_000);
    await Object.assign(broker, await (shared ??= create())).start();
  });
  return broker;
}
