import { expect } from "chai";
import { LARGEST, startInSmallHeap } from "../support/largest.js";

describe("a 256 MB heap", function () {
  this.timeout(900_000);

  for (const [name, prepare] of Object.entries(LARGEST)) {
    it(`takes ${name}, of the largest size @volume`, async () => {
      const running = await startInSmallHeap();
      await prepare()(running);
      expect(await fetch(`${running.daemon.intakeUrl}/healthz`)).to.include({ status: 200 });
    });
  }
});
