// Importing this file loads @kubernetes/client-node.
import type { ClientRequest } from "node:http";
import type { RequestOptions } from "node:https";
import { type Cluster, KubeConfig, type RequestContext, type User } from "@kubernetes/client-node";

interface TokenSource {
  token(): Promise<string>;
  invalidate(token: string): void;
}

/** How Node.js hands a request to an agent, a proxy's included. */
interface RequestTaker {
  addRequest(request: ClientRequest, ...rest: unknown[]): void;
}

const PROVIDER = "kubevouch";

/** It is built from the cluster's address alone, so it cannot carry the builder's credential. It stores no token. */
export class RotatingKubeConfig extends KubeConfig {
  readonly #source: TokenSource;

  constructor(cluster: Cluster, username: string, namespace: string, source: TokenSource) {
    super();
    this.#source = source;
    const user = { name: username, authProvider: { name: PROVIDER, config: {} } };
    const context = { name: username, cluster: cluster.name, user: username, namespace };
    this.loadFromOptions({ clusters: [cluster], users: [user], contexts: [context], currentContext: username });
    this.addAuthenticator({
      isAuthProvider: (each: User) => each.authProvider?.name === PROVIDER,
      applyAuthentication: async (_: User, options: RequestOptions) => {
        options.headers = { ...options.headers, Authorization: `Bearer ${await source.token()}` };
        // Said outright, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn the check off.
        options.rejectUnauthorized ??= true;
      },
    });
  }

  /** The way of the generated API clients. */
  override async applySecurityAuthentication(context: RequestContext): Promise<void> {
    await super.applySecurityAuthentication(context);
    this.#noticeRefusals(context.getAgent());
  }

  /** The way of watches, logs, metrics and WebSockets. */
  override async applyToHTTPSOptions(options: Parameters<KubeConfig["applyToHTTPSOptions"]>[0]): Promise<void> {
    await super.applyToHTTPSOptions(options);
    this.#noticeRefusals(options.agent);
  }

  /** client-node has no hook for answers that all of its clients pass, but each call gets a new agent from here. */
  #noticeRefusals(agent: unknown): void {
    const taker = agent as RequestTaker;
    const addRequest = taker.addRequest.bind(taker);
    taker.addRequest = (request, ...rest) => {
      request.prependOnceListener("response", ({ statusCode }) => {
        if (statusCode === 401)
          this.#source.invalidate(`${request.getHeader("authorization")}`.replace(/^Bearer /, ""));
      });
      addRequest(request, ...rest);
    };
  }
}
