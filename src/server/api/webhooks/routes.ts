// The endpoints that another kube-apiserver can use as its token, authorization and revocation webhooks.
import type { RevocationIndex } from "../../../authn/revocation-index.ts";
import { isJsonObject, type JsonObject, own } from "../../../base/json.ts";
import { badRequest } from "../../../model/status.ts";
import type { TokenReview } from "../../../model/types/authentication.ts";
import { type AccessReview, SUBJECT_ACCESS_REVIEWS } from "../../../model/types/authorization.ts";
import { REVOCATION_WEBHOOK_PATH, REVOKED } from "../../../model/types/kubevouch.ts";
import { AUTHENTICATED, CREDENTIAL_ID, type UserInfo } from "../../../model/users.ts";
import type { Catalog } from "../../../registry/catalog.ts";
import type { CreateHandler } from "../../../registry/request-context.ts";
import { apiAudiencesOf, type ServerOptions } from "../../config/options.ts";
import type { PathRoutes, PostHandler } from "../paths.ts";
import { AUTHORIZATION_WEBHOOK_PATH, NAME_PREFIX, TOKEN_WEBHOOK_PATH } from "./names.ts";
import { ApiReview, reviewWebhook } from "./review.ts";

interface Parts {
  readonly options: ServerOptions;
  readonly catalog: Catalog;
  readonly handlers: ReadonlyMap<string, CreateHandler>;
  readonly revocations: RevocationIndex;
}

const NODE_NAME = "authentication.kubernetes.io/node-name";
const TOKEN_REVIEWS = "tokenreviews.authentication.k8s.io";

export function addWebhooks(paths: PathRoutes, { options, catalog, handlers, revocations }: Parts): void {
  paths.addPost(REVOCATION_WEBHOOK_PATH, revocationWebhook(revocations));
  paths.addPost(
    TOKEN_WEBHOOK_PATH,
    tokenWebhook(new ApiReview(catalog, handlers, TOKEN_REVIEWS), apiAudiencesOf(options)),
  );
  paths.addPost(
    AUTHORIZATION_WEBHOOK_PATH,
    authorizationWebhook(new ApiReview(catalog, handlers, SUBJECT_ACCESS_REVIEWS)),
  );
}

/** A SubjectAccessReview for another cluster. In v1beta1 the groups are called `group`. */
function authorizationWebhook(reviews: ApiReview<AccessReview>): PostHandler {
  return reviewWebhook("authorization.k8s.io", "SubjectAccessReview", async (spec, version, caller) => {
    const review = reviews.read(version === "v1beta1" ? { ...spec, groups: spec.group } : spec);
    return { ...(await reviews.answer(caller, review)).status };
  });
}

/** Denies a revoked credential id or user name, and has no opinion on anything else. It never allows. */
function revocationWebhook(revocations: RevocationIndex): PostHandler {
  return reviewWebhook("authorization.k8s.io", "SubjectAccessReview", (spec) =>
    isRevoked(spec, revocations) ? { allowed: false, denied: true, reason: REVOKED } : { allowed: false },
  );
}

/**
 * A review does not tell a credential's age, so a revoked name is denied with every id that is not excepted. That
 * holds for a certificate whose holder has encoded it anew, and so given it another id.
 */
function isRevoked(spec: JsonObject, revocations: RevocationIndex): boolean {
  const { user = "" } = spec;
  if (typeof user !== "string") throw badRequest("spec.user must be a string");
  const ids = parseExtra(spec, CREDENTIAL_ID);
  const [node] = parseExtra(spec, NODE_NAME);
  const isOwn = user.startsWith(NAME_PREFIX);
  const issuance = { node: node === undefined ? undefined : { name: node } };
  const names = isOwn ? [user, user.slice(NAME_PREFIX.length)] : [user];
  return ids.some((id) => revocations.has(id)) || names.some((name) => revocations.users.ends(name, issuance, ids));
}

/** Values that cannot be read are an error, since no opinion would let the next authorizer allow the request. */
function parseExtra(spec: JsonObject, key: string): string[] {
  const extra = spec.extra ?? {};
  const values = isJsonObject(extra) && (own(extra, key) ?? []);
  if (Array.isArray(values) && values.every((value) => typeof value === "string")) return values;
  throw badRequest("spec.extra must be a map of lists of strings");
}

const NO_AUDIENCE =
  "the review names no audience but kubevouch's own, whose tokens open no other server: add one to the cluster's --api-audiences";

/**
 * A TokenReview for another cluster. This server's own audiences never count: the default one is also that of most
 * clusters, so every token that is meant for this server alone would open them.
 */
function tokenWebhook(reviews: ApiReview<TokenReview>, ownAudiences: readonly string[]): PostHandler {
  return reviewWebhook("authentication.k8s.io", "TokenReview", async (spec, _, caller) => {
    const review = reviews.read(spec);
    const audiences = review.spec?.audiences?.filter((audience) => !ownAudiences.includes(audience)) ?? [];
    if (audiences.length === 0) return { authenticated: false, error: NO_AUDIENCE };
    const { status } = await reviews.answer(caller, { ...review, spec: { ...review.spec, audiences } });
    if (!status?.authenticated) return { authenticated: false, error: status?.error };
    return { authenticated: true, user: toPrefixedUser(status.user ?? {}), audiences: status.audiences };
  });
}

/** The other extras name pods and nodes of this server, which the cluster would take for its own. */
function toPrefixedUser({ username = "", uid, groups = [], extra }: Partial<UserInfo>): UserInfo {
  const ids = extra?.[CREDENTIAL_ID];
  return {
    username: NAME_PREFIX + username,
    uid,
    groups: groups.filter((group) => group !== AUTHENTICATED).map((group) => NAME_PREFIX + group),
    extra: ids && { [CREDENTIAL_ID]: ids },
  };
}
