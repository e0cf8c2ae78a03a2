import { expect } from "chai";
import { readTeam } from "../../../src/routers/builtin/team-csv.ts";
import { adminCaller, basic, builtinSite, parseBuiltin, serveAdmin } from "../../support/builtin.js";

const config = { agents: [{ id: "fixed", skills: ["billing"] }], queues: { German: { skills: ["german"] } } };

async function createRig() {
  const site = await builtinSite(config);
  const admin = await serveAdmin(site, { password: "secret" });
  const team = () =>
    site.router.agents().map(({ id, name, skills, capacity }) => `${id} ${name} ${skills} ${capacity["*"]}`);
  return { site, admin, team, call: adminCaller(admin.url, basic("admin", "secret")) };
}

describe("the team", () => {
  it("takes new and changed agents at once, keeps them through reloads and restarts, and lets them go", async () => {
    const { site, admin, team, call } = await createRig();
    await site.add("A", { selector: "German" });
    await call("PUT", "/api/agents/new", { name: "Night Desk", capacity: 2, password: "a long password" });
    const own = adminCaller(admin.url, basic("NEW", "a long password"));
    await own("PUT", "/api/agents/new/ready", { ready: true });
    expect(site.offered("new")).to.eql([]);
    await call("PUT", "/api/agents/NEW", { skills: ["German"] });
    await own("POST", "/api/agents/new/tasks/A/accept");
    site.router.reconfigure(parseBuiltin(config));
    expect(team()).to.eql(["fixed fixed billing 1", "new Night Desk german 2"]);

    expect((await call("DELETE", "/api/agents/new")).body.agents[0].effect).to.equal("removed");
    expect([site.accepted("new"), site.router.desk("new").agent.reason]).to.eql([["A"], "removed"]);
    await call("PUT", "/api/agents/new", {});
    expect((await own("GET", "/api/me")).status).to.equal(401);
    const changes = admin.audited.map(({ action }) => action).filter((action) => /^(agent|user)-/.test(action));
    expect(changes).to.eql(["agent-add", "user-change", "agent-change", "agent-remove", "agent-add"]);
    await site.restart();
    expect([team(), site.accepted("new")]).to.eql([["fixed fixed billing 1", "new new  1"], ["A"]]);
  });

  it("leaves the config's agents, and the passwords of other roles, alone", async () => {
    const { admin, team, call } = await createRig();
    await admin.directory.change(({ users }) =>
      users.push({ name: "boss", role: "administrator", passwordHash: "kept", since: "" }),
    );
    for (const [method, id, body, status] of [
      ["PUT", "FIXED", { capacity: 5 }, 409],
      ["DELETE", "fixed", undefined, 409],
      ["PUT", "Boss", { password: "a long password" }, 409],
      ["PUT", "new", { password: "short" }, 400],
      ["PUT", "new", { capacity: 101 }, 400],
      ["PUT", "a:b", {}, 400],
      ["DELETE", "nobody", undefined, 404],
    ])
      expect((await call(method, "/api/agents/".concat(id), body)).status, id).to.equal(status);
    expect([team(), admin.directory.user("boss").passwordHash]).to.eql([["fixed fixed billing 1"], "kept"]);
  });

  it("is imported all or not at all, after a dry run", async () => {
    const { site, team, call } = await createRig();
    const post = async (text, query = "") => (await call("POST", `/api/team/import${query}`, text)).body;
    const effects = ({ agents }) => agents.map(({ id, effect }) => `${id} ${effect}`);
    const file = "id,skills,capacity,Phone\nfixed,Billing,1,\na,german,2,1\nb,,,2\n";
    const dry = await post(file, "?dryRun=true");
    expect([effects(dry), dry.ignored, team().length]).to.eql([
      ["fixed unchanged", "a added", "b added"],
      ["Phone"],
      1,
    ]);
    expect((await post(`${file}c,,many,\n,,1,\nA,,,\n`)).error.match(/^Line \d+/gm)).to.eql([
      "Line 5",
      "Line 6",
      "Line 7",
    ]);
    expect((await post(file.replace("Billing", "sales"))).error).to.match(/^Line 2: "fixed" is in the config/);
    const { write } = site.store;
    site.store.write = () => Promise.reject(new Error("the disk is full"));
    await post(file);
    site.store.write = write;
    expect(team()).to.have.length(1);

    await post(file);
    expect(effects(await post("Login;Name\na;Day Desk\n", "?removeOthers=true"))).to.eql(["a changed", "b removed"]);
    expect(team()).to.eql(["fixed fixed billing 1", "a Day Desk german 2"]);
  });
});

describe("a team's file", () => {
  const expected = [
    { id: "007", name: "Büro, Nord", skills: ["billing", "german"], capacity: { "*": 2 } },
    { id: "B", name: "", skills: [], capacity: { "Email - Inbound": 3, "*": 1 } },
  ];
  const plain = 'id,name,skills,capacity\n007,"Büro, Nord","billing, German",2\nB,,,"Email - Inbound: 3; *: 1"\n';
  const tabs = "id\tname\tskills\tcapacity\n007\tBüro, Nord\tbilling|german\t2\nB\t\t\tEmail - Inbound=3, 1\n";
  for (const [saved, bytes] of Object.entries({
    "with commas": Buffer.from(plain),
    "as Excel's CSV UTF-8": Buffer.from(`\ufeff${plain.replaceAll("\n", "\r\n")}`),
    "as Unicode text": Buffer.from(`\ufeff${tabs}`, "utf16le"),
    "with semicolons, a title, empty rows and other headings": Buffer.from(
      'sep=;\nTeam North;;;\n;;;\n Capacity ;Agent ID;Full name;SKILLS\n2,00;="007";Büro, Nord;"billing\ngerman"\n;;;\n"Email - Inbound: 3; *: 1";B;;\n',
    ),
  }))
    it(`is read ${saved}`, () =>
      expect(readTeam(bytes).agents.map(({ line: _line, ...rest }) => rest)).to.eql(expected));

  for (const [bytes, cause] of [
    [Buffer.from(plain, "latin1"), /^Line 2: .*CSV UTF-8/],
    [Buffer.from("PK\x03\x04\0\0"), /not text/],
    [Buffer.from("a,billing\n"), /heading "id"/],
    [Buffer.from("id,skils\na,billing\n"), /"skils" is unknown/],
    [Buffer.from("id,Skill 1,Skill 2\na,billing,german\n"), /"Skill 1" is unknown/],
    [Buffer.from("id,skills\na,billing,german\n"), /^Line 2: it has more cells/],
    [Buffer.from("id,skills,\n\na,billing,german\n"), /^Line 3: it has more cells/],
    [Buffer.from("id,capacity\na,1\nTotal,1\n"), /^Line 3: .*total/],
    [Buffer.from("id,skills\na,#N/A\n#REF!,billing\n"), /^Line 2: .*formula.*\nLine 3: .*formula/],
    [Buffer.from("id,capacity\n1.2E+11,1\n"), /^Line 2: .*rounded/],
    [Buffer.from('id,name\na,"Night\nb,Day\n'), /^Line 2 .*double quote/],
    [Buffer.from("id,name\n"), /no agent/],
  ])
    it(`is refused with ${cause.source}`, () => expect(() => readTeam(bytes)).to.throw(cause));
});
