// A write as webhooks and expressions see it.

import type { JsonObject } from "../base/json.ts";
import type { GroupVersionKind, KubeObject } from "../model/objects.ts";
import { NAMESPACES } from "../model/types/core.ts";
import type { AdmissionRequest, RequestForm, ResourceAddress } from "./plugin.ts";

export interface ReviewedWrite {
  /** An AdmissionReview's `request` but for its `uid` and the two objects. Empty fields are absent. */
  readonly request: JsonObject;
  readonly object: KubeObject | null;
  readonly oldObject: KubeObject | null;
}

/** The objects may be the request's own, and must not be changed. */
export function reviewedWrite(request: AdmissionRequest, form: RequestForm): ReviewedWrite {
  const { object, oldObject } = request;
  return {
    request: attributesOf(request, form),
    object: object ? form.convert(object) : null,
    oldObject: oldObject ? form.convert(oldObject) : null,
  };
}

/** A Namespace counts as being in itself. */
export function reviewedNamespace({ resource, namespace, name }: AdmissionRequest): string {
  return resource === NAMESPACES ? name : namespace;
}

function attributesOf(request: AdmissionRequest, form: RequestForm): JsonObject {
  const { operation, subresource, name, user, dryRun, options } = request;
  const optionsKind = { CREATE: "CreateOptions", UPDATE: "UpdateOptions", DELETE: "DeleteOptions" }[operation];
  return {
    kind: kindOf(form.kind),
    resource: resourceOf(form.address),
    requestKind: kindOf(request.kind),
    requestResource: resourceOf(request.address),
    ...withoutEmpty({
      subResource: subresource,
      requestSubResource: subresource,
      name,
      namespace: reviewedNamespace(request),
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
