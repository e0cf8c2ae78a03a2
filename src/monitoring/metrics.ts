import { Hono } from "hono";
import type { Context } from "../base/context.ts";
import type { Notice } from "../base/notices.ts";
import type { MetricSources, Metrics } from "./metrics-registry.ts";

type MetricsRoutes = { routes: Hono; load(): Promise<unknown> };

export const importRegistry = () => import("./metrics-registry.ts");

/** prom-client is slow to import, so `load` is called once intake is open. Notices are kept until then. */
export function serveMetrics(sources: MetricSources, { notices, clock }: Context): MetricsRoutes {
  const early: Notice[] = [];
  const stopKeeping = notices.listen((notice) => early.push(notice));
  let loading: Promise<Metrics> | undefined;

  async function create(): Promise<Metrics> {
    const metrics = (await importRegistry()).createMetrics(sources, clock);
    stopKeeping();
    early.splice(0).forEach(metrics.count);
    notices.listen(metrics.count);
    return metrics;
  }
  const load = () => (loading ??= create());

  const routes = new Hono().get("/metrics", async (c) => {
    const metrics = await load();
    return c.body(await metrics.scrape(), 200, { "content-type": metrics.contentType });
  });
  return { routes, load };
}
