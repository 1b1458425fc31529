// Lists the handlers of the reviews, and of the other POSTs whose body is not stored.
import type { TokenAuthenticator } from "../../authn/authenticator.ts";
import type { RevocationIndex } from "../../authn/revocation-index.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import { SECOND } from "../../base/clock.ts";
import { bindings } from "../../kinds/core/pod/binding.ts";
import { evictions } from "../../kinds/core/pod/eviction.ts";
import { tokenRequests } from "../../kinds/core/token-request.ts";
import { LOCAL_ACCESS_REVIEWS, SELF_ACCESS_REVIEWS, SUBJECT_ACCESS_REVIEWS } from "../../model/types/authorization.ts";
import { KEY_REVIEWS, KEY_ROTATIONS } from "../../model/types/kubevouch.ts";
import type { CreateHandler, Registry } from "../../registry/request-context.ts";
import { selfAccessReviews, selfRulesReviews, subjectAccessReviews } from "../../registry/reviews/access-review.ts";
import { selfSubjectReviews, tokenReviews } from "../../registry/reviews/identity-reviews.ts";
import { keyReviews, keyRotations } from "../../registry/reviews/signing-keys.ts";
import { TokenIssuer } from "../../tokens/issuer.ts";
import { apiAudiencesOf } from "../config/options.ts";
import type { ServerDeps } from "./server-deps.ts";

interface Deciders {
  readonly authorizer: Required<Authorizer>;
  readonly tokens: TokenAuthenticator;
  readonly revocations: RevocationIndex;
}

/** The POSTs that store nothing, by resource and subresource. */
export function createHandlers(
  { options, keys, clock, log }: ServerDeps,
  registry: Registry,
  { authorizer, tokens, revocations }: Deciders,
): ReadonlyMap<string, CreateHandler> {
  const apiAudiences = apiAudiencesOf(options);
  const issuer = new TokenIssuer({ keys: keys.tokenSigner, issuer: options.serviceAccountIssuer[0], clock });
  const max = options.serviceAccountMaxTokenExpiration;
  const tokenPolicy = {
    apiAudiences,
    maxLifetimeSeconds: max ? Math.floor(max / SECOND) : undefined,
    extendsPodTokens: options.serviceAccountExtendTokenExpiration,
  };
  const forReviews = { ...registry, admission: registry.reviewAdmission };
  return new Map<string, CreateHandler>([
    [SUBJECT_ACCESS_REVIEWS, subjectAccessReviews(forReviews, authorizer)],
    [LOCAL_ACCESS_REVIEWS, subjectAccessReviews(forReviews, authorizer)],
    [SELF_ACCESS_REVIEWS, selfAccessReviews(forReviews, authorizer)],
    ["selfsubjectrulesreviews.authorization.k8s.io", selfRulesReviews(forReviews, authorizer)],
    ["tokenreviews.authentication.k8s.io", tokenReviews(forReviews, tokens, apiAudiences)],
    ["selfsubjectreviews.authentication.k8s.io", selfSubjectReviews(forReviews)],
    ["serviceaccounts/token", tokenRequests(registry, issuer, tokenPolicy, revocations.users)],
    [KEY_REVIEWS, keyReviews(forReviews, keys)],
    [KEY_ROTATIONS, keyRotations(registry, keys, log)],
    ["pods/binding", bindings(registry)],
    ["bindings", bindings(registry)],
    ["pods/eviction", evictions(registry)],
  ]);
}
