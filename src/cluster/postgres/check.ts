// What `evtspool check` says of the database. It makes nothing there.
import type { Sql } from "postgres";
import type { Clock } from "../../base/clock.ts";
import { UserError } from "../../base/errors.ts";
import type { Finding } from "../../routers/check.ts";
import type { ClusterSettings } from "../settings.ts";
import { atPrimary } from "./connection.ts";
import { demandUnicode, refuseNewer, schemaFound } from "./schema.ts";

const OLDEST_RELEASE = 15;

type ServerFacts = Record<"fsync" | "commits" | "pages" | "standbys", string> & { release: number; mayMake: boolean };

async function inspect(sql: Sql, name: string) {
  await demandUnicode(sql);
  const [facts] = await sql<[ServerFacts]>`
    select current_setting('server_version_num')::int / 10000 as release, current_setting('fsync') as fsync,
      current_setting('synchronous_commit') as commits, current_setting('full_page_writes') as pages,
      current_setting('synchronous_standby_names') as standbys,
      coalesce(
        (select has_schema_privilege(oid, 'create') from pg_namespace where nspname = ${name}),
        has_database_privilege(current_database(), 'create')
      ) as "mayMake"`;
  const [{ followers }] = await sql<[{ followers: number }]>`select count(*) as followers from pg_stat_replication`;
  return { ...facts, followers, schema: await schemaFound(sql) };
}

/** Throws for what would keep a node from working. */
export async function checkDatabase(settings: ClusterSettings, clock: Clock): Promise<Finding> {
  const { host, port, isEncrypted, found } = await atPrimary(settings, clock, (sql) => inspect(sql, settings.schema));
  const { release, fsync, commits, pages, standbys, followers, mayMake, schema } = found;
  refuseNewer(schema);
  if (release < OLDEST_RELEASE) throw new UserError(`it is PostgreSQL ${release}: use ${OLDEST_RELEASE} or later`);
  if (schema === 0 && !mayMake)
    throw new UserError(`this user may not make the tables: grant it CREATE, or the schema ${settings.schema}`);
  if (standbys && followers === 0) throw new UserError("no commit can end, since its synchronous standby is away");
  const warnings = [
    fsync === "off" && "fsync is off, so commits are not durable",
    pages === "off" && "full_page_writes is off, so a power cut can corrupt it",
    ["off", "local"].includes(commits) &&
      `synchronous_commit is ${commits}, so commits are durable only because evtspool turns it on for its own`,
    !standbys && "it has no synchronous standby, so the loss of its host can lose acknowledged tasks",
  ].filter(Boolean);
  const tables = schema > 0 ? `the schema ${settings.schema} is there` : `a start makes the schema ${settings.schema}`;
  const reached = `PostgreSQL ${release} at ${host} port ${port}, ${isEncrypted ? "with" : "without"} TLS`;
  return { text: [reached, tables, ...warnings].join("; "), warning: warnings.length > 0 };
}
