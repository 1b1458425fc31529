// Builds the authorizer chain of --authorization-config, and rebuilds it when that file changes.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/authorizer/reload.go.
import type { Authorizer } from "../../../authz/authorizer.ts";
import { AuthorizerChain } from "../../../authz/chain.ts";
import { WebhookAuthorizer } from "../../../authz/webhook/webhook-authorizer.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { keepReloading, Reloadable } from "../../../pki/reloadable.ts";
import { type ConfiguredAuthorizer, readAuthorizationConfig } from "../../config/authorization/config-file.ts";
import type { LocalMode } from "../../config/options.ts";
import type { ServerDeps } from "../server-deps.ts";

export async function buildAuthorizationFromFile(
  deps: ServerDeps,
  path: string,
  make: (mode: LocalMode) => Promise<Authorizer>,
): Promise<{ authorizer: Required<Authorizer>; modes: readonly LocalMode[] }> {
  const file = new Reloadable<ConfiguredAuthorizer[]>([path], (previous) => readCompatibleConfig(previous, path));
  const modes = localModesOf(file.current);
  const locals = new Map<LocalMode, Authorizer>();
  for (const mode of modes) locals.set(mode, await make(mode));
  const buildAuthorizer = (entry: ConfiguredAuthorizer): Authorizer =>
    typeof entry === "string" ? (locals.get(entry) as Authorizer) : new WebhookAuthorizer(entry, deps);

  let chain = new AuthorizerChain(file.current.map(buildAuthorizer));
  file.onChange(() => {
    chain = new AuthorizerChain(file.current.map(buildAuthorizer));
  });
  deps.onStop(keepReloading([file], deps.clock, deps.log));
  return {
    modes,
    authorizer: {
      authorize: (request) => chain.authorize(request),
      rulesFor: (user, namespace) => chain.rulesFor(user, namespace),
    },
  };
}

/** A reload may not add or remove a local authorizer: indexes, default roles and anonymous access depend on them. */
function readCompatibleConfig(previous: ConfiguredAuthorizer[] | undefined, path: string): ConfiguredAuthorizer[] {
  const entries = readAuthorizationConfig(path);
  if (previous && localModesOf(previous).sort().join() !== localModesOf(entries).sort().join())
    throw new UsageError(`${path}: authorizers: adding or removing one that is not a webhook takes a restart`);
  return entries;
}

function localModesOf(entries: readonly ConfiguredAuthorizer[]): LocalMode[] {
  return entries.filter((entry) => typeof entry === "string");
}
