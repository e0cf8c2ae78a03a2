import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { evtspool, projectRoot } from "../support/daemon.js";

const read = (path) => fs.readFileSync(join(projectRoot, path), "utf8");

/** The commands that do something, with their help: those under another are named by both words. */
async function commandsUnder(...words) {
  const { stdout, code } = await evtspool([...words, "--help"]);
  expect(code).to.equal(0);
  const list = stdout.split(/Commands:|\n {2}help /)[1];
  if (!list) return [{ name: words.join(" "), stdout }];
  const commands = [];
  for (const [, word] of list.matchAll(/^ {2}([a-z-]+)/gm)) commands.push(...(await commandsUnder(...words, word)));
  return commands;
}

describe("--help", function () {
  this.timeout(300_000);

  it("has an example for each command, and every option that the docs and the messages give it", async () => {
    const commands = await commandsUnder();
    expect(commands).to.have.length(32);
    const texts = ["docs", "src"]
      .flatMap((folder) =>
        fs.readdirSync(join(projectRoot, folder), { recursive: true }).map((name) => join(folder, name)),
      )
      .filter((path) => /\.(md|tsx?|service)$/.test(path))
      .map(read)
      .join("\n");
    for (const { name, stdout } of commands) {
      expect(stdout).to.match(new RegExp(`Examples?:\n +evtspool ${name} `));
      const [options] = stdout.split("Example");
      const uses = texts.match(new RegExp(`evtspool ${name} [^\n\`|]+`, "g")) ?? [];
      for (const use of uses)
        for (const option of use.match(/--[a-z-]+/g) ?? []) expect(options, use).to.include(option);
      if (name === "start" || name === "send-event") continue;
      const own = options.match(/--[a-z-]+/g).filter((option) => option !== "--help");
      for (const option of own) expect(read("docs/commands.md"), name).to.include(option);
    }
  });

  it("exits with 2 on a command that it does not know, and suggests one", async () => {
    expect(await evtspool(["staus"]))
      .to.include({ code: 2 })
      .and.property("stderr")
      .includes("status?");
  });
});
