import { expect } from "chai";
import { kafkaSettings } from "../../src/kafka/settings.ts";

const parse = (given) => kafkaSettings.safeParse({ brokers: "127.0.0.1:9092", ...given });
const topic = (more) => ({ topics: [{ name: "tasks", action: "NewTask", ...more }] });

describe("Kafka's settings", () => {
  it("take brokers as Java's clients list them, and name a topic's group after it", () => {
    const { data } = parse({ brokers: "127.0.0.1:9092, localhost:9093", ...topic() });
    expect(data.brokers).to.deep.equal(["127.0.0.1:9092", "localhost:9093"]);
    expect(data.topics[0].group).to.equal("tasks");
  });

  const refusals = [
    [{ brokers: "localhost" }, /host:port/],
    [topic({ action: undefined }), /either action/],
    [topic({ fields: { MediaURL: "Id" } }), /every task would have this one id/],
    [topic({ fields: { Subject: "{Description" } }), /needs a field name/],
    [topic({ fields: { Subject: { Description: null } } }), /text in quotes/],
    [topic({ removeWhen: {} }), /name a field/],
    [topic({ removeWhen: { Status: null } }), /in quotes/],
    [topic({ removeWhen: { MCA_RouteStatus: 3 } }), /in quotes/],
    [topic({ group: "kafka-out" }), /is taken/],
    [{ ...topic(), statusTopic: "tasks" }, /would come back/],
    [{ topics: [...topic().topics, ...topic().topics] }, /listed twice/],
    [{ sasl: { mechanism: "GSSAPI" } }, /write PLAIN/],
    [{ structure: 3 }, /1 or 2/],
  ];
  for (const [given, cause] of refusals) {
    it(`refuse ${JSON.stringify(given)}`, () => expect(parse(given).error?.issues[0].message).to.match(cause));
  }
});
