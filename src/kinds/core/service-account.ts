// The strategy of ServiceAccounts.
// Upstream: k8s.io/kubernetes/pkg/registry/core/serviceaccount.
import { ENFORCE_MOUNTABLE_SECRETS_ANNOTATION } from "../../admission/plugins/service-account/mountable-secrets.ts";
import { own } from "../../base/json.ts";
import type { ServiceAccount } from "../../model/types/core.ts";
import { atMost, namesIn } from "../../registry/bounds.ts";
import type { Strategy } from "../../registry/strategy.ts";

export const serviceAccountStrategy: Strategy<ServiceAccount> = {
  prepare(serviceAccount, old, { caller }) {
    if (serviceAccount.secrets) serviceAccount.secrets = serviceAccount.secrets.map(({ name }) => ({ name }));
    if (hasAnnotation(serviceAccount) && !hasAnnotation(old))
      caller.warn(
        `metadata.annotations[${ENFORCE_MOUNTABLE_SECRETS_ANNOTATION}]: deprecated since 1.32; keep Secrets apart with namespaces instead`,
      );
  },

  bounds: [
    atMost(10_000, "Secrets", "secrets", ({ secrets }) => secrets?.length),
    namesIn("secrets", ({ secrets }) => secrets?.map(({ name }) => name) ?? []),
  ],
};

function hasAnnotation(serviceAccount: ServiceAccount | undefined): boolean {
  return own(serviceAccount?.metadata.annotations, ENFORCE_MOUNTABLE_SECRETS_ANNOTATION) !== undefined;
}
