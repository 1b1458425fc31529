// A client that acts as a ServiceAccount, and keeps its token fresh.
// Upstream: k8s.io/controller-manager/pkg/clientbuilder/client_builder_dynamic.go.
import type { KubeConfig } from "@kubernetes/client-node";
import { type Clock, systemClock } from "../base/clock.ts";
import { serviceAccountUsername } from "../model/users.ts";
import { openConnection } from "./connection.ts";
import { wrapError } from "./error.ts";
import { RotatingToken } from "./rotating-token.ts";
import { ServiceAccountApi } from "./service-account-api.ts";
import { resolveSettings, type ServiceAccountOptions, validateOptions } from "./service-account-options.ts";
import { createTokenSource } from "./token-source.ts";

export interface ServiceAccountClient {
  /** The current token, renewed if that is due. Ask for it at each use. */
  token(): Promise<string>;
  /** Says that a server answered 401 to this token, so that `token()` gets another. */
  invalidate(token: string): void;
  /** A new `@kubernetes/client-node` configuration that acts as the account, and calls the two above by itself. */
  kubeConfig(): Promise<KubeConfig>;
}

/** Resolves once the account exists and has its first token. Every failure is a `KubevouchError`. */
export function serviceAccountClient(options: ServiceAccountOptions): Promise<ServiceAccountClient> {
  return buildClient(options, systemClock);
}

export async function buildClient(options: ServiceAccountOptions, clock: Clock): Promise<ServiceAccountClient> {
  validateOptions(options);
  const { endpoint, namespace: contextNamespace } = await openConnection(options);
  const settings = resolveSettings(options, contextNamespace);
  const { namespace, name } = settings;
  const current = new RotatingToken(createTokenSource(new ServiceAccountApi(endpoint, settings, clock)), clock);
  const client: ServiceAccountClient = {
    token: () =>
      current.get().catch((thrown) => Promise.reject(wrapError(`no token for ${namespace}/${name}`, thrown))),
    invalidate: (token) => current.drop(token),
    kubeConfig: async () => {
      const { RotatingKubeConfig } = await import("./rotating-kube-config.ts");
      return new RotatingKubeConfig(endpoint, serviceAccountUsername(namespace, name), namespace, client);
    },
  };
  await client.token();
  return client;
}
