// Fills in token Secrets, deletes those whose ServiceAccount is gone, and takes deleted ones off its `secrets` list.
// Upstream: k8s.io/kubernetes/pkg/controller/serviceaccount/tokens_controller.go.

import type { RevokedUsers } from "../../authn/revocation-users.ts";
import { equalJson, own } from "../../base/json.ts";
import { SECRETS, SERVICE_ACCOUNTS, type Secret, type ServiceAccount } from "../../model/types/core.ts";
import { serviceAccountUsername } from "../../model/users.ts";
import type { Change, Feed } from "../../store/cluster.ts";
import type { TokenIssuer } from "../../tokens/issuer.ts";
import {
  belongsTo,
  isAutomatic,
  SERVICE_ACCOUNT_UID_KEY,
  serviceAccountNameOf,
  TOKEN_SECRET_TYPE,
} from "../../tokens/legacy-secret.ts";
import type { ControllerContext } from "../controllers.ts";
import type { RootCaSource } from "../namespace/defaults.ts";

export interface TokenContents {
  readonly issuer: Pick<TokenIssuer, "issueLegacy">;
  readonly ca: RootCaSource;
  readonly revoked: RevokedUsers;
}

export function tokenSecretController(
  context: ControllerContext,
  index: TokenSecretIndex,
  contents: TokenContents,
): void {
  const { store, queue } = context;
  const secrets = queue(async (key, cause) => {
    const [namespace = "", name = ""] = key.split("/");
    const secret = store.get(SECRETS, namespace, name);
    if (secret?.type === TOKEN_SECRET_TYPE && !secret.metadata.deletionTimestamp)
      await syncSecret({ ...context, client: context.client.onBehalfOf(cause) }, secret, contents);
  });
  store.follow(SECRETS, ({ namespace, name, after }) => {
    if (after?.type === TOKEN_SECRET_TYPE) secrets.add(`${namespace}/${name}`);
  });
  store.follow(SERVICE_ACCOUNTS, ({ namespace, name, before, after }) => {
    if (before && after) return;
    for (const secret of index.namesIn(namespace, name)) secrets.add(`${namespace}/${secret}`);
  });
  contents.ca.onChange(() => {
    for (const namespace of index.namespaces()) {
      for (const name of index.namesIn(namespace)) secrets.add(`${namespace}/${name}`);
    }
  });
  unlistRemoved(context);
}

/** Returns the Secret with its CA, namespace and token. An existing token is kept unchecked. */
export async function populateTokenSecret(
  secret: Secret,
  serviceAccount: ServiceAccount,
  contents: TokenContents,
): Promise<Secret> {
  const { namespace = "", name: secretName = "", annotations } = secret.metadata;
  const { name = "", uid = "" } = serviceAccount.metadata;
  const issuance = contents.revoked.issuanceFor([serviceAccountUsername(namespace, name)]);
  const order = { issuance, namespace, account: { name, uid }, secretName };
  const data = {
    ...secret.data,
    "ca.crt": base64(contents.ca.rootCa),
    namespace: own(secret.data, "namespace") || base64(namespace),
    token: own(secret.data, "token") || base64(await contents.issuer.issueLegacy(order)),
  };
  return {
    ...secret,
    metadata: { ...secret.metadata, annotations: { ...annotations, [SERVICE_ACCOUNT_UID_KEY]: uid } },
    data,
  };
}

async function syncSecret(context: ControllerContext, secret: Secret, contents: TokenContents): Promise<void> {
  const { store, client, log, requireLease } = context;
  const { namespace = "", name, resourceVersion } = secret.metadata;
  const serviceAccount = store.get(SERVICE_ACCOUNTS, namespace, serviceAccountNameOf(secret));
  if (!serviceAccount && awaitsDefaultServiceAccount(secret)) return;
  if (!serviceAccount || !belongsTo(secret, serviceAccount)) {
    await client.delete(SECRETS, secret, { preconditions: { resourceVersion } });
    log.info("deleted a token Secret whose ServiceAccount does not exist", { namespace, name });
    return;
  }
  if (!own(secret.data, "token")) requireLease();
  const wanted = await populateTokenSecret(secret, serviceAccount, contents);
  if (secret.immutable && !equalJson(wanted.data, secret.data)) {
    log.warn("a token Secret is immutable, so it cannot be filled in", { namespace, name });
  } else if (!equalJson(wanted, secret)) await client.update(SECRETS, wanted);
}

/** A new namespace's manifests can be quicker than the controller that creates its default ServiceAccount. */
function awaitsDefaultServiceAccount(secret: Secret): boolean {
  return serviceAccountNameOf(secret) === "default" && !own(secret.metadata.annotations, SERVICE_ACCOUNT_UID_KEY);
}

function unlistRemoved({ store, client, queue }: ControllerContext): void {
  const removed = queue(async (key, cause) => {
    const [namespace = "", owner = "", name] = key.split("/");
    const serviceAccount = store.get(SERVICE_ACCOUNTS, namespace, owner);
    const secrets = serviceAccount?.secrets?.filter((listed) => listed.name !== name);
    if (serviceAccount && !equalJson(secrets, serviceAccount.secrets))
      await client.onBehalfOf(cause).update(SERVICE_ACCOUNTS, { ...serviceAccount, secrets });
  });
  store.follow(SECRETS, ({ namespace, name, before, after }) => {
    if (after || before?.type !== TOKEN_SECRET_TYPE) return;
    const serviceAccount = store.get(SERVICE_ACCOUNTS, namespace, serviceAccountNameOf(before));
    if (serviceAccount && isAutomatic(before, serviceAccount))
      removed.add(`${namespace}/${serviceAccount.metadata.name}/${name}`);
  });
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}

/** Where the token Secrets are, so that no controller has to read every Secret. */
export class TokenSecretIndex {
  /** Namespace → Secret → the ServiceAccount that it names. */
  readonly #namespaces = new Map<string, Map<string, string>>();

  constructor(feed: Feed) {
    feed.follow(SECRETS, (change) => this.#record(change));
  }

  namespaces(): Iterable<string> {
    return this.#namespaces.keys();
  }

  /** The names of a ServiceAccount's token Secrets, or without one, of all in the namespace. */
  namesIn(namespace: string, serviceAccount?: string): string[] {
    const names: string[] = [];
    for (const [name, owner] of this.#namespaces.get(namespace) ?? []) {
      if (serviceAccount === undefined || serviceAccount === owner) names.push(name);
    }
    return names;
  }

  #record({ namespace, name, after }: Change<Secret>): void {
    const secrets = this.#namespaces.get(namespace);
    if (after?.type === TOKEN_SECRET_TYPE) {
      this.#namespaces.set(namespace, (secrets ?? new Map()).set(name, serviceAccountNameOf(after)));
    } else if (secrets?.delete(name) && secrets.size === 0) this.#namespaces.delete(namespace);
  }
}
