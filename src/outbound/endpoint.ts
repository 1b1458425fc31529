// The address, TLS settings and credentials for calling another server, and the error if it does not answer.
// Upstream: k8s.io/client-go/rest/config.go.
import type { Agent, RequestOptions } from "node:https";

/** Certificates and keys are in PEM form. */
export interface Endpoint {
  /** An https URL. Its path, if it has one, comes before each request's. */
  readonly server: string;
  /** The only certificates to trust: roots, intermediates or the server's own. Default: the system's roots. */
  readonly ca?: string | undefined;
  /** The name that the server's certificate must have, if not the URL's host. */
  readonly serverName?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** Called for each request, since a token in a file is replaced before it expires. */
  readonly token?: (() => string) | undefined;
  /** Accepts any certificate, and an http URL. Only a user's own kubeconfig can ask for this. */
  readonly unsafeUnverified?: boolean | undefined;
  /** A proxy to go through, whatever HTTPS_PROXY and NO_PROXY say. */
  readonly proxyUrl?: string | undefined;
  readonly disableCompression?: boolean | undefined;
  /** Sends a read again after a 429, a dropped connection or the refusal of a plug-in's credential. */
  readonly retriesReads?: boolean | undefined;
  /** Called for each request, to get what a credential plug-in, impersonation or a connection pool adds to it. */
  readonly extras?: (() => Promise<RequestExtras>) | undefined;
}

export interface RequestExtras extends Pick<RequestOptions, "cert" | "key"> {
  readonly headers?: Readonly<Record<string, string | string[]>>;
  /** The pool for direct connections. */
  readonly agent?: Agent;
  /** Ends a request that goes through a proxy, and so is not in that pool. */
  readonly signal?: AbortSignal;
  /** Called if the server answers 401, so that the next request gets another credential. */
  readonly onUnauthorized?: () => void;
}

export interface KubeconfigContext {
  readonly endpoint: Endpoint;
  readonly namespace: string | undefined;
}

/** A request got no usable answer. The message names the server, and quotes nothing that the server sent. */
export class ExchangeError extends Error {
  override readonly name = "ExchangeError";
}
