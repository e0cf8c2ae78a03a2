import { EventSourceParserStream } from "eventsource-parser/stream";

/** `status` is 0 when there was no reply. */
export class ApiError extends Error {
  readonly status: number;
  /** The message says why the sign-in has ended. */
  readonly signedOut: boolean;

  constructor(message: string, status: number, signedOut = false) {
    super(message);
    this.status = status;
    this.signedOut = signedOut;
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

/** The pages' folder, which tells this spool from another below the same proxy. */
export const SITE = new URL(".", location.href).pathname;

/** Fires "refused" when the sign-in does not count, or no longer does, or its role may have changed. */
export const refusals = new EventTarget();

/** For a request that evtspool answers at once if it answers at all. */
export const inTime = (): AbortSignal => AbortSignal.timeout(8000);

/** Paths are relative, such as "api/me", so that the pages also work below a proxy's prefix. */
async function send(path: string, init: RequestInit): Promise<Response> {
  const headers = {
    "x-requested-with": "evtspool",
    ...(typeof init.body === "string" && { "content-type": "application/json" }),
  };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new ApiError("evtspool cannot be reached", 0);
  });
  if (response.ok) return response;
  if (response.status === 401 || response.status === 403) refusals.dispatchEvent(new Event("refused"));
  const { error, signedOut }: { error?: string; signedOut?: boolean } = await response.json().catch(() => ({}));
  throw new ApiError(error ?? `the reply was HTTP ${response.status}`, response.status, signedOut);
}

export const agentPath = (id: string): string => `api/agents/${encodeURIComponent(id)}`;

export const get = <T>(path: string, signal?: AbortSignal): Promise<T> => api<T>("GET", path, undefined, signal);

/** A Blob is sent as it is, and any other body as JSON. Throws ApiError, whose message can be shown. */
export async function api<T = unknown>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const response = await send(path, { method, signal, body: body instanceof Blob ? body : JSON.stringify(body) });
  return (response.status === 204 ? undefined : await response.json()) as T;
}

/** The data of each server-sent event, until the stream ends. EventSource hides why it was refused. */
export async function* events<T>(path: string, signal: AbortSignal): AsyncGenerator<T> {
  const { body } = await send(path, { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  for (let next = await reader?.read(); next?.value; next = await reader?.read())
    yield JSON.parse(next.value.data) as T;
}
