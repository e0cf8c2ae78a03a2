import { expect } from "chai";
import { checkMail } from "../../../src/monitoring/alerts/mail.ts";
import { configSchema } from "../../../src/settings.ts";
import { testCertificates } from "../../support/certificates.js";
import { startMailServer } from "../../support/mail-server.js";

const login = { username: "evtspool", password: "right-one", security: "auto" };
const onAuth = ({ password }, _session, done) =>
  password === login.password ? done(null, { user: "evtspool" }) : done(new Error("wrong password"));
const finding = (smtp) => checkMail({ smtp }).catch((error) => error.message);

describe("checking the mail setup", () => {
  it("logs in over STARTTLS to a server that it can trust, and sends nothing", async () => {
    const { ca, server } = await testCertificates();
    const { smtp, mails } = await startMailServer({ ...server, disabledCommands: [], onAuth });
    expect(await finding({ ...smtp, ...login, tls: { ca } })).to.include("accepts the login");
    expect(await finding({ ...smtp, ...login, tls: { ca }, password: "other" })).to.include("wrong password");
    expect(await finding({ ...smtp, ...login, tls: {} })).to.include("certificate");
    expect(mails).to.eql([]);
  });

  it("sends a password unencrypted only when told to", async () => {
    const { smtp } = await startMailServer({ allowInsecureAuth: true, onAuth });
    expect(await finding({ ...smtp, ...login })).to.include("STARTTLS");
    expect(await finding({ ...smtp, ...login, security: "none" })).to.include("accepts the login");
  });

  it("refuses half a setup", () => {
    const problem = (config) => configSchema.safeParse(config).error.issues[0].message;
    expect(problem({ groups: [{ name: "a", alertTo: "a@example.org" }] })).to.include("alerts.smtp.host");
    expect(problem({ alerts: { smtp: { host: "localhost" } } })).to.include("needs an address");
    expect(problem({ alerts: { to: "a@example.org, b@example.org" } })).to.include("as a list");
  });
});
