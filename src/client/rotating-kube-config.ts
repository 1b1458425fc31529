// A KubeConfig whose token is renewed. Importing this file loads @kubernetes/client-node.
import type { ClientRequest } from "node:http";
import type { RequestOptions } from "node:https";
import { KubeConfig, type RequestContext, type User } from "@kubernetes/client-node";
import { clusterOf } from "../outbound/client-node.ts";
import type { Endpoint } from "../outbound/endpoint.ts";
import { findProxy } from "../outbound/proxy.ts";
import { systemTrust } from "../outbound/trust.ts";

interface TokenSource {
  token(): Promise<string>;
  invalidate(token: string): void;
}

/** How Node.js hands a request to an agent, a proxy's included. */
interface HttpAgent {
  readonly options: RequestOptions;
  addRequest(request: ClientRequest, ...rest: unknown[]): void;
}

const PROVIDER = "kubevouch";

/** It is built from the cluster's address alone, so it cannot leak the connection's credential. It stores no token. */
export class RotatingKubeConfig extends KubeConfig {
  readonly #source: TokenSource;

  constructor(endpoint: Endpoint, username: string, namespace: string, source: TokenSource) {
    super();
    this.#source = source;
    const cluster = clusterOf({ ...endpoint, proxyUrl: findProxy(endpoint)?.href });
    const user = { name: username, authProvider: { name: PROVIDER, config: {} } };
    const context = { name: username, cluster: cluster.name, user: username, namespace };
    this.loadFromOptions({ clusters: [cluster], users: [user], contexts: [context], currentContext: username });
    this.addAuthenticator({
      isAuthProvider: (each: User) => each.authProvider?.name === PROVIDER,
      applyAuthentication: async (_: User, options: RequestOptions) => {
        options.headers = { ...options.headers, Authorization: `Bearer ${await source.token()}` };
        // It is set explicitly, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn verification off.
        options.rejectUnauthorized ??= true;
      },
    });
  }

  /** The generated API clients call this. */
  override async applySecurityAuthentication(context: RequestContext): Promise<void> {
    await super.applySecurityAuthentication(context);
    this.#adaptAgent(context.getAgent());
  }

  /** Watches, logs, metrics and WebSockets call this. */
  override async applyToHTTPSOptions(options: Parameters<KubeConfig["applyToHTTPSOptions"]>[0]): Promise<void> {
    await super.applyToHTTPSOptions(options);
    this.#adaptAgent(options.agent);
  }

  /** client-node has no hook for trust or responses that is common to its clients, but each call gets a new agent. */
  #adaptAgent(agent: unknown): void {
    const httpAgent = agent as HttpAgent;
    const { caData, caFile } = this.getCurrentCluster() ?? {};
    const { cert, key } = httpAgent.options;
    const secureContext = caData || caFile ? undefined : systemTrust({ cert, key });
    Object.assign(httpAgent.options, { allowPartialTrustChain: true, secureContext });
    const addRequest = httpAgent.addRequest.bind(httpAgent);
    httpAgent.addRequest = (request, ...rest) => {
      request.prependOnceListener("response", ({ statusCode }) => {
        if (statusCode === 401)
          this.#source.invalidate(`${request.getHeader("authorization")}`.replace(/^Bearer /, ""));
      });
      addRequest(request, ...rest);
    };
  }
}
