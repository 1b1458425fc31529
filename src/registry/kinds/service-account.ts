import { own } from "../../model/json.ts";
import type { ServiceAccount } from "../../model/types/core.ts";
import type { KindRules } from "../kind-rules.ts";

const ENFORCE = "kubernetes.io/enforce-mountable-secrets";

export const serviceAccountRules: KindRules<ServiceAccount> = {
  prepare(account, old, { caller }) {
    if (account.secrets) account.secrets = account.secrets.map(({ name }) => ({ name }));
    if (enforces(account) && !enforces(old))
      caller.warn(
        `metadata.annotations[${ENFORCE}]: deprecated since 1.32; keep Secrets apart with namespaces instead`,
      );
  },
};

function enforces(account: ServiceAccount | undefined): boolean {
  return own(account?.metadata.annotations, ENFORCE) !== undefined;
}
