import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { forEachGently } from "../../src/base/each.ts";

function* numbers(count) {
  for (let number = 0; number < count; number++) yield number;
}

describe("forEachGently", () => {
  /** Runs 100 actions, four at a time, of which the sixth calls `atSixth`. */
  async function run(atSixth, signal) {
    const seen = { started: [], running: 0, most: 0 };
    const action = async (number) => {
      seen.started.push(number);
      if (number === 5) atSixth();
      seen.most = Math.max(seen.most, ++seen.running);
      await setImmediate();
      seen.running -= 1;
    };
    await forEachGently(numbers(100), action, { width: 4, signal }).catch((error) => (seen.error = error));
    return { ...seen };
  }

  it("starts the actions in order, and no more at a time than the width", async () => {
    expect(await run(() => {})).to.eql({ started: [...numbers(100)], running: 0, most: 4 });
  });

  it("lets the event loop turn between few actions, however wide it is and though none waits", async () => {
    const inTurn = [0];
    const done = forEachGently(numbers(20_000), async () => inTurn[inTurn.length - 1]++, { width: 64 });
    for (let left = 20_000; left > 0; inTurn.push(0)) left -= await setImmediate().then(() => inTurn.at(-1));
    await done;
    expect(Math.max(...inTurn)).to.be.within(1, 128);
  });

  it("starts none after a failure, and throws it once those under way have ended", async () => {
    const error = new Error("the sixth");
    const fail = () => {
      throw error;
    };
    expect(await run(fail)).to.eql({ started: [...numbers(6)], running: 0, most: 4, error });
  });

  it("starts none after an abort, and resolves once those under way have ended", async () => {
    const stop = new AbortController();
    expect(await run(() => stop.abort(), stop.signal)).to.eql({ started: [...numbers(6)], running: 0, most: 4 });
  });

  it("lets the event loop turn, even if no action waits", async () => {
    let done = 0;
    const doneAtFirstTurn = setImmediate().then(() => done);
    await forEachGently(numbers(1000), async () => (done += 1));
    expect(await doneAtFirstTurn).to.be.below(1000);
  });
});
