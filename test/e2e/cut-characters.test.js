import { expect } from "chai";
import fs from "fs-extra";
import { CUT_CHARACTER, toBytes } from "../../src/simulator/siebel-activities.ts";
import { newTaskXml } from "../intake/support.js";
import { createSite } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const TASKS = [
  sampleTask("1-CUT", { Subject: `Thanks ${CUT_CHARACTER}` }),
  sampleTask(`1-ID${CUT_CHARACTER}`),
  sampleTask("1-FINE", { Subject: "Thanks 😀" }),
];

async function expectAllButTheDamagedId(site, daemon) {
  const cut = fs.readFileSync(await site.fileIn("1-CUT", "waiting"), "utf8");
  expect(cut).to.include('"Subject":"Thanks \ufffd"').and.include("In Subject, U+FFFD");
  const fine = fs.readFileSync(await site.fileIn("1-FINE", "waiting"), "utf8");
  expect(fine).to.include("Thanks 😀").and.not.include("U+FFFD");
  await until(() => daemon.log.some(({ task, message }) => task === "1-CUT" && message.includes("U+FFFD")));
  await until(() => daemon.stdout.includes("MediaURL has a character that could not be read"));
  expect(site.files()).to.have.length(2);
}

describe("a character that Siebel has cut in half", () => {
  it("holds up no other task of a NewTask", async () => {
    const site = await createSite();
    const daemon = await site.start();
    const reply = await daemon.soap(toBytes(newTaskXml(TASKS)));
    expect(await reply.text()).to.include("1 of 3 tasks refused, 2 accepted");
    await expectAllButTheDamagedId(site, daemon);
  });

  it("holds up no other task of a snapshot", async () => {
    const site = await createSite();
    for (const task of TASKS) site.siebel.add(task);
    await expectAllButTheDamagedId(site, await site.start());
  });
});
