// CCP locks its administrator out after five failed logins, so a wrong password must not be tried again and again.
import pLimit from "p-limit";
import type { Context } from "../../base/context.ts";
import { raise } from "../managed.ts";

export type CcpCredentials = { username?: string; password?: string };

/** As long as CCP's lock lasts. */
const RETRY_AFTER = 30 * 60_000;
const REFUSED = "CCP refused the administrator's login";
const REMEDY = "Correct router.username and router.password.";
export const ALLOW_LIST = "This host's address may be missing from CCP's allow-list: see `utils permitlist` there.";

export class Login {
  readonly #context: Context;
  #credentials: CcpCredentials;
  #refusedAt = -Infinity;
  #remedy = REMEDY;
  readonly #inTurn = pLimit(1);

  constructor({ username, password }: CcpCredentials, context: Context) {
    this.#credentials = { username, password };
    this.#context = context;
    context.notices.addSource(() => [this.#refusedAt > -Infinity && { level: "notice", ...this.#refusal }]);
  }

  get configured(): boolean {
    return this.#credentials.username !== undefined;
  }

  get #refusal() {
    return { code: "cisco-login-refused", message: REFUSED, remedy: this.#remedy };
  }

  /** Also ends the pause after a refusal. */
  change({ username, password }: CcpCredentials): void {
    this.#credentials = { username, password };
    this.#refusedAt = -Infinity;
  }

  /** One request at a time, so that a refusal is seen before the next login. */
  use<Reply extends { status: number }>(send: (auth: Required<CcpCredentials>) => Promise<Reply>): Promise<Reply> {
    return this.#inTurn(async () => {
      const { clock } = this.#context;
      const credentials = this.#credentials;
      const { username, password } = credentials;
      if (!username || !password) throw new Error("router.username and router.password are not set");
      if (clock.elapsed() - this.#refusedAt < RETRY_AFTER) throw new Error(`${REFUSED}. ${this.#remedy}`);
      const reply = await send({ username, password });
      const refused = reply.status === 401 || reply.status === 403;
      if (credentials === this.#credentials) this.#refusedAt = refused ? clock.elapsed() : -Infinity;
      if (!refused) return reply;
      this.#remedy = reply.status === 403 ? `${ALLOW_LIST} If not: ${REMEDY}` : REMEDY;
      raise(this.#context, this.#refusal);
      throw new Error(`${REFUSED}. ${this.#remedy}`);
    });
  }
}
