// Builds the AdmissionReview request that webhooks are sent and that CEL expressions read.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/webhook/request/admissionreview.go.

import type { JsonObject } from "../../base/json.ts";
import type { GroupVersionKind, KubeObject } from "../../model/objects.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import type { AdmissionRequest, RequestVersion, ResourceAddress } from "../plugin.ts";

export interface ReviewRequest {
  /** An AdmissionReview's `request` without its `uid` and the two objects. Empty fields are absent. */
  readonly request: JsonObject;
  readonly object: KubeObject | null;
  readonly oldObject: KubeObject | null;
}

/** The objects may be the request's own, and must not be changed. */
export async function buildReviewRequest(request: AdmissionRequest, version: RequestVersion): Promise<ReviewRequest> {
  const { object, oldObject } = request;
  return {
    request: buildRequestFields(request, version),
    object: object ? await version.convert(object) : null,
    oldObject: oldObject ? await version.convert(oldObject) : null,
  };
}

/** A Namespace counts as being in itself. */
export function reviewNamespaceOf({ resource, namespace, name }: AdmissionRequest): string {
  return resource === NAMESPACES ? name : namespace;
}

function buildRequestFields(request: AdmissionRequest, version: RequestVersion): JsonObject {
  const { operation, subresource, name, user, dryRun, options } = request;
  const optionsKind = { CREATE: "CreateOptions", UPDATE: "UpdateOptions", DELETE: "DeleteOptions" }[operation];
  return {
    kind: kindOf(version.kind),
    resource: resourceOf(version.address),
    requestKind: kindOf(request.kind),
    requestResource: resourceOf(request.address),
    ...withoutEmpty({
      subResource: subresource,
      requestSubResource: subresource,
      name,
      namespace: reviewNamespaceOf(request),
    }),
    operation,
    userInfo: withoutEmpty({ username: user.username, uid: user.uid, groups: user.groups, extra: user.extra }),
    dryRun,
    options: { ...withoutEmpty(JSON.parse(JSON.stringify(options))), kind: optionsKind, apiVersion: "meta.k8s.io/v1" },
  };
}

function kindOf({ group, version, kind }: GroupVersionKind): JsonObject {
  return { group, version, kind };
}

function resourceOf({ group, version, resource }: ResourceAddress): JsonObject {
  return { group, version, resource };
}

function withoutEmpty(fields: JsonObject): JsonObject {
  const isEmpty = (value: unknown): boolean =>
    (value ?? "") === "" || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}
