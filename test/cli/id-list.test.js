import { expect } from "chai";
import fc from "fast-check";
import { BadInput } from "../../src/base/errors.ts";
import { readIdList } from "../../src/cli/shared/id-list.ts";

const read = (list, column) => readIdList(Buffer.from(list), column);

describe("a list of ids", () => {
  const forms = {
    "no last line break": ["1-A\n00123"],
    "CRLF, spaces and empty lines": ["\r\n 1-A\u200b \r\n\r\n\u00a000123\t\r\n"],
    "PowerShell's UTF-16": [Buffer.from("\ufeff1-A\r\n00123\r\n", "utf16le")],
    "a padded column": ['\ufeffsep=;\n"Media URL";;\n"1-A";;\n;;\n00123;;\n'],
    "comments and a fence": ['```\n# from the night shift, by "Id\n1-A\n00123\n```\n'],
    "a heading in its middle": ["1-A\nId\n00123"],
    "a title and a date above its heading": ["Open mail, by age\n2030-01-05\n\nROW_ID\n------\n1-A\n00123"],
    "commas, and cells that hold anything": ['Subject,Activity #\n"Hi, ""you""\r\n9-X,9-Y",1-A\n24" screen,00123'],
    "semicolons, and more commas than those": ["Cost, net, in €;Row Id\n1,5,0;1-A\n2,5,0;00123"],
    "tabs and empty cells": ['Activities\n\nOwner\tDue\tActivity #\n\t\t1-A\n"a\tb"\t\t="00123"'],
    "Windows-1252 beside the ids": [Buffer.from("Priorität;Id\nhöher;1-A\nmäßig;00123", "latin1")],
    "bars and a rule": ["| Owner | Id |\n|---|:--|\n| ann | 1-A |\n| ben | 00123 |"],
    "row numbers under #": ["#,Id\n1,1-A\n2,00123"],
    "a row that begins with #": ["Subject,Id\n#4711 again,1-A\n# seen by Ann, Ben\nHello,00123"],
    "its header on each page": ["Owner,Id\nann,1-A\n\nOwner,Id\nben,00123"],
    "other ids beside it": ["Contact Id,Id,MediaURL\n9-X,1,1-A\n9-Y,2,00123"],
    "the same id twice": ["Row Id,Activity #\n1-A,1-A\n00123,00123"],
    "a country that looks like a heading": ["Country,Id\nID,1-A\nID,00123"],
    "a heading that is named": ["Id;Vorgangs-Nr.\n1;1-A\n2;00123", "vorgangs-nr"],
    "one column and a heading that is named": ["My mail\nTicket no\n1-A\n00123", "Ticket no"],
    "a numbered column and no header": ["Meier, Ann;1-A\nBen;00123", "2"],
    "a numbered column under a title and a header": ["Late mail\nRef,Ref\n1-A,9-X\n00123,9-Y", "1"],
  };
  for (const [name, [list, column]] of Object.entries(forms)) {
    it(`is read with ${name}`, () => expect(read(list, column)).to.eql(["1-A", "00123"]));
  }

  it("may hold odd ids, and paths with spaces", () => {
    const path = "my spool/key accounts/20260101T000000000-00abcdef_1-A.crash";
    expect(read(`"a, ""b"""\n${path}\n"#1"\nx|y\n`)).to.eql(['a, "b"', path, "#1", "x|y"]);
  });

  const doubts = {
    "a second column and no header": ["1-A\n1-B,urgent\n", /Line 2 .+ --column/],
    "no heading that it knows": ["Contact Id,Ticket\n9-X,1-A", /Line 1 .+ --column/],
    "a first row that only seems a header": ["1-A,ID\n1-B,CH", /Line 1 .+ --column/],
    "two columns of ids": ["Id,Activity #\n1-A,1-A\n9-X,1-B", /Line 3 .+ columns 1 and 2.+ --column/],
    "a title that seems a header": ["Sorted by,Id\nId,Contact\n1-A,9-X", /Line 2 .+ second header/],
    "ids above the header": ["1-A,ann\nId,Owner\n1-B,ben", /Line 1 .+ above the header/],
    "a comma that shifts the columns": ['Subject,Id\n"a\nb",1-A\nOrder 1,2,1-B', /Line 4 .+ more than 2 cells/],
    "a shift into an empty column": ["Subject,Id,Note\nOrder 1,2,1-B,", /Line 2 .+ more than 3 cells/],
    "a row with no id": ["Subject,Id\nHi,1-A\nHello,", /Line 3 .+ no id in column 2/],
    "a total": ["Id,Hours\n1-A,2\nTotal,2", /Line 3 .+ no id in column 1/],
    "a quote that stays open": ['Id,Subject\n1-A,"Hi\n1-B,Hello', /Line 2 .+ double quote/],
    "a quote that swallows rows": ['Id,Subject\n1-A,"Hi\n1-B,"Hello"\n1-C,x', /Line 2 .+ double quote/],
    "a number that the spreadsheet rounded": ["Id;Owner\n1,23E+15;ann", /Line 2 .+ rounded/],
    "an id that is not in UTF-8": [Buffer.from("1-Ä", "latin1"), /Line 1 .+ UTF-8/],
    "a workbook's bytes": ["PK\x03\x04\x14\0", /not text.+ CSV/],
    "a heading that is not there": ["Id,Owner\n1-A,ann", /heading "Ticket"/, "Ticket"],
    "a column that is not there": ["Id,Owner\n1-A,ann", /Column 3 .+ no id/, "3"],
  };
  for (const [name, [list, message, column]] of Object.entries(doubts)) {
    it(`is refused with ${name}`, () => expect(() => read(list, column)).to.throw(BadInput, message));
  }

  it("gives the ids' column of any table that a spreadsheet writes", () => {
    const cell = fc.string({ unit: fc.constantFrom(...Array.from(' ,;\t|"\n#-=aé'), "9-X", "Id"), maxLength: 5 });
    const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 4 });
    const property = fc.property(
      rows,
      fc.constantFrom(...Array.from(",;\t|")),
      fc.nat(2),
      (given, separator, column) => {
        const quote = (text) =>
          /["\n]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
        const ids = given.map((_, n) => `1-${n}A`);
        const table = [["Subject", "Note"], ...given].map((row, n) => row.toSpliced(column, 0, ids[n - 1] ?? "Row Id"));
        expect(read(table.map((row) => row.map(quote).join(separator)).join("\r\n"))).to.eql(ids);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
