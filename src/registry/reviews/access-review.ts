import type { Authorizer } from "../../authz/authorizer.ts";
import { reasonOf } from "../../authz/explain.ts";
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { AccessReview, AccessReviewSpec, AccessReviewStatus } from "../../model/types/authorization.ts";
import type { UserInfo } from "../../model/users.ts";
import type { CreateHandler } from "../create-handler.ts";
import type { Registry, RequestContext } from "../request-context.ts";
import { admitted, refuseIfInvalid } from "../write.ts";
import { actionOf, questionCauses } from "./access-question.ts";

/** A SubjectAccessReview, or under a namespace its local form. */
export function subjectAccessReviews(registry: Registry, authorizer: Authorizer): CreateHandler<AccessReview> {
  return {
    async create(call, sent) {
      const review = await admitted(registry, call, sent, { check: (each) => checkSubjectReview(call, each) });
      return { ...review, status: await decideForSubject(call, authorizer, review) };
    },
  };
}

/** Throws a 422 if the review does not ask properly. */
export function subjectReviewStatus(
  call: RequestContext,
  authorizer: Authorizer,
  review: AccessReview,
): Promise<AccessReviewStatus> {
  checkSubjectReview(call, review);
  return decideForSubject(call, authorizer, review);
}

function checkSubjectReview(call: RequestContext, review: AccessReview): void {
  const spec = review.spec ?? {};
  refuseIfInvalid(call, "", [...reviewCauses(review), ...subjectCauses(spec), ...localCauses(call, spec)]);
}

function decideForSubject(
  call: RequestContext,
  authorizer: Authorizer,
  { spec = {} }: AccessReview,
): Promise<AccessReviewStatus> {
  const user = { username: spec.user ?? "", uid: spec.uid, groups: spec.groups ?? [], extra: spec.extra };
  return decide(call, authorizer, user, spec);
}

export function selfAccessReviews(registry: Registry, authorizer: Authorizer): CreateHandler<AccessReview> {
  return {
    async create(call, sent) {
      const check = (each: AccessReview): void => refuseIfInvalid(call, "", [...reviewCauses(each)]);
      const review = await admitted(registry, call, sent, { check });
      return { ...review, status: await decide(call, authorizer, call.caller.user, review.spec ?? {}) };
    },
  };
}

async function decide(
  call: RequestContext,
  authorizer: Authorizer,
  user: UserInfo,
  spec: AccessReviewSpec,
): Promise<AccessReviewStatus> {
  const problems: string[] = [];
  const answer = authorizer.authorize({ user, action: actionOf(spec, problems) });
  const verdict = await answer;
  // Whoever asks may have lost the right to while a webhook took its time.
  if (answer instanceof Promise) await call.caller.confirm();
  if (verdict.error) problems.push(verdict.error);
  return {
    allowed: verdict.decision === "allow",
    denied: verdict.decision === "deny" || undefined,
    reason: reasonOf(verdict),
    evaluationError: problems.join("; ") || undefined,
  };
}

function* reviewCauses({ metadata, spec = {} }: AccessReview): Causes {
  yield* questionCauses(spec);
  if (Object.keys(metadata).some((field) => field !== "namespace" && field !== "managedFields")) {
    yield invalidValue("metadata", undefined, "must be empty, since a review is not stored");
  }
}

function* subjectCauses({ user, groups }: AccessReviewSpec): Causes {
  if (!user && !groups?.length) yield invalidValue("spec.user", "", "give a user or at least one group");
}

/** The right to ask inside one namespace must not reveal anything outside it. */
function* localCauses(
  { namespace }: RequestContext,
  { resourceAttributes, nonResourceAttributes }: AccessReviewSpec,
): Causes {
  if (!namespace) return;
  if (nonResourceAttributes)
    yield invalidValue("spec.nonResourceAttributes", undefined, "a local review cannot ask about URLs");
  if (resourceAttributes && resourceAttributes.namespace !== namespace) {
    yield invalidValue(
      "spec.resourceAttributes.namespace",
      resourceAttributes.namespace ?? "",
      "must be the namespace of the URL",
    );
  }
}
