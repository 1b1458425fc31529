// Verbs that the authorizers tell apart, and that give a client the same thing.
import type { Attributes } from "../../model/attributes.ts";
import { resourceId } from "../../model/objects.ts";
import { SECRETS } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import { FEATURES } from "../../model/versions/features.ts";
import type { AccessModel } from "./access-model.ts";

/**
 * The verbs to which kube-apiserver answers with a Secret's data. An empty `patch` does, and so do a `delete` that
 * orphans and a `deletecollection`, each as a dry run too. `create` and `update` return only what was sent.
 */
export const SECRET_READING_VERBS = ["get", "list", "watch", "patch", "delete", "deletecollection"];

/** For a verb on one object, the others that do the same. Those on a collection reach no subresource. */
export const SAME_EFFECT = [
  { verb: "get", others: ["list", "watch"], onCollection: true },
  { verb: "delete", others: ["deletecollection"], onCollection: true },
  { verb: "update", others: ["patch"], onCollection: false },
  { verb: "patch", others: ["update"], onCollection: false },
] as const;

/** The subresources of a pod that open a stream. */
export const STREAMS = ["exec", "attach", "portforward"];
const WEBSOCKETS_NEED_CREATE = "AuthorizePodWebsocketUpgradeCreatePermission";

export function readsSecrets(action: Attributes): boolean {
  if (action.path !== undefined || action.subresource !== "") return false;
  return resourceId(action.group, action.resource) === SECRETS && ["get", "list", "watch"].includes(action.verb);
}

/**
 * The other verb that opens the same exec, attach or port-forward. SPDY is authorized as `create`. A WebSocket is
 * authorized as `get`, and from 1.35 as `create` too.
 */
export function otherStreamVerb(model: AccessModel, action: Attributes): string | undefined {
  if (!opensStream(action)) return undefined;
  if (action.verb === "get") return "create";
  return model.hasFeature(WEBSOCKETS_NEED_CREATE) ? undefined : "get";
}

/** The `create` that a WebSocket needs from 1.35 besides its `get`. An audit log shows only the `get`. */
export function streamCreateCheck(action: Attributes): Attributes | undefined {
  return action.verb === "get" && opensStream(action) ? { ...action, verb: "create" } : undefined;
}

/** A logged request, and what the model's version checks with it. */
export function checksOfLoggedRequest(model: AccessModel, action: Attributes): Attributes[] {
  const create = streamCreateCheck(action);
  return create && model.hasFeature(WEBSOCKETS_NEED_CREATE) ? [action, create] : [action];
}

/** What somebody must know who reads an answer about such a request, given the other verb if it was counted. */
export function streamNotes(model: AccessModel, action: Attributes, counted: string | undefined): string[] {
  if (action.path !== undefined || !opensStream(action)) return [];
  const target = `pods/${action.subresource}`;
  const since = FEATURES[WEBSOCKETS_NEED_CREATE];
  return [
    counted === "get" && `before Kubernetes ${since}, get alone opens ${target} over a WebSocket, so it counts too`,
    counted === "create" && `create alone opens ${target} over SPDY, so it counts too`,
    action.verb === "get" &&
      model.hasFeature(WEBSOCKETS_NEED_CREATE) &&
      `from Kubernetes ${since}, get opens ${target} only together with create`,
  ].filter((note) => note !== false);
}

function opensStream(action: Attributes): boolean {
  if (action.path !== undefined || resourceId(action.group, action.resource) !== PODS) return false;
  return STREAMS.includes(action.subresource) && ["create", "get"].includes(action.verb);
}
