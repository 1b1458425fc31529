// Registers the controllers, each with the identity that it runs as.
// Upstream: k8s.io/kubernetes/cmd/kube-controller-manager/app/controllermanager.go.

import type { QuotaLedger } from "../../admission/plugins/resource-quota/ledger.ts";
import type { RevokedUsers } from "../../authn/revocation-users.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { type AuthenticationInfo, authenticationInfoPublisher } from "../../controllers/authentication-info.ts";
import { csrApprover } from "../../controllers/certificates/approver.ts";
import { bootstrapTokenCleaner, clusterInfoSigner } from "../../controllers/certificates/bootstrap-tokens.ts";
import { csrCleaner } from "../../controllers/certificates/cleaner.ts";
import { joinRecorder, revokedRequestCloser } from "../../controllers/certificates/revoked-requests.ts";
import { csrSigner } from "../../controllers/certificates/signer.ts";
import type { Controllers } from "../../controllers/controllers.ts";
import { crdFinalizer } from "../../controllers/crd/finalizer.ts";
import { crdStatusController } from "../../controllers/crd/status.ts";
import { eventExpiry } from "../../controllers/event-expiry.ts";
import { garbageCollector } from "../../controllers/gc/garbage-collector.ts";
import {
  defaultServiceAccounts,
  type EnsureServiceAccount,
  rootCaPublisher,
  systemNamespaceController,
} from "../../controllers/namespace/defaults.ts";
import { namespaceTermination } from "../../controllers/namespace/termination.ts";
import { roleAggregation } from "../../controllers/rbac/aggregation.ts";
import { resourceQuotaController } from "../../controllers/resource-quota.ts";
import { pvcProtection, pvProtection } from "../../controllers/volume-protection.ts";
import type { CrdIndex } from "../../crd/crd-index.ts";
import type { StringMap } from "../../model/objects.ts";
import type { LocalClient } from "../../registry/local-client.ts";
import { type ControllerName, runsController } from "../config/controllers.ts";
import type { AuthenticationOptions } from "../config/options.ts";
import type { ServerDeps } from "./server-deps.ts";

interface ControllerParts {
  readonly controllers: Controllers;
  readonly self: LocalClient;
  readonly rbac: RbacIndex;
  readonly crds: CrdIndex;
  readonly quotas: QuotaLedger;
}

export function addControllers(
  deps: ServerDeps,
  { controllers, self, rbac, crds, quotas }: ControllerParts,
): EnsureServiceAccount {
  const { options, keys } = deps;
  const runs = (name: ControllerName): boolean => runsController(options, name);
  authenticationInfoPublisher(controllers.contextWith(self, "authentication-info"), authenticationInfo(deps));
  if (runs("root-ca-certificate-publisher-controller"))
    rootCaPublisher(controllers.contextFor("root-ca-cert-publisher"), keys);
  if (runs("clusterrole-aggregation-controller"))
    roleAggregation(controllers.contextFor("clusterrole-aggregation-controller"), rbac);
  const collector = controllers.contextFor("generic-garbage-collector");
  if (runs("garbage-collector-controller")) garbageCollector(collector);
  if (options.eventTtl > 0) eventExpiry(collector, options.eventTtl);
  if (runs("namespace-controller")) namespaceTermination(controllers.contextFor("namespace-controller"));
  if (runs("resourcequota-controller"))
    resourceQuotaController(controllers.contextFor("resourcequota-controller"), quotas);
  if (runs("persistentvolumeclaim-protection-controller"))
    pvcProtection(controllers.contextFor("pvc-protection-controller"));
  if (runs("persistentvolume-protection-controller")) pvProtection(controllers.contextFor("pv-protection-controller"));
  systemNamespaceController(controllers.contextWith(self, "namespace-restoration"));
  crdStatusController(controllers.contextWith(self, "definition-status"), crds);
  crdFinalizer(controllers.contextWith(self, "definition-cleanup"), crds);
  if (!runs("serviceaccount-controller")) return async () => {};
  return defaultServiceAccounts(controllers.contextFor("service-account-controller"), () => controllers.leads);
}

/** Registers the controllers of TLS bootstrapping, which take a machine from a bootstrap token to a certificate. */
export function addJoiningControllers(
  { options, keys }: ServerDeps,
  { controllers, self }: Pick<ControllerParts, "controllers" | "self">,
  chain: Authorizer,
  revoked: RevokedUsers,
): void {
  const runs = (name: ControllerName): boolean => runsController(options, name);
  const certificates = controllers.contextFor("certificate-controller");
  if (runs("certificatesigningrequest-approving-controller")) csrApprover(certificates, chain, revoked);
  if (runs("certificatesigningrequest-signing-controller"))
    csrSigner(certificates, keys, options.clusterSigningDuration, revoked);
  if (runs("certificatesigningrequest-cleaner-controller")) csrCleaner(certificates);
  revokedRequestCloser(controllers.contextWith(self, "revoked-requests"), revoked);
  if (!options.enableBootstrapTokenAuth) return;
  joinRecorder(controllers.contextWith(self, "joined-nodes"));
  if (runs("token-cleaner-controller")) bootstrapTokenCleaner(controllers.contextFor("token-cleaner"));
  if (runs("bootstrap-signer-controller")) clusterInfoSigner(controllers.contextFor("bootstrap-signer"));
}

/** The CAs and the front proxy's flags, in the form in which other API servers read them. */
function authenticationInfo({ options, keys }: ServerDeps): AuthenticationInfo {
  return {
    data: () => ({
      "client-ca-file": keys.clientAuthorities.join(""),
      ...(options.requestheaderClientCaFile && {
        "requestheader-client-ca-file": keys.proxyAuthorities.join(""),
        ...proxyFlags(options),
      }),
    }),
    onChange: (listener) => keys.onChange(listener),
  };
}

function proxyFlags(options: AuthenticationOptions): StringMap {
  const list = (values: readonly string[] = []): string => JSON.stringify([...new Set(values)]);
  return {
    "requestheader-allowed-names": list(options.requestheaderAllowedNames),
    "requestheader-username-headers": list(options.requestheaderUsernameHeaders),
    "requestheader-group-headers": list(options.requestheaderGroupHeaders),
    "requestheader-extra-headers-prefix": list(options.requestheaderExtraHeadersPrefix),
    ...(options.requestheaderUidHeaders?.length
      ? { "requestheader-uid-headers": list(options.requestheaderUidHeaders) }
      : {}),
  };
}
