import { once } from "node:events";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { readBody } from "../../src/intake/body.ts";

describe("a request's body", () => {
  it("is received to its end while its reader lags, so that the sender's time does not run out", async () => {
    const request = Object.assign(Readable.from(Array(100).fill(Buffer.alloc(65_536, "a"))), { headers: {} });
    const body = await readBody(request, (source) => once(request, "end").then(() => text(source.text)));
    expect(body).to.have.length(100 * 65_536);
  });
});
