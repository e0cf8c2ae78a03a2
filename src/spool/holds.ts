// The lines that say when an event was held and released. They are for people: only the file's name holds it.
import type { Attribution } from "../base/actor.ts";
import type { Fact } from "./event-file.ts";

/** `at` is absent for a rename that was made while no daemon ran. */
export type HoldFact = {
  fact: "held" | "released";
  by: "administrator" | "rename" | "rule";
  at?: string | undefined;
} & Attribution;

export const isHoldFact = (each: Fact): each is HoldFact => each.fact === "held" || each.fact === "released";

export const UNSEEN_HOLD: HoldFact = { fact: "held", by: "rename", at: undefined };
export const UNSEEN_RELEASE: HoldFact = { fact: "released", by: "rename", at: undefined };

/** A removal ends a hold too. */
export function isSaidToBeHeld(facts: Fact[]): boolean {
  return facts.findLast((each) => isHoldFact(each) || each.fact === "removal")?.fact === "held";
}
