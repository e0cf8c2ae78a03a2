// Settling the tasks whose fate Cisco does not tell.
import { numberText } from "../../../base/counts.ts";
import type { SpoolStatus } from "../../../operations/api-types.ts";
import type { CiscoTask } from "../../../routers/cisco/views.ts";
import { api, get } from "../../shared/api.ts";
import { usePoll } from "../../shared/hooks.ts";
import { useMay } from "../../shared/role.ts";
import { eventAddress } from "../address.ts";
import { ActionButton, useActions } from "./actions.tsx";
import type { Plan } from "./dialog.tsx";

export const IN_DOUBT = "cisco-doubt";
const MOST_LISTED = 20;

const DOUBTS = {
  "fate-unknown": "Cisco no longer says what became of it",
  "reserved-too-long": "It has been reserved for very long",
};

const FATES = {
  handled: {
    label: "Mark answered",
    means: "It ends at 02 (routed) in Siebel, and goes to nobody else. If nobody has answered it, nobody will.",
    report: "is marked as answered",
  },
  dropped: {
    label: "Route again",
    means: "It is submitted to Cisco anew. If an agent has it or has answered it, the customer is answered twice.",
    report: "is being routed again",
  },
};

function settlePlan({ MediaURL, reference }: CiscoTask, fate: keyof typeof FATES): Plan {
  const { label, means, report } = FATES[fate];
  async function run(reason: string) {
    await api("POST", `api/cisco/tasks/${encodeURIComponent(MediaURL)}/${fate}`, { reference, reason });
    return { text: `${MediaURL} ${report}.` };
  }
  const body = (
    <p>
      First look up <code>{reference}</code> in CCP. {means}
    </p>
  );
  return {
    title: `${label}: ${MediaURL}?`,
    route: `POST /api/cisco/tasks/{mediaUrl}/${fate}`,
    preview: async () => ({ body, confirm: { label, run } }),
  };
}

/** All of them, or those with this MediaURL. Cisco's list is asked for only while the status says that there are some. */
export function TasksInDoubt({ status, mediaUrl }: { status: SpoolStatus; mediaUrl?: string }) {
  const { revision } = useActions();
  const any = useMay("GET /api/cisco/tasks") && status.trouble.some(({ code }) => code === IN_DOUBT);
  const read = async (signal: AbortSignal) => (any ? get<CiscoTask[]>("api/cisco/tasks", signal) : []);
  const { data = [] } = usePoll(read, { everyMs: 3000, until: () => !any }, [any, revision]);
  const tasks = data.filter(({ doubt, MediaURL }) => doubt && MediaURL === (mediaUrl ?? MediaURL));
  if (tasks.length === 0) return null;
  return (
    <ul class="doubts" aria-label="Tasks in doubt">
      {tasks.slice(0, MOST_LISTED).map((task) => (
        <li key={task.reference} class="row">
          <span>
            {!mediaUrl && <a href={eventAddress(task.MediaURL)}>{task.MediaURL}</a>} {task.doubt && DOUBTS[task.doubt]}.
          </span>
          {(["handled", "dropped"] as const).map((fate) => (
            <ActionButton
              key={fate}
              small
              label={`${FATES[fate].label}: ${task.MediaURL}`}
              action={settlePlan(task, fate)}
            >
              {FATES[fate].label}
            </ActionButton>
          ))}
        </li>
      ))}
      {tasks.length > MOST_LISTED && <li class="muted">and {numberText(tasks.length - MOST_LISTED)} more</li>}
    </ul>
  );
}
