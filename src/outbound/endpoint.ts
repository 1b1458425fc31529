// The address, TLS settings and credentials for calling another server, and the error if it does not answer.
// Upstream: k8s.io/client-go/rest/config.go.
import type { RequestOptions } from "node:https";

/** Certificates and keys are in PEM form. */
export interface Endpoint {
  /** An https URL. Its path, if it has one, comes before each request's. */
  readonly server: string;
  /** The only CAs to trust. Default: those of Node.js. */
  readonly ca?: string | undefined;
  /** The name that the server's certificate must have, if not the URL's host. */
  readonly serverName?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** Called for each request, since a token in a file is replaced before it expires. */
  readonly token?: (() => string) | undefined;
  /** Accepts any certificate, and an http URL. Only a user's own kubeconfig can ask for this. */
  readonly unsafeUnverified?: boolean | undefined;
  /** A proxy to go through. `extras` supplies its agent. */
  readonly proxyUrl?: string | undefined;
  /** Called for each request, to get what a credential plug-in, a proxy or impersonation adds to it. */
  readonly extras?: (() => Promise<RequestExtras>) | undefined;
}

export type RequestExtras = Pick<RequestOptions, "agent" | "cert" | "key"> & {
  readonly headers?: Readonly<Record<string, string | string[]>>;
};

/** A request got no usable answer. The message names the server, and quotes nothing that the server sent. */
export class ExchangeError extends Error {
  override readonly name = "ExchangeError";
}
