import type { Clock } from "../base/clock.ts";
import { digestOfSecret } from "../people/directory.ts";
import { newSecret } from "../people/passwords.ts";

export const LINK_LASTS = 15 * 60_000;

/** Sign-in links, which the evtspool command asks for. Each works once, and only while this daemon runs. */
export class SignInLinks {
  readonly #clock: Clock;
  readonly #open = new Map<string, { user: string; until: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Gives the link, relative to the console. */
  make(user: string): string {
    const [code, now] = [newSecret(), this.#clock.elapsed()];
    for (const [hash, { until }] of this.#open) if (until <= now) this.#open.delete(hash);
    this.#open.set(digestOfSecret(code), { user, until: now + LINK_LASTS });
    return `api/sign-in/link?code=${code}`;
  }

  /** Gives the system user who asked for it. */
  use(code: string): string | undefined {
    const hash = digestOfSecret(code);
    const found = this.#open.get(hash);
    this.#open.delete(hash);
    return found && found.until > this.#clock.elapsed() ? found.user : undefined;
  }
}
