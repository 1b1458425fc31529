// Builds the authorizer chain from --authorization-mode or --authorization-config.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/authorizer/config.go.

import type { Authorizer } from "../../../authz/authorizer.ts";
import { alwaysAllow, alwaysDeny } from "../../../authz/authorizer.ts";
import { AuthorizerChain } from "../../../authz/chain.ts";
import { NodeAuthorizer } from "../../../authz/node/node-authorizer.ts";
import { NodeGraph } from "../../../authz/node/node-graph.ts";
import { RbacAuthorizer } from "../../../authz/rbac/rbac-authorizer.ts";
import type { RbacIndex } from "../../../authz/rbac/rbac-index.ts";
import { MAX_LISTED_BYTES } from "../../../authz/rbac/rule-listing.ts";
import type { Awaitable } from "../../../base/async.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { AuthorizationMode, AuthorizationOptions } from "../../config/options.ts";
import type { ServerDeps } from "../server-deps.ts";

export interface Authorization {
  readonly authorizer: Required<Authorizer>;
  /** Those in use, whether flags or a file named them. */
  readonly modes: readonly AuthorizationMode[];
}

export async function buildAuthorization(deps: ServerDeps, rbac: RbacIndex): Promise<Authorization> {
  const { options, store } = deps;
  const builders: Record<AuthorizationMode, () => Awaitable<Authorizer>> = {
    Node: () => new NodeAuthorizer(new NodeGraph(store, { configSources: options.featureGates.DynamicKubeletConfig })),
    RBAC: () => new RbacAuthorizer(rbac, MAX_LISTED_BYTES),
    ABAC: () => buildAbacAuthorizer(deps),
    Webhook: async () => (await import("./webhook.ts")).buildWebhookFromFlags(deps),
    AlwaysAllow: () => alwaysAllow,
    AlwaysDeny: () => alwaysDeny,
  };
  const make = async (mode: AuthorizationMode): Promise<Authorizer> => builders[mode]();
  const result = options.authorizationConfig
    ? await (await import("./from-file.ts")).buildAuthorizationFromFile(deps, options.authorizationConfig, make)
    : {
        authorizer: new AuthorizerChain(await Promise.all(options.authorizationMode.map(make))),
        modes: options.authorizationMode,
      };
  rejectUnusedFlags(options, result.modes);
  return result;
}

async function buildAbacAuthorizer({
  options: { authorizationPolicyFile: file },
  log,
}: ServerDeps): Promise<Authorizer> {
  if (!file) throw new UsageError("the ABAC authorizer needs --authorization-policy-file");
  const { readConfigText } = await import("../../config/config-file.ts");
  const { parsePolicyFile } = await import("../../../authz/abac/policy-file.ts");
  const { AbacAuthorizer } = await import("../../../authz/abac/abac-authorizer.ts");
  return new AbacAuthorizer(parsePolicyFile(file, readConfigText(file), log));
}

/**
 * Rejects the flags of an authorizer that is not in the chain, since the operator would believe them to be in force.
 */
function rejectUnusedFlags(options: AuthorizationOptions, modes: readonly AuthorizationMode[]): void {
  if (options.authorizationPolicyFile && !modes.includes("ABAC"))
    throw new UsageError("--authorization-policy-file needs ABAC among the authorizers");
  const webhookFlags = [
    options.authorizationWebhookConfigFile,
    options.authorizationWebhookVersion,
    options.authorizationWebhookCacheAuthorizedTtl,
    options.authorizationWebhookCacheUnauthorizedTtl,
  ];
  if (webhookFlags.every((value) => value === undefined)) return;
  if (options.authorizationConfig)
    throw new UsageError("give --authorization-config or the --authorization-webhook-* flags, not both");
  if (!modes.includes("Webhook"))
    throw new UsageError("the --authorization-webhook-* flags need Webhook in --authorization-mode");
}
