// Registers the controllers, each with the identity that it runs as.
// Upstream: k8s.io/kubernetes/cmd/kube-controller-manager/app/controllermanager.go.

import type { Authorizer } from "../../authz/authorizer.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { type AuthenticationInfo, authenticationInfoPublisher } from "../../controllers/authentication-info.ts";
import { csrApprover } from "../../controllers/certificates/approver.ts";
import { bootstrapTokenCleaner, clusterInfoSigner } from "../../controllers/certificates/bootstrap-tokens.ts";
import { csrCleaner } from "../../controllers/certificates/cleaner.ts";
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
import type { CrdIndex } from "../../crd/crd-index.ts";
import type { StringMap } from "../../model/objects.ts";
import type { LocalClient } from "../../registry/local-client.ts";
import type { AuthenticationOptions } from "../config/options.ts";
import type { ServerDeps } from "./server-deps.ts";

interface ControllerParts {
  readonly controllers: Controllers;
  readonly self: LocalClient;
  readonly rbac: RbacIndex;
  readonly crds: CrdIndex;
}

export function addControllers(
  deps: ServerDeps,
  { controllers, self, rbac, crds }: ControllerParts,
): EnsureServiceAccount {
  const { options, keys } = deps;
  authenticationInfoPublisher(controllers.contextWith(self, "authentication-info"), authenticationInfo(deps));
  rootCaPublisher(controllers.contextFor("root-ca-cert-publisher"), keys);
  roleAggregation(controllers.contextFor("clusterrole-aggregation-controller"), rbac);
  const collector = controllers.contextFor("generic-garbage-collector");
  garbageCollector(collector);
  if (options.eventTtl > 0) eventExpiry(collector, options.eventTtl);
  namespaceTermination(controllers.contextFor("namespace-controller"));
  systemNamespaceController(controllers.contextWith(self, "namespace-restoration"));
  crdStatusController(controllers.contextWith(self, "definition-status"), crds);
  crdFinalizer(controllers.contextWith(self, "definition-cleanup"), crds);
  return defaultServiceAccounts(controllers.contextFor("service-account-controller"), () => controllers.leads);
}

/** Registers the controllers of TLS bootstrapping, which take a machine from a bootstrap token to a certificate. */
export function addJoiningControllers(
  { options, keys }: ServerDeps,
  controllers: Controllers,
  chain: Authorizer,
): void {
  const certificates = controllers.contextFor("certificate-controller");
  csrApprover(certificates, chain);
  csrSigner(certificates, keys.signingAuthorities, options.clusterSigningDuration);
  csrCleaner(certificates);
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
