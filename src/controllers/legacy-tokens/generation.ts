// Gives every account a token Secret, as Kubernetes did before 1.24.

import { own } from "../../base/json.ts";
import { randomSuffix } from "../../base/random-suffix.ts";
import { NAMESPACES, SECRETS, SERVICE_ACCOUNTS, type ServiceAccount } from "../../model/types/core.ts";
import { LONGEST_PREFIX } from "../../registry/create.ts";
import { ACCOUNT_NAME, belongsTo, TOKEN_SECRET_TYPE } from "../../tokens/legacy-secret.ts";
import type { ControllerContext } from "../controllers.ts";
import { filled, type TokenContents } from "./secrets.ts";

/** The name that was proposed for Kubernetes, there as a label. */
const OPT_OUT = "tokencontroller.kubernetes.io/reconcile";

export function tokenGeneration(context: ControllerContext, contents: TokenContents): void {
  const { store, queue } = context;
  const accounts = queue(async (key) => {
    const [namespace = "", name = ""] = key.split("/");
    const account = store.get(SERVICE_ACCOUNTS, namespace, name);
    if (account && needsToken(context, account)) await generate(context, account, contents);
  });
  store.follow(SERVICE_ACCOUNTS, ({ namespace, name, after }) => {
    if (after) accounts.add(`${namespace}/${name}`);
  });
}

function needsToken({ store }: ControllerContext, account: ServiceAccount): boolean {
  const { namespace = "", annotations, labels, deletionTimestamp } = account.metadata;
  if (deletionTimestamp || [annotations, labels].some((marks) => own(marks, OPT_OUT) === "false")) return false;
  if (store.get(NAMESPACES, "", namespace)?.status?.phase === "Terminating") return false;
  return !account.secrets?.some(({ name = "" }) => {
    const secret = store.get(SECRETS, namespace, name);
    return secret?.type === TOKEN_SECRET_TYPE && belongsTo(secret, account);
  });
}

async function generate(
  { client, anyReplica, requireLease }: ControllerContext,
  account: ServiceAccount,
  contents: TokenContents,
): Promise<void> {
  requireLease();
  const { namespace, name: owner = "" } = account.metadata;
  const name = `${owner}-token-`.slice(0, LONGEST_PREFIX) + randomSuffix();
  const blank = { metadata: { namespace, name, annotations: { [ACCOUNT_NAME]: owner } }, type: TOKEN_SECRET_TYPE };
  const secret = await client.create(SECRETS, await filled(blank, account, contents));
  try {
    await client.update(SERVICE_ACCOUNTS, { ...account, secrets: [...(account.secrets ?? []), { name }] });
  } catch (thrown) {
    // Unlisted, it would pass for hand-made and never be retired. The failure may be that the lease is lost.
    await anyReplica.client.delete(SECRETS, secret);
    throw thrown;
  }
}
