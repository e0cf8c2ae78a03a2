import "./console.css";
import { useEffect, useRef } from "preact/hooks";
import type { AdminRoute } from "../../http/access.ts";
import type { SpoolStatus } from "../../operations/api-types.ts";
import { formatTime } from "../shared/format.ts";
import { useVisible } from "../shared/hooks.ts";
import { Banner } from "../shared/parts.tsx";
import { useMay } from "../shared/role.ts";
import { useStream } from "../shared/stream.ts";
import { Actions } from "./actions/actions.tsx";
import type { Address } from "./address.ts";
import { AuditLog } from "./audit.tsx";
import { EventPage } from "./events/event-page.tsx";
import { ListPage } from "./events/list-page.tsx";
import { FloorPage } from "./floor/floor-page.tsx";
import { Overview } from "./overview/overview.tsx";
import { ReportsPage } from "./reports/reports-page.tsx";
import { useScrollOf } from "./visits.ts";

/** The status comes every second. */
const SILENCE_MS = 10_000;

const NEEDS: Record<Address["page"], AdminRoute> = {
  overview: "GET /api/status",
  events: "GET /api/events",
  event: "GET /api/event",
  floor: "GET /api/agents",
  reports: "GET /api/report",
  audit: "GET /api/audit",
};

function Page({ address: { page, params, visit }, status }: { address: Address; status: SpoolStatus }) {
  if (!useMay(NEEDS[page])) return <p class="empty">This page is not for your role.</p>;
  if (page === "audit") return <AuditLog params={params} />;
  if (page === "floor") return <FloorPage status={status} />;
  if (page === "reports") return <ReportsPage params={params} />;
  if (page === "overview") return <Overview status={status} params={params} />;
  if (page === "events") return <ListPage status={status} params={params} visit={visit} />;
  const name = params.get("id") ?? "";
  return <EventPage key={name} name={name} status={status} />;
}

export function Console({ address }: { address: Address }) {
  const active = useVisible();
  const { data: status, problem } = useStream<SpoolStatus>("api/status/events", { silenceMs: SILENCE_MS, active });
  const content = useRef<HTMLDivElement>(null);

  useEffect(() => content.current?.focus({ preventScroll: true }), [address.page]);
  useScrollOf(address.visit, address.page);

  return (
    <Actions reachable={!problem} home={content} visit={address.visit}>
      {problem && (
        <div class="pinned">
          <Banner tone="danger">
            {problem} {status && `This page shows how things stood on ${formatTime(status.at)}.`}
          </Banner>
        </div>
      )}
      <div ref={content} tabIndex={-1} class={problem ? "console stack stale" : "console stack"}>
        {status ? <Page address={address} status={status} /> : !problem && <p class="muted">Loading…</p>}
      </div>
    </Actions>
  );
}
