// What Back and Forward bring back. A visit is one entry in the tab's history.
import { useLayoutEffect, useRef } from "preact/hooks";

const MOST_KEPT = 30;

/** Each page may keep its own things on it. */
export type Visit = { scrollY?: number };

const visits = new Map<unknown, Visit>();

export function currentVisit(): Visit {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  const visit = visits.get(history.state) ?? {};
  visits.set(history.state, visit);
  if (visits.size > MOST_KEPT) visits.delete(visits.keys().next().value);
  return visit;
}

/** The browser would scroll before the page is drawn. A new page begins at its top. */
export function useScrollOf(visit: Visit, page: string): void {
  const lastPage = useRef(page);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    if (visit.scrollY !== undefined || page !== lastPage.current) scrollTo(0, visit.scrollY ?? 0);
    lastPage.current = page;
    const keep = () => void (visit.scrollY = scrollY);
    keep();
    addEventListener("scroll", keep);
    return () => removeEventListener("scroll", keep);
  }, [visit]);
}
