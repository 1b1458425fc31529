// Which controllers run, and as whom.
import type { Authorizer } from "../authz/authorizer.ts";
import type { RbacIndex } from "../authz/rbac/rbac-index.ts";
import { authenticationInfoPublisher } from "../controllers/authentication-info.ts";
import { bootstrapTokenCleaner, clusterInfoSigner } from "../controllers/bootstrap-tokens.ts";
import type { Controllers } from "../controllers/controllers.ts";
import { definitionStatus } from "../controllers/definitions.ts";
import { definitionCleanup } from "../controllers/definitions-cleanup.ts";
import { eventExpiry } from "../controllers/event-expiry.ts";
import { garbageCollector } from "../controllers/garbage-collector.ts";
import { defaultServiceAccounts, type EnsureAccount, rootCaPublisher } from "../controllers/namespace-defaults.ts";
import { namespaceTermination } from "../controllers/namespace-termination.ts";
import { requestApprover } from "../controllers/request-approver.ts";
import { requestCleaner } from "../controllers/request-cleaner.ts";
import { requestSigner } from "../controllers/request-signer.ts";
import { roleAggregation } from "../controllers/role-aggregation.ts";
import { namespaceRestoration } from "../controllers/system-namespaces.ts";
import type { LocalClient } from "../registry/local-client.ts";
import { publishedInfo } from "./authentication/published-info.ts";
import type { Foundation } from "./foundation.ts";

interface Parts {
  readonly controllers: Controllers;
  readonly self: LocalClient;
  readonly rbac: RbacIndex;
}

export function addControllers(foundation: Foundation, { controllers, self, rbac }: Parts): EnsureAccount {
  const { options, keys } = foundation;
  authenticationInfoPublisher(controllers.contextWith(self, "authentication-info"), publishedInfo(foundation));
  rootCaPublisher(controllers.contextFor("root-ca-cert-publisher"), keys);
  roleAggregation(controllers.contextFor("clusterrole-aggregation-controller"), rbac);
  const collector = controllers.contextFor("generic-garbage-collector");
  garbageCollector(collector);
  if (options.eventTtl > 0) eventExpiry(collector, options.eventTtl);
  namespaceTermination(controllers.contextFor("namespace-controller"));
  namespaceRestoration(controllers.contextWith(self, "namespace-restoration"));
  definitionStatus(controllers.contextWith(self, "definition-status"));
  definitionCleanup(controllers.contextWith(self, "definition-cleanup"));
  return defaultServiceAccounts(controllers.contextFor("service-account-controller"), () => controllers.leads);
}

/** What takes a machine from a bootstrap token to a certificate. */
export function addJoiningControllers(
  { options, keys }: Foundation,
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
