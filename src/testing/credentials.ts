// Issues a token or a client certificate for an identity of a test, and writes its kubeconfig.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { SECOND } from "../base/clock.ts";
import { UsageError } from "../base/usage-error.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import { hasReason } from "../model/status.ts";
import { NAMESPACES, SERVICE_ACCOUNTS } from "../model/types/core.ts";
import { parseServiceAccountUsername, serviceAccountUsername } from "../model/users.ts";
import { kubeconfigText } from "../outbound/kubeconfig-text.ts";
import { apiAudiencesOf, DEFAULT_OPTIONS } from "../server/config/options.ts";
import type { Engine } from "../server/setup/engine.ts";
import { TokenIssuer } from "../tokens/issuer.ts";
import { parseIdentity } from "./identity.ts";
import { type LongLivedKeys, MAX_LIFETIME_MS } from "./long-lived-keys.ts";
import type { Credentials, Identity } from "./types.ts";

export interface CredentialSource {
  readonly engine: Engine;
  readonly keys: LongLivedKeys;
  readonly url: string;
  /** A private folder that goes when the server does. */
  readonly folder: string;
}

interface ServiceAccountName {
  readonly namespace: string;
  readonly name: string;
}

export async function credentialsFor(
  { engine, keys, url, folder }: CredentialSource,
  identity: Identity,
  lifetime = MAX_LIFETIME_MS,
): Promise<Credentials> {
  const user = parseIdentity(identity);
  if (typeof lifetime !== "number" || !(lifetime >= SECOND && lifetime <= MAX_LIFETIME_MS))
    throw new UsageError("lifetime is in milliseconds, from one second to nine years");
  const { username } = user;
  const serviceAccount = user.groups.length === 0 ? parseServiceAccountUsername(username) : undefined;
  const credential = serviceAccount
    ? { token: await issueToken(engine, serviceAccount, lifetime) }
    : await keys.issueClient(user, lifetime);
  const ca = engine.keys.rootCa;
  const kubeconfig = join(folder, `${randomUUID()}.kubeconfig`);
  const text = kubeconfigText({
    server: url,
    ca,
    user: { name: username, ...credential },
    namespace: serviceAccount?.namespace,
  });
  writeFileSync(kubeconfig, text, { mode: 0o600 });
  return "token" in credential
    ? { username, kubeconfig, ...credential, https: { ca, headers: { authorization: `Bearer ${credential.token}` } } }
    : { username, kubeconfig, https: { ca, ...credential, headers: {} } };
}

async function issueToken(engine: Engine, { namespace, name }: ServiceAccountName, lifetime: number): Promise<string> {
  await ensureExists(engine, NAMESPACES, { name: namespace });
  const uid = await ensureExists(engine, SERVICE_ACCOUNTS, { namespace, name });
  const { token } = await new TokenIssuer({
    keys: engine.keys.tokenSigner,
    issuer: DEFAULT_OPTIONS.serviceAccountIssuer[0],
    clock: engine.registry.clock,
  }).issue({
    account: { namespace, name, uid },
    audiences: apiAudiencesOf(DEFAULT_OPTIONS),
    lifetimeSeconds: Math.floor(lifetime / SECOND),
    issuance: engine.revocations.users.issuanceFor([serviceAccountUsername(namespace, name)]),
  });
  return token;
}

/** Resolves to the object's uid. */
async function ensureExists(engine: Engine, resource: ResourceId, metadata: KubeObject["metadata"]): Promise<string> {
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
