import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { UserError } from "../src/base/errors.ts";
import { loadConfig } from "../src/settings.ts";
import { afterTest, scratchFolder } from "./support/cleanup.js";

function load(content, folder = scratchFolder()) {
  fs.writeFileSync(join(folder, "evtspool.yaml"), content);
  return loadConfig(join(folder, "evtspool.yaml"));
}

describe("the config", () => {
  it("has a default for every key, and binds loopback", async () => {
    const { intake, admin, router } = await load("# nothing yet\n");
    expect([intake.host, intake.port, admin.host, admin.port]).to.deep.equal(["127.0.0.1", 8080, "127.0.0.1", 8081]);
    expect(router.type).to.equal("builtin");
  });

  it("takes secrets from the environment and from files, paths from its own folder, and ids as text", async () => {
    const folder = scratchFolder();
    fs.writeFileSync(join(folder, "password"), "from a file\r\n");
    Object.assign(process.env, { TEST_PASSWORD: "a#b: c", TEST_PORT: "9000" });
    afterTest(() => delete process.env.TEST_PASSWORD && delete process.env.TEST_PORT);
    const config = await load(
      `siebel: { username: 00123, password: "\${TEST_PASSWORD}" }
intake: { port: "\${TEST_PORT}", username: siebel, password: { file: password } }
groups: [{ name: 2026, match: { Value1: 1E5 }, steps: [./step.js] }]`,
      folder,
    );
    expect(config.siebel).to.include({ username: "00123", password: "a#b: c" });
    expect(config.intake).to.include({ port: 9000, password: "from a file" });
    expect(config.groups[0]).to.deep.include({ name: "2026", match: { Value1: ["1E5"] } });
    expect(config.groups[0].steps[0].path).to.equal(join(folder, "step.js"));
  });

  it("reads the same from Notepad's UTF-16, and when it is pasted from a web page", async () => {
    const text = "siebel:\n  timeZone: Europe/Zurich\ngroups:\n  - name: Café\n";
    const clean = await load(text);
    expect(await load(Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"))).to.deep.equal(clean);
    expect(await load(`# A comment\n${text}spool: # nothing yet\n`.replaceAll("\n", "\r"))).to.deep.equal(clean);
    const pasted = await load(text.replace(/^ +|(?<=:) /gm, (spaces) => "\u00a0".repeat(spaces.length))).catch(
      (error) => error,
    );
    expect(pasted.message).to.match(/line 2: .*no-break space/);
  });

  const mistakes = {
    "siebel:\n  pasword: secret-1": /line 2: siebel: the key pasword is unknown: did you mean password\?/,
    "worker:\n  stepTimeout: 30": /line 2: worker\.stepTimeout: write a number and a unit/,
    "intake: { port: http }": /line 1: intake\.port: write a whole number/,
    "groups:\n  - name: ../up": /line 2: groups\[0\]\.name: use up to 64 letters/,
    "groups: [{ name: a }, { name: A }]": /groups\[1\]\.name: two groups have this name/,
    "groups:\n  - name: a\n    match: { Subjekt: x }": /line 3: .*did you mean Subject\?/,
    "groups:\n  - name: a\n    match: { Sender: *@example.com }": /starts with \* in quotes/,
    "siebel:\n  password: *secret-1": /line 2: .*starts with \* in quotes/,
    "siebel:\n  password: &secret-1": /line 2: .*starts with & in quotes/,
    "siebel:\n  password: |secret-1": /line 2: .*in single quotes/,
    "siebel:\n  password: !secret-1 more": /line 2: .*in single quotes/,
    "siebel:\n  password: !secret-1!": /line 2: .*in single quotes/,
    'siebel:\n  password: "\\Usecret-1"': /line 2: .*escape sequence.*in single quotes/,
    "siebel: { username: a, password: my,secret-1 }": /line 1: .*a comma has cut a value/,
    "siebel: { username: a, password: '${PASSWORD:-secret-1}' }": /line 1: .*has no default/,
    "groups:\n  - name: a\n    match:\n      Subject: #urgent*": /line 4: .*starts with # in quotes/,
    "groups:\n  - name: a\n    match:\n      Subject:": /groups\[0\]\.match\.Subject: it has no value/,
    "groups: [{ name: a, match: {} }]": /groups\[0\]\.match: give a field a pattern/,
    "router: { type: genesys }": /router\.type: write builtin, cisco or module/,
    "siebel: { username: a, password: '${NOT_SET_ANYWHERE}' }": /the environment variable NOT_SET_ANYWHERE is not set/,
    "siebel:\n\tpassword: secret-1": /line 2: this is not valid YAML/,
    "intake: { host: 0.0.0.0 }": /intake.*(password|allow)/,
  };
  for (const [text, message] of Object.entries(mistakes)) {
    it(`names the fix for ${JSON.stringify(text)}`, async () => {
      const error = await load(text).catch((thrown) => thrown);
      expect(error).to.be.instanceOf(UserError);
      expect(error.message).to.match(message).and.not.include("secret-1");
    });
  }
});
