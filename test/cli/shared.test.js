import { expect } from "chai";
import { ageText } from "../../src/operations/words.ts";
import { fit, table } from "../../src/cli/shared/table.ts";

describe("the commands' output", () => {
  it("aligns and cuts wide characters by their columns", () => {
    expect(
      table(
        [
          ["日本", "1"],
          ["abc", "100"],
        ],
        1,
      ),
    ).to.eql(["日本    1", "abc   100"]);
    expect(fit("日本語の件名", 8)).to.equal("日本...");
  });

  it("gives an age in two units at most", () => {
    expect([0, 59_999, 3_600_000, 90_061_000].map(ageText)).to.eql(["0s", "59s", "1h", "1d 1h"]);
  });
});
