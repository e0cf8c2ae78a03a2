import { randomUUID } from "node:crypto";
import type { Sql } from "postgres";
import type { Clock } from "../../base/clock.ts";
import type { Chunk } from "../../spool/days.ts";
import type * as Db from "../database.ts";
import type { ClusterSettings } from "../settings.ts";
import { atPrimary, DatabaseConnection } from "./connection.ts";
import { migrate, refuseNewer, SCHEMA } from "./schema.ts";

/** A page has at most so many rows, and ends with the row that takes it past so many bytes. */
const PAGE_ROWS = 1000;
const PAGE_BYTES = 4 * 2 ** 20;
/** Time that a call is allowed besides the usual: for a page, for each byte that it sends, and for a whole spool. */
const PAGE_MS = 30_000;
const BYTES_PER_MS = 1000;
const UPLOAD_MS = 3_600_000;
const MOST_COUNTED = 100_000;
const PRUNED_AT_ONCE = 20_000;

const column = <T, K extends keyof T>(rows: T[], key: K) => rows.map((row) => row[key]);
const millis = (sql: Sql, ms: number) => sql`${ms}::float8 * interval '1 millisecond'`;
/** A MediaURL may hold what PostgreSQL's text cannot. */
const keyBytes = (keys: string[]) => keys.map((key) => Buffer.from(key));

const isFreeFor = (sql: Sql, name: string) =>
  sql`expires <= now() or coalesce(successor = ${name}, false) or (leader is null and successor = '')`;

async function readPosition(sql: Sql): Promise<Db.ReplicaPosition> {
  const [position] = await sql<[Db.ReplicaPosition]>`
    select id as cluster, term, previous_term as "previousTerm", began, commit, pruned,
      (select coalesce(jsonb_agg(days order by name), '[]') from days where name is not null) as days
    from cluster`;
  return position;
}

async function writeBatch(sql: Sql, term: string, { commit, files, renames, days, chunks, inboxRows }: Db.Batch) {
  const held = await sql`
    with held as (
      update cluster set commit = ${commit} where term = ${term} and ${commit}::bigint - commit in (0, 1) returning commit
    ), new_files as (
      insert into files select name, path, bytes, commit from held, unnest(
        ${column(files, "name")}::text[], ${column(files, "path")}::text[], ${column(files, "bytes")}::bytea[]
      ) as given (name, path, bytes)
      on conflict (name) do update set path = excluded.path, bytes = excluded.bytes, commit = excluded.commit
    ), renamed as (
      update files set path = given.path, commit = held.commit from held, unnest(
        ${column(renames, "name")}::text[], ${column(renames, "path")}::text[]
      ) as given (name, path)
      where files.name = given.name
    ), new_days as (
      insert into days select given.* from held, unnest(
        ${column(days, "id")}::text[], ${column(days, "name")}::text[], ${column(days, "size")}::bigint[],
        ${column(days, "revision")}::integer[]
      ) as given
      on conflict (id) do update set name = excluded.name, size = excluded.size, revision = excluded.revision
    ), new_history as (
      insert into history select given.* from held, unnest(
        ${column(chunks, "day")}::text[], ${column(chunks, "start")}::bigint[], ${column(chunks, "bytes")}::bytea[],
        ${column(chunks, "revision")}::integer[]
      ) as given
      on conflict (day, start) do update set bytes = excluded.bytes, revision = excluded.revision
      where excluded.revision > history.revision
    ), taken as (
      delete from inbox using held where id = any(${inboxRows}::bigint[])
    )
    select commit from held`;
  return held.length > 0;
}

async function joinIn(sql: Sql, spool: string, upload: (found: Db.Joining) => Promise<void>): Promise<void> {
  const [{ known }] = await sql<[{ known: boolean }]>`select ${spool} = any(spools) as known from cluster for update`;
  if (known) return;
  const events = await sql`select from files where path <> name limit 1`;
  const term = randomUUID();
  async function write(batch: Db.Batch) {
    // The lease runs on, since its holder does not know yet.
    await sql`
      update cluster set previous_term = term, term = ${term}, began = commit, leader = null, spools = spools || ${spool}::text
      where term <> ${term}`;
    await writeBatch(sql, term, batch);
  }
  await upload({ hasEvents: events.length > 0, position: await readPosition(sql), write });
}

/** Signs of life, the inbox and the replica each have a connection, so that none waits behind another. */
export function connectPostgres(settings: ClusterSettings, clock: Clock): Db.Database {
  const open = () => new DatabaseConnection(settings, clock);
  const [pulse, inbox, replica] = [open(), open(), open()];
  const page = <T>(read: (sql: Sql) => Promise<T>) => replica.call(read, PAGE_MS);
  const didChange = async (update: (sql: Sql) => Promise<{ count: number }>) => (await pulse.call(update)).count > 0;

  return {
    async prepare() {
      await atPrimary(settings, clock, (sql) => sql`select`);
      await replica.call((sql) => migrate(sql, settings.schema), UPLOAD_MS);
    },
    state: (report) =>
      pulse.call(async (sql) => {
        if (report) {
          await sql`
            insert into nodes values (${report.name}, ${SCHEMA}, ${sql.json(report)}, now())
            on conflict (name) do update set schema = excluded.schema, report = excluded.report, seen = now(), announced = false`;
        }
        const [{ schema, leader, ...state }] = await sql<[Db.ClusterState & { schema: number }]>`
          select id, schema, secret, commit, ${isFreeFor(sql, report?.name ?? "")} as "isFree",
            case when expires > now() then leader || jsonb_build_object('term', term) end as leader,
            (select count(*) from (select from inbox order by id limit ${MOST_COUNTED}) as waiting) as inbox,
            (select coalesce(jsonb_agg(
               report || jsonb_build_object('silentMs', round(1000 * extract(epoch from now() - seen))) order by name
             ), '[]') from nodes) as nodes
          from cluster`;
        refuseNewer(schema);
        return { ...state, leader: leader ?? undefined };
      }),
    join: (spool, upload) =>
      replica.call((sql) => sql.begin((inside) => joinIn(inside as unknown as Sql, spool, upload)), UPLOAD_MS),

    acquire: (term, { name, address }, leaseMs) =>
      didChange(
        (sql) => sql`
          update cluster set previous_term = term, term = ${term}, began = commit, successor = null,
            leader = ${sql.json({ name, address })}, expires = now() + ${millis(sql, leaseMs)}
          where id = (select id from cluster where ${isFreeFor(sql, name)} for update skip locked)`,
      ),
    renew: (term, leaseMs) =>
      didChange(
        (sql) => sql`
          update cluster set expires = now() + ${millis(sql, leaseMs)} where term = ${term} and leader is not null`,
      ),
    async release(term, successor = "") {
      await didChange((sql) => sql`update cluster set leader = null, successor = ${successor} where term = ${term}`);
    },
    commit(term, batch) {
      const size = [...batch.files, ...batch.chunks].reduce((sum, { bytes }) => sum + bytes.length, 0);
      return replica.call((sql) => writeBatch(sql, term, batch), size / BYTES_PER_MS);
    },
    prune: (term, commit) =>
      page(async (sql) => {
        await sql`
          with held as (update cluster set pruned = greatest(pruned, ${commit}) where term = ${term} returning pruned)
          delete from files using held where path is null and commit <= held.pruned`;
        for (const { id } of await sql<{ id: string }[]>`select id from days where name is null limit 1`) {
          const { count } = await sql`
            delete from history
            where day = ${id} and start = any(array(select start from history where day = ${id} limit ${PRUNED_AT_ONCE}))`;
          if (count < PRUNED_AT_ONCE) await sql`delete from days where id = ${id}`;
        }
      }),

    position: () => replica.call(readPosition),
    changes: ({ commit, name }) =>
      page(
        (sql) => sql<(Db.FileChange & { commit: number })[]>`
          select name, path, bytes, commit from (
            select *, sum(length(bytes)) over (order by commit, name) - length(bytes) as before from files
            where (commit, name) > (${name === undefined ? commit + 1 : commit}, ${name ?? ""})
            order by commit, name limit ${PAGE_ROWS}
          ) as page where before < ${PAGE_BYTES} order by commit, name`,
      ),
    listFiles: (after) =>
      page(
        (sql) => sql<{ name: string; path: string; digest: string }[]>`
          select name, path, encode(sha256(bytes), 'hex') as digest from files
          where name > ${after} and path is not null order by name limit ${PAGE_ROWS}`,
      ),
    readFiles: (names) =>
      page(
        (sql) => sql<Db.FileChange[]>`
          select name, path, bytes from (
            select *, sum(length(bytes)) over (order by name) - length(bytes) as before from files
            where name = any(${names}::text[])
          ) as page where before < ${PAGE_BYTES}`,
      ),
    readHistory: (day, start) =>
      page(
        (sql) => sql<Chunk[]>`
          select start, bytes from history
          where day = ${day} and start >= ${start} and start < ${start + PAGE_BYTES} order by start`,
      ),
    readRevised: (day, start, revision) =>
      page(
        (sql) => sql<Chunk[]>`
          select start, bytes from (
            select *, sum(length(bytes)) over (order by start) - length(bytes) as before from history
            where day = ${day} and start >= ${start} and revision > 0 and revision > ${revision}
            order by start limit ${PAGE_ROWS}
          ) as page where before < ${PAGE_BYTES} order by start`,
      ),
    listHistory: (day, end) =>
      page(
        (sql) => sql<{ start: number; length: number; digest: string }[]>`
          select start, length(bytes), encode(sha256(bytes), 'hex') as digest from history
          where day = ${day} and start < ${end} order by start desc limit 10`,
      ),

    async enqueue(requests) {
      const texts = requests.map((request) => JSON.stringify(request));
      const insert = (sql: Sql) => sql`
        insert into inbox (key, request) select key, request
        from unnest(${keyBytes(column(requests, "key"))}::bytea[], ${texts}::text[]) with ordinality as given (key, request, place)
        order by place`;
      await inbox.call(insert, texts.reduce((sum, { length }) => sum + length, 0) / BYTES_PER_MS);
    },
    async readInbox(exceptKeys) {
      const read = (sql: Sql) => sql<{ id: number; request: string; waitedMs: number }[]>`
        select id, request, greatest(0, 1000 * extract(epoch from now() - queued))::bigint as "waitedMs" from (
          select *, sum(octet_length(request)) over (order by id) - octet_length(request) as before from inbox
          where key <> all(${keyBytes(exceptKeys)}::bytea[]) order by id limit ${PAGE_ROWS}
        ) as page where before < ${PAGE_BYTES} order by id`;
      return (await page(read)).map((row) => ({ ...row, request: JSON.parse(row.request) as Db.InboxRequest }));
    },
    async waitingKeys(keys) {
      const read = (sql: Sql) =>
        sql<{ key: Buffer }[]>`select key from inbox where key = any(${keyBytes(keys)}::bytea[])`;
      return (await inbox.call(read)).map(({ key }) => key.toString());
    },

    async announceLeader(name) {
      const [row] = await pulse.call(
        (sql) => sql<{ announced: string | null }[]>`
          update cluster set announced = ${name} from cluster as before returning before.announced`,
      );
      return row?.announced ?? undefined;
    },
    async announceMissing(silentMs) {
      const mark = (sql: Sql) => sql<{ name: string }[]>`
        update nodes set announced = true where not announced and seen < now() - ${millis(sql, silentMs)} returning name`;
      return column(await pulse.call(mark), "name");
    },
    async forgetNode(name) {
      await didChange((sql) => sql`delete from nodes where name = ${name}`);
    },
    close: async () => void (await Promise.all([pulse, inbox, replica].map((each) => each.close()))),
  };
}
