import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { projectRoot } from "./support/daemon.js";

const read = (path) => fs.readFileSync(join(projectRoot, path), "utf8");
const sources = fs
  .readdirSync(join(projectRoot, "src"), { recursive: true, encoding: "utf8" })
  .filter((name) => /\.tsx?$/.test(name))
  .map((name) => ({ name, text: read(`src/${name}`) }));

describe("the source", () => {
  it("keeps the API's schemas out of the browser's bundle", () => {
    expect(read("dist/web/app.js").includes("ZodError")).to.equal(false);
  });

  it("gives no two types one name", () => {
    const names = sources.flatMap(({ text }) => text.match(/(?<=^(export )?(type|interface|class) )\w+/gm) ?? []);
    expect(names.length).to.be.above(200);
    expect(names.filter((name, index) => names.indexOf(name) !== index)).to.eql([]);
  });

  it("uses no particular router outside routers/, apart from the types and words of what the pages show", () => {
    const outside = sources.filter(({ name }) => !name.startsWith("routers/"));
    const users = outside.filter(({ text }) => /routers\/(cisco|builtin)\/(?!(views|words)\.ts)/.test(text));
    expect(users.map(({ name }) => name)).to.eql([]);
  });
});
