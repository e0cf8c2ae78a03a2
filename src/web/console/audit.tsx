import { useEffect, useState } from "preact/hooks";
import { numberText } from "../../base/counts.ts";
import type { AuditEntry, AuditPage } from "../../operations/api-types.ts";
import { auditWords } from "../../operations/words.ts";
import { get } from "../shared/api.ts";
import { formatTime, sentence } from "../shared/format.ts";
import { useTitle, type Polled } from "../shared/hooks.ts";
import { Banner } from "../shared/parts.tsx";
import { auditAddress, eventAddress, queryOf } from "./address.ts";

const PAGE = 50;
const MOST_TASKS_SHOWN = 5;
const FIELDS = { user: "Person or token", task: "Task", from: "From", to: "Until" };

type AuditFilter = Record<keyof typeof FIELDS, string>;

/** The form's times are in the browser's zone. */
const inUtc = (local: string) => (Date.parse(local) ? new Date(local).toISOString() : local);

async function readPage(filter: AuditFilter, first: string, signal: AbortSignal): Promise<AuditPage> {
  const page: AuditPage = { records: [], next: first };
  do {
    const query = {
      ...filter,
      from: inUtc(filter.from),
      to: inUtc(filter.to),
      cursor: page.next,
      limit: PAGE - page.records.length,
    };
    const { records, next } = await get<AuditPage>(`api/audit${queryOf(query)}`, signal);
    Object.assign(page, { records: [...page.records, ...records], next });
  } while (page.next && page.records.length < PAGE);
  return page;
}

function Row({ record, wanted }: { record: AuditEntry; wanted: string }) {
  const { at, user, action, tasks = [], reason } = record;
  const { who, where, what } = auditWords(record);
  const shown = tasks.includes(wanted) ? [wanted] : tasks.slice(0, MOST_TASKS_SHOWN);
  return (
    <tr>
      <td>
        <time dateTime={at}>{formatTime(at)}</time>
      </td>
      <td>
        <a href={auditAddress({ user })}>
          <bdi>{who}</bdi>
        </a>
        <p class="small muted">{where}</p>
      </td>
      <td>
        <span class="badge state">{action}</span>
      </td>
      <td>
        {shown.map((task) => [
          <a key={task} href={eventAddress(task)}>
            <bdi>{task}</bdi>
          </a>,
          " ",
        ])}
        {tasks.length > shown.length && `and ${numberText(tasks.length - shown.length)} more `}
        <bdi>{what}</bdi>
      </td>
      <td>
        <bdi>{reason}</bdi>
      </td>
    </tr>
  );
}

export function AuditLog({ params }: { params: URLSearchParams }) {
  const filter = Object.fromEntries(Object.keys(FIELDS).map((name) => [name, params.get(name) ?? ""])) as AuditFilter;
  const [{ data, error }, setFound] = useState<Polled<AuditPage>>({});
  const [searches, setSearches] = useState(0);
  useTitle("Audit log");
  useEffect(() => {
    const stop = new AbortController();
    const show = (found: Polled<AuditPage>) => stop.signal.aborted || setFound(found);
    setFound({});
    void readPage(filter, params.get("cursor") ?? "", stop.signal).then(
      (page) => show({ data: page }),
      (failure: unknown) => show({ error: failure }),
    );
    return () => stop.abort();
  }, [String(params), searches]);

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const given = Array.from(new FormData(event.currentTarget), ([name, value]) => [name, (value as string).trim()]);
    location.hash = auditAddress(Object.fromEntries(given) as AuditFilter);
    setSearches(searches + 1);
  }

  return (
    <>
      <h1>Audit log</h1>
      <form key={String(params)} class="card filters" role="search" onSubmit={submit}>
        <div class="parts">
          {Object.entries(FIELDS).map(([name, label]) => (
            <label key={name} class="field">
              {label}
              {name === "from" || name === "to" ? (
                <input name={name} type="datetime-local" defaultValue={filter[name]} />
              ) : (
                <input name={name} defaultValue={params.get(name) ?? ""} />
              )}
            </label>
          ))}
          <button class="button primary">Search</button>
          <a class="button" href={auditAddress()}>
            Clear
          </a>
        </div>
      </form>
      {error !== undefined && <Banner tone="danger">{sentence(error)}</Banner>}
      {!data && error === undefined && <p class="muted">Loading…</p>}
      {data?.records.length === 0 && <p class="empty">No record matches.</p>}
      {data && data.records.length > 0 && (
        <div class="card table">
          <table aria-label="Records" class="audit">
            <thead>
              <tr>
                {["Time", "Who", "Action", "What", "Reason"].map((heading) => (
                  <th key={heading}>{heading}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {data.records.map((record) => (
                <Row key={record.id} record={record} wanted={filter.task} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      {data?.next && (
        <p>
          <a class="button" href={auditAddress({ ...filter, cursor: data.next })}>
            Older
          </a>
        </p>
      )}
    </>
  );
}
