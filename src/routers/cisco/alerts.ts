// What the administrator hears about the tasks that Cisco holds.
import type { Problem } from "../../base/notices.ts";
import type { RouterHost } from "../router.ts";
import { raise } from "../managed.ts";
import type { CiscoTask } from "./views.ts";

export type CiscoDoubt = NonNullable<CiscoTask["doubt"]>;
type Subject = { ticketId: string; mediaUrl: string; reference: string; doubt?: CiscoDoubt };

/** Early enough to act before the tasks' URLs lapse. */
const POLLS_FAILING_AFTER = 2 * 60_000;
const POLLS_FAILING = {
  code: "cisco-polls-failing",
  remedy: "Check CCP and the network. After 5 minutes the tasks' URLs lapse.",
};

export class CiscoAlerts {
  /** From the first poll that fails until one is answered. */
  pollProblem: Problem | undefined;
  readonly #host: RouterHost;
  #failingSince: number | undefined;
  #failingAlerted = false;

  constructor(host: RouterHost) {
    this.#host = host;
  }

  /** Once for as long as the doubt lasts. */
  async raiseDoubt(task: Subject, doubt: CiscoDoubt, cause: string): Promise<void> {
    if (task.doubt === doubt) return;
    task.doubt = doubt;
    const message = `Cisco's task ${task.reference} needs checking: ${cause}`;
    const api = `POST /api/cisco/tasks/${encodeURIComponent(task.mediaUrl)}`;
    const remedy = `Look it up in CCP, and settle it in the console. Or, if it was answered, ${api}/handled; if Cisco no longer has it, ${api}/dropped.`;
    raise(this.#host, { code: `cisco-${doubt}`, task: task.mediaUrl, message, remedy });
    await this.#host.note(task.ticketId, message);
  }

  pollFailed(cause: string): void {
    const now = this.#host.clock.elapsed();
    this.#failingSince ??= now;
    this.pollProblem = { level: "notice", ...POLLS_FAILING, message: `The tasks at Cisco cannot be polled: ${cause}` };
    if (this.#failingAlerted || now - this.#failingSince < POLLS_FAILING_AFTER) return;
    this.#failingAlerted = true;
    raise(this.#host, { ...POLLS_FAILING, message: `No task at Cisco could be polled for 2 minutes: ${cause}` });
  }

  pollAnswered(): void {
    this.#failingSince = this.pollProblem = undefined;
    this.#failingAlerted = false;
  }
}
