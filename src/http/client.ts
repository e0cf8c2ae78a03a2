// The one way out over HTTP: to Siebel, to Cisco and to webhooks.
import http from "node:http";
import https from "node:https";
import { createRequire } from "node:module";
import { unescape } from "node:querystring";
import { createSecureContext } from "node:tls";
import type {
  AxiosAdapter,
  AxiosInstance,
  AxiosProxyConfig,
  AxiosRequestConfig,
  AxiosResponse,
  AxiosStatic,
} from "axios";
import { z } from "zod";
import { systemClock, type Clock } from "../base/clock.ts";
import type { Fence } from "../base/context.ts";
import { codeOf, messageOf } from "../base/errors.ts";
import { fileText, httpUrl } from "../config/values.ts";

/** At the first request, so that intake opens without waiting for it. */
const loadAxios = () => createRequire(import.meta.url)("axios") as AxiosStatic;

const certificateFile = fileText.refine(
  (text) => text.includes("-----BEGIN CERTIFICATE-----"),
  "the file holds no certificate in PEM form (-----BEGIN CERTIFICATE-----)",
);

export const clientTlsSettings = z
  .strictObject({
    ca: certificateFile.optional().meta({
      description: "A PEM file with the authorities to trust instead. The server's certificate is always checked",
      guards: true,
      unset: "Node's authorities",
    }),
    cert: certificateFile.optional().describe("A PEM file with a client certificate"),
    key: fileText.optional().describe("A PEM file with its key, without a passphrase"),
  })
  .refine(({ cert, key }) => !cert === !key, "a client certificate needs both cert and key")
  .superRefine((tls, context) => {
    try {
      createSecureContext(tls);
    } catch (error) {
      const message = `give a certificate and its own unencrypted key, both in PEM form (${messageOf(error)})`;
      context.addIssue({ code: "custom", message });
    }
  })
  .prefault({});
type ClientTls = z.output<typeof clientTlsSettings>;

export const proxySetting = httpUrl.optional().describe("An HTTP proxy: `http://user:password@host:port`");

export type HttpClientOptions = {
  tls?: ClientTls;
  proxy?: string;
  /** Milliseconds for a whole exchange, so that a trickling reply ends too. A request's own `timeout` overrides it. */
  timeout: number;
  /** After decompression; 4 MiB if left out. A request's own `maxContentLength` overrides it. */
  maxReplyBytes?: number;
  clock?: Clock;
  fence?: Fence | undefined;
};

export type HttpClient = {
  request(config: AxiosRequestConfig): Promise<AxiosResponse<Buffer>>;
  post(url: string, data: unknown, config?: AxiosRequestConfig): Promise<AxiosResponse<Buffer>>;
  /** Drops the connections, also those of requests in flight. */
  close(): void;
};

/**
 * No reply came. `code` is Node's (ECONNREFUSED, CERT_HAS_EXPIRED...), or ETIMEDOUT, ERR_CANCELED or REPLY_TOO_LARGE.
 * Unlike an AxiosError it holds neither the request nor its credentials.
 */
export class HttpFailure extends Error {
  readonly code: string;
  /** It went over a kept-alive connection, which the peer may have dropped while it was idle. */
  readonly reusedConnection: boolean;

  constructor(message: string, code: string, reusedConnection = false) {
    super(message);
    this.code = code;
    this.reusedConnection = reusedConnection;
  }
}

/** Below the 5 s after which Apache and Node drop an idle connection. */
const IDLE_MS = 4000;

function toAxiosProxy(proxy: string): AxiosProxyConfig {
  const { protocol, hostname, port, username, password } = new URL(proxy);
  return {
    protocol,
    host: hostname,
    port: Number(port || (protocol === "https:" ? 443 : 80)),
    ...(username && { auth: { username: unescape(username), password: unescape(password) } }),
  };
}

function toFailure(error: unknown, maxReplyBytes: number | undefined): HttpFailure {
  const message = messageOf(error);
  if (message.startsWith("maxContentLength")) {
    return new HttpFailure(`the reply is larger than ${maxReplyBytes} bytes`, "REPLY_TOO_LARGE");
  }
  const code = codeOf(error);
  const request = (error as { request?: http.ClientRequest }).request;
  return new HttpFailure(message, typeof code === "string" ? code : "ERR_NETWORK", request?.reusedSocket);
}

function guardedAdapter({ clock = systemClock, fence }: HttpClientOptions, inFlight: Set<() => void>): AxiosAdapter {
  const send = loadAxios().getAdapter("http");
  return async (config) => {
    const { signal, timeout = 0 } = config;
    const controller = new AbortController();
    const abort = () => controller.abort();
    let late = false;
    const cancelDeadline = clock.after(timeout, () => {
      late = true;
      abort();
    });
    inFlight.add(abort);
    signal?.addEventListener?.("abort", abort);
    try {
      fence?.check();
      return await send({ ...config, timeout: 0, signal: controller.signal });
    } catch (error) {
      throw late
        ? new HttpFailure(`no reply within ${timeout / 1000} s`, "ETIMEDOUT")
        : toFailure(error, config.maxContentLength);
    } finally {
      cancelDeadline();
      inFlight.delete(abort);
      signal?.removeEventListener?.("abort", abort);
    }
  };
}

/** Every HTTP status resolves, redirects too, with a Buffer in `data`. Anything else rejects with an HttpFailure. */
export function createHttpClient(options: HttpClientOptions): HttpClient {
  const pooling = { keepAlive: true, timeout: IDLE_MS };
  const httpAgent = new http.Agent(pooling);
  const httpsAgent = new https.Agent({ ...pooling, ...options.tls, rejectUnauthorized: true });
  const inFlight = new Set<() => void>();
  const createClient = () =>
    loadAxios().create({
      adapter: guardedAdapter(options, inFlight),
      httpAgent,
      httpsAgent,
      proxy: options.proxy ? toAxiosProxy(options.proxy) : false,
      timeout: options.timeout,
      maxRedirects: 0,
      maxContentLength: options.maxReplyBytes ?? 4 * 2 ** 20,
      responseType: "arraybuffer",
      validateStatus: null,
      headers: { "User-Agent": "evtspool" },
    });
  let client: AxiosInstance | undefined;
  // axios makes an error of its own, with the request in it, when the signal is aborted outside the adapter.
  const request: HttpClient["request"] = (config) =>
    (client ??= createClient()).request<Buffer>(config).catch((error: unknown) => {
      throw error instanceof HttpFailure ? error : toFailure(error, undefined);
    });
  function close(): void {
    options.fence?.signal.removeEventListener("abort", close);
    for (const abort of inFlight) abort();
    httpAgent.destroy();
    httpsAgent.destroy();
  }
  // A request may still be waiting for its connection.
  options.fence?.signal.addEventListener("abort", close);
  return { request, post: (url, data, config) => request({ method: "post", url, data, ...config }), close };
}
