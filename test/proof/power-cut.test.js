import { expect } from "chai";
import { afterAKill, scenarios } from "./scenarios.js";
import { describeSweeps, sweep } from "./sweep.js";

describe("at every disk call", () => {
  describeSweeps(scenarios);

  for (const [name, scenario] of Object.entries(afterAKill)) {
    for (const trouble of ["kill", "EIO"]) {
      it(`${name} that is repeated after ${trouble} survives the next power cut`, async () => {
        expect(await sweep(scenario, trouble, { policies: ["drops all", "keeps names only"] })).to.be.above(40);
      });
    }
  }

  for (const code of ["EPERM", "EBUSY"]) {
    it(`rides out the ${code} of a virus scanner`, async () => {
      expect(await sweep((world) => scenarios.route(world), code, { policies: [3] })).to.be.above(20);
    });
  }
});
