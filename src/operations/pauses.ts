import type { Clock } from "../base/clock.ts";
import { BadInput, UserError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";
import type { Spool } from "../spool/spool.ts";
import type { Pause, PauseResult, PauseTarget } from "./api-types.ts";
import type { PauseAim } from "./words.ts";

export const PAUSES = "pauses";

// Without zod, which `evtspool pause` and `resume` would have to load.
function isPause(value: Partial<Pause> | null): value is Pause {
  const { scope = "", name, since } = value ?? {};
  return ["all", "group", "destination"].includes(scope) && typeof name === "string" && typeof since === "string";
}

export const parsePauses = (stored: unknown): Pause[] => (Array.isArray(stored) && stored.every(isPause) ? stored : []);

export const resumeCommand = ({ scope, name }: Pause): string =>
  `evtspool resume <spool>${scope === "all" ? " --every-group" : ` --${scope} ${quoted(name)}`}`;

export const namesPaused = (pauses: Pause[], scope: Pause["scope"]): string[] =>
  pauses.filter((pause) => pause.scope === scope).map(({ name }) => name);

export const isGroupPaused = (pauses: Pause[], group: string): boolean =>
  pauses.some(({ scope, name }) => scope === "all" || (scope === "group" && name === group));

export type PauseParts = {
  spool: Spool;
  clock: Clock;
  /** What may be paused. */
  names(scope: "group" | "destination"): Promise<string[]>;
  apply?(pauses: Pause[]): void;
};

export function aimOf({ group, destination, everyGroup }: PauseTarget): PauseAim {
  if ([group, destination, everyGroup || undefined].filter((each) => each !== undefined).length > 1) {
    throw new BadInput("Name a group, a destination or every group, and only one of them.");
  }
  if (group !== undefined) return { scope: "group", name: group };
  return destination === undefined ? { scope: "all", name: "" } : { scope: "destination", name: destination };
}

/** A pause is on disk before it counts, so it outlasts a restart. */
export function setPause(parts: PauseParts, target: PauseTarget, paused: boolean): Promise<PauseResult> {
  const { spool, clock } = parts;
  // No event's key holds a space.
  return spool.withKey("the pauses", async () => {
    const { scope, name } = aimOf(target);
    const before = parsePauses(await spool.store.read(PAUSES));
    const others = before.filter((pause) => pause.scope !== scope || pause.name !== name);
    const wasPaused = others.length < before.length;
    // A misspelt name would leave the work running through the maintenance window.
    if (scope !== "all" && !wasPaused) {
      const names = await parts.names(scope);
      if (!names.includes(name))
        throw new BadInput(`There is no ${scope} "${name}". Name one of: ${names.join(", ")}.`);
    }
    if (!paused && scope === "group" && isGroupPaused(others, name)) {
      throw new UserError("Every group is paused as a whole. Resume every group first.");
    }
    let pauses = scope === "all" && !target.everyGroup ? [] : others;
    if (paused) pauses = wasPaused ? before : [...before, { scope, name, since: new Date(clock.now()).toISOString() }];
    else if (target.keepPause) pauses = before;
    const changed = pauses.length !== before.length;
    if (!target.dryRun) {
      if (changed) await spool.store.write(PAUSES, pauses);
      parts.apply?.(pauses);
    }
    return { changed, pauses };
  });
}
