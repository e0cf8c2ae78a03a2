// The promises that the proof holds the daemon to, each with a name, so that a test can say which one must break.
import { isDeepStrictEqual } from "node:util";

export const LOST = "lost";
export const ROUTED_TWICE = "routed twice";
export const ROUTED_THOUGH_ENDED = "routed though it was removed or refused";
export const WRONG_STATUS = "wrong status";
export const NOT_PUBLISHED = "not published";
export const PARTIAL_FILE = "a partial file";
export const STUCK = "stuck";

export class Broken extends Error {
  constructor(invariant, detail) {
    super(`${invariant}: ${detail}`);
    this.invariant = invariant;
  }
}

export function demandEqual(invariant, what, actual, expected) {
  if (isDeepStrictEqual(actual, expected)) return;
  throw new Broken(invariant, `${what} should be ${JSON.stringify(expected)}, not ${JSON.stringify(actual)}`);
}

/** `expected` has a MediaURL for each time that an agent should have taken that task and kept it. */
export function demandAnswers({ answered, violations }, expected) {
  demandEqual(ROUTED_TWICE, "the router's complaints", violations, []);
  for (const id of new Set([...answered, ...expected])) {
    const [got, wanted] = [answered, expected].map((ids) => ids.filter((each) => each === id).length);
    const tooOften = wanted === 0 ? ROUTED_THOUGH_ENDED : ROUTED_TWICE;
    demandEqual(got < wanted ? LOST : tooOften, `the answers to ${id}`, got, wanted);
  }
}

/** A status goes back only to 01, for a transfer or after our own 03. */
export function demandNoStepBack({ written }) {
  const isBack = ({ from, to, reason }) => to < from && !(to === "01" && (reason === "REROUTE" || from === "03"));
  const steps = written.flatMap(([id, updates]) =>
    updates.filter(isBack).map(({ from, to }) => `${id}: ${from} to ${to}`),
  );
  demandEqual(WRONG_STATUS, "the steps back", steps, []);
}

export function demandStatuses(siebel, expected) {
  demandEqual(WRONG_STATUS, "Siebel's statuses", Object.fromEntries(siebel.status), expected);
  demandNoStepBack(siebel);
}

/** For a wait that never ends. A task is lost if Siebel still waits for it and it has no file. */
export function whyStuck(siebel, files) {
  const spool = `the spool holds ${files.slice(0, 20).join(" ") || "nothing"}`;
  if (files.some((name) => name.endsWith(".failed"))) return new Broken(PARTIAL_FILE, spool);
  const isLost = ([id, status]) => status < "02" && !files.some((name) => name.includes(`_${id}.`));
  const [id] = [...siebel.status].find(isLost) ?? [];
  return id === undefined ? new Broken(STUCK, spool) : new Broken(LOST, `${id} never ends; ${spool}`);
}
