import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { AclOperations, AclPermissionTypes, ResourcePatternTypes, ResourceTypes } from "@platformatic/kafka";
import { expect } from "chai";
import { activity, activityTopic } from "../kafka/samples.js";
import { testCertificates } from "../support/certificates.js";
import { afterTest } from "../support/cleanup.js";
import { evtspool } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { issueToken, useBroker, USER } from "./broker.js";
import { createKafkaSite, createTopic, logged, produce, readTopic, withAdmin, wronglyPublished } from "./topics.js";

const tls = { ca: "ca.pem" };

async function oauth(claims) {
  const client = `Basic ${btoa(`${USER.username}:${USER.password}`)}`;
  const server = createServer(async (request, response) => {
    const form = await text(request);
    const granted = request.headers.authorization === client && form === "grant_type=client_credentials&scope=kafka";
    response.writeHead(granted ? 200 : 401).end(JSON.stringify(granted ? { access_token: issueToken(claims) } : {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close());
  const tokenUrl = `http://127.0.0.1:${server.address().port}/token`;
  return { mechanism: "OAUTHBEARER", tokenUrl, clientId: USER.username, clientSecret: USER.password, scope: "kafka" };
}

describe("logging in to a real broker", function () {
  this.timeout(300_000);
  const broker = useBroker();

  async function siteWith(kafka) {
    const { ca, client } = await testCertificates();
    const [topic, statusTopic] = await Promise.all([createTopic(broker), createTopic(broker)]);
    const files = { "ca.pem": ca, "client.pem": client.cert, "client.key": client.key };
    const site = await createKafkaSite(broker, { ...kafka, topics: [activityTopic(topic)], statusTopic }, { files });
    await produce(broker, topic, [{ value: activity("1-A") }]);
    return site;
  }

  const withPassword = (mechanism) => () => ({ brokers: broker.sasl, tls, sasl: { mechanism, ...USER } });
  const accepted = {
    "SCRAM-SHA-256": withPassword("SCRAM-SHA-256"),
    "SCRAM-SHA-512": withPassword("SCRAM-SHA-512"),
    PLAIN: withPassword("PLAIN"),
    OAUTHBEARER: async () => ({ brokers: broker.sasl, tls, sasl: await oauth() }),
    "a client certificate": () => ({ brokers: broker.mutual, tls: { ...tls, cert: "client.pem", key: "client.key" } }),
  };
  for (const [name, settings] of Object.entries(accepted)) {
    it(`reads and publishes over TLS with ${name}`, async () => {
      const site = await siteWith(await settings());
      await site.start();
      await site.untilStatus("1-A", "02");
      await site.untilEmpty();
      expect(await readTopic(broker, site.settings.statusTopic)).to.have.length(2);
    });
  }

  const scram = withPassword("SCRAM-SHA-512");
  /** With this ACL on it, a topic or a group is closed to the user for all else. */
  const allow = (type, resourceName, operation) => ({
    resourceType: ResourceTypes[type],
    resourceName,
    resourcePatternType: ResourcePatternTypes.LITERAL,
    principal: `User:${USER.username}`,
    host: "*",
    operation: AclOperations[operation],
    permissionType: AclPermissionTypes.ALLOW,
  });
  const grant = (...creations) => withAdmin(broker, (admin) => admin.createAcls({ creations }));
  const check = async (site) => (await evtspool(["check", site.spool, "--config", site.configFile])).stdout;

  it("names the topics that ACLs refuse, reads the others, and loses nothing once they allow them", async () => {
    const site = await siteWith(scram());
    const { topics, statusTopic } = site.settings;
    const [closed, hidden] = await Promise.all([createTopic(broker), createTopic(broker)]);
    await produce(broker, closed, [{ value: activity("1-B") }]);
    await produce(broker, hidden, [{ value: activity("1-C") }]);
    const toAnother = { ...allow("TOPIC", hidden, "READ"), principal: "User:another" };
    await grant(allow("TOPIC", closed, "DESCRIBE"), allow("TOPIC", statusTopic, "DESCRIBE"), toAnother);
    const alsoRead = (...names) =>
      site.configure({ kafka: { ...site.settings, topics: [...topics, ...names.map((name) => activityTopic(name))] } });
    const refusal = `topic ${closed} cannot be read: this user may not read it`;
    alsoRead(closed);
    expect(await check(site)).to.include(refusal);

    alsoRead(closed, hidden);
    const daemon = await site.start();
    await site.untilStatus("1-A", "02");
    await logged(daemon, new RegExp(refusal));
    await logged(daemon, new RegExp(`there is no topic ${hidden}`));
    await until(() => daemon.stdout.includes(`${statusTopic}: this user may not write to the topic`));
    await until(async () => JSON.stringify((await daemon.api("GET", "/api/status")).trouble).includes(refusal));
    expect(site.submitted()).to.deep.equal(["1-A"]);

    await grant(allow("TOPIC", closed, "READ"), allow("TOPIC", hidden, "READ"), allow("TOPIC", statusTopic, "WRITE"));
    await Promise.all(["1-B", "1-C"].map((id) => site.untilStatus(id, "02")));
    await site.untilEmpty();
    expect(site.submitted().sort()).to.deep.equal(["1-A", "1-B", "1-C"]);
    expect(await wronglyPublished(broker, statusTopic, site.submitted())).to.deep.equal([]);
  });

  it("names a consumer group that ACLs refuse", async () => {
    const site = await siteWith(scram());
    await grant(allow("GROUP", site.settings.consumerGroup, "DESCRIBE"));
    await logged(await site.start(), /may not read the group that kafka\.consumerGroup names/);
  });

  const refused = {
    "a wrong password": [
      () => ({ ...scram(), sasl: { ...scram().sasl, password: `${USER.password}2` } }),
      /credentials/,
    ],
    "a broker whose authority is unknown": [() => ({ ...scram(), tls: undefined }), /certificate/],
    "a missing client certificate": [() => ({ brokers: broker.mutual, tls }), /certificate/],
    "a TLS port that is taken for a plain one": [() => ({ brokers: broker.mutual }), /kafka\.tls/],
    "a missing login": [() => ({ brokers: broker.sasl, tls }), /kafka\.sasl/],
    "a token for another audience": [async () => ({ ...scram(), sasl: await oauth({ aud: "other" }) }), /token/],
  };
  for (const [name, [settings, cause]] of Object.entries(refused)) {
    it(`names ${name}, shows no secret, and routes on`, async () => {
      const site = await siteWith(await settings());
      const daemon = await site.start();
      const { message } = await until(() => daemon.log.find((line) => line.message.startsWith("kafka is down")));
      expect(message, message).to.match(cause);
      await daemon.post(sampleTask("1-B"));
      await site.untilStatus("1-B", "02");
      expect(site.submitted()).to.deep.equal(["1-B"]);
      expect(daemon.stdout + daemon.stderr).not.to.match(new RegExp(`${USER.password}|eyJhbGci`));
    });
  }
});
