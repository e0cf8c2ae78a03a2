import { randomBytes } from "node:crypto";
import type { Sql } from "postgres";
import { codeOf, messageOf, UserError } from "../../base/errors.ts";

/** Most rows live for seconds, so these tables are vacuumed by their dead rows and not by their size. */
const BUSY = "with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, fillfactor = 70)";

/** A released one is never edited: add the next. docs/internals.md says what the tables hold. */
const MIGRATIONS = [
  `create table cluster (
     id uuid primary key default gen_random_uuid(),
     schema integer not null,
     secret text not null,
     spools text[] not null default '{}',
     term text not null default '',
     previous_term text not null default '',
     began bigint not null default 0,
     commit bigint not null default 0,
     pruned bigint not null default 0,
     leader jsonb,
     successor text,
     expires timestamptz not null default '-infinity',
     announced text
   ) ${BUSY};
   create table nodes (
     name text primary key,
     schema integer not null,
     report jsonb not null,
     seen timestamptz not null,
     announced boolean not null default false
   ) ${BUSY};
   create table files (name text collate "C" primary key, path text, bytes bytea not null, commit bigint not null) ${BUSY};
   create index on files (commit, name);
   create index on files (commit) where path is null;
   create table days (id text primary key, name text, size bigint not null) ${BUSY};
   create table history (day text collate "C", start bigint, bytes bytea not null, primary key (day, start));
   create table inbox (
     id bigint generated always as identity primary key,
     key bytea not null,
     request text not null,
     queued timestamptz not null default now()
   ) ${BUSY};
   create index on inbox using hash (key);`,

  // The check refuses the commits of an older leader that has yet to notice.
  `update days set name = 'history/' || name;
   alter table days add revision integer not null default 0, add check (name like '%/%');
   alter table history add revision integer not null default 0;
   create index on history (day, start) where revision > 0;`,
];

export const SCHEMA = MIGRATIONS.length;

/** Throws UserError. */
export function refuseNewer(found: number): void {
  if (found <= SCHEMA) return;
  throw new UserError(`The database has schema ${found}, and this evtspool knows only up to ${SCHEMA}: upgrade it.`);
}

/** Throws UserError. SQL_ASCII keeps bytes as they come. */
export async function demandUnicode(sql: Sql): Promise<void> {
  const [{ encoding }] = await sql<[{ encoding: string }]>`select getdatabaseencoding() as encoding`;
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return;
  throw new UserError(`The database's encoding, ${encoding}, cannot hold every mail: create it with ENCODING 'UTF8'.`);
}

/** 0 if there is none. */
export async function schemaFound(sql: Sql): Promise<number> {
  const [{ made }] = await sql<[{ made: boolean }]>`select to_regclass('cluster') is not null as made`;
  return made ? (await sql<[{ schema: number }]>`select schema from cluster`)[0].schema : 0;
}

async function upgrade(sql: Sql, name: string): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext(${`evtspool ${name}`}))`;
  // "if not exists" would ask for the right to make one even where an administrator has made it.
  const existing = await sql`select from pg_namespace where nspname = ${name}`;
  if (existing.length === 0) await sql`create schema ${sql(name)}`;
  const found = await schemaFound(sql);
  refuseNewer(found);
  for (const migration of MIGRATIONS.slice(found)) await sql.unsafe(migration).simple();
  if (found > 0) await sql`update cluster set schema = ${SCHEMA}`;
  else await sql`insert into cluster (schema, secret) values (${SCHEMA}, ${randomBytes(32).toString("base64url")})`;
}

/** Throws UserError for a schema that is newer, or that this user may not make. */
export async function migrate(sql: Sql, name: string): Promise<void> {
  await demandUnicode(sql);
  try {
    if ((await schemaFound(sql)) !== SCHEMA) await sql.begin((inside) => upgrade(inside as unknown as Sql, name));
  } catch (error) {
    // With no right to use the schema, PostgreSQL says that none is selected.
    if (codeOf(error) !== "42501" && codeOf(error) !== "3F000") throw error;
    const remedy = `Grant the user CREATE on the database, or make it the owner of the schema ${name}.`;
    throw new UserError(`Cannot make evtspool's tables: ${messageOf(error)}. ${remedy}`);
  }
}
