// A World with default settings and a Siebel that takes its time, and the bound that a fresh task must keep there.
import { expect } from "chai";
import { World } from "../proof/world.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
/** A wait that has missed its bound goes on until this, so that the failure shows by how much. */
const PATIENCE = 20 * MINUTE;
export const NEVER = () => new Promise(() => {});
export const routed = { type: "routed", agentId: "agent-1" };

export const inWorld = (script) => () => {
  const world = new World({ groups: ["default", "sales", "billing", "idle"] });
  world.requeuesCrashes = false;
  Object.assign(world.siebel, { callMs: 300, listsTasks: true });
  return world.run(script);
};

/** Ten of Siebel's round trips, or 5 s if that is longer. */
export const boundOf = ({ siebel }) => Math.max(10 * siebel.callMs, 5 * SECOND);
export const noticed = (world, wanted) => world.noticed.filter(({ type, code }) => type === wanted || code === wanted);
export const inState = (world, state) => world.files().filter((name) => name.endsWith(`.${state}`));
export const openAll = (world, tasks, group) => Promise.all(tasks.map((id) => world.open(id, { Value1: group })));
export const areRouted = (world, tasks) => world.until(() => tasks.every((id) => world.siebel.statusOf(id) === "02"));

/** Time counts from this call. Gives what `work` gives. */
export async function expectWithin(world, ms, what, work) {
  const began = world.clock.elapsed();
  const ended = await Promise.race([work.then((result) => ({ result })), world.pass(PATIENCE)]);
  const seconds = ended === true ? Infinity : (world.clock.elapsed() - began) / SECOND;
  expect(seconds, `seconds until ${what}`).to.be.at.most(ms / SECOND);
  return ended.result;
}

/** Siebel sends a task, an agent takes it as soon as the router has it, and Siebel has it at 02 within the bound. */
export function expectFreshTask(world, id, group) {
  const route = async () => {
    await world.open(id, { Value1: group });
    const contact = await world.until(() => world.router.contactsOf(id)[0]);
    if (contact.state === "queued") void world.router.act(contact, routed);
    await areRouted(world, [id]);
  };
  return expectWithin(world, boundOf(world), `${id} in ${group} is routed`, route());
}
