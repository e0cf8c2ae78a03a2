// The requests that CCP gets. Every URL is built from the configured feed URL.
import { sleep } from "../../base/clock.ts";
import type { Context } from "../../base/context.ts";
import { codeOf, messageOf, Unavailable } from "../../base/errors.ts";
import { createHttpClient, type HttpClient, type HttpClientOptions } from "../../http/client.ts";
import { decodeText } from "../../base/text.ts";
import type { Budget, RequestKind } from "./budget.ts";
import { ALLOW_LIST, Login, type CcpCredentials } from "./login.ts";
import { contactId, readApiError, readSearch, readSighting, type Sighting } from "./replies.ts";

export const FEED_URL = /^(https?:\/\/[^@?#]+)(\/ccp(?:\/rest)?\/task)\/feed\/[\w-]+\/?$/i;

/** The request certainly did not reach CCP. */
export class NotSent extends Unavailable {}

/** CCP created nothing, and never will for this task as it stands. */
export class TaskRefused extends Error {}

const BEFORE_CONNECTING = new Set<unknown>(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"]);
const TASK_PART = /^(name|title|scriptSelector|tags?|variables?|cv_\d+|user_.+)$/i;
const NO_SUCH_TASK = "0".repeat(32);

export type BudgetedCall = { kind: RequestKind; signal: AbortSignal };
type CcpRequest = { method: "GET" | "POST" | "DELETE"; url: string; data?: string };
type CcpReply = { status: number; location: unknown; text(): string };
type CcpClientOptions = HttpClientOptions & CcpCredentials & { feedUrl: string; submitsPerSecond: number };

export class CcpClient {
  readonly login: Login;
  readonly #http: HttpClient;
  readonly #options: CcpClientOptions;
  readonly #budget: Budget;
  readonly #context: Context;
  readonly #tasksUrl: string;
  readonly #adminUrl: string;
  #lastSubmit = -Infinity;

  constructor(options: CcpClientOptions, budget: Budget, context: Context) {
    const [, base, path] = FEED_URL.exec(options.feedUrl) ?? [];
    this.#tasksUrl = `${base}${path}/contact`;
    this.#adminUrl = `${base}/ccp-webapp/ccp`;
    this.#options = options;
    this.#budget = budget;
    this.#context = context;
    this.#http = createHttpClient({ ...options, fence: context.fence });
    this.login = new Login(options, context);
  }

  /** Gives the new task's id. */
  async create(xml: string, signal: AbortSignal): Promise<string> {
    await this.#budget.take("call", signal);
    await this.#spaceOut(signal);
    const reply = await this.#exchange({ method: "POST", url: this.#options.feedUrl, data: xml }, signal);
    if (reply.status === 201) return contactId(reply.location);
    const error = reply.status === 400 ? readApiError(reply.text()) : undefined;
    if (error && TASK_PART.test(error.field)) throw new TaskRefused(`CCP refused ${error.field}: ${error.message}`);
    // A wrong feed is no fault of the task, which must not get 99 for it.
    const detail = error ? ` (${error.field}: ${error.message})` : "";
    throw new Error(`CCP answered a new task with HTTP ${reply.status}${detail}: check router.feedUrl and the feed`);
  }

  /** Undefined if the task's URL has lapsed. */
  async poll(id: string, { kind, signal }: BudgetedCall): Promise<Sighting | undefined> {
    await this.#budget.take(kind, signal);
    const reply = await this.#exchange({ method: "GET", url: this.#taskUrl(id) }, signal);
    return reply.status === 404 ? undefined : readSighting(bodyOf(reply, "a poll"));
  }

  /** True if CCP has taken the request; false if the task is past its queue, or its URL has lapsed. */
  async delete(id: string, signal: AbortSignal): Promise<boolean> {
    await this.#budget.take("call", signal);
    const { status } = await this.#exchange({ method: "DELETE", url: this.#taskUrl(id) }, signal);
    if (![200, 400, 404].includes(status)) throw new Error(`CCP answered a cancel with HTTP ${status}`);
    return status === 200;
  }

  /** As the administrator, who also sees tasks whose URL has lapsed. */
  async lookUp(id: string, call: BudgetedCall): Promise<Sighting | undefined> {
    const reply = await this.#getAsAdministrator(`socialcontact/${encodeURIComponent(id)}`, call);
    return reply.status === 404 ? undefined : readSighting(bodyOf(reply, "a look-up"));
  }

  async search(tag: string, signal: AbortSignal): Promise<string[]> {
    const reply = await this.#getAsAdministrator(`search/contacts?q=sc.tags:${tag}&count=200`, {
      kind: "call",
      signal,
    });
    return readSearch(bodyOf(reply, "a search"));
  }

  /** Not the feed URL: even a GET there creates a task. */
  async probe(signal: AbortSignal): Promise<void> {
    await this.#budget.take("call", signal);
    await this.#exchange({ method: "GET", url: this.#taskUrl(NO_SUCH_TASK) }, signal);
  }

  close(): void {
    this.#http.close();
  }

  #taskUrl(id: string): string {
    return `${this.#tasksUrl}/${encodeURIComponent(id)}`;
  }

  /** The workflow paces its calls, but disk syncs and the budget can bunch them up again. */
  async #spaceOut(signal: AbortSignal): Promise<void> {
    const { clock } = this.#context;
    const now = clock.elapsed();
    this.#lastSubmit = Math.max(now, this.#lastSubmit + 1000 / this.#options.submitsPerSecond);
    if (this.#lastSubmit > now) await sleep(clock, this.#lastSubmit - now, signal);
  }

  #getAsAdministrator(path: string, { kind, signal }: BudgetedCall): Promise<CcpReply> {
    return this.login.use(async (auth) => {
      await this.#budget.take(kind, signal);
      return this.#exchange({ method: "GET", url: `${this.#adminUrl}/${path}` }, signal, auth);
    });
  }

  async #exchange(request: CcpRequest, signal: AbortSignal, auth?: Required<CcpCredentials>): Promise<CcpReply> {
    if (signal.aborted) throw new NotSent("the call was given up while it waited for its turn at CCP");
    const headers = request.data ? { "Content-Type": "application/xml; charset=UTF-8" } : {};
    const reply = await this.#http
      .request({ ...request, auth, signal, headers: { ...headers, Accept: "application/xml, */*" } })
      .catch((error: unknown) => {
        const Failure = BEFORE_CONNECTING.has(codeOf(error)) ? NotSent : Unavailable;
        throw new Failure(`CCP cannot be reached: ${messageOf(error)}`);
      });
    const { status } = reply;
    if (status >= 500 || status === 408 || status === 429) throw new Unavailable(`CCP answered with HTTP ${status}`);
    if (status === 403 && !auth) throw new Error(`CCP answered with HTTP 403. ${ALLOW_LIST}`);
    return { status, location: reply.headers.location, text: () => decodeText(reply.data) };
  }
}

function bodyOf(reply: CcpReply, what: string): string {
  if (reply.status !== 200) throw new Error(`CCP answered ${what} with HTTP ${reply.status}`);
  return reply.text();
}
