import { expect } from "chai";
import { readIdList } from "../../src/cli/shared/id-list.ts";
import { ageText } from "../../src/operations/words.ts";
import { fit, table } from "../../src/cli/shared/table.ts";

describe("a list of ids", () => {
  const forms = {
    "no last line break": Buffer.from("1-A\n00123"),
    "CRLF, spaces and empty lines": Buffer.from("\r\n 1-A \r\n\r\n00123\t\r\n"),
    "PowerShell's UTF-16": Buffer.from("\ufeff1-A\r\n00123\r\n", "utf16le"),
    "a spreadsheet's column": Buffer.from('\ufeffsep=;\n"Media URL";;\n"1-A";;\n;;\n00123;;\n'),
    "comments and a fence": Buffer.from("```\n# from the night shift\n1-A\n00123\n```\n"),
  };
  for (const [name, bytes] of Object.entries(forms)) {
    it(`is read with ${name}`, () => expect(readIdList(bytes)).to.eql(["1-A", "00123"]));
  }

  it("may hold odd ids in quotes, and paths with spaces", () => {
    const path = "my spool/key accounts/20260101T000000000-00abcdef_1-A.crash";
    expect(readIdList(Buffer.from(`"a, ""b"""\n${path}\n`))).to.eql(['a, "b"', path]);
  });

  it("is refused with a second column, which would otherwise pass for an id", () => {
    expect(() => readIdList(Buffer.from("1-A\n1-B,urgent\n"))).to.throw(/Line 2 .+ one column/);
  });
});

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
