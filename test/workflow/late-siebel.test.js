// The real engine on the simulated disk and clock, with a Siebel that others write to and whose commits come late.
import { expect } from "chai";
import { pathOfFirst, reconciled, renameFirst, reopen, settlesAt, statesAtRouter } from "../proof/late-scenarios.js";
import { limitRouter } from "../proof/router-limits.js";
import { ROOT, World } from "../proof/world.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const routed = { type: "routed", agentId: "agent-1" };
const accepted = { ...routed, open: true };
const transferred = { type: "returned", reason: "REROUTE", agentId: "agent-1" };
const CHANGED = { Subject: "It has still not come" };

/** `script` begins once the start's snapshot is over. */
const inWorld = (script, { settings, prepare } = {}) =>
  function () {
    const world = new World({ settings });
    Object.assign(world.siebel, { callMs: 300, listsTasks: true });
    prepare?.(world);
    return world.run(() => world.pass(5 * SECOND).then(() => script(world)));
  };

const sync = async (world) => (await world.up()).engine.reconciliation.sync();
const troubles = (world) => world.noticed.filter(({ type }) => type === "trouble");
const allAt = (tasks, status) => Object.fromEntries(tasks.map((id) => [id, status]));

async function waiting(world, id = "A") {
  await world.open(id);
  await world.until(() => world.files().some((name) => name.endsWith(`_${id}.waiting`)));
  return world.router.live(id);
}

async function restart(world) {
  world.crash("kill");
  await world.pass(10 * SECOND);
}

describe("a NewTask for a task that an agent has taken", () => {
  // Each place calls `take` and then `change`, in which Siebel reopens the task or does not. That gives the sending.
  const beforeThe02 = {
    async "while our 02 waits in an outage"(world, take, change) {
      world.siebel.down = true;
      await take();
      await change()();
      await world.pass(20 * SECOND);
      world.siebel.down = false;
    },
    async "before a crash, after which our 02 is still to be sent"(world, take, change) {
      world.siebel.down = true;
      await take();
      await change()();
      world.crash();
      world.siebel.down = false;
    },
  };
  const afterThe02 = {
    async "while the reply to our 02 is on its way"(world, take, change) {
      world.siebel.callMs = 6 * SECOND;
      await take();
      await world.until(() => world.siebel.statusOf("A") === "02");
      await change()();
    },
    async "before a crash that takes the reply to our 02"(world, take, change) {
      await afterThe02["while the reply to our 02 is on its way"](world, take, change);
      world.crash();
    },
    async "some time after a crash that takes the reply to our 02"(world, take, change) {
      world.siebel.callMs = 6 * SECOND;
      await take();
      await world.until(() => world.siebel.statusOf("A") === "02");
      world.crash();
      world.siebel.callMs = 300;
      const send = change();
      await world.pass(10 * SECOND);
      await send();
    },
  };
  const crossing = {
    async "while our 02 is slow"(world, take, change) {
      const slow = world.siebel.holdUpdate("A", "02");
      await take();
      await change()();
      await world.pass(5 * SECOND);
      slow.commit();
    },
    async "just after our slow 02"(world, take, change) {
      const slow = world.siebel.holdUpdate("A", "02");
      await take();
      const send = change();
      slow.commit();
      await world.pass(2 * SECOND);
      await send();
    },
    async "while our 02 is slow, and then the daemon dies"(world, take, change) {
      const slow = world.siebel.holdUpdate("A", "02");
      await take();
      await change()();
      world.crash();
      slow.commit();
    },
  };

  function play(place, outcome, { reopens, fields, after = 0 }, answers, check = () => {}) {
    return inWorld(async (world) => {
      const contact = await waiting(world);
      await world.pass(after);
      const take = () => (void world.router.act(contact, outcome), world.pass(SECOND));
      await place(world, take, () => (reopens ? reopen(world, "A", fields) : () => world.send("A", fields)));
      // An open ticket stays open meanwhile.
      await world.pass(MINUTE);
      await settlesAt(world, { A: "02" }, Array(answers).fill("A"));
      check(world);
    });
  }

  function expectReason(world) {
    const facts = world.historyOf("A").flatMap((record) => record.facts);
    expect(JSON.stringify(facts), "a line that says why").to.match(/repeat|"settled","status":"02"/);
  }

  for (const [kind, outcome] of Object.entries({ "a closed ticket": routed, "an open ticket": accepted })) {
    describe(`with ${kind}`, () => {
      for (const [name, place] of Object.entries({ ...beforeThe02, ...afterThe02 })) {
        it(`is routed if it is a reopen, however alike, ${name}`, play(place, outcome, { reopens: true }, 2));
      }
      for (const [name, place] of Object.entries(beforeThe02)) {
        const stale = { fields: CHANGED, after: 2 * MINUTE };
        it(`is not routed if it is stale, however late and unlike, ${name}`, play(place, outcome, stale, 1));
      }
      for (const [name, place] of Object.entries({ ...afterThe02, ...crossing })) {
        it(`is not routed if it is stale, ${name}`, play(place, outcome, {}, 1));
      }
      for (const [name, place] of Object.entries(crossing)) {
        describe(`whose 00 is overwritten ${name}`, () => {
          it("is routed if its fields differ", play(place, outcome, { reopens: true, fields: CHANGED }, 2));
          it("is routed over a minute after our 01", play(place, outcome, { reopens: true, after: 61 * SECOND }, 2));
          it("otherwise ends with a line that says why", play(place, outcome, { reopens: true }, 1, expectReason));
        });
      }
      const longAfter = async (world, take, change) => {
        await take();
        await world.pass(20 * MINUTE);
        await change()();
      };
      it("is routed if it is a reopen long after our 02", play(longAfter, outcome, { reopens: true }, 2));
      it("is not routed if it is stale long after our 02", play(longAfter, outcome, { fields: CHANGED }, 1));
    });
  }
});

describe("a task that is opened anew after an update with no answer, and held before its first step", () => {
  for (const crash of [undefined, "kill", "cut"]) {
    const script = async (world) => {
      world.siebel.repliesToLose = 1;
      await world.router.act(await waiting(world), routed);
      await world.drain();
      const { destinations } = world.process.engine.parts.scheduler;
      destinations.setPaused(["siebel"]);
      await reopen(world, "A")();
      renameFirst(world, "hold");
      destinations.setPaused([]);
      await world.until(() => world.siebel.statusOf("A") === "01");
      if (crash) world.crash(crash);
      await world.pass(MINUTE);
      renameFirst(world, "evt");
      await settlesAt(world, { A: "02" }, ["A", "A"]);
    };
    it(
      `is routed at its release, though it was set to 01 meanwhile${crash ? `, before a ${crash}` : ""}`,
      inWorld(script),
    );
  }
});

describe("a 02 whose batch has timed out", () => {
  it(
    "is not sent again over the 00 of a reopen",
    inWorld(async (world) => {
      const contacts = await Promise.all([waiting(world, "A"), waiting(world, "B")]);
      const lost = world.siebel.holdUpdate("A", "02");
      for (const contact of contacts) void world.router.act(contact, routed);
      await world.pass(SECOND);
      expect(lost.rows).to.have.length(2);
      await reopen(world, "A")();
      await settlesAt(world, { A: "02", B: "02" }, ["A", "A", "B"]);
    }),
  );
});

describe("an update that times out and commits late", () => {
  const endings = {
    "02": (world, id) => world.agent(id),
    "03": (world, id) => world.until(() => world.router.live(id)).then(() => world.remove(id)),
  };
  const commits = {
    "with no restart": async (_, late) => late.commit(),
    "just before a restart": async (world, late) => (late.commit(), await world.pass(1), restart(world)),
    "after a restart": async (world, late) => (await restart(world), late.commit()),
  };

  for (const [status, end] of Object.entries(endings)) {
    for (const [when, commit] of Object.entries(commits)) {
      for (const [company, tasks] of Object.entries({ alone: ["A"], "in a batch": ["A", "B", "C"] })) {
        it(
          `is put right: a 01 after our ${status}, ${company}, ${when}`,
          inWorld(async (world) => {
            const late = world.siebel.holdUpdate("A", "01");
            await Promise.all(tasks.map((id) => world.open(id).then(() => end(world, id))));
            await world.drain();
            await commit(world, late);
            await settlesAt(world, allAt(tasks, status), status === "02" ? tasks : []);
            expect(late.rows.map(({ id, from }) => [id, from])).to.deep.equal(tasks.map((id) => [id, status]));
            expect(world.router.contacts).to.have.length(tasks.length);
          }),
        );
      }
    }
  }

  it(
    "does not hide a reopen that a snapshot has seen just before it",
    inWorld(async (world) => {
      const late = world.siebel.holdUpdate("A", "01");
      await world.open("A");
      await world.agent("A");
      await world.drain();
      await reconciled(world);
      reopen(world, "A");
      const syncing = sync(world);
      await world.until(() => world.files().length > 0);
      late.commit();
      await syncing;
      await settlesAt(world, { A: "02" }, ["A", "A"]);
      expect(late.rows[0].from).to.equal("00");
    }),
  );

  for (const [when, commit] of Object.entries(commits)) {
    it(
      `is put right: a 01 after the 02 of a ticket that is still open, ${when}`,
      inWorld(async (world) => {
        const late = world.siebel.holdUpdate("A", "01");
        await world.open("A");
        await world.agent("A", accepted);
        await world.until(() => world.siebel.statusOf("A") === "02");
        await world.pass(SECOND);
        await commit(world, late);
        await reconciled(world);
        expect(world.siebel.statusesOf("A")).to.deep.equal(["01", "02", "01", "02"]);
        await settlesAt(world, { A: "02" }, ["A"]);
      }),
    );

    /** `overtake` leaves A waiting for an agent at 01, while `status` is still on its way. */
    const staysOffered = (status, overtake, answered) =>
      inWorld(async (world) => {
        const late = world.siebel.holdUpdate("A", status);
        await waiting(world);
        await overtake(world, () => world.until(() => world.siebel.statusOf("A") === status));
        await world.until(() => world.router.contacts.length === 2);
        await world.pass(SECOND);
        await commit(world, late);
        await reconciled(world);
        expect(late.rows[0].from).to.equal("01");
        expect([statesAtRouter(world, "A"), world.siebel.statusOf("A")]).to.deep.equal([["over", "queued"], "01"]);
        await settlesAt(world, { A: "02" }, answered);
      });
    const transfer = async (world, set) => {
      await world.agent("A", accepted).then(set);
      await world.agent("A", transferred);
    };
    const takeAndReopen = async (world, set) => {
      await world.agent("A").then(set);
      await world.drain();
      await world.open("A", CHANGED);
    };
    const removeAndReopen = async (world, set) => {
      await world.remove("A").then(set);
      await world.drain();
      await world.open("A", CHANGED);
    };
    it(`is put right: a 02 after a transfer's 01, ${when}`, staysOffered("02", transfer, ["A"]));
    it(`is put right: a 02 after the next round's 01, ${when}`, staysOffered("02", takeAndReopen, ["A", "A"]));
    it(`is put right: a 03 after the next round's 01, ${when}`, staysOffered("03", removeAndReopen, ["A"]));
  }

  it(
    "is put right though the daemon died before the time-out",
    inWorld(async (world) => {
      const late = world.siebel.holdUpdate("A", "01");
      await world.open("A");
      await world.until(() => late.rows);
      world.crash();
      await world.agent("A");
      await world.drain();
      late.commit();
      await settlesAt(world, { A: "02" }, ["A"]);
    }),
  );

  it(
    "is put right though the daemon died before the time-out, and its file was then requeued by hand",
    inWorld(async (world) => {
      const late = world.siebel.holdUpdate("A", "01");
      await world.open("A");
      await world.until(() => late.rows);
      world.siebel.down = true;
      await restart(world);
      const path = `${ROOT}/${world.files()[0]}`;
      world.disk.move(path, path.replace(/\.[a-z.]+$/, ".hold"));
      await world.pass(MINUTE);
      world.disk.move(`${ROOT}/${world.files()[0]}`, path.replace(/\.[a-z.]+$/, ".evt"));
      await world.pass(MINUTE);
      world.siebel.down = false;
      await world.agent("A");
      await world.drain();
      late.commit();
      await settlesAt(world, { A: "02" }, ["A"]);
    }),
  );

  it(
    "is put right though Siebel refuses its lists",
    inWorld(async (world) => {
      world.siebel.faults.QueryTaskByStatus = "SBL-DAT-00500";
      const late = world.siebel.holdUpdate("A", "01");
      await world.open("A");
      await world.agent("A");
      await world.drain();
      late.commit();
      await settlesAt(world, { A: "02" }, ["A"]);
    }),
  );

  it(
    "does not let a stale repeat be routed on its 01",
    inWorld(async (world) => {
      const late = world.siebel.holdUpdate("A", "01");
      await world.open("A");
      await world.agent("A");
      await world.drain();
      late.commit();
      await world.pass(SECOND);
      await world.send("A");
      await settlesAt(world, { A: "02" }, ["A"]);
    }),
  );

  it(
    "does not hide a reopen under its 01",
    inWorld(async (world) => {
      const late = world.siebel.holdUpdate("A", "01");
      await world.open("A");
      await world.agent("A");
      await world.drain();
      const send = reopen(world, "A", CHANGED);
      late.commit();
      await world.pass(SECOND);
      await send();
      await settlesAt(world, { A: "02" }, ["A", "A"]);
    }),
  );

  for (const { what, fields, answered } of [
    { what: "does not hide a reopen", fields: CHANGED, answered: ["A", "A"] },
    { what: "does not let a stale repeat be routed", answered: ["A"] },
  ]) {
    it(
      `${what} under its 01 while our 02 has no answer`,
      inWorld(async (world) => {
        const [late, slow] = [world.siebel.holdUpdate("A", "01"), world.siebel.holdUpdate("A", "02")];
        await world.open("A");
        await world.agent("A");
        await world.until(() => slow.rows);
        await (fields ? reopen(world, "A", fields)() : world.send("A"));
        late.commit();
        await settlesAt(world, { A: "02" }, answered);
      }),
    );
  }
});

describe("what Siebel does without a word", () => {
  const looks = {
    "the periodic reconciliation": reconciled,
    sync: (world) => sync(world).then(() => world.pass(5 * SECOND)),
    "a start": restart,
  };
  const ends = {
    "set to 03": { end: (siebel) => siebel.setStatus("A", "03"), statuses: { A: "03" } },
    deleted: { end: (siebel) => siebel.delete("A"), statuses: {} },
  };

  for (const [by, look] of Object.entries(looks)) {
    for (const [what, { end, statuses }] of Object.entries(ends)) {
      it(
        `an activity that is ${what} is withdrawn by ${by}, and its neighbour stays`,
        inWorld(async (world) => {
          await Promise.all([waiting(world, "A"), waiting(world, "B")]);
          await world.pass(SECOND);
          end(world.siebel);
          await look(world);
          expect(["A", "B"].map((id) => statesAtRouter(world, id))).to.deep.equal([["over"], ["queued"]]);
          await settlesAt(world, { ...statuses, B: "02" }, ["B"]);
        }),
      );
    }

    it(
      `a task whose NewTask was lost is taken over by ${by}, and once if that comes after all`,
      inWorld(async (world) => {
        const send = reopen(world, "A");
        await look(world);
        // A 00 has to stay there to be taken over.
        if (look === reconciled) await look(world);
        expect(statesAtRouter(world, "A")).to.deep.equal(["queued"]);
        await send();
        await settlesAt(world, { A: "02" }, ["A"]);
      }),
    );
  }

  for (const [kind, outcome] of Object.entries({ finished: routed, "still open": accepted })) {
    it(
      `a task that is ${kind} and whose reopening NewTask was lost is routed again`,
      inWorld(async (world) => {
        await waiting(world);
        await world.agent("A", outcome);
        await world.pass(10 * SECOND);
        reopen(world, "A");
        await reconciled(world);
        await reconciled(world);
        await settlesAt(world, { A: "02" }, ["A", "A"]);
      }),
    );
  }

  it(
    "a 03 is not overwritten for a stale repeat",
    inWorld(async (world) => {
      await waiting(world);
      world.siebel.setStatus("A", "03");
      await world.send("A");
      await reconciled(world);
      await settlesAt(world, { A: "03" }, []);
    }),
  );

  it(
    "a 03 is withdrawn though the clock was set back",
    inWorld(async (world) => {
      await waiting(world);
      world.clock.jump(-60 * MINUTE);
      world.siebel.setStatus("A", "03");
      await reconciled(world);
      await settlesAt(world, { A: "03" }, []);
    }),
  );

  it(
    "a 03 is withdrawn though a power cut took the line of its submit",
    inWorld(async (world) => {
      await waiting(world);
      world.crash();
      world.siebel.setStatus("A", "03");
      await reconciled(world);
      await settlesAt(world, { A: "03" }, []);
    }),
  );

  it(
    "is looked for as often as siebel.syncEvery says",
    inWorld(
      async (world) => {
        await waiting(world);
        world.siebel.setStatus("A", "03");
        await world.pass(50 * MINUTE);
        expect(statesAtRouter(world, "A")).to.deep.equal(["queued"]);
        await world.pass(20 * MINUTE);
        expect(statesAtRouter(world, "A")).to.deep.equal(["over"]);
      },
      { settings: { siebel: { syncEvery: "1h" } } },
    ),
  );

  describe("a 01 that this spool never saw", () => {
    for (const by of ["sync", "a start"]) {
      it(
        `is only reported until ${by} takes it over`,
        inWorld(async (world) => {
          world.siebel.add(sampleTask("1-OTHER"), "01");
          await reconciled(world);
          await reconciled(world);
          expect([world.files(), world.router.contacts]).to.deep.equal([[], []]);
          expect(
            troubles(world)
              .map(({ message }) => message)
              .join(),
          ).to.include("1-OTHER");
          await looks[by](world);
          await settlesAt(world, { "1-OTHER": "02" }, ["1-OTHER"]);
        }),
      );
    }
  });

  it(
    "a second round whose file was deleted is brought back by a start, and not taken for a late 01",
    inWorld(async (world) => {
      await waiting(world);
      await world.agent("A");
      await world.drain();
      await world.pass(30 * MINUTE);
      await waiting(world);
      world.disk.takeOut(`${ROOT}/${world.files()[0]}`);
      await reconciled(world);
      await restart(world);
      await settlesAt(world, { A: "02" }, ["A", "A"]);
    }),
  );
});

describe("a Siebel that lists only 10 tasks at a time", () => {
  const tasks = ids(25);
  const paged = (script, status) =>
    inWorld(script, {
      prepare({ siebel }) {
        siebel.pageBy(10);
        if (status) for (const id of tasks) siebel.add(sampleTask(id), status);
      },
    });

  it(
    "has all that are at 00 taken over at a start, before the first reconciliation",
    paged(async (world) => {
      await world.pass(2 * MINUTE);
      expect(world.router.contacts).to.have.length(tasks.length);
      await settlesAt(world, allAt(tasks, "02"), tasks);
    }, "00"),
  );

  it(
    "has all that are at 01 taken over after a start, as agents take those before them",
    paged(async (world) => {
      world.router.instant = true;
      for (const contact of world.router.contacts) void world.router.act(contact, routed);
      await reconciled(world);
      await settlesAt(world, allAt(tasks, "02"), tasks);
    }, "01"),
  );

  it(
    "has no task withdrawn for being off the page",
    paged(async (world) => {
      await Promise.all(tasks.map((id) => waiting(world, id)));
      await reconciled(world);
      await sync(world);
      await settlesAt(world, allAt(tasks, "02"), tasks);
    }),
  );

  it(
    "has a task that it has ended withdrawn, while the page stays full",
    paged(async (world) => {
      await Promise.all(tasks.map((id) => waiting(world, id)));
      world.siebel.setStatus(tasks.at(-1), "03");
      await reconciled(world);
      expect(tasks.filter((id) => !world.router.live(id))).to.deep.equal([tasks.at(-1)]);
    }),
  );
});

describe("a snapshot that keeps failing", () => {
  const causes = {
    "a fault": (siebel) => (siebel.faults.QueryTaskByStatus = "SBL-DAT-00500"),
    "a fault that reads like an outage": (siebel) => (siebel.faults.QueryTaskByStatus = "ORA-03113"),
    "no reply": (siebel) => (siebel.hang = "QueryTaskByStatus"),
  };
  async function expectTrouble(world) {
    await world.pass(30 * MINUTE);
    expect(troubles(world).map(({ code }) => code)).to.include("snapshot-failed");
    await world.open("A");
    await settlesAt(world, { A: "02" }, ["A"]);
  }

  for (const [cause, fail] of Object.entries(causes)) {
    it(`is trouble for ${cause}, from the start`, inWorld(expectTrouble, { prepare: ({ siebel }) => fail(siebel) }));
    it(
      `is trouble for ${cause}, after it has worked`,
      inWorld((world) => (fail(world.siebel), expectTrouble(world))),
    );
  }
});

describe("a submit that lands after its deadline", () => {
  const leavings = {
    "the task was removed": (world) => world.remove("A"),
    "the task was put on hold": (world) => renameFirst(world, "hold"),
    "its file was deleted": (world) => world.disk.takeOut(pathOfFirst(world)),
  };

  for (const canFind of [true, false]) {
    for (const [name, leave] of Object.entries(leavings)) {
      for (const minutes of [1, 15]) {
        let breaches;
        const prepare = (world) => {
          world.router.canFind = canFind;
          breaches = limitRouter(world, { inFlight: 1 });
        };
        const script = async (world) => {
          const late = world.router.holdSubmit("A");
          await world.open("A");
          await world.until(() => world.files()[0].endsWith(".error"));
          await leave(world);
          await world.pass(minutes * MINUTE);
          late.land();
          await reconciled(world);
          expect(statesAtRouter(world, "A")).to.deep.equal(["over"]);
          await world.open("B");
          await world.pass(10 * SECOND);
          expect(statesAtRouter(world, "B"), "the next task, in the router's only place").to.deep.equal(["queued"]);
          expect(breaches).to.deep.equal([]);
          if (name.endsWith("removed")) expect(world.siebel.statusOf("A")).to.equal("03");
        };
        it(
          `is canceled ${minutes} min after ${name}, ${canFind ? "with" : "without"} find`,
          inWorld(script, { prepare }),
        );
      }
    }
  }
});
