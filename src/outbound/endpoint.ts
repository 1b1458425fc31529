import type { RequestOptions } from "node:https";

/** A server, how to recognize it, and what to show it. Certificates and keys are in PEM form. */
export interface Endpoint {
  /** An https URL. Its path, if it has one, comes before each request's. */
  readonly server: string;
  /** The only authorities to trust. Without them, those of Node.js are. */
  readonly ca?: string | undefined;
  /** The name that the server's certificate must have, if not the URL's host. */
  readonly serverName?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** Asked at each request, since a token in a file is replaced before it expires. */
  readonly token?: (() => string) | undefined;
  /** A user's own kubeconfig can ask for this: any certificate will do, and so will an http URL. */
  readonly unsafeUnverified?: boolean | undefined;
  /** A proxy to go through. It is `extras` that gives the agent for it. */
  readonly proxyUrl?: string | undefined;
  /** Asked at each request, for what a credential plug-in, a proxy or impersonation adds to it. */
  readonly extras?: (() => Promise<RequestExtras>) | undefined;
}

export type RequestExtras = Pick<RequestOptions, "agent" | "cert" | "key"> & {
  readonly headers?: Readonly<Record<string, string | string[]>>;
};
