import { expect } from "chai";
import { LARGEST, startInSmallHeap } from "../support/largest.js";

describe("a 256 MB heap", function () {
  this.timeout(900_000);

  // These are slow. The benchmark runs the other forms, sends each request twice, and fails as these do.
  for (const name of ["three SOAP requests at once", "a snapshot of 10,000 long records"]) {
    it(`takes ${name}, of the largest size @volume`, async () => {
      const running = await startInSmallHeap();
      await LARGEST[name]()({ ...running, twice: false });
      expect(await fetch(`${running.daemon.intakeUrl}/healthz`)).to.include({ status: 200 });
    });
  }
});
