// Gives every ServiceAccount a token Secret, as Kubernetes did before 1.24.
// Upstream: k8s.io/kubernetes/pkg/controller/serviceaccount/tokens_controller.go.

import { own } from "../../base/json.ts";
import { randomSuffix } from "../../base/random-suffix.ts";
import { NAMESPACES, SECRETS, SERVICE_ACCOUNTS, type ServiceAccount } from "../../model/types/core.ts";
import { MAX_GENERATE_NAME_LENGTH } from "../../registry/verbs/create.ts";
import { belongsTo, SERVICE_ACCOUNT_NAME_KEY, TOKEN_SECRET_TYPE } from "../../tokens/legacy-secret.ts";
import type { ControllerContext } from "../controllers.ts";
import { populateTokenSecret, type TokenContents } from "./secrets.ts";

/** The opt-out key that was proposed upstream as a label. It works here as a label or an annotation. */
const OPT_OUT = "tokencontroller.kubernetes.io/reconcile";

export function tokenGenerator(context: ControllerContext, contents: TokenContents): void {
  const { store, queue } = context;
  const serviceAccounts = queue(async (key) => {
    const [namespace = "", name = ""] = key.split("/");
    const serviceAccount = store.get(SERVICE_ACCOUNTS, namespace, name);
    if (serviceAccount && needsToken(context, serviceAccount)) await generate(context, serviceAccount, contents);
  });
  store.follow(SERVICE_ACCOUNTS, ({ namespace, name, after }) => {
    if (after) serviceAccounts.add(`${namespace}/${name}`);
  });
}

function needsToken({ store }: ControllerContext, serviceAccount: ServiceAccount): boolean {
  const { namespace = "", annotations, labels, deletionTimestamp } = serviceAccount.metadata;
  if (deletionTimestamp || [annotations, labels].some((marks) => own(marks, OPT_OUT) === "false")) return false;
  if (store.get(NAMESPACES, "", namespace)?.status?.phase === "Terminating") return false;
  return !serviceAccount.secrets?.some(({ name = "" }) => {
    const secret = store.get(SECRETS, namespace, name);
    return secret?.type === TOKEN_SECRET_TYPE && belongsTo(secret, serviceAccount);
  });
}

async function generate(
  { client, anyReplica, requireLease }: ControllerContext,
  serviceAccount: ServiceAccount,
  contents: TokenContents,
): Promise<void> {
  requireLease();
  const { namespace, name: owner = "" } = serviceAccount.metadata;
  const name = `${owner}-token-`.slice(0, MAX_GENERATE_NAME_LENGTH) + randomSuffix();
  const blank = {
    metadata: { namespace, name, annotations: { [SERVICE_ACCOUNT_NAME_KEY]: owner } },
    type: TOKEN_SECRET_TYPE,
  };
  const secret = await client.create(SECRETS, await populateTokenSecret(blank, serviceAccount, contents));
  try {
    await client.update(SERVICE_ACCOUNTS, {
      ...serviceAccount,
      secrets: [...(serviceAccount.secrets ?? []), { name }],
    });
  } catch (thrown) {
    // An unlisted Secret would look hand-made and never be cleaned up. The lease may be lost, so delete without it.
    await anyReplica.client.delete(SECRETS, secret);
    throw thrown;
  }
}
