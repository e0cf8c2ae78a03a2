import { ROOT } from "./world.js";

/**
 * Marks a contact `unrecorded` if the daemon cannot know that the router has it: the reply to its submit was lost, or a
 * crash left its file without it. A router without `find` is promised more: there a crash counts only in the instant of
 * the submit, before the file waits. It may get such a task twice, so the first contact is struck out. Any other double
 * still counts.
 */
export class UnrecordedSubmits {
  #world;
  /** When each contact was submitted. */
  #submittedAt = new Map();

  constructor(world) {
    this.#world = world;
    void world.until(() => this.#look());
  }

  /** Call each crash through this. */
  around(crash) {
    this.#look();
    const { router, clock } = this.#world;
    const waits = (contact) =>
      this.#filesOf(contact).some(({ name, recorded }) => recorded && name.endsWith(".waiting"));
    const isInWindow = (contact) => this.#submittedAt.get(contact) === clock.elapsed() && !waits(contact);
    const inWindow = router.canFind ? router.contacts : router.contacts.filter(isInWindow);
    crash();
    for (const contact of inWindow) {
      const files = this.#filesOf(contact);
      if (files.length > 0 && !files.some(({ recorded }) => recorded)) this.#mark(contact);
    }
  }

  #look() {
    const { router, clock } = this.#world;
    for (const contact of router.contacts.slice(this.#submittedAt.size)) {
      this.#submittedAt.set(contact, clock.elapsed());
      if (contact.replyLost) this.#mark(contact);
    }
  }

  #mark(contact) {
    const { router } = this.#world;
    contact.unrecorded = true;
    if (router.canFind) return;
    const answered = contact.state === "held" || contact.unreported.some(({ type }) => type === "routed");
    if (answered) router.answered.splice(router.answered.indexOf(contact.task), 1);
    Object.assign(contact, { state: "over", unreported: [] });
  }

  /** The files of the contact's event, and whether each has its reference or an outcome in a whole line. */
  #filesOf({ id, reference }) {
    const { disk } = this.#world;
    const mentions = (line) =>
      line.includes(`"ticket":"${id}"`) && (line.includes(`"reference":"${reference}"`) || line.includes('"outcome"'));
    const linesOf = (name) => disk.bytesOf(`${ROOT}/${name}`).toString().split("\0")[0].split("\n").slice(0, -1);
    const event = `${id.split(".")[0]}_`;
    // A copy under another name may yet take the place of its original.
    const isCopy = (name) => name.endsWith("/copy of it.evt") && linesOf(name)[0]?.includes(event);
    const names = this.#world.files().filter((name) => name.includes(`/${event}`) || isCopy(name));
    return names.map((name) => ({ name, recorded: linesOf(name).some(mentions) }));
  }
}
