import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { TaskView } from "../../routers/builtin/views.ts";
import { hasStatus } from "../shared/api.ts";
import { useSince } from "../shared/hooks.ts";
import { Banner, Button } from "../shared/parts.tsx";
import type { Card } from "./cards.ts";
import { useJustMoved, useRequest } from "./hooks.ts";
import { useOfferAlert } from "./offer-alerts.ts";
import { CancelTask, Park, Transfer, type Pressing } from "./pass-on.tsx";
import { RelatedTasks, TaskFields, TaskHeading } from "./task-details.tsx";

type DeskAction = Parameters<Pressing>[0];
export type Act = (view: TaskView, action: DeskAction, body?: unknown) => Promise<unknown>;
type TaskCardProps = Card & { act: Act; connected: boolean };

const HURRY_MS = 10_000;

/** The task was no longer as the card showed it. The card then changes, and says why itself. */
function unlessOvertaken(error: unknown): void {
  if (!hasStatus(error, 409)) throw error;
}

function useCard({ view, left, act, connected }: TaskCardProps) {
  const buttons = useRef<HTMLDivElement>(null);
  const { busy, failure, send } = useRequest(`${connected} ${view.closesInMs === undefined}`);
  const unsteady = useJustMoved(buttons);
  const pressing: Pressing = (action, body) => ({
    disabled: busy,
    unsteady,
    onPress: () => send(() => act(view, action, body).catch(unlessOvertaken)),
  });
  return { buttons, failure: left ? undefined : failure, pressing };
}

type FrameProps = Pick<Card, "left"> & {
  kind: string;
  failure: string | undefined;
  /** In place of the buttons, as is the reason why it has left. */
  notice?: ComponentChildren;
  children: ComponentChildren;
};

/** A notice lies over the card's foot, so that the card keeps its size. */
function Frame({ kind, left, failure, notice = left?.why, children }: FrameProps) {
  return (
    <article class={`card task ${kind} ${notice ? "faded" : ""}`}>
      {failure && <Banner tone="danger">{failure}</Banner>}
      <div class="stack" inert={Boolean(notice)} aria-hidden={Boolean(notice)}>
        {children}
      </div>
      <div role="status">{notice && <div class={`notice ${left?.isNews ? "warning" : "good"}`}>{notice}</div>}</div>
    </article>
  );
}

function Countdown({ view: { expiresInMs = 0, offerMs, queue }, at }: Card) {
  const left = Math.max(0, expiresInMs - useSince(at));
  useOfferAlert(queue, "A task is offered to you");
  return (
    <span class={left < HURRY_MS ? "countdown hurry" : "countdown"}>
      <progress max={offerMs} value={left} aria-hidden="true" />
      <span role="timer">{Math.ceil(left / 1000)} s left</span>
    </span>
  );
}

/** A `brief` one shows its fields on demand, so that several are in view at once. */
export function Offer(props: TaskCardProps & { brief: boolean }) {
  const { view, at, left, brief } = props;
  const { buttons, failure, pressing } = useCard(props);
  const [expanded, setExpanded] = useState(false);
  return (
    <Frame kind={brief ? "offer brief" : "offer"} left={left} failure={failure}>
      <TaskHeading view={view} withSender={brief} />
      {!brief && <TaskFields view={view} at={at} />}
      <div class="row buttons" ref={buttons}>
        <Button primary {...pressing("accept")}>
          Accept
        </Button>
        <Button {...pressing("reject")}>Reject</Button>
        {brief && (
          <button type="button" class="button" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
            More
          </button>
        )}
        {left ? <span class="countdown" /> : <Countdown view={view} at={at} />}
      </div>
      {brief && expanded && <TaskFields view={view} at={at} />}
      {(!brief || expanded) && <RelatedTasks view={view} />}
    </Frame>
  );
}

function Undo({ view: { closesInMs = 0 }, at, pressing }: Card & { pressing: Pressing }) {
  const seconds = Math.max(0, Math.ceil((closesInMs - useSince(at)) / 1000));
  return (
    <>
      <span>
        Marked done. <span aria-hidden="true">It closes in {seconds} s.</span>
      </span>
      <Button {...pressing("undo")}>Undo</Button>
    </>
  );
}

export function Accepted(props: TaskCardProps & { queues: string[]; path: string }) {
  const { view, at, left, queues, path } = props;
  const { buttons, failure, pressing } = useCard(props);
  const givingBack = view.removedBy ? "Cancel task…" : "Transfer…";
  // What was opened as a transfer closes when it would no longer be one.
  const [opened, setOpened] = useState<string>();
  const opener = (label: string) => (
    <button
      type="button"
      class="button"
      aria-expanded={opened === label}
      onClick={() => setOpened(opened === label ? undefined : label)}
    >
      {label}
    </button>
  );
  useOfferAlert(view.queue, view.assigned && !left ? "A task is assigned to you" : undefined);
  const undo = left || view.closesInMs === undefined ? undefined : <Undo view={view} at={at} pressing={pressing} />;
  return (
    <Frame kind="accepted" left={left} failure={failure} notice={undo}>
      <TaskHeading view={view} />
      <TaskFields view={view} at={at} />
      {view.doneFailed && (
        <Banner tone="danger">
          You marked this done, but evtspool could not record it. Try again, and tell a supervisor.
        </Banner>
      )}
      {view.removedBy && (
        <Banner tone="warning">
          {view.removedBy === "siebel" ? "Siebel" : "A supervisor"} has asked to remove this task. If you have answered
          it, mark it done. Otherwise cancel it.
        </Banner>
      )}
      <div class="row buttons" ref={buttons}>
        {view.activityUrl && (
          <a class="button primary" href={view.activityUrl} target="_blank" rel="noreferrer">
            Open in Siebel
          </a>
        )}
        <Button primary={!view.activityUrl} {...pressing("done", { undoable: true })}>
          Done
        </Button>
        {opener(givingBack)}
        {!view.removedBy && opener("Park…")}
      </div>
      {opened === givingBack && view.removedBy && <CancelTask pressing={pressing} />}
      {opened === givingBack && !view.removedBy && (
        <Transfer view={view} queues={queues} path={path} pressing={pressing} />
      )}
      {opened === "Park…" && !view.removedBy && <Park pressing={pressing} />}
      <RelatedTasks view={view} />
    </Frame>
  );
}
