import { alwaysAllow, alwaysDeny } from "../../authz/always.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import { AuthorizerChain } from "../../authz/chain.ts";
import { NodeAuthorizer } from "../../authz/node/node-authorizer.ts";
import { NodeTies } from "../../authz/node/node-ties.ts";
import { RbacAuthorizer } from "../../authz/rbac/rbac-authorizer.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import type { Foundation } from "../foundation.ts";
import type { AuthorizationMode } from "../options.ts";

export function authorization({ options, store }: Foundation, rbac: RbacIndex): AuthorizerChain {
  const modes: Record<AuthorizationMode, () => Authorizer> = {
    Node: () => new NodeAuthorizer(new NodeTies(store, { configSources: options.featureGates.DynamicKubeletConfig })),
    RBAC: () => new RbacAuthorizer(rbac),
    AlwaysAllow: () => alwaysAllow,
    AlwaysDeny: () => alwaysDeny,
  };
  return new AuthorizerChain(options.authorizationMode.map((mode) => modes[mode]()));
}
