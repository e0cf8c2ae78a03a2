import { join } from "node:path";
import { expect } from "chai";
import { parse } from "csv-parse/sync";
import fs from "fs-extra";
import { reportCsv } from "../../src/reports/csv.ts";
import { withCommands } from "../cli/support.js";
import { adminCaller, basic } from "../support/builtin.js";
import { createSite } from "../support/daemon.js";
import { writeDay } from "../support/history.js";
import { ids } from "../support/ledger-site.js";
import { startMailServer } from "../support/mail-server.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const DAY = 86_400_000;
const SINCE_YESTERDAY = ["--from", "yesterday"];
const figures = ({ rows }, ...fields) =>
  Object.fromEntries(rows.map((row) => [row.name, fields.map((each) => row[each])]));

function addHistory(site, ...days) {
  for (const { name, text } of days)
    fs.outputFileSync(join(site.spool, ".evtspool/history", name), text, { flag: "a" });
}

describe("report", () => {
  it("counts what agents did, with an overdue task against the level, the same after a kill and with no daemon", async () => {
    const groups = [
      { name: "quick", match: { Value1: "quick" }, answerWithin: "1ms", scriptSelector: "nobody" },
      { name: "mail", match: { MediaURL: "*" }, answerWithin: "4h" },
    ];
    const router = {
      agents: ["a", "b"].map((id) => ({ id, password: "secret" })),
      queues: { mail: {}, nobody: { skills: ["none"] } },
    };
    const site = withCommands(await createSite({ config: { groups, router } }));
    const daemon = await site.start();
    async function act(agent, ...actions) {
      const path = `/api/agents/${agent}`;
      await daemon.api("PUT", `${path}/ready`, { ready: true });
      const { ticketId } = await until(async () => (await daemon.api("GET", path)).tasks[0]);
      for (const action of actions)
        await adminCaller(daemon.adminUrl, basic(agent, "secret"))("POST", `${path}/tasks/${ticketId}/${action}`, {});
      await daemon.api("PUT", `${path}/ready`, { ready: false });
    }
    await daemon.post(sampleTask("1-REJECTED"));
    await act("a", "reject");
    await act("b", "accept", "done");
    await daemon.post(sampleTask("1-PASSED-ON"));
    await act("a", "accept", "transfer");
    await act("b", "accept");
    await daemon.post([sampleTask("1-REJECTED"), sampleTask("1-WAITS"), sampleTask("1-REMOVED")]);
    await daemon.post(sampleTask("1-LATE", { Value1: "quick" }));
    await daemon.remove("1-REMOVED");
    await until(() => site.files().length === 3 && site.files().every((name) => name.endsWith(".waiting")));

    const COUNTS = ["received", "answered", "canceled", "open", "overdue", "rejects", "transfers", "serviceLevel"];
    const reports = () =>
      Promise.all(["group", "queue", "agent"].map((by) => site.json(0, "report", "--by", by, ...SINCE_YESTERDAY)));
    const [byGroup, byQueue, byAgent] = await reports();
    expect(figures(byGroup, ...COUNTS)).to.eql({ mail: [4, 2, 1, 1, 0, 1, 1, 1], quick: [1, 0, 0, 1, 1, 0, 0, 0] });
    expect([byGroup.total.serviceLevel, byQueue.total.received, figures(byQueue, "overdue").nobody]).to.eql([
      2 / 3,
      5,
      [1],
    ]);
    expect(figures(byAgent, "received", "answered", "open", "rejects", "transfers")).to.eql({
      a: [1, 1, 0, 1, 1],
      b: [2, 1, 1, 0, 0],
    });
    expect(byAgent.total.occupancy).to.be.above(0).and.below(1);
    expect((await site.run("show", "1-LATE")).stdout).to.match(/Due.*, overdue$/m);

    const counts = (all) => all.map((report) => figures(report, ...COUNTS));
    await daemon.kill();
    expect(counts(await reports())).to.eql(counts([byGroup, byQueue, byAgent]));
    await site.start();
    expect(counts(await reports())).to.eql(counts([byGroup, byQueue, byAgent]));
  });

  it("goes by local days, counts a record that was written twice once, and outlasts the history", async () => {
    const site = withCommands(await createSite({ config: { reports: { timeZone: "Asia/Tokyo" } } }));
    const midnight = Math.floor(Date.now() / DAY) * DAY - 5 * DAY + 15 * 3_600_000;
    const [before, after] = [writeDay(midnight - 1000, ids(3)), writeDay(midnight, ids(5, "1-U"))];
    addHistory(site, before, after, after);
    const from = before.name.slice(0, 10);
    const received = async () =>
      (await site.json(0, "report", "--by", "day", "--from", from)).rows.slice(0, 3).map((row) => row.received);
    async function inDaemon() {
      const daemon = await site.start();
      return received().finally(daemon.stop);
    }
    expect(await inDaemon()).to.eql([3, 5, 0]);
    addHistory(site, after, writeDay(midnight + 1000, ids(2, "1-V")));
    expect([await received(), await inDaemon()]).to.eql([
      [3, 7, 0],
      [3, 7, 0],
    ]);
    fs.removeSync(join(site.spool, ".evtspool/history"));
    expect(await received()).to.eql([3, 7, 0]);
    expect((await site.run("report", "--from", "31.01.2030")).stderr).to.include("is no date");
  });

  it("is mailed for yesterday, once", async () => {
    const box = await startMailServer();
    const config = { alerts: { smtp: box.smtp }, reports: { to: "lead@example.com", at: "00:00", timeZone: "UTC" } };
    const site = await createSite({ config });
    addHistory(site, writeDay(Date.now() - DAY, ids(4)));
    const daemon = await site.start();
    expect((await box.untilMail(/Report for/)).text).to.match(/Received: 4\n[^]*evtspool-by-agent-[\d-]+\.csv/);
    await until(() => fs.existsSync(join(site.spool, ".evtspool/reports-sent.json")));
    await daemon.stop();
    site.configure({ ...config, reports: { ...config.reports, to: ["lead@example.com", "new@example.com"] } });
    await site.start();
    await box.untilMail(/Report for/, "new@example.com");
    expect(box.mails.map(({ to }) => to)).to.eql(["lead@example.com", "new@example.com"]);
  });

  it("has no formula in its CSV, with whichever separator that is opened", () => {
    const names = ["=1+1", " +cmd", "@SUM(A1)", "-2", "\t=1", "a;=1", 'b,"=1', "line\n=1", "Zoë, Ünal"];
    const report = { by: "agent", rows: names.map((name) => ({ name, received: 1, serviceLevel: 0.999 })) };
    for (const written of [",", ";"]) {
      const text = reportCsv(report, written);
      const rows = parse(text, { bom: true, delimiter: written, columns: true });
      expect([text[0], rows.length, rows.at(-1).Agent, rows[0]["In time (%)"]]).to.eql([
        "\ufeff",
        9,
        "Zoë, Ünal",
        "99",
      ]);
      expect(text.split(/[,;\r\n]/).filter((cell) => /^[\s"]*[=+@-]/.test(cell))).to.eql([]);
    }
  });
});

describe("the overview's charts", () => {
  it("outlast a restart", async () => {
    const site = await createSite();
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    const samplesOf = async (each) => (await each.api("GET", "/api/series")).samples;
    const [first] = await until(async () => ((await samplesOf(daemon)).length > 0 ? samplesOf(daemon) : undefined));
    await daemon.stop();
    expect((await samplesOf(await site.start()))[0]).to.eql(first);
  });
});
