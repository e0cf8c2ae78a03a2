import { HttpFailure } from "../../src/http/client.ts";
import { soapAction } from "../../src/siebel/requests.ts";
import { SiebelService } from "../../src/simulator/siebel-service.ts";

export const LOGIN = { username: "evtspool", password: "simulated" };

const rowsOf = (xml, sentAt) =>
  [...xml.matchAll(/MediaURL>([^<]+)<.*?RoutingStatus>(\d+)/gs)].map(([, id, status]) => ({
    id,
    status,
    sentAt,
    onItsWay: true,
  }));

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

  /**
   * Each row of each update that was sent: { id, status, reason, sentAt }, with `from` and `committedAt` once it has
   * taken effect, and `answeredAt` once the daemon has had the reply.
   */
  updates = [];
  #held = [];
  #clock;

  constructor(clock) {
    super({ ...LOGIN, clock });
    this.#clock = clock;
  }

  /**
   * The next update that sets this status (any, if none is given) on this activity waits with its whole batch until
   * `commit()`. Later updates overtake it. `rows` is set once it has arrived.
   */
  holdUpdate(id, status) {
    const hold = { id, status };
    const released = new Promise((resolve) => (hold.commit = resolve));
    this.#held.push(Object.assign(hold, { released }));
    return hold;
  }

  forgetHolds() {
    this.#held = [];
  }

  beforeCommit = async (actions) => {
    const isFor = ({ id, status }, row) =>
      row.MediaURL === id && row.MCA_RouteStatus === (status ?? row.MCA_RouteStatus);
    const rows = actions.map((action) => {
      const row = this.updates.find((each) => each.onItsWay && isFor(each, action)) ?? {};
      return Object.assign(row, { onItsWay: false, reason: action.MCA_RerouteReason });
    });
    const hold = this.#held.find((each) => !each.rows && actions.some((action) => isFor(each, action)));
    if (hold) await Object.assign(hold, { rows }).released;
    for (const row of rows) Object.assign(row, { from: this.statusOf(row.id), committedAt: this.#clock.elapsed() });
  };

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
        const call = { action: headers.SOAPAction, xml: bytes.toString(), timedOut: false };
        const cancel = clock.after(timeout, () => {
          call.timedOut = true;
          reject(new HttpFailure(`no reply within ${timeout / 1000} s`, "ETIMEDOUT"));
        });
        void this.#exchange(reach, call).then(resolve, reject).then(cancel);
      });
    return { post, close() {} };
  }

  async #exchange(reach, call) {
    const { action, xml } = call;
    await reach();
    if (this.down) throw new HttpFailure("connect ECONNREFUSED", "ECONNREFUSED");
    const rows = action === soapAction("UpdateTaskById") ? rowsOf(xml, this.#clock.elapsed()) : [];
    this.updates.push(...rows);
    const hidden = action === soapAction("QueryTaskByStatus") && !this.listsTasks;
    const reply = await this.answer({ action, body: hidden ? xml.replace(/(?<=RoutingStatus>)\d+/, "none") : xml });
    for (const row of rows) row.onItsWay = false;
    const lost = action === soapAction("UpdateTaskById") && this.repliesToLose > 0 && this.repliesToLose--;
    await reach();
    if (lost) throw new HttpFailure("socket hang up", "ECONNRESET");
    if (!call.timedOut) for (const row of rows) row.answeredAt = this.#clock.elapsed();
    return { status: reply.status, headers: { "content-type": reply.contentType }, data: Buffer.from(reply.body) };
  }
}
