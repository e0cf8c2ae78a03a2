import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { sentence } from "./format.ts";
import { Banner, Button } from "./parts.tsx";

/** A field's text by its name; empty if the form has no such field. */
export type FormText = (name: string) => string;

type FormDialogProps = {
  title: string;
  /** Without it, the form cannot be sent yet. */
  confirm: string | undefined;
  destructive?: boolean;
  /** The dialog closes when this resolves, and shows what it throws. */
  send: (text: FormText) => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
};

export function FormDialog({ title, confirm, destructive, send, onClose, children }: FormDialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [problem, setProblem] = useState<string>();
  const [working, setWorking] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    if (!confirm || working) return;
    const data = new FormData(event.currentTarget);
    setWorking(true);
    setProblem(undefined);
    void send((name) => (data.get(name) as string | null) ?? "")
      .then(close, (error: unknown) => setProblem(sentence(error)))
      .finally(() => setWorking(false));
  }

  return (
    <dialog ref={dialog} class="card" aria-labelledby="form-title" onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <h2 id="form-title">{title}</h2>
        {children}
        {problem && <Banner tone="danger">{problem}</Banner>}
        <div class="row end">
          <Button onPress={close}>Go back</Button>
          {confirm && (
            <button class={destructive ? "button primary destructive" : "button primary"} disabled={working}>
              {confirm}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

export function ReasonField({ onInput }: { onInput?: (reason: string) => void }) {
  return (
    <label class="field">
      Reason, for the audit log (optional)
      <input
        name="reason"
        maxLength={500}
        autocomplete="off"
        onInput={(event) => onInput?.(event.currentTarget.value)}
      />
    </label>
  );
}
