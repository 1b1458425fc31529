// What admission's expressions can name. Import this lazily: it loads CEL.
import type { Authorizer, Verdict } from "../authz/authorizer.ts";
import {
  AUTHORIZER_VARIABLES,
  type AuthorizerAnswer,
  authorizerBindings,
  type Bindings,
  type CelType,
  types,
} from "../cel/index.ts";
import type { AdmissionRequest } from "./plugin.ts";
import { type ReviewedWrite, reviewedNamespace } from "./review-request.ts";

const { bool, dyn, int, list, map, object, string, timestamp } = types;

const KIND = object("kubernetes.GroupVersionKind", { group: string, version: string, kind: string });
const RESOURCE = object("kubernetes.GroupVersionResource", { group: string, version: string, resource: string });

const REQUEST = object("kubernetes.AdmissionRequest", {
  kind: KIND,
  resource: RESOURCE,
  subResource: string,
  requestKind: KIND,
  requestResource: RESOURCE,
  requestSubResource: string,
  name: string,
  namespace: string,
  operation: string,
  userInfo: object("kubernetes.UserInfo", {
    username: string,
    uid: string,
    groups: list(string),
    extra: map(string, list(string)),
  }),
  dryRun: bool,
  options: dyn,
});

const NAMESPACE = object("kubernetes.Namespace", {
  metadata: object("kubernetes.NamespaceMetadata", {
    name: string,
    generateName: string,
    namespace: string,
    labels: map(string, string),
    annotations: map(string, string),
    UID: string,
    creationTimestamp: timestamp,
    deletionGracePeriodSeconds: int,
    deletionTimestamp: timestamp,
    generation: int,
    resourceVersion: string,
    finalizers: list(string),
  }),
  spec: object("kubernetes.NamespaceSpec", { finalizers: list(string) }),
  status: object("kubernetes.NamespaceStatus", {
    phase: string,
    conditions: list(
      object("kubernetes.NamespaceCondition", {
        type: string,
        status: string,
        lastTransitionTime: timestamp,
        reason: string,
        message: string,
      }),
    ),
  }),
});

export type Variables = Readonly<Record<string, CelType>>;

/** What every expression about a write may name. */
export const WRITE_VARIABLES: Variables = { object: dyn, oldObject: dyn, request: REQUEST, namespaceObject: NAMESPACE };

export const CONDITION_VARIABLES: Variables = { ...WRITE_VARIABLES, ...AUTHORIZER_VARIABLES };

/** Values for CONDITION_VARIABLES. `namespaceObject` is left null, as it is for every match condition. */
export function writeBindings(request: AdmissionRequest, write: ReviewedWrite, authorizer: Authorizer): Bindings {
  const { address, subresource, name } = request;
  const target = { ...address, subresource, name, namespace: reviewedNamespace(request) };
  return {
    ...write,
    ...authorizerBindings(request.user, target, (user, action) => {
      const verdict = authorizer.authorize({ user, action });
      return verdict instanceof Promise ? verdict.then(answerOf) : answerOf(verdict);
    }),
  };
}

/** An expression can show the answer to the caller, so it holds no evidence. */
function answerOf(verdict: Verdict): AuthorizerAnswer {
  return verdict.decision === "allow"
    ? { allowed: true }
    : { allowed: false, reason: verdict.reason, error: verdict.error };
}
