// The sessions that Siebel holds for us. Each takes one of its EAI tasks, which the whole site shares, until it is
// logged off or has idled for 15 minutes.
import { within, type Clock } from "../base/clock.ts";

const LOG_OFF_MS = 5000;
/** A container is killed 10 s after SIGTERM, and the drain may have had 8. A log-off that has arrived takes effect. */
const CLOSE_MS = 2000;
const MOST_LOG_OFFS = 3;

/** `Link` is the way by which it was opened. */
export type Session<Link> = { link: Link; token: string; logOffs: number; faultingSince?: number | undefined };

/** Gives false if the session may still be open. */
type LogOff<Link> = (session: Session<Link>) => Promise<boolean>;

export class Sessions<Link> {
  readonly #clock: Clock;
  readonly #send: LogOff<Link>;
  readonly #onEnd: () => void;
  readonly #open = new Set<Session<Link>>();
  readonly #idle: Session<Link>[] = [];
  /** They wait to be logged off. */
  readonly #retired = new Set<Session<Link>>();
  readonly #leaving = new Map<Session<Link>, Promise<void>>();
  /** A log-off that failed is tried again only after Siebel has answered something. */
  #answering = true;
  #draining = false;

  constructor(clock: Clock, logOff: LogOff<Link>, onEnd: () => void) {
    this.#clock = clock;
    this.#send = logOff;
    this.#onEnd = onEnd;
  }

  /** A token serves one call at a time. Its user ends with `keep`, `retire` or `forget`. */
  take(): Session<Link> | undefined {
    return this.#idle.pop();
  }

  /** Taken by the caller. */
  add(link: Link, token: string): Session<Link> {
    const session = { link, token, logOffs: 0 };
    this.#open.add(session);
    return session;
  }

  keep(session: Session<Link>): void {
    this.#idle.push(session);
  }

  retire(session: Session<Link>): void {
    if (this.#open.has(session) && !this.#leaving.has(session)) this.#retired.add(session);
    void this.#drain();
  }

  retireIdle(): void {
    for (const session of this.#idle.splice(0)) this.retire(session);
  }

  /** Siebel has ended it. */
  forget(session: Session<Link>): void {
    this.#open.delete(session);
    this.#onEnd();
  }

  anyOn(link: Link): boolean {
    return [...this.#open].some((session) => session.link === link);
  }

  heard(answer: boolean): void {
    this.#answering = answer;
    void this.#drain();
  }

  /** Comes before a login, whose session then takes the place of a retired one. */
  async makeRoom(): Promise<void> {
    const session = this.#nextRetired();
    if (session) await this.#logOff(session);
  }

  /** Logs all off at once, also those in use and those that the `logins` under way will open. */
  async close(logins: Promise<unknown>[]): Promise<void> {
    this.#idle.length = 0;
    const logAllOff = () => Promise.all([...this.#open].map((each) => this.#leaving.get(each) ?? this.#logOff(each)));
    const ends = [logAllOff(), ...logins.map((login) => login.then(logAllOff))];
    await within(this.#clock, CLOSE_MS, "logging off", Promise.allSettled(ends)).catch(() => {});
    this.#open.clear();
    this.#retired.clear();
  }

  #nextRetired(): Session<Link> | undefined {
    return [...this.#retired].find(({ logOffs }) => logOffs === 0 || this.#answering);
  }

  /** One at a time, beside the calls. */
  async #drain(): Promise<void> {
    if (this.#draining || this.#retired.size === 0) return;
    this.#draining = true;
    for (let session; (session = this.#nextRetired());) await this.#logOff(session);
    this.#draining = false;
  }

  #logOff(session: Session<Link>): Promise<void> {
    this.#retired.delete(session);
    session.logOffs += 1;
    const leaving = within(this.#clock, LOG_OFF_MS, "a log-off", this.#send(session))
      .catch(() => false)
      .then((ended) => {
        this.#leaving.delete(session);
        this.#answering &&= ended;
        if (ended || session.logOffs >= MOST_LOG_OFFS) this.forget(session);
        else if (this.#open.has(session)) this.#retired.add(session);
      });
    this.#leaving.set(session, leaving);
    return leaving;
  }
}
