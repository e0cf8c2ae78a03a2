import { getEventListeners } from "node:events";
import { expect } from "chai";
import { unlessAborted } from "../../src/base/abort.ts";

describe("a call that a signal may end", () => {
  it("leaves no listener on the signal, whether it succeeds or fails", async () => {
    const { signal } = new AbortController();
    await Promise.allSettled([
      unlessAborted(signal, () => Promise.resolve()),
      unlessAborted(signal, () => Promise.reject(new Error("no"))),
    ]);
    expect(getEventListeners(signal, "abort")).to.eql([]);
  });
});
