import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { AdminRoute } from "../../../http/access.ts";
import { ReasonField } from "../../shared/form-dialog.tsx";
import { sentence } from "../../shared/format.ts";
import { Banner, Button, Remedy } from "../../shared/parts.tsx";

/** What a dry run found. Without `confirm` there is nothing to do. */
export type Preview = {
  body: ComponentChildren;
  confirm?: { label: string; run: (reason: string) => Promise<Report> };
};
export type Report = { text: string; details?: ComponentChildren; warning?: boolean };

/** An action that is shown before it is carried out. It is offered to those who may use its route. */
export type Plan = { title: string; route: AdminRoute; destructive?: boolean; preview(): Promise<Preview> };

type PlanDialogProps = { plan: Plan; carryOut: (run: () => Promise<Report>) => Promise<void>; onClose: () => void };

/** It opens with the focus on the way out, so that a second Enter confirms nothing unread. */
export function PlanDialog({ plan, carryOut, onClose }: PlanDialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [preview, setPreview] = useState<Preview>();
  const [problem, setProblem] = useState<string>();
  const [working, setWorking] = useState(false);
  const [reason, setReason] = useState("");
  const confirm = preview?.confirm;

  useLayoutEffect(() => {
    dialog.current?.showModal();
    plan.preview().then(setPreview, (error: unknown) => setProblem(sentence(error)));
  }, [plan]);

  function close() {
    dialog.current?.close();
    onClose();
  }

  async function proceed(run: (reason: string) => Promise<Report>) {
    setWorking(true);
    await carryOut(() => run(reason).finally(close));
  }

  return (
    <dialog ref={dialog} class="card" aria-labelledby="plan-title" onClose={onClose}>
      <div class="stack">
        <h2 id="plan-title">{plan.title}</h2>
        <div class="stack" aria-live="polite">
          {problem ? (
            <Banner tone="danger">
              <Remedy text={problem} />
            </Banner>
          ) : (
            (preview?.body ?? <p class="muted">Working out what this would do…</p>)
          )}
          {working && <p class="muted">Working… Closing this box does not stop it.</p>}
        </div>
        {confirm && <ReasonField onInput={setReason} />}
        <div class="row end">
          <Button onPress={close}>{confirm && !working ? "Go back" : "Close"}</Button>
          {confirm && (
            <Button primary destructive={plan.destructive} disabled={working} onPress={() => void proceed(confirm.run)}>
              {confirm.label}
            </Button>
          )}
        </div>
      </div>
    </dialog>
  );
}
