import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { createHttpClient } from "../../src/http/client.ts";
import { testCertificates } from "../support/certificates.js";
import { afterTest } from "../support/cleanup.js";
import { createSite, projectRoot } from "../support/daemon.js";
import { startMailServer } from "../support/mail-server.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const example = fs.readFileSync(join(projectRoot, "docs/examples/contact-centre.yaml"), "utf8");

/** Each mail's fields, and then its group, its queue and the agent who gets it. */
const MAILS = [
  [{ Destination: "billing@example.com", Subject: "Re: Case #4711" }, "complaints", "Complaints", "LEAD1"],
  [{ Destination: "Accounts <invoices@example.com>" }, "billing", "Billing", "BILLING1"],
  [{ Destination: "sales@example.com" }, "sales", "Sales", "SALES1"],
  [{ Destination: "support@example.com", Sender: "kunde@example.de" }, "support-german", "SupportGerman", "SUPPORT2"],
  [{ Destination: "support@example.com" }, "support", "Support", "SUPPORT1"],
  [{ Destination: "info@example.com" }, "default", "default", "SUPPORT1"],
];

describe("docs/examples/contact-centre.yaml", () => {
  it("starts as it is, and routes each mail to an agent with the skills", async () => {
    const [{ ca, server }, { smtp }] = await Promise.all([testCertificates(), startMailServer()]);
    const site = await createSite({
      siebel: { username: "EAIUSER", password: "open #sesame" },
      files: {
        "secrets/siebel-password": "open #sesame\n",
        "tls/server.pem": server.cert,
        "tls/server.key": server.key,
      },
    });
    fs.writeFileSync(site.configFile, example);
    const passwords = [...example.matchAll(/\$\{((\w+)_PASSWORD)\}/g)].map(([, name, who]) => [name, `for ${who}`]);
    const places = {
      SIEBEL_URL: site.siebel.url,
      LISTEN_ADDRESS: "127.0.0.1",
      MAIL_HOST: smtp.host,
      MAIL_PORT: smtp.port,
    };
    const env = { ...Object.fromEntries(passwords), ...places };
    const { intakeUrl, adminUrl } = await site.start(["--port", "0", "--admin-port", "0"], { env });

    const client = createHttpClient({ tls: { ca }, timeout: 30_000 });
    afterTest(() => client.close());
    async function call(username, password, method, url, data) {
      const reply = await client.request({ method, url, data, auth: { username, password } });
      expect(reply.status, String(reply.data)).to.be.within(200, 299);
      return JSON.parse(reply.data);
    }
    const tasks = MAILS.map(([fields], index) => sampleTask(`1-${index}`, { Sender: "a@example.org", ...fields }));
    await call("siebel", "for INTAKE", "POST", `${intakeUrl}/tasks`, tasks);
    for (const [index, [, group]] of MAILS.entries()) {
      expect(await site.fileIn(`1-${index}`, "waiting")).to.include(join(site.spool, group, "/"));
    }
    const queues = await call("admin", "for ADMIN", "GET", `${adminUrl}/api/queues`);
    expect(queues.map(({ name, waiting }) => [name, waiting])).to.have.deep.members(MAILS.map((mail) => [mail[2], 1]));

    // SUPPORT2 comes last, since that agent has the skills for all of SUPPORT1's mail too.
    for (const agent of ["SUPPORT1", "BILLING1", "SALES1", "LEAD1", "SUPPORT2"]) {
      const desk = (method, path, data) =>
        call(agent, `for ${agent}`, method, `${adminUrl}/api/agents/${agent}${path}`, data);
      await desk("PUT", "/ready", { ready: true });
      const theirs = tasks.filter((_, index) => MAILS[index][3] === agent).map(({ MediaURL }) => MediaURL);
      const offers = (await desk("GET", "")).tasks;
      expect(offers.map(({ task }) => task.MediaURL)).to.have.members(theirs);
      for (const { ticketId } of offers) await desk("POST", `/tasks/${encodeURIComponent(ticketId)}/accept`, {});
    }
    await until(() => tasks.every(({ MediaURL }) => site.siebel.statusOf(MediaURL) === "02"), "every task at 02");
  });
});
