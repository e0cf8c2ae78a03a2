// The real engine on the simulated disk and clock, so that hours take a moment.
import { expect } from "chai";
import { ROOT, World } from "../proof/world.js";
import { ids } from "../support/ledger-site.js";
import { inState } from "./slow-world.js";

const MINUTE = 60_000;
const inWorld = (script) => () => new World().run(script);

describe("the scheduler", () => {
  it(
    "backs off from 5 s to at most 5 minutes, while the file stops growing",
    inWorld(async (world) => {
      const tries = [];
      world.step = async () => {
        tries.push(world.now());
        throw new Error("no");
      };
      await world.open("A");
      await world.until(() => tries.length === 12 && inState(world, "error").length > 0);
      const size = () => world.disk.bytesOf(`${ROOT}/${world.files()[0]}`).length;
      const before = size();
      await world.until(() => tries.length === 14 && inState(world, "error").length > 0);
      const gaps = tries.slice(1).map((time, n) => time - tries[n]);
      expect(gaps[0]).to.be.within(5000, 6000);
      expect(gaps[1]).to.be.within(10_000, 12_000);
      expect(Math.max(...gaps)).to.be.within(4 * MINUTE, 5 * MINUTE);
      expect(size()).to.equal(before);
    }),
  );

  it(
    "runs a quiet group's task while another group's backlog hangs, and each group oldest first",
    inWorld(async (world) => {
      const started = [];
      world.router.instant = true;
      world.step = ({ MediaURL }) => (MediaURL === "quiet" ? undefined : new Promise(() => started.push(MediaURL)));
      for (const id of ids(80)) await world.open(id);
      await world.open("quiet", { Value1: "sales" });
      const before = world.now();
      await world.until(() => world.siebel.status.get("quiet") === "02");
      expect(world.now()).to.equal(before);
      expect(started).to.deep.equal(ids(64));
    }),
  );

  it(
    "runs suspects' steps one at a time beside other events, and a strike outlasts an error",
    inWorld(async (world) => {
      world.router.instant = true;
      world.step = () => new Promise(() => {});
      for (const id of ["A", "B"]) await world.open(id);
      await world.until(() => inState(world, "xevt").length === 2);
      const seen = [];
      world.step = async ({ MediaURL }, { alone }) => {
        const suspects = inState(world, "retry.xevt").map((name) => name.split("_")[1]);
        seen.push(alone ? suspects.join(" ") : MediaURL);
        if (seen.length > 1) return;
        await world.open("C");
        await world.until(() => world.siebel.statusOf("C") === "02");
        throw new Error("not yet");
      };
      world.crash("kill");
      await world.drain();
      expect(seen).to.deep.equal(["A.retry.xevt", "C", "B.retry.xevt", "A.retry.xevt"]);
    }),
  );

  it(
    "blames an event that keeps failing while Siebel answers its probes, and lets the others pass",
    inWorld(async (world) => {
      world.router.instant = true;
      world.siebel.lockRow("bad");
      await world.open("bad");
      await world.until(() => inState(world, "paused").length + inState(world, "error").length > 0);
      await world.open("good");
      await world.until(() => inState(world, "error").length > 0 && world.files().length === 1);
      expect(Object.fromEntries(world.siebel.status)).to.deep.equal({ bad: "00", good: "02" });
    }),
  );

  it(
    "holds a router to its rate, with the excess waiting at 01 and going oldest first",
    inWorld(async (world) => {
      const connect = world.router.connect.bind(world.router);
      const submits = [];
      world.router.connect = (...given) => {
        const router = connect(...given);
        const submit = (ticket) => (submits.push([ticket.task.MediaURL, world.now()]), router.submit(ticket));
        return { ...router, submit, limits: { perSecond: 2 } };
      };
      for (const id of ids(10)) await world.open(id);
      await world.until(() => inState(world, "waiting").length === 10);
      expect([...world.siebel.status.values()]).to.deep.equal(Array(10).fill("01"));
      await world.until(() => submits.length === 10);
      expect(submits.map(([id]) => id)).to.deep.equal(ids(10));
      for (let n = 2; n < 10; n++) expect(submits[n][1] - submits[n - 2][1]).to.be.within(1000, 1500);
    }),
  );
});
