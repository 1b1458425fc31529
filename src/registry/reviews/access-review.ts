import type { Authorizer } from "../../authz/authorizer.ts";
import { reasonOf } from "../../authz/explain.ts";
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { AccessReview, AccessReviewSpec, AccessReviewStatus } from "../../model/types/authorization.ts";
import type { UserInfo } from "../../model/users.ts";
import { admitUnstored } from "../admission.ts";
import type { CreateHandler } from "../create-handler.ts";
import { refuseIfInvalid } from "../decode.ts";
import type { Registry, RequestContext } from "../request-context.ts";
import { actionOf, questionCauses } from "./access-question.ts";

/** A SubjectAccessReview, or under a namespace its local form. */
export function subjectAccessReviews(registry: Registry, authorizer: Authorizer): CreateHandler<AccessReview> {
  return {
    async create(ctx, sent) {
      const review = await admitUnstored(registry, ctx, sent, { check: (each) => checkSubjectReview(ctx, each) });
      return { ...review, status: await decideForSubject(authorizer, review) };
    },
  };
}

/** Throws a 422 if the review does not ask properly. */
export function subjectReviewStatus(
  ctx: RequestContext,
  authorizer: Authorizer,
  review: AccessReview,
): Promise<AccessReviewStatus> {
  checkSubjectReview(ctx, review);
  return decideForSubject(authorizer, review);
}

function checkSubjectReview(ctx: RequestContext, review: AccessReview): void {
  const spec = review.spec ?? {};
  refuseIfInvalid(ctx, "", [...reviewCauses(review), ...subjectCauses(spec), ...localCauses(ctx, spec)]);
}

function decideForSubject(authorizer: Authorizer, { spec = {} }: AccessReview): Promise<AccessReviewStatus> {
  const user = { username: spec.user ?? "", uid: spec.uid, groups: spec.groups ?? [], extra: spec.extra };
  return decide(authorizer, user, spec);
}

export function selfAccessReviews(registry: Registry, authorizer: Authorizer): CreateHandler<AccessReview> {
  return {
    async create(ctx, sent) {
      const check = (each: AccessReview): void => refuseIfInvalid(ctx, "", [...reviewCauses(each)]);
      const review = await admitUnstored(registry, ctx, sent, { check });
      return { ...review, status: await decide(authorizer, ctx.caller.user, review.spec ?? {}) };
    },
  };
}

async function decide(authorizer: Authorizer, user: UserInfo, spec: AccessReviewSpec): Promise<AccessReviewStatus> {
  const problems: string[] = [];
  const verdict = await authorizer.authorize({ user, action: actionOf(spec, problems) });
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
