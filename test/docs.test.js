import { dirname, join, resolve } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { settingsBelow, settingsPage } from "../bin/settings-page.js";
import { outlineOf } from "../src/config/outline.ts";
import { configSchema } from "../src/settings.ts";
import { MOVES, STATES } from "../src/spool/states.ts";
import { createSite, projectRoot } from "./support/daemon.js";
import { sampleTask } from "./support/tasks.js";

const docs = join(projectRoot, "docs");
const read = (path) => fs.readFileSync(path, "utf8");
const pages = [
  join(projectRoot, "README.md"),
  ...fs
    .readdirSync(docs)
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(docs, name)),
];
const manual = pages.map(read).join("\n");

describe("the manual", () => {
  const settings = settingsBelow(outlineOf(configSchema));
  const keys = settings.map(({ key }) => key);
  const named = [...manual.matchAll(/`([\w.<>[\]]+)`/g)].map(([, text]) => text.replace(/<\w+>/g, "<name>"));

  it("has a description of every setting", () => {
    const leaves = settings.filter(({ outline }) => settingsBelow(outline).length === 0);
    expect(leaves.length).to.be.above(80);
    const bare = leaves.filter(({ outline }) => !outline.description).map(({ key }) => key);
    expect(bare, `add .describe("...") to the schema of ${bare.join(", ")}`).to.deep.equal([]);
  });

  it("has the reference that the schemas give", () => {
    expect(read(join(docs, "settings.md")), "docs/settings.md is stale: run `npm run docs:settings`").to.equal(
      settingsPage(),
    );
  });

  it("names no key that the config lacks", () => {
    const isKey = (text) =>
      /[.[]/.test(text) && !/\.(md|ts|js)$/.test(text) && text.split(/[.[]/)[0] in configSchema.shape;
    expect(named.filter((text) => isKey(text) && !keys.includes(text.replace(/\[\]$|\.<name>$/, "")))).to.deep.equal(
      [],
    );
  });

  it("has a row for every state", () => {
    for (const state of STATES) expect(read(join(docs, "states.md"))).to.include(`| \`.${state}\``);
  });

  it("draws every rename of the state table, and no other", () => {
    const [, diagram] = /```mermaid\n(.*?)```/s.exec(read(join(docs, "states.md")));
    const drawn = [...diagram.matchAll(/^ *(\w+) --> (\w+): \S/gm)].map(([, from, to]) => `${from} ${to}`);
    const moves = Object.entries(MOVES).flatMap(([from, targets]) => targets.map((to) => `${from} ${to}`));
    const toHold = moves.filter((move) => move.endsWith(" hold"));
    expect(toHold, "the text says: from any state").to.have.length(STATES.length - 1);
    expect(drawn.map((move) => move.replaceAll("_", "."))).to.have.members(
      moves.filter((move) => !toHold.includes(move)),
    );
  });

  it("gives the Inbound Receiver's three log messages as the source writes them", () => {
    const [, block] = /### Log messages\n.*?```text\n(.*?)\n```/s.exec(read(join(docs, "states.md")));
    const source = ["scheduler/retries.ts", "base/notices.ts"].map((path) => read(join(projectRoot, "src", path)));
    const joined = source.join("\n").replace(/` \+\s+`/g, "");
    const written = joined.match(/(?<=`)(Error invoking method |Event \S+ may have caused )[^`]*/g);
    expect(written).to.have.length(3);
    expect(block.replace(/\b(STEP|FILE|N)\b/g, "%").split("\n")).to.have.members(
      written.map((message) => message.replace(/\$\{.*?\}/g, "%")),
    );
  });

  it("has at most 21,000 words beside the generated settings, as wc -w counts them", () => {
    const written = pages.filter((page) => page !== join(docs, "settings.md"));
    expect(written.flatMap((page) => read(page).match(/\S+/g)).length).to.be.at.most(21_000);
  });

  it("links only to pages and headings that are there", () => {
    const anchors = (path) =>
      [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    const broken = pages.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
        .filter(([, file, anchor]) => {
          const target = file ? resolve(dirname(page), file) : page;
          return !fs.existsSync(target) || (anchor && !anchors(target).includes(anchor));
        })
        .map(([link]) => `${page}: ${link}`),
    );
    expect(broken).to.deep.equal([]);
  });

  it("has a router module that routes", async () => {
    const [, code] = /```js\n(\/\/ my-router\.mjs.*?)```/s.exec(read(join(docs, "modules.md")));
    const router = { type: "module", module: "./my-router.mjs" };
    const site = await createSite({ config: { router }, files: { "my-router.mjs": code } });
    await (await site.start()).post(sampleTask("1-A"));
    await site.untilEmpty();
    expect(site.siebel.statusesOf("1-A")).to.deep.equal(["01", "02"]);
  });
});
