import { readBasis } from "../reports/basis.ts";
import { makeReport } from "../reports/report.ts";
import type { ReportQuery, TeamReport } from "../reports/shapes.ts";
import { Statistics } from "../reports/statistics.ts";
import type { Entry } from "../spool/catalog.ts";
import { readEvent } from "./event.ts";
import type { View } from "./view.ts";

/** With no daemon, what the statistics lack is counted from the history, and nothing is written. Throws BadInput. */
export async function report(view: View, query: ReportQuery): Promise<TeamReport> {
  const { disk, root, catalog, clock, live } = view;
  const { statistics = new Statistics(view, await readBasis(disk, root)), takeTimes } = live?.keeper ?? {};
  const read = async (entry: Entry) => (live ? live.read(entry) : (await readEvent(view, entry))?.file);
  return makeReport({ statistics, takeTimes, catalog, now: clock.now(), read }, query);
}
