import { ENFORCE_ANNOTATION } from "../../admission/service-account/mountable-secrets.ts";
import { own } from "../../base/json.ts";
import type { ServiceAccount } from "../../model/types/core.ts";
import type { Strategy } from "../../registry/strategy.ts";

export const serviceAccountStrategy: Strategy<ServiceAccount> = {
  prepare(account, old, { caller }) {
    if (account.secrets) account.secrets = account.secrets.map(({ name }) => ({ name }));
    if (hasAnnotation(account) && !hasAnnotation(old))
      caller.warn(
        `metadata.annotations[${ENFORCE_ANNOTATION}]: deprecated since 1.32; keep Secrets apart with namespaces instead`,
      );
  },
};

function hasAnnotation(account: ServiceAccount | undefined): boolean {
  return own(account?.metadata.annotations, ENFORCE_ANNOTATION) !== undefined;
}
