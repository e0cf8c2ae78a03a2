import { EventSourceParserStream } from "eventsource-parser/stream";

/** `status` is 0 when there was no reply. */
export class ApiError extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

// Kept per tab and sent in a header. A cookie would also go to every other port of this host.
const CREDENTIALS = "evtspool.authorization";

export function setCredentials(name: string, password: string): void {
  const bytes = new TextEncoder().encode(`${name}:${password}`);
  sessionStorage.setItem(CREDENTIALS, `Basic ${btoa(String.fromCharCode(...bytes))}`);
}

export function forgetCredentials(): void {
  sessionStorage.removeItem(CREDENTIALS);
}

/** Fires "refused" when the credentials do not count, or no longer do. */
export const session = new EventTarget();

/** Paths are relative, such as "api/me", so that the pages also work below a proxy's prefix. */
async function send(path: string, init: RequestInit): Promise<Response> {
  const authorization = sessionStorage.getItem(CREDENTIALS);
  const headers = { ...(authorization && { authorization }), ...(init.body && { "content-type": "application/json" }) };
  // "omit" keeps the browser's own password dialog away.
  const response = await fetch(path, { ...init, headers, credentials: "omit" }).catch(() => {
    throw new ApiError("evtspool cannot be reached", 0);
  });
  if (response.ok) return response;
  if (response.status === 401) {
    forgetCredentials();
    session.dispatchEvent(new Event("refused"));
  }
  const { error }: { error?: string } = await response.json().catch(() => ({}));
  throw new ApiError(error ?? `the reply was HTTP ${response.status}`, response.status);
}

export const get = <T>(path: string, signal?: AbortSignal): Promise<T> => api<T>("GET", path, undefined, signal);

/** Throws ApiError, whose message can be shown. */
export async function api<T = unknown>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const response = await send(path, { method, signal, body: body === undefined ? undefined : JSON.stringify(body) });
  return (response.status === 204 ? undefined : await response.json()) as T;
}

/** The data of each server-sent event, until the stream ends. EventSource cannot send credentials in a header. */
export async function* events<T>(path: string, signal: AbortSignal): AsyncGenerator<T> {
  const { body } = await send(path, { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  for (let next = await reader?.read(); next?.value; next = await reader?.read())
    yield JSON.parse(next.value.data) as T;
}
