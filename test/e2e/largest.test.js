import { expect } from "chai";
import { LARGEST, startInSmallHeap } from "../support/largest.js";

describe("a 256 MB heap", function () {
  this.timeout(900_000);

  // Each takes a minute or more. The benchmark runs the other forms, and fails as these do.
  for (const name of ["three SOAP requests at once, twice", "a snapshot of 10,000 long records"]) {
    it(`takes ${name}, of the largest size @volume`, async () => {
      const running = await startInSmallHeap();
      await LARGEST[name]()(running);
      expect(await fetch(`${running.daemon.intakeUrl}/healthz`)).to.include({ status: 200 });
    });
  }
});
