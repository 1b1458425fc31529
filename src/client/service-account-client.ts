import type { KubeConfig } from "@kubernetes/client-node";
import { type Clock, systemClock } from "../base/clock.ts";
import { serviceAccountUsername } from "../model/users.ts";
import { clusterOf } from "../outbound/client-node.ts";
import { AccountApi } from "./account-api.ts";
import { grantsOf } from "./account-grants.ts";
import { openConnection } from "./connection.ts";
import { failure } from "./error.ts";
import { RotatingToken } from "./rotating-token.ts";
import { checkOptions, type ServiceAccountOptions, settingsOf } from "./service-account-options.ts";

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
  checkOptions(options);
  const { endpoint, namespace: ownNamespace } = await openConnection(options);
  const settings = settingsOf(options, ownNamespace);
  const { namespace, name } = settings;
  const current = new RotatingToken(grantsOf(new AccountApi(endpoint, settings, clock)), clock);
  const client: ServiceAccountClient = {
    token: () => current.get().catch((thrown) => Promise.reject(failure(`no token for ${namespace}/${name}`, thrown))),
    invalidate: (token) => current.drop(token),
    kubeConfig: async () => {
      const { RotatingKubeConfig } = await import("./rotating-kube-config.ts");
      return new RotatingKubeConfig(clusterOf(endpoint), serviceAccountUsername(namespace, name), namespace, client);
    },
  };
  await client.token();
  return client;
}
