import { expect } from "chai";
import { Broken } from "./invariants.js";
import { World } from "./world.js";

export const POLICIES = ["drops all", "keeps names only", "keeps bytes only", 1, 2];

/**
 * Runs `scenario` undisturbed, and then once for each of its disk calls with `trouble`, if any, at that call. Gives the
 * number of runs, and throws at the first that breaks a promise. `skips` picks syncs to leave out.
 */
export async function sweep(scenario, trouble, { policies = POLICIES, skips = () => false } = {}) {
  async function play(at, policy) {
    let where = "undisturbed";
    const decide = (number, call, path, text) => {
      if (number !== at) return skips(call, path, text) ? "skip" : undefined;
      where = `${trouble} at call ${at}, ${call} ${path}`;
      return trouble;
    };
    const world = new World({ trouble: decide, policy });
    try {
      await world.run(scenario);
    } catch (error) {
      error.message = `${where}; the power cut's policy is "${policy}": ${error.message}`;
      throw error;
    }
    return world.calls;
  }

  let runs = 0;
  for (const policy of policies) {
    const calls = await play(0, policy);
    for (let at = 1; trouble && at <= calls; at++, runs++) await play(at, policy);
  }
  return runs;
}

/** Passes only if the sweep breaks this very invariant. Any other error is thrown on. */
export async function expectToBreak(invariant, swept) {
  const broken = await swept.then(
    () => "nothing",
    (error) => (error instanceof Broken && error.invariant === invariant ? invariant : Promise.reject(error)),
  );
  expect(broken, "what broke").to.equal(invariant);
}

/** Declares the tests that every scenario gets. */
export function describeSweeps(scenarios) {
  for (const [name, scenario] of Object.entries(scenarios)) {
    describe(name, () => {
      it("survives a power cut", async () => expect(await sweep(scenario, "cut")).to.be.above(100));
      for (const code of ["ENOSPC", "EIO"]) {
        it(`survives ${code}`, async () => expect(await sweep(scenario, code, { policies: [3] })).to.be.above(20));
      }
    });
  }
}
