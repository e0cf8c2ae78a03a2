import { systemClock } from "../../src/base/clock.ts";
import { LOG_LEVELS } from "../../src/base/log.ts";
import { Notices } from "../../src/base/notices.ts";

/** A Context that keeps what was logged in `logged` and what was noticed in `noticed`. */
export function testContext(clock = systemClock) {
  const logged = [];
  const noticed = [];
  const notices = new Notices();
  notices.listen((notice) => noticed.push(notice));
  const at = (level) => [level, (message, fields) => logged.push({ level, message, ...fields })];
  return { clock, log: Object.fromEntries(LOG_LEVELS.map(at)), notices, logged, noticed };
}

export function memoryStore() {
  const values = new Map();
  return {
    read: async (name) => structuredClone(values.get(name)),
    write: async (name, value) => void values.set(name, JSON.parse(JSON.stringify(value))),
  };
}
