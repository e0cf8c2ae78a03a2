import { expect } from "chai";
import { fillActivityUrl } from "../../../src/routers/builtin/activity-url.ts";
import { parseBuiltin } from "../../support/builtin.js";
import { sampleTask } from "../../support/tasks.js";

describe("built-in router: settings", () => {
  const refused = [
    [{ agents: [{ id: "a" }, { id: "A" }] }, "there twice"],
    [{ agents: [{ id: "a:b" }] }, "no colon"],
    [{ agents: [{ id: 1001 }] }, "in quotes"],
    [{ agents: [{ id: "a", capacity: -1 }] }, "from 0 to 100"],
    [{ agents: [{ id: "a", skills: "billing" }] }, "write a list"],
    [{ queues: { a: {}, A: {} } }, "there twice"],
    [
      {
        queues: {
          a: {
            escalate: [
              { after: "5m", skills: [] },
              { after: "1m", skills: [] },
            ],
          },
        },
      },
      "longer than the one",
    ],
    [{ queues: { a: { escalate: [{ after: "5m" }] } } }, "give each step"],
    [{ activityUrl: "javascript:alert(1)" }, "http://"],
    [{ activityUrl: "https://example.org/{Id}" }, "{MediaURL}"],
    [{ activityUrl: "https://example.org{Sender}/" }, "after the host name"],
  ];
  for (const [config, remedy] of refused) {
    it(`refuses ${JSON.stringify(config)}`, () => expect(() => parseBuiltin(config)).to.throw(remedy));
  }

  it("keeps a task's fields from changing the shape of the activity's URL", () => {
    const { activityUrl } = parseBuiltin({ activityUrl: "https://example.org/a?id={MediaURL}&s={Subject}&k={Key1}" });
    const url = fillActivityUrl(activityUrl, sampleTask("1+A&b=#", { Subject: "{Sender}\ud83d" }));
    expect(url).to.equal("https://example.org/a?id=1%2BA%26b%3D%23&s=%7BSender%7D%EF%BF%BD&k=");
  });
});
