import type { Store } from "../base/context.ts";
import { KeyedLock } from "../base/keyed-lock.ts";
import { isMissing, type Disk } from "./disk.ts";
import type { Durable } from "./durable.ts";
import { LARGEST_FILE } from "./event-file.ts";
import { ownPath } from "./layout.ts";
import type { Replica } from "./replica.ts";

export const storedPath = (root: string, name: string) => ownPath(root, `${encodeURIComponent(name)}.json`);

/** Needs no lock. */
export async function readStored(disk: Disk, root: string, name: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await disk.read(storedPath(root, name), 0, LARGEST_FILE)));
  } catch (error) {
    if (isMissing(error) || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export function createStore(disk: Disk, durable: Durable, root: string, replica?: Replica): Store {
  const lock = new KeyedLock();
  return {
    read: (name) => lock.run(name, () => readStored(disk, root, name)),
    write(name, value) {
      const text = `${JSON.stringify(value ?? null)}\n`;
      const path = storedPath(root, name);
      return lock.run(name, async () => {
        await durable.write(path, text);
        await replica?.commitStored(path, text);
      });
    },
  };
}
