// Each stage's chain, as the options configure it.

import { certificateApproval, certificateSigning, certificateSubjectRestriction } from "../admission/certificates.ts";
import { admissionChain } from "../admission/chain.ts";
import { namespaceLifecycle } from "../admission/namespace-lifecycle.ts";
import { nodeRestriction } from "../admission/node-restriction/index.ts";
import type { AdmissionPlugin } from "../admission/plugin.ts";
import { serviceAccountAdmission } from "../admission/service-account/index.ts";
import { taintNodesByCondition } from "../admission/taint-nodes-by-condition.ts";
import type { Authenticator, TokenAuthenticator } from "../authn/authenticator.ts";
import { bearerAuthenticator } from "../authn/bearer.ts";
import { bootstrapTokenAuthenticator } from "../authn/bootstrap-token.ts";
import { clientCertificateAuthenticator } from "../authn/client-certificate.ts";
import { requestChain } from "../authn/request-chain.ts";
import { refusingRevoked } from "../authn/revocation.ts";
import type { RevocationIndex } from "../authn/revocation-index.ts";
import { serviceAccountAuthenticator } from "../authn/service-account.ts";
import { tokenChain } from "../authn/token-chain.ts";
import { alwaysAllow, alwaysDeny } from "../authz/always.ts";
import type { Authorizer } from "../authz/authorizer.ts";
import { AuthorizerChain } from "../authz/chain.ts";
import { NodeAuthorizer } from "../authz/node/node-authorizer.ts";
import { NodeTies } from "../authz/node/node-ties.ts";
import { RbacAuthorizer } from "../authz/rbac/rbac-authorizer.ts";
import type { RbacIndex } from "../authz/rbac/rbac-index.ts";
import type { Clock } from "../model/clock.ts";
import type { Log } from "../model/log.ts";
import type { Store } from "../store/store.ts";
import { LiveObjects } from "../tokens/live-objects.ts";
import { TokenVerifier } from "../tokens/verifier.ts";
import {
  ADMISSION_PLUGINS,
  type AdmissionPluginName,
  type AuthorizationMode,
  apiAudiencesOf,
  type ServerOptions,
} from "./options.ts";
import type { ServerKeys } from "./server-keys.ts";

/** What the stages are built from. The store has not started yet, so that their indexes see all of it. */
export interface Foundation {
  readonly options: ServerOptions;
  readonly keys: ServerKeys;
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
}

export async function tokenAuthentication(
  { options, keys, store, clock, log }: Foundation,
  legacy: (live: LiveObjects) => TokenAuthenticator,
): Promise<TokenAuthenticator> {
  const apiAudiences = apiAudiencesOf(options);
  const members: TokenAuthenticator[] = [];
  if (options.tokenAuthFile) {
    const { tokenFileAuthenticator } = await import("../authn/token-file.ts");
    members.push(tokenFileAuthenticator(options.tokenAuthFile, apiAudiences, log));
  }
  const live = new LiveObjects(store);
  const verifier = new TokenVerifier({
    keys: keys.tokenKeys,
    issuers: options.serviceAccountIssuer,
    apiAudiences,
    live,
    clock,
  });
  members.push(serviceAccountAuthenticator(verifier), legacy(live));
  if (options.enableBootstrapTokenAuth) members.push(bootstrapTokenAuthenticator(store, apiAudiences, clock));
  return tokenChain(members);
}

export function requestAuthentication(
  { options, keys, clock }: Foundation,
  tokens: TokenAuthenticator,
  revocations: RevocationIndex,
): Authenticator {
  const members = [
    clientCertificateAuthenticator(() => keys.clientAuthorities, clock),
    bearerAuthenticator(tokens, apiAudiencesOf(options)),
  ];
  // Together the two would let anybody do anything.
  const anonymous = options.anonymousAuth && !options.authorizationMode.includes("AlwaysAllow");
  return requestChain(
    members.map((member) => refusingRevoked(member, revocations, () => keys.clientAuthorities)),
    { anonymous },
  );
}

export function authorization({ options, store }: Foundation, rbac: RbacIndex): AuthorizerChain {
  const modes: Record<AuthorizationMode, () => Authorizer> = {
    Node: () => new NodeAuthorizer(new NodeTies(store, { configSources: options.featureGates.DynamicKubeletConfig })),
    RBAC: () => new RbacAuthorizer(rbac),
    AlwaysAllow: () => alwaysAllow,
    AlwaysDeny: () => alwaysDeny,
  };
  return new AuthorizerChain(options.authorizationMode.map((mode) => modes[mode]()));
}

export function admission({ options, store: objects }: Foundation, authorizer: Authorizer): Required<AdmissionPlugin> {
  const plugins: Record<AdmissionPluginName, () => AdmissionPlugin> = {
    NamespaceLifecycle: () => namespaceLifecycle({ objects }),
    ServiceAccount: () => serviceAccountAdmission({ objects }),
    NodeRestriction: () => nodeRestriction({ objects, authorizer }),
    TaintNodesByCondition: taintNodesByCondition,
    CertificateApproval: certificateApproval,
    CertificateSigning: certificateSigning,
    CertificateSubjectRestriction: certificateSubjectRestriction,
  };
  const enabled = ADMISSION_PLUGINS.filter((name) => !options.disableAdmissionPlugins.includes(name));
  return admissionChain(enabled.map((name) => plugins[name]()));
}
