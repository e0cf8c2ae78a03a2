import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { projectRoot } from "./support/daemon.js";

const read = (path) => fs.readFileSync(join(projectRoot, path), "utf8");

describe("the source", () => {
  it("keeps the API's schemas out of the browser's bundle", () => {
    expect(read("dist/web/app.js").includes("ZodError")).to.equal(false);
  });
});
