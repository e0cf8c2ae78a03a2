// The cluster's database, on a simulated clock. test/cluster/model.test.js holds it to what PostgreSQL does.
import { createHash } from "node:crypto";

const digestOf = (bytes) => createHash("sha256").update(bytes).digest("hex");
const byName = (a, b) => (a.name < b.name ? -1 : 1);

/** Its pages are tiny, so that a few files make several. */
export class ModelDatabase {
  term = "";
  leader;
  files = new Map();
  inbox = [];
  #lineage = { previousTerm: "", began: 0, commit: 0, pruned: 0 };
  #expires = -Infinity;
  #successor;
  #spools = [];
  #nodes = new Map();
  #days = new Map();
  #chunks = new Map();
  #lastRow = 0;
  #clock;
  #page;

  constructor(clock, pageSize = 2) {
    this.#clock = clock;
    this.#page = (rows) => rows.slice(0, pageSize);
  }

  /** Whether no other node could have taken over from that term. */
  isLeasedTo(term) {
    return this.term === term && this.leader !== undefined && this.#expires > this.#clock.elapsed();
  }

  #isFreeFor(name) {
    return (
      this.#expires <= this.#clock.elapsed() || this.#successor === name || (!this.leader && this.#successor === "")
    );
  }

  #begin(term) {
    Object.assign(this.#lineage, { previousTerm: this.term, began: this.#lineage.commit });
    this.term = term;
  }

  #chunksOf(day) {
    return [...(this.#chunks.get(day)?.values() ?? [])];
  }

  prepare() {}
  close() {}

  state(report) {
    const now = this.#clock.elapsed();
    if (report) this.#nodes.set(report.name, { report, seen: now });
    return {
      id: "cluster",
      secret: "secret",
      commit: this.#lineage.commit,
      isFree: this.#isFreeFor(report?.name ?? ""),
      leader: this.isLeasedTo(this.term) ? { ...this.leader, term: this.term } : undefined,
      inbox: this.inbox.length,
      nodes: [...this.#nodes.values()].map((node) => ({ ...node.report, silentMs: now - node.seen })).sort(byName),
    };
  }

  async join(spool, upload) {
    if (this.#spools.includes(spool)) return;
    const batches = [];
    const hasEvents = [...this.files.values()].some(({ name, path }) => path !== null && path !== name);
    await upload({ hasEvents, position: this.position(), write: async (batch) => void batches.push(batch) });
    if (batches.length === 0) return;
    this.#begin(`joining ${spool}`);
    this.leader = undefined;
    this.#spools.push(spool);
    for (const batch of batches) this.commit(this.term, batch);
  }

  acquire(term, { name, address }, leaseMs) {
    if (!this.#isFreeFor(name)) return false;
    this.#begin(term);
    [this.leader, this.#successor] = [{ name, address }, undefined];
    return this.renew(term, leaseMs);
  }

  renew(term, leaseMs) {
    if (term !== this.term || !this.leader) return false;
    this.#expires = this.#clock.elapsed() + leaseMs;
    return true;
  }

  release(term, successor = "") {
    if (term === this.term) [this.leader, this.#successor] = [undefined, successor];
  }

  commit(term, { commit, files, renames, days, chunks, inboxRows }) {
    if (term !== this.term || ![0, 1].includes(commit - this.#lineage.commit)) return false;
    this.#lineage.commit = commit;
    for (const file of files) this.files.set(file.name, { ...file, commit });
    for (const file of renames)
      if (this.files.has(file.name)) this.files.set(file.name, { ...this.files.get(file.name), ...file, commit });
    for (const day of days) this.#days.set(day.id, day);
    for (const { day, ...chunk } of chunks) {
      const known = this.#chunks.get(day) ?? new Map();
      if (chunk.revision > (known.get(chunk.start)?.revision ?? -1))
        this.#chunks.set(day, known.set(chunk.start, chunk));
    }
    this.inbox = this.inbox.filter(({ id }) => !inboxRows.includes(id));
    return true;
  }

  prune(term, commit) {
    if (term !== this.term) return;
    const pruned = (this.#lineage.pruned = Math.max(this.#lineage.pruned, commit));
    for (const file of this.files.values())
      if (file.path === null && file.commit <= pruned) this.files.delete(file.name);
  }

  position() {
    const days = [...this.#days.values()].filter(({ name }) => name !== null).sort(byName);
    return { cluster: "cluster", term: this.term, ...this.#lineage, days };
  }

  changes(after) {
    const isAfter = ({ commit, name }) =>
      commit > after.commit || (commit === after.commit && name > (after.name ?? "\uffff"));
    return this.#page([...this.files.values()].filter(isAfter).sort((a, b) => a.commit - b.commit || byName(a, b)));
  }

  listFiles(after) {
    const files = [...this.files.values()].filter(({ name, path }) => name > after && path !== null).sort(byName);
    return this.#page(files).map(({ name, path, bytes }) => ({ name, path, digest: digestOf(bytes) }));
  }

  readFiles(names) {
    const files = [...this.files.values()].filter(({ name }) => names.includes(name)).sort(byName);
    return this.#page(files).map(({ name, path, bytes }) => ({ name, path, bytes }));
  }

  readHistory(day, from) {
    return this.readRevised(day, from, -1);
  }

  readRevised(day, from, since) {
    const chunks = this.#chunksOf(day).filter(({ start, revision }) => start >= from && revision > since);
    return this.#page(chunks).map(({ start, bytes }) => ({ start, bytes }));
  }

  listHistory(day, end) {
    const chunks = this.#page(
      this.#chunksOf(day)
        .filter(({ start }) => start < end)
        .toReversed(),
    );
    return chunks.map(({ start, bytes }) => ({ start, length: bytes.length, digest: digestOf(bytes) }));
  }

  enqueue(requests) {
    const queued = this.#clock.elapsed();
    this.inbox.push(...requests.map((request) => ({ id: ++this.#lastRow, request: structuredClone(request), queued })));
  }

  readInbox(exceptKeys) {
    const rows = this.#page(this.inbox.filter(({ request }) => !exceptKeys.includes(request.key)));
    return rows.map(({ queued, ...row }) => ({ ...row, waitedMs: this.#clock.elapsed() - queued }));
  }

  waitingKeys(keys) {
    return this.inbox.map(({ request }) => request.key).filter((key) => keys.includes(key));
  }
}
