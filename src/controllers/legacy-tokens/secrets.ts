// Fills in token Secrets, removes those whose account is gone, and takes removed ones off their account's list.
import { equalJson, own } from "../../base/json.ts";
import { SECRETS, SERVICE_ACCOUNTS, type Secret, type ServiceAccount } from "../../model/types/core.ts";
import type { TokenIssuer } from "../../tokens/issuer.ts";
import { ACCOUNT_UID, accountNameOf, belongsTo, isAutomatic, TOKEN_SECRET_TYPE } from "../../tokens/legacy-secret.ts";
import type { ControllerContext } from "../controllers.ts";
import type { RootCaSource } from "../namespace/defaults.ts";
import type { TokenSecretIndex } from "./secret-index.ts";

export interface TokenContents {
  readonly issuer: Pick<TokenIssuer, "issueLegacy">;
  readonly ca: RootCaSource;
}

export function tokenSecrets(context: ControllerContext, index: TokenSecretIndex, contents: TokenContents): void {
  const { store, queue } = context;
  const secrets = queue(async (key) => {
    const [namespace = "", name = ""] = key.split("/");
    const secret = store.get(SECRETS, namespace, name);
    if (secret?.type === TOKEN_SECRET_TYPE && !secret.metadata.deletionTimestamp) await tend(context, secret, contents);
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

/** The Secret with all that it should hold. A token that is there stays, whatever it is. */
export async function filled(secret: Secret, account: ServiceAccount, contents: TokenContents): Promise<Secret> {
  const { namespace = "", name: secretName = "", annotations } = secret.metadata;
  const { name = "", uid = "" } = account.metadata;
  const order = { namespace, account: { name, uid }, secretName };
  const data = {
    ...secret.data,
    "ca.crt": base64(contents.ca.rootCa),
    namespace: own(secret.data, "namespace") || base64(namespace),
    token: own(secret.data, "token") || base64(await contents.issuer.issueLegacy(order)),
  };
  return { ...secret, metadata: { ...secret.metadata, annotations: { ...annotations, [ACCOUNT_UID]: uid } }, data };
}

async function tend(context: ControllerContext, secret: Secret, contents: TokenContents): Promise<void> {
  const { store, client, log, requireLease } = context;
  const { namespace = "", name, resourceVersion } = secret.metadata;
  const account = store.get(SERVICE_ACCOUNTS, namespace, accountNameOf(secret));
  if (!account && awaitsDefaultAccount(secret)) return;
  if (!account || !belongsTo(secret, account)) {
    await client.delete(SECRETS, secret, { preconditions: { resourceVersion } });
    log.info("deleted a token Secret whose ServiceAccount does not exist", { namespace, name });
    return;
  }
  if (!own(secret.data, "token")) requireLease();
  const wanted = await filled(secret, account, contents);
  if (secret.immutable && !equalJson(wanted.data, secret.data)) {
    log.warn("a token Secret is immutable, so it cannot be filled in", { namespace, name });
  } else if (!equalJson(wanted, secret)) await client.update(SECRETS, wanted);
}

/** A new namespace's manifests can be quicker than the controller that makes that account. */
function awaitsDefaultAccount(secret: Secret): boolean {
  return accountNameOf(secret) === "default" && !own(secret.metadata.annotations, ACCOUNT_UID);
}

function unlistRemoved({ store, client, queue }: ControllerContext): void {
  const removed = queue(async (key) => {
    const [namespace = "", owner = "", name] = key.split("/");
    const account = store.get(SERVICE_ACCOUNTS, namespace, owner);
    const secrets = account?.secrets?.filter((listed) => listed.name !== name);
    if (account && !equalJson(secrets, account.secrets)) await client.update(SERVICE_ACCOUNTS, { ...account, secrets });
  });
  store.follow(SECRETS, ({ namespace, name, before, after }) => {
    if (after || before?.type !== TOKEN_SECRET_TYPE) return;
    const account = store.get(SERVICE_ACCOUNTS, namespace, accountNameOf(before));
    if (account && isAutomatic(before, account)) removed.add(`${namespace}/${account.metadata.name}/${name}`);
  });
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}
