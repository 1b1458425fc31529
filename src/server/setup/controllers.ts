// Registers the controllers, each with the identity that it runs as.
// Upstream: k8s.io/kubernetes/cmd/kube-controller-manager/app/controllermanager.go.

import type { Authorizer } from "../../authz/authorizer.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { type AuthenticationInfo, authenticationInfoPublisher } from "../../controllers/authentication-info.ts";
import { requestApprover } from "../../controllers/certificates/approver.ts";
import { bootstrapTokenCleaner, clusterInfoSigner } from "../../controllers/certificates/bootstrap-tokens.ts";
import { requestCleaner } from "../../controllers/certificates/cleaner.ts";
import { requestSigner } from "../../controllers/certificates/signer.ts";
import type { Controllers } from "../../controllers/controllers.ts";
import { definitionCleanup } from "../../controllers/crd/finalizer.ts";
import { definitionStatus } from "../../controllers/crd/status.ts";
import { eventExpiry } from "../../controllers/event-expiry.ts";
import { garbageCollector } from "../../controllers/gc/garbage-collector.ts";
import { defaultServiceAccounts, type EnsureAccount, rootCaPublisher } from "../../controllers/namespace/defaults.ts";
import { namespaceRestoration } from "../../controllers/namespace/system-namespaces.ts";
import { namespaceTermination } from "../../controllers/namespace/termination.ts";
import { roleAggregation } from "../../controllers/rbac/aggregation.ts";
import type { CrdIndex } from "../../crd/crd-index.ts";
import type { StringMap } from "../../model/objects.ts";
import type { LocalClient } from "../../registry/local-client.ts";
import type { AuthenticationOptions } from "../config/authentication/options.ts";
import type { ServerDeps } from "./server-deps.ts";

interface ControllerParts {
  readonly controllers: Controllers;
  readonly self: LocalClient;
  readonly rbac: RbacIndex;
  readonly crds: CrdIndex;
}

export function addControllers(deps: ServerDeps, { controllers, self, rbac, crds }: ControllerParts): EnsureAccount {
  const { options, keys } = deps;
  authenticationInfoPublisher(controllers.contextWith(self, "authentication-info"), authenticationInfo(deps));
  rootCaPublisher(controllers.contextFor("root-ca-cert-publisher"), keys);
  roleAggregation(controllers.contextFor("clusterrole-aggregation-controller"), rbac);
  const collector = controllers.contextFor("generic-garbage-collector");
  garbageCollector(collector);
  if (options.eventTtl > 0) eventExpiry(collector, options.eventTtl);
  namespaceTermination(controllers.contextFor("namespace-controller"));
  namespaceRestoration(controllers.contextWith(self, "namespace-restoration"));
  definitionStatus(controllers.contextWith(self, "definition-status"), crds);
  definitionCleanup(controllers.contextWith(self, "definition-cleanup"), crds);
  return defaultServiceAccounts(controllers.contextFor("service-account-controller"), () => controllers.leads);
}

/** Registers the controllers of TLS bootstrapping, which take a machine from a bootstrap token to a certificate. */
export function addJoiningControllers(
  { options, keys }: ServerDeps,
  controllers: Controllers,
  chain: Authorizer,
): void {
  const certificates = controllers.contextFor("certificate-controller");
  requestApprover(certificates, chain);
  requestSigner(certificates, keys.signingAuthorities, options.clusterSigningDuration);
  requestCleaner(certificates);
  if (!options.enableBootstrapTokenAuth) return;
  bootstrapTokenCleaner(controllers.contextFor("token-cleaner"));
  clusterInfoSigner(controllers.contextFor("bootstrap-signer"));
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
