// One KRaft node on the loopback address, shared by all the tests of a run.
import { createPrivateKey, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fs from "fs-extra";
import { testCertificates } from "../support/certificates.js";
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

async function writeSettings(addresses) {
  const { ca, server } = await testCertificates();
  const write = (name, text) => (fs.writeFileSync(join(folder, name), text), join(folder, name));
  const key = createPrivateKey(server.key).export({ type: "pkcs8", format: "pem" });
  fs.writeJsonSync(issuerKeys, { keys: [{ ...issuer.publicKey.export({ format: "jwk" }), kid: "test" }] });
  const list = (entries, separator) => entries.map(([name, value]) => name.toUpperCase() + separator + value).join();
  const listeners = list(Object.entries(addresses), "://");
  const settings = `
    process.roles=broker,controller
    node.id=1
    controller.quorum.voters=1@${addresses.controller}
    controller.listener.names=CONTROLLER
    inter.broker.listener.name=OPEN
    listeners=${listeners}
    advertised.listeners=${listeners}
    listener.security.protocol.map=${list(Object.entries(PROTOCOLS), ":")}
    log.dirs=${join(folder, "data")}
    log.cleaner.dedupe.buffer.size=4000000
    log.index.size.max.bytes=100000
    auto.create.topics.enable=true
    offsets.topic.replication.factor=1
    offsets.topic.num.partitions=1
    transaction.state.log.replication.factor=1
    transaction.state.log.min.isr=1
    transaction.state.log.num.partitions=1
    group.initial.rebalance.delay.ms=0
    group.min.session.timeout.ms=1000
    broker.heartbeat.interval.ms=500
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
  return write("server.properties", settings);
}

function isListening(address) {
  const socket = connect(Number(address.split(":")[1]), "127.0.0.1");
  return once(socket, "connect").then(
    () => (socket.destroy(), true),
    () => false,
  );
}

async function create() {
  const addresses = await freeAddresses(Object.keys(PROTOCOLS));
  const settings = await writeSettings(addresses);
  const scram = (bits) => ["--add-scram", `SCRAM-SHA-${bits}=[name=${USER.username},password=${USER.password}]`];
  await runJava(["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", settings, ...scram(256), ...scram(512)]);
  let run;
  return {
    ...addresses,
    async start() {
      if (run && !run.ended) return;
      run = spawnJava([`-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${issuerKeys.href}`, "kafka.Kafka", settings]);
      const isUp = async () => (await Promise.all(Object.values(addresses).map(isListening))).every(Boolean);
      await until(async () => run.ended || (await isUp()), "the broker to listen", 120_000);
      if (run.ended) throw new Error(`the broker did not start:\n${run.stdout}${run.stderr}`);
    },
    stop: (signal = "SIGTERM") => (run.child.kill(signal), run.exited),
    signal: (name) => run.child.kill(name),
    segmentOf: (topic) => fs.readFileSync(join(folder, "data", `${topic}-0`, `${"0".repeat(20)}.log`)),
  };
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
