import { encodeKey } from "../../src/spool/names.ts";

/** A transaction's methods, each call under the lock of its own event's key. */
export function withKeys(spool) {
  const onEntry = (name) => [name, (entry, ...rest) => spool.withKey(entry.key, (tx) => tx[name](entry, ...rest))];
  return {
    create: (event) => spool.withKey(encodeKey(event.kind, event.key), (tx) => tx.create(event)),
    ...Object.fromEntries(["read", "append", "move", "finish"].map(onEntry)),
  };
}
