// The CEL variables of admission expressions: their types, and their values for a request. Import this lazily: it loads
// CEL.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/cel.
import type { Authorizer, Verdict } from "../../authz/authorizer.ts";
import {
  AUTHORIZER_VARIABLES,
  type AuthorizerDecision,
  authorizerBindings,
  type Bindings,
  type CelType,
  types,
} from "../../cel/index.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { type ReviewRequest, reviewNamespaceOf } from "./review-request.ts";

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

export type VariableTypes = Readonly<Record<string, CelType>>;

/** The variables that every admission expression may use. */
export const REQUEST_VARIABLES: VariableTypes = {
  object: dyn,
  oldObject: dyn,
  request: REQUEST,
  namespaceObject: NAMESPACE,
};

export const CONDITION_VARIABLES: VariableTypes = { ...REQUEST_VARIABLES, ...AUTHORIZER_VARIABLES };

/** Builds the values of CONDITION_VARIABLES. `namespaceObject` is left null, as it is for every match condition. */
export function buildBindings(request: AdmissionRequest, review: ReviewRequest, authorizer: Authorizer): Bindings {
  const { address, subresource, name } = request;
  const requestResource = { ...address, subresource, name, namespace: reviewNamespaceOf(request) };
  return {
    ...review,
    ...authorizerBindings(request.user, requestResource, (user, action) => {
      const verdict = authorizer.authorize({ user, action });
      return verdict instanceof Promise ? verdict.then(toCelDecision) : toCelDecision(verdict);
    }),
  };
}

/** An expression can show the decision to the caller, so it must not say which role or binding allowed it. */
function toCelDecision(verdict: Verdict): AuthorizerDecision {
  return verdict.decision === "allow"
    ? { allowed: true }
    : { allowed: false, reason: verdict.reason, error: verdict.error };
}
