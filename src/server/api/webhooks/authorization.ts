import type { AccessReview } from "../../../model/types/authorization.ts";
import type { PostHandler } from "../paths.ts";
import type { ApiReview } from "./api-review.ts";
import { reviewWebhook } from "./review.ts";

/** A SubjectAccessReview for another cluster. In v1beta1 the groups are called `group`. */
export function authorizationWebhook(reviews: ApiReview<AccessReview>): PostHandler {
  return reviewWebhook("authorization.k8s.io", "SubjectAccessReview", async (spec, version, caller) => {
    const review = reviews.read(version === "v1beta1" ? { ...spec, groups: spec.group } : spec);
    return { ...(await reviews.answer(caller, review)).status };
  });
}
