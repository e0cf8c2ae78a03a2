import "./actions.css";
import { createContext, type ComponentChildren, type RefObject } from "preact";
import { useContext, useEffect, useLayoutEffect, useState } from "preact/hooks";
import { hasStatus } from "../../shared/api.ts";
import { sentence } from "../../shared/format.ts";
import { Button } from "../../shared/parts.tsx";
import { useMay } from "../../shared/role.ts";
import type { Visit } from "../visits.ts";
import { PlanDialog, type Plan, type Report } from "./dialog.tsx";

const REPORT_MS = 8000;

type Tools = {
  reachable: boolean;
  /** Counts the actions carried out, so that a page can read its data again. */
  revision: number;
  /** Shows a plan and asks first; runs a function at once. */
  start: (action: Plan | (() => Promise<Report>)) => void;
};

const Context = createContext<Tools>({ reachable: false, revision: 0, start() {} });
export const useActions = (): Tools => useContext(Context);

function failure(error: unknown): Report {
  const doubt = hasStatus(error, 0) ? " Some of it may have been done; doing it again is harmless." : "";
  return { text: sentence(error) + doubt, warning: true };
}

/** `home` gets the focus when an action has removed the button that had it. */
type ActionsProps = {
  reachable: boolean;
  home: RefObject<HTMLElement | null>;
  visit: Visit;
  children: ComponentChildren;
};

export function Actions({ reachable, home, visit, children }: ActionsProps) {
  const [plan, setPlan] = useState<Plan>();
  const [report, setReport] = useState<Report>();
  const [revision, setRevision] = useState(0);

  // A question is about the page on which it was asked.
  useLayoutEffect(() => setPlan(undefined), [visit]);

  async function carryOut(run: () => Promise<Report>) {
    setReport(await run().catch(failure));
    setRevision((count) => count + 1);
  }

  useEffect(() => {
    if (!report) return undefined;
    if (document.activeElement === document.body) home.current?.focus({ preventScroll: true });
    const timer = report.warning ? undefined : setTimeout(() => setReport(undefined), REPORT_MS);
    return () => clearTimeout(timer);
  }, [report]);

  const start: Tools["start"] = (action) => (typeof action === "function" ? void carryOut(action) : setPlan(action));
  return (
    <Context.Provider value={{ reachable, revision, start }}>
      {children}
      {plan && (
        <PlanDialog
          plan={plan}
          carryOut={carryOut}
          onClose={() => setPlan((now) => (now === plan ? undefined : now))}
        />
      )}
      <div class="report" role="status">
        {report && (
          <div class={`banner stack ${report.warning ? "warning" : "good"}`}>
            <p class="row">
              <span>{report.text}</span>
              <Button small onPress={() => setReport(undefined)}>
                Dismiss
              </Button>
            </p>
            {report.details}
          </div>
        )}
      </div>
    </Context.Provider>
  );
}

type ActionButtonProps = Omit<Parameters<typeof Button>[0], "onPress"> & { action: Parameters<Tools["start"]>[0] };

export function ActionButton({ action, disabled, ...rest }: ActionButtonProps) {
  const { reachable, start } = useActions();
  if (!useMay(typeof action === "function" ? undefined : action.route)) return null;
  return <Button {...rest} disabled={disabled || !reachable} onPress={() => start(action)} />;
}
