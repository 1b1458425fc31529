// All that a user of `kubevouch/testing` sees. It imports nothing, so that its declarations stand alone.

export interface TestServerOptions {
  /** Files, folders and Kubernetes objects, which are applied before the first request. */
  readonly manifests?: string | URL | readonly (string | URL | object)[];
  /**
   * `false` switches every admission webhook off. Otherwise each key is a webhook's name or its service as
   * `NAMESPACE/NAME`, and says on which port of 127.0.0.1 it listens, or that it is off. It serves
   * `webhookCertificate()`, or a certificate for 127.0.0.1 from `ca`. A call of any other webhook fails without
   * being dialled, unless its URL is on loopback.
   */
  readonly webhooks?: false | Readonly<Record<string, false | number | { readonly port: number; readonly ca: string }>>;
  /** The controllers to run, as `serve --controllers` names them: `["*", "-namespace"]`, or `[]` for none. All by default. */
  readonly controllers?: readonly string[];
}

export type Identity =
  /** As `NAMESPACE/NAME`. */
  | { readonly serviceAccount: string }
  | { readonly user: string; readonly groups?: readonly string[] }
  | { readonly node: string };

export interface Credentials {
  readonly username: string;
  /** The path of a kubeconfig, which is removed when the server stops. */
  readonly kubeconfig: string;
  /** The bearer token of a service account. */
  readonly token?: string;
  /** Options for `https.request`: a token in `headers`, or for a user or node `cert` and `key` in PEM form. */
  readonly https: {
    readonly ca: string;
    readonly cert?: string;
    readonly key?: string;
    readonly headers: Readonly<Record<string, string>>;
  };
}

export interface RefusedRequest {
  readonly by: "authentication" | "authorization" | "escalation" | "admission";
  /** Undefined where the credential was refused. */
  readonly username: string | undefined;
  /** What was refused. A part that it does not have is "". */
  readonly request: {
    readonly verb: string;
    readonly group: string;
    readonly resource: string;
    readonly subresource: string;
    readonly namespace: string;
    readonly name: string;
    /** Of a request that is not for a resource. */
    readonly path: string;
  };
  /** The HTTP status that the caller got. */
  readonly code: number;
  /** For people: what the caller was told, then the near misses and the rule that was missing at the time. */
  readonly explanation: string;
  /** How often just this was refused. */
  readonly count: number;
}

export interface TestServer {
  /** Such as `https://127.0.0.1:40123`. */
  readonly url: string;
  /** What clients verify the server with, in PEM form. */
  readonly ca: string;
  /** The path of the administrator's kubeconfig. */
  readonly kubeconfig: string;
  /** The server's time, which runs as the real one does. */
  readonly clock: {
    /** Milliseconds since the Unix epoch. */
    now(): number;
    /** Jumps ahead, by nine years in all at most. Resolves when the controllers have done what became due. */
    advance(milliseconds: number): Promise<void>;
  };
  /**
   * A service account that is missing is created. The credentials outlast any advance of the clock, unless
   * `lifetime` gives the milliseconds after which they expire.
   */
  credentials(identity: Identity, options?: { readonly lifetime?: number }): Promise<Credentials>;
  /** A serving certificate for 127.0.0.1 and localhost that this server accepts of a webhook, in PEM form. */
  webhookCertificate(): Promise<{ cert: string; key: string }>;
  /** What has been refused so far, to this identity or to anybody, in the order of first refusal. */
  refusals(identity?: Identity): RefusedRequest[];
  /** Roles and bindings that allow what this identity has been allowed so far, fit to be `manifests`. */
  smallestRoles(identity: Identity): {
    apiVersion: string;
    kind: string;
    metadata: { name: string; namespace?: string };
    rules?: {
      verbs: string[];
      apiGroups?: string[];
      resources?: string[];
      resourceNames?: string[];
      nonResourceURLs?: string[];
    }[];
    roleRef?: { apiGroup: string; kind: string; name: string };
    subjects?: { apiGroup?: string; kind: string; name: string; namespace?: string }[];
  }[];
  /** Closes the port and its connections, and removes the kubeconfigs. It can be called again. */
  stop(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}
