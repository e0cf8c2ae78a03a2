import type { Clock } from "../base/clock.ts";
import type { Contact, Contacts } from "./ccp-contacts.ts";

const AGENTS = 20;
const TURN_MS = 1500;

/** At each turn, every agent finishes their task and accepts the oldest that waits. The result stops them. */
export function startCcpAgents(contacts: Contacts, clock: Clock): () => void {
  let working: Contact[] = [];
  let cancel = clock.after(TURN_MS, turn);

  function turn(): void {
    for (const contact of working) if (contact.status === "reserved") contacts.finish(contact);
    working = [];
    for (const contact of contacts.waiting) {
      if (working.length === AGENTS) break;
      working.push(contact);
      contacts.offer(contact, `agent-${working.length}`);
      contacts.accept(contact);
    }
    cancel = clock.after(TURN_MS, turn);
  }

  return () => cancel();
}
