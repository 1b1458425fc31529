// Sends one request, directly or through a proxy. Redirects are never followed: they would carry the credential away.
// Upstream: k8s.io/client-go/transport/transport.go.
import { request as httpRequest, type IncomingMessage } from "node:http";
import { Agent, request as httpsRequest, type RequestOptions } from "node:https";
import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import { SECOND } from "../base/clock.ts";
import { messageOf } from "../base/usage-error.ts";
import type { Endpoint, RequestExtras } from "./endpoint.ts";
import { createProxyAgent, findProxy, hostOf } from "./proxy.ts";
import { trustOptions } from "./trust.ts";

export interface OutgoingRequest {
  readonly method: string;
  /** Already encoded, with its query. Without it, the endpoint's URL is used as it is. */
  readonly path?: string | undefined;
  readonly body?: unknown;
  readonly accept?: string | undefined;
  readonly acceptsGzip?: boolean;
  readonly token: string | undefined;
  readonly extras: RequestExtras | undefined;
  readonly signal: AbortSignal;
}

/** The version is written out, because a program that bundles the client library has no package.json of ours to read. */
const USER_AGENT = `kubevouch/0.1.0 (${process.platform}/${process.arch})`;

/** The global agent is not used, since a program may have given it a proxy or other trust. */
const sharedPool = new Agent({ keepAlive: true, timeout: 5 * SECOND });

/** Resolves when the head of the server's answer has arrived. */
export async function send(endpoint: Endpoint, request: OutgoingRequest): Promise<IncomingMessage> {
  const proxy = findProxy(endpoint);
  const response = await (proxy ? sendThroughProxy(proxy, endpoint, request) : dispatch(endpoint, request));
  if (response.statusCode === 401) request.extras?.onUnauthorized?.();
  return response;
}

async function sendThroughProxy(proxy: URL, endpoint: Endpoint, request: OutgoingRequest): Promise<IncomingMessage> {
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const signals = [request.signal, request.extras?.signal];
  const release = (): void => {
    for (const signal of signals) signal?.removeEventListener("abort", end);
  };
  for (const signal of signals) signal?.addEventListener("abort", end);
  try {
    const agent = await createProxyAgent(proxy, endpoint, ending.signal);
    for (const signal of signals) signal?.throwIfAborted();
    const name = endpoint.serverName ?? hostOf(new URL(endpoint.server));
    const response = await dispatch(endpoint, request, {
      agent,
      signal: ending.signal,
      // In a tunnel to an IP address, Node.js would hold the certificate to the proxy's name or to localhost.
      ...expectingName(name),
    });
    return response.once("close", release);
  } catch (thrown) {
    release();
    const { code } = thrown as NodeJS.ErrnoException;
    throw Object.assign(new Error(`${describeCause(thrown)} (through the proxy ${proxy.host})`), { code });
  }
}

function dispatch(endpoint: Endpoint, request: OutgoingRequest, overrides?: RequestOptions): Promise<IncomingMessage> {
  const url = new URL(endpoint.server);
  const { method, path, extras, signal } = request;
  const payload = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
  const isPlain = url.protocol === "http:" && endpoint.unsafeUnverified;
  const options: RequestOptions = {
    method,
    path: path === undefined ? url.pathname + url.search : url.pathname.replace(/\/$/, "") + path,
    headers: buildHeaders(request, payload),
    signal,
    ...(!isPlain && buildTlsOptions(endpoint, extras)),
    ...overrides,
  };
  return new Promise((resolve, reject) => {
    (isPlain ? httpRequest : httpsRequest)(url.origin, options, resolve)
      .on("error", reject)
      // The agent would pass a proxy's 403 or 404 on as the server's, and so as a fact about the cluster.
      .on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) reject(new Error(`the tunnel was refused with code ${statusCode}`));
      })
      // An answer that switches protocols ends in this event alone.
      .on("close", () => reject(new Error("the connection closed without an answer")))
      .end(payload);
    // A request that still waits for its tunnel does not notice the signal.
    overrides?.signal?.addEventListener("abort", () => reject(new Error("the request was cancelled")));
  });
}

function buildHeaders(request: OutgoingRequest, payload: Buffer | undefined): RequestOptions["headers"] {
  const { accept = "application/json", acceptsGzip, token, extras } = request;
  return {
    accept,
    "user-agent": USER_AGENT,
    ...(acceptsGzip && { "accept-encoding": "gzip" }),
    ...extras?.headers,
    ...(token && { authorization: `Bearer ${token}` }),
    ...(payload && { "content-type": "application/json", "content-length": payload.length }),
  };
}

function buildTlsOptions(endpoint: Endpoint, extras: RequestExtras | undefined): RequestOptions {
  const { ca, serverName, cert = extras?.cert, key = extras?.key, unsafeUnverified } = endpoint;
  return {
    ...trustOptions({ ca, cert, key }),
    agent: extras?.agent ?? sharedPool,
    servername: serverName,
    // An address may not be sent as a TLS server name. The shared pool could not tell such connections from others.
    ...(serverName &&
      isIP(serverName) && { ...expectingName(serverName), servername: "", agent: extras?.agent ?? false }),
    // It is set explicitly, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn verification off.
    rejectUnauthorized: !unsafeUnverified,
  };
}

function expectingName(name: string): RequestOptions {
  return { checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate) };
}

/** A host with several addresses fails with one error for each, and no message of its own. */
export function describeCause(thrown: unknown): string {
  return messageOf(thrown instanceof AggregateError ? thrown.errors[0] : thrown).trim();
}
