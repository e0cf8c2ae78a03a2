import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { createSite } from "../support/daemon.js";
import { startMailServer, startWebhook } from "../support/mail-server.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const OPS = "ops@example.org";
const files = {
  "fail.js": "export default async () => { throw new Error('the lookup failed'); };",
  "crash.js": "export default async () => process.kill(process.pid, 'SIGKILL');",
};

async function siteWithMail({ alerts, ...config } = {}, siebel) {
  const box = await startMailServer();
  const site = await createSite({
    files,
    siebel,
    config: { ...config, alerts: { to: OPS, smtp: box.smtp, ...alerts } },
  });
  return { box, site };
}

describe("alerts from the daemon", () => {
  it("tells the default address, the group's and the webhook of an error, once however often it fails", async () => {
    const hook = await startWebhook();
    const groups = [
      { name: "support", match: { Destination: "support@*" }, steps: ["./fail.js"], alertTo: "support@example.org" },
      { name: "sales", alertTo: "sales@example.org" },
    ];
    const { box, site } = await siteWithMail({ groups, alerts: { webhook: { url: hook.url }, digestEvery: "100ms" } });
    hook.status = 500;
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A", { Subject: "A private matter" }));
    const { text } = await box.untilMail(/Error invoking method .+ on event support\/.+_1-A\.error/, OPS);
    expect(text).to.include("the lookup failed").and.include(`evtspool show ${site.spool} 1-A`);
    await until(() =>
      daemon.log.some(({ message, to }) => message.startsWith("Cannot send an alert") && to === "the webhook"),
    );
    hook.status = 200;
    await until(() =>
      daemon.log.some(({ message, to }) => message.startsWith("Sent an alert") && to === "the webhook"),
    );
    await until(() => daemon.log.filter(({ message }) => message.startsWith("Error invoking")).length >= 3);
    await daemon.stop();
    expect(box.mails.map(({ to }) => to)).to.have.members([OPS, "support@example.org"]);
    expect(hook.calls.at(-1)).to.deep.include({ counts: { error: 1 }, simulated: false });
    expect(JSON.stringify([box.mails, hook.calls, daemon.log])).not.to.match(/private matter|secret-path/);
  });

  it("counts a flood of errors in a few mails, and routes other tasks while the mail server hangs", async () => {
    const greetings = [];
    let hanging = true;
    const box = await startMailServer({ onConnect: (_session, greet) => (hanging ? greetings.push(greet) : greet()) });
    const groups = [{ name: "broken", match: { MediaURL: "1-BAD*" }, steps: ["./fail.js"] }];
    const config = { groups, alerts: { to: OPS, smtp: box.smtp }, worker: { firstRetry: "5m" } };
    const site = await createSite({ files, config });
    const daemon = await site.start();
    await daemon.post(Array.from({ length: 500 }, (_, n) => sampleTask(`1-BAD${n}`)));
    await until(() => greetings.length > 0);
    await daemon.post(sampleTask("1-GOOD"));
    await site.fileIn("1-GOOD", "waiting");
    await until(() => daemon.log.filter(({ level }) => level === "error").length === 500);
    expect(box.mails).to.eql([]);

    hanging = false;
    for (const greet of greetings) greet();
    await box.untilMail(/Error invoking/);
    // A stop sends the digest that would have come in five minutes.
    await daemon.stop();
    // The alert that one sender floods the group may have a mail to itself.
    const ofErrors = box.mails.filter(({ text }) => text.includes("Error invoking"));
    const counts = ofErrors.map(({ subject }) => Number(/\((\d+) alerts\)/.exec(subject)?.[1] ?? 1));
    expect(counts).to.have.length.below(3);
    expect(counts.reduce((sum, count) => sum + count)).to.equal(500);
  });

  it("names the task in a router's alert, and tells its group's address and the log", async () => {
    const groups = [{ name: "legal", match: { Destination: "*" }, alertTo: "legal@example.org" }];
    const router = { agents: [{ id: "agent-1" }], queues: { legal: { skills: ["law"] } } };
    const { box, site } = await siteWithMail({ groups, router });
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    const { subject } = await box.untilMail(/Task 1-A: No agent has both the skills/, "legal@example.org");
    expect(subject).to.include("No agent can take a task");
    await until(() => daemon.log.some(({ code, task }) => code === "no-agent" && task === "1-A"));
  });

  it("keeps a .crash alert through a dead mail server and a restart, and sends it once", async () => {
    const { box, site } = await siteWithMail({ groups: [{ name: "default", steps: ["./crash.js"] }] });
    box.refusing = true;
    site.siebel.add(sampleTask("1-A"));
    for (let crashes = 0; crashes < 2; crashes++) expect((await site.spawn().exited).signal).to.equal("SIGKILL");
    const third = await site.start();
    await site.fileIn("1-A", "crash");
    await until(() => box.refused > 0);
    await third.kill();

    box.refusing = false;
    const fourth = await site.start();
    const { text } = await box.untilMail(/1-A\.crash may have caused crash, change \.crash extension to \.evt/);
    expect(text).to.include(`evtspool requeue ${site.spool} 1-A`);
    await fourth.stop();
    await (await site.start()).stop();
    expect(box.mails).to.have.length(1);
  });

  it("tells of a lasting outage, its end, a long wait and an unreadable file", async () => {
    const { box, site } = await siteWithMail({
      alerts: { outageAfter: "0s", waitedTooLong: "300ms" },
      worker: { failUnreadableAfter: "0s" },
    });
    const daemon = await site.start();
    await site.siebel.stop();
    await daemon.post(sampleTask("1-A"));
    await box.untilMail(/siebel has been down/);
    const reply = await fetch(`${daemon.adminUrl}/readyz`);
    expect([reply.status, await reply.json()]).to.eql([503, { ready: false, problems: ["siebel is down"] }]);
    await site.siebel.start();
    await box.untilMail(/siebel answers again/);
    await box.untilMail(/Task 1-A in group default has waited/);
    const dropped = join(site.folder, "bad.evt");
    fs.writeFileSync(dropped, "nonsense");
    fs.utimesSync(dropped, 1, 1);
    fs.renameSync(dropped, join(site.spool, "default", "bad.evt"));
    await box.untilMail(/\.failed cannot be read/);
  });

  it("tells of a refused login and of low disk", async () => {
    const config = { siebel: { username: "EAI", password: "wrong-one" }, spool: { reserveMegabytes: 1e12 } };
    const { box, site } = await siteWithMail(config, { username: "EAI", password: "right-one" });
    await site.start();
    await box.untilMail(/below the reserve/);
    await box.untilMail(new RegExp(`evtspool resume ${site.spool} --destination siebel`));
    expect(JSON.stringify(box.mails)).not.to.include("wrong-one");
  });
});
