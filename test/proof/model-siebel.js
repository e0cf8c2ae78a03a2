import { HttpFailure } from "../../src/http/client.ts";
import { soapAction } from "../../src/siebel/requests.ts";
import { SiebelService } from "../../src/simulator/siebel-service.ts";

export const LOGIN = { username: "evtspool", password: "simulated" };

/** The simulated Siebel, which outlives the daemon, and the network that leads to it. */
export class ModelSiebel extends SiebelService {
  /** Connections are refused. */
  down = false;
  /** This many of the next updates take effect, and then lose their connection. */
  repliesToLose = 0;
  /** Without this the snapshot is empty, so that it cannot make up for a task that the daemon lost. */
  listsTasks = false;

  /** Each activity's status, as a Map has them. */
  status = {
    get: (id) => this.statusOf(id),
    set: (id, status) => this.setStatus(id, status),
    values: () => this.mediaUrls().map((id) => this.statusOf(id)),
    [Symbol.iterator]: () =>
      this.mediaUrls()
        .map((id) => [id, this.statusOf(id)])
        .values(),
  };

  constructor(clock) {
    super({ ...LOGIN, clock });
  }

  /** Each MediaURL with the updates written to it. */
  get written() {
    return this.mediaUrls().map((id) => [id, this.writesOf(id)]);
  }

  /** Updates meet an outage, while queries work. */
  set readOnly(on) {
    this.faults.UpdateTaskById = on ? "ORA-03113: end-of-file on channel" : undefined;
  }

  /** The HTTP client of one process. `reach()` never resolves once that process is dead. */
  connect(reach, { timeout: usualTimeout, clock }) {
    const post = (_, bytes, { headers, timeout = usualTimeout }) =>
      new Promise((resolve, reject) => {
        const late = () => reject(new HttpFailure(`no reply within ${timeout / 1000} s`, "ETIMEDOUT"));
        const cancel = clock.after(timeout, late);
        void this.#exchange(reach, headers.SOAPAction, bytes.toString()).then(resolve, reject).then(cancel);
      });
    return { post, close() {} };
  }

  async #exchange(reach, action, xml) {
    await reach();
    if (this.down) throw new HttpFailure("connect ECONNREFUSED", "ECONNREFUSED");
    const hidden = action === soapAction("QueryTaskByStatus") && !this.listsTasks;
    const reply = await this.answer({ action, body: hidden ? xml.replace(/(?<=RoutingStatus>)\d+/, "none") : xml });
    const lost = action === soapAction("UpdateTaskById") && this.repliesToLose > 0 && this.repliesToLose--;
    await reach();
    if (lost) throw new HttpFailure("socket hang up", "ECONNRESET");
    return { status: reply.status, headers: { "content-type": reply.contentType }, data: Buffer.from(reply.body) };
  }
}
