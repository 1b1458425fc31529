// A request as the spec of a SubjectAccessReview.
// Upstream: k8s.io/apiserver/plugin/pkg/authorizer/webhook/webhook.go.

import type { JsonObject } from "../../base/json.ts";
import type { AccessRequest, ResourceAttributes } from "../../model/attributes.ts";
import type { Requirement } from "../../model/selectors.ts";
import type { AccessReviewSpec } from "../../model/types/authorization.ts";

export const REVIEW_VERSIONS = ["v1", "v1beta1"] as const;
export type ReviewVersion = (typeof REVIEW_VERSIONS)[number];

/** As match conditions see it: empty strings, lists and maps are there, and only unused blocks are absent. */
export function buildReviewSpec({ user, action }: AccessRequest): AccessReviewSpec {
  const subject = { user: user.username, groups: [...user.groups], uid: user.uid ?? "", extra: { ...user.extra } };
  return {
    ...(action.path === undefined
      ? { resourceAttributes: buildResourceAttributes(action) }
      : { nonResourceAttributes: { path: action.path, verb: action.verb } }),
    ...(subject as AccessReviewSpec),
  };
}

/** As it is sent: without what is empty, and in v1beta1 with the groups under `group`. */
export function encodeReviewSpec({ groups, ...spec }: AccessReviewSpec, version: ReviewVersion): JsonObject {
  const { resourceAttributes, nonResourceAttributes, ...subject } = spec;
  return {
    resourceAttributes: resourceAttributes && withoutEmpty(resourceAttributes),
    nonResourceAttributes: nonResourceAttributes && withoutEmpty(nonResourceAttributes),
    ...withoutEmpty({ ...subject, [version === "v1" ? "groups" : "group"]: groups }),
  };
}

function buildResourceAttributes(action: ResourceAttributes): AccessReviewSpec["resourceAttributes"] {
  const { namespace, verb, group, version, resource, subresource, name, fieldSelector, labelSelector } = action;
  return {
    ...{ namespace, verb, group, version, resource, subresource, name },
    ...(fieldSelector?.length && { fieldSelector: { requirements: fieldSelector.map(normalizeRequirement) } }),
    ...(labelSelector?.length && { labelSelector: { requirements: labelSelector.map(normalizeRequirement) } }),
  };
}

function normalizeRequirement({ key, operator, values }: Requirement): Requirement {
  return values?.length ? { key, operator, values } : { key, operator };
}

function withoutEmpty(fields: object): JsonObject {
  const isEmpty = (value: unknown): boolean => !value || (typeof value === "object" && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}
