// The kinds of authorization.k8s.io. Each is a question and its answer; none is stored.
// Upstream: k8s.io/api/authorization/v1.
import type { KubeObject, ResourceId } from "../objects.ts";
import type { Requirement } from "../selectors.ts";

export interface SelectorAttributes {
  rawSelector?: string;
  requirements?: Partial<Requirement>[];
}

export interface AccessReviewSpec {
  resourceAttributes?: {
    namespace?: string;
    verb?: string;
    group?: string;
    version?: string;
    resource?: string;
    subresource?: string;
    name?: string;
    fieldSelector?: SelectorAttributes;
    labelSelector?: SelectorAttributes;
  };
  nonResourceAttributes?: { path?: string; verb?: string };
  user?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
  uid?: string;
}

export interface AccessReviewStatus {
  allowed: boolean;
  denied?: boolean;
  reason?: string;
  evaluationError?: string;
}

/** A SubjectAccessReview, or its local or self form. */
export interface AccessReview extends KubeObject {
  spec?: AccessReviewSpec;
  status?: AccessReviewStatus;
}

export const SUBJECT_ACCESS_REVIEWS: ResourceId<AccessReview> = "subjectaccessreviews.authorization.k8s.io";
export const LOCAL_ACCESS_REVIEWS: ResourceId<AccessReview> = `local${SUBJECT_ACCESS_REVIEWS}`;
export const SELF_ACCESS_REVIEWS: ResourceId<AccessReview> = `self${SUBJECT_ACCESS_REVIEWS}`;
