import type { TokenReview } from "../../../model/types/authentication.ts";
import { AUTHENTICATED, CREDENTIAL_ID, type UserInfo } from "../../../model/users.ts";
import type { PostHandler } from "../paths.ts";
import type { ApiReview } from "./api-review.ts";
import { NAME_PREFIX } from "./names.ts";
import { reviewWebhook } from "./review.ts";

const NO_AUDIENCE =
  "the review names no audience but kubevouch's own, whose tokens open no other server: add one to the cluster's --api-audiences";

/**
 * A TokenReview for another cluster. This server's own audiences never count: the default one is also that of most
 * clusters, so every token that is meant for this server alone would open them.
 */
export function tokenWebhook(reviews: ApiReview<TokenReview>, ownAudiences: readonly string[]): PostHandler {
  return reviewWebhook("authentication.k8s.io", "TokenReview", async (spec, _, caller) => {
    const review = reviews.read(spec);
    const audiences = review.spec?.audiences?.filter((audience) => !ownAudiences.includes(audience)) ?? [];
    if (audiences.length === 0) return { authenticated: false, error: NO_AUDIENCE };
    const { status } = await reviews.answer(caller, { ...review, spec: { ...review.spec, audiences } });
    if (!status?.authenticated) return { authenticated: false, error: status?.error };
    return { authenticated: true, user: asGuest(status.user ?? {}), audiences: status.audiences };
  });
}

/** The other extras name pods and nodes of this server, which the cluster would take for its own. */
function asGuest({ username = "", uid, groups = [], extra }: Partial<UserInfo>): UserInfo {
  const ids = extra?.[CREDENTIAL_ID];
  return {
    username: NAME_PREFIX + username,
    uid,
    groups: groups.filter((group) => group !== AUTHENTICATED).map((group) => NAME_PREFIX + group),
    extra: ids && { [CREDENTIAL_ID]: ids },
  };
}
