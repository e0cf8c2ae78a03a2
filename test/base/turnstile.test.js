import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { Turnstile } from "../../src/base/turnstile.ts";

describe("a turnstile", () => {
  it("begins its number of actions in each turn, in order, and the first ones at once", async () => {
    const [turnstile, begun] = [new Turnstile(3), []];
    const add = (number) => turnstile.pass(async () => begun.push(number));
    const all = [0, 1, 2, 3, 4, 5, 6].map(add);
    expect(begun).to.eql([0, 1, 2]);
    await setImmediate();
    all.push(add(7));
    expect(begun).to.eql([0, 1, 2, 3, 4, 5]);
    expect(await Promise.all(all)).to.eql([1, 2, 3, 4, 5, 6, 7, 8]);
  });
});
