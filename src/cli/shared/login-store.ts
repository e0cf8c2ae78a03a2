// Where a command that does not hold the spool's lock counts its failed Siebel logins.
import type { Store } from "../../base/context.ts";
import { messageOf } from "../../base/errors.ts";
import { listIfSpool } from "../../operations/view.ts";
import { withoutLock } from "../../siebel/logins.ts";
import { Durable } from "../../spool/durable.ts";
import { realDisk } from "../../spool/real-disk.ts";
import { createStore } from "../../spool/store.ts";
import { becomeOwner, nearestFolder } from "./owner.ts";

/** A write makes the spool if it is not there yet, and makes root the spool's owner for the rest of the process. */
export function loginStore(root: string, onUnwritten?: (cause: string) => void): Store {
  const store = createStore(realDisk, new Durable(realDisk, root), root);
  return withoutLock({
    read: (name) => store.read(name),
    async write(name, value) {
      try {
        const folder = nearestFolder(root);
        if (folder === root) await listIfSpool(realDisk, root);
        becomeOwner(folder);
        await store.write(name, value);
      } catch (error) {
        onUnwritten?.(messageOf(error));
      }
    },
  });
}
