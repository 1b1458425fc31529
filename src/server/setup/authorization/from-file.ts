// The chain that --authorization-config describes, which follows that file.
import type { Authorizer } from "../../../authz/authorizer.ts";
import { AuthorizerChain } from "../../../authz/chain.ts";
import { WebhookAuthorizer } from "../../../authz/webhook/webhook-authorizer.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { keepReloading, Reloadable } from "../../../pki/reloadable.ts";
import { type ConfiguredAuthorizer, readAuthorizationConfig } from "../../config/authorization/config-file.ts";
import type { LocalMode } from "../../config/authorization/options.ts";
import type { ServerDeps } from "../server-deps.ts";

export async function authorizationOfFile(
  foundation: ServerDeps,
  path: string,
  make: (mode: LocalMode) => Promise<Authorizer>,
): Promise<{ authorizer: Required<Authorizer>; modes: readonly LocalMode[] }> {
  const file = new Reloadable<ConfiguredAuthorizer[]>([path], (previous) => readAfter(previous, path));
  const modes = localModesOf(file.current);
  const locals = new Map<LocalMode, Authorizer>();
  for (const mode of modes) locals.set(mode, await make(mode));
  const memberOf = (entry: ConfiguredAuthorizer): Authorizer =>
    typeof entry === "string" ? (locals.get(entry) as Authorizer) : new WebhookAuthorizer(entry, foundation);

  let chain = new AuthorizerChain(file.current.map(memberOf));
  file.onChange(() => {
    chain = new AuthorizerChain(file.current.map(memberOf));
  });
  foundation.onStop(keepReloading([file], foundation.clock, foundation.log));
  return {
    modes,
    authorizer: {
      authorize: (request) => chain.authorize(request),
      rulesFor: (user, namespace) => chain.rulesFor(user, namespace),
    },
  };
}

/** Indexes, default roles and anonymous access were all settled by the local authorizers of the start. */
function readAfter(previous: ConfiguredAuthorizer[] | undefined, path: string): ConfiguredAuthorizer[] {
  const entries = readAuthorizationConfig(path);
  if (previous && localModesOf(previous).sort().join() !== localModesOf(entries).sort().join())
    throw new UsageError(`${path}: authorizers: adding or removing one that is not a webhook takes a restart`);
  return entries;
}

function localModesOf(entries: readonly ConfiguredAuthorizer[]): LocalMode[] {
  return entries.filter((entry) => typeof entry === "string");
}
