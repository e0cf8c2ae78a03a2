// Seeded random histories of the whole workflow. EVTSPOOL_SEEDS=5000 runs more of them than the default, and
// EVTSPOOL_SEEDS=17-17 one alone.
import { expect } from "chai";
import { watchEntries } from "./memory.js";
import { RandomHistory } from "./random-history.js";

const [LAST, FIRST = 1] = (process.env.EVTSPOOL_SEEDS ?? "300").split("-").map(Number).toReversed();
/** A full garbage collection takes longer than a history. */
const COLLECT_EVERY = 8;

/** Gives a line for each seed that fails. */
async function failuresOf(seeds, script) {
  const failures = [];
  for (const seed of seeds) {
    const history = new RandomHistory(seed);
    await history.world
      .run(() => script(history))
      .catch((error) => failures.push(`seed ${seed}, ${JSON.stringify(history.site)}: ${error.message}`));
  }
  return failures.join("\n");
}

describe("the workflow, in seeded random histories", () => {
  const seeds = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index);

  it("answers each task once unless it is removed, within limits and in time, and leaves the right status", async () => {
    expect(await failuresOf(seeds, (history) => history.play())).to.equal("");
  });

  it("gives the router's only place to no finished event whose file is deleted while a start counts it", async () => {
    expect(await failuresOf([3849], (history) => history.play())).to.equal("");
  });

  it("keeps to the router's rate when it looks for a ticket to withdraw", async () => {
    expect(await failuresOf([3307, 3460, 3924], (history) => history.play())).to.equal("");
  });

  it("takes over a reopened task though a power cut has brought back a finished file of it", async () => {
    expect(await failuresOf([25_635], (history) => history.play())).to.equal("");
  });

  it("keeps a removal though a copy made by hand has lines that a power cut took from the original", async () => {
    expect(await failuresOf([20_522, 29_883], (history) => history.play())).to.equal("");
  });

  it("does no more harm than is stated in the rarest of the windows that remain", async () => {
    expect(await failuresOf([4488, 5727, 6697, 8029, 11_081, 26_873], (history) => history.play())).to.equal("");
  });

  it("keeps nothing of an event in memory after a drain", async () => {
    const script = async (history) => {
      const kept = watchEntries(history.world);
      await history.play();
      const names = await kept();
      expect(names, `${names.join(" ")} left in memory`).to.have.length(0);
    };
    expect(
      await failuresOf(
        seeds.filter((_, index) => index % COLLECT_EVERY === 0),
        script,
      ),
    ).to.equal("");
  });
});
