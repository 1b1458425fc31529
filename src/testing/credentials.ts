import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { SECOND } from "../base/clock.ts";
import { UsageError } from "../base/usage-error.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import { hasReason } from "../model/status.ts";
import { NAMESPACES, SERVICE_ACCOUNTS } from "../model/types/core.ts";
import { parseServiceAccountUsername } from "../model/users.ts";
import { kubeconfigText } from "../outbound/kubeconfig-text.ts";
import { apiAudiencesOf, DEFAULT_OPTIONS } from "../server/config/options.ts";
import type { Engine } from "../server/setup/engine.ts";
import { TokenIssuer } from "../tokens/issuer.ts";
import { userNamedBy } from "./identity.ts";
import { LASTING, type LastingKeys } from "./lasting-keys.ts";
import type { Credentials, Identity } from "./types.ts";

export interface CredentialSource {
  readonly engine: Engine;
  readonly keys: LastingKeys;
  readonly url: string;
  /** A private folder that goes when the server does. */
  readonly folder: string;
}

interface AccountName {
  readonly namespace: string;
  readonly name: string;
}

export async function credentialsFor(
  { engine, keys, url, folder }: CredentialSource,
  identity: Identity,
  lifetime = LASTING,
): Promise<Credentials> {
  const user = userNamedBy(identity);
  if (typeof lifetime !== "number" || !(lifetime >= SECOND && lifetime <= LASTING))
    throw new UsageError("lifetime is in milliseconds, from one second to nine years");
  const { username } = user;
  const account = user.groups.length === 0 ? parseServiceAccountUsername(username) : undefined;
  const proof = account ? { token: await tokenFor(engine, account, lifetime) } : await keys.issueClient(user, lifetime);
  const ca = engine.keys.rootCa;
  const kubeconfig = join(folder, `${randomUUID()}.kubeconfig`);
  const text = kubeconfigText({ server: url, ca, user: { name: username, ...proof }, namespace: account?.namespace });
  writeFileSync(kubeconfig, text, { mode: 0o600 });
  return "token" in proof
    ? { username, kubeconfig, ...proof, https: { ca, headers: { authorization: `Bearer ${proof.token}` } } }
    : { username, kubeconfig, https: { ca, ...proof, headers: {} } };
}

async function tokenFor(engine: Engine, { namespace, name }: AccountName, lifetime: number): Promise<string> {
  await ensure(engine, NAMESPACES, { name: namespace });
  const uid = await ensure(engine, SERVICE_ACCOUNTS, { namespace, name });
  const { token } = await new TokenIssuer({
    keys: engine.keys.tokenSigner,
    issuer: DEFAULT_OPTIONS.serviceAccountIssuer[0],
    clock: engine.registry.clock,
  }).issue({
    account: { namespace, name, uid },
    audiences: apiAudiencesOf(DEFAULT_OPTIONS),
    lifetimeSeconds: Math.floor(lifetime / SECOND),
  });
  return token;
}

/** Resolves to the object's uid. */
async function ensure(engine: Engine, resource: ResourceId, metadata: KubeObject["metadata"]): Promise<string> {
  const find = (): KubeObject | undefined =>
    engine.registry.store.get(resource, metadata.namespace ?? "", metadata.name ?? "");
  if (!find()) {
    await engine.self.create(resource, { metadata }).catch((thrown) => {
      if (!hasReason(thrown, "AlreadyExists")) throw thrown;
    });
    await engine.controllers.idle();
  }
  return find()?.metadata.uid ?? "";
}
