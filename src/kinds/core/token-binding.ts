// The objects whose end is to be the end of a token.

import { type KubeObject, parseApiVersion, type ResourceId } from "../../model/objects.ts";
import { badRequest, conflict, notFound } from "../../model/status.ts";
import type { BoundObjectReference } from "../../model/types/authentication.ts";
import { NODES, SECRETS } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import type { RequestContext } from "../../registry/request-context.ts";
import type { ObjectReader } from "../../store/cluster.ts";

interface Named {
  readonly name: string;
  readonly uid: string;
}

interface BoundObjects {
  readonly pod?: Named;
  readonly secret?: Named;
  readonly node?: { readonly name: string; readonly uid?: string };
}

export function boundObjects(
  objects: ObjectReader,
  call: RequestContext,
  reference: BoundObjectReference | null | undefined,
): BoundObjects {
  if (!reference) return {};
  const { apiVersion = "", kind } = reference;
  if (parseApiVersion(apiVersion).group === "") {
    if (kind === "Pod") return boundPod(objects, call, reference);
    if (kind === "Secret")
      return { secret: named(found(objects, SECRETS, call.namespace, reference), SECRETS, reference) };
    if (kind === "Node") return { node: named(found(objects, NODES, "", reference), NODES, reference) };
  }
  throw badRequest(
    `a token can be bound to a v1 Pod, Secret or Node, not to ${JSON.stringify(`${apiVersion} ${kind ?? ""}`)}`,
  );
}

function boundPod(objects: ObjectReader, call: RequestContext, reference: BoundObjectReference): BoundObjects {
  const pod = found(objects, PODS, call.namespace, reference);
  const { serviceAccountName, nodeName } = pod.spec ?? {};
  if (serviceAccountName !== call.name) {
    throw badRequest(
      `the pod ${JSON.stringify(reference.name)} does not run as the service account ${JSON.stringify(call.name)}`,
    );
  }
  const node = nodeName ? { name: nodeName, uid: objects.get(NODES, "", nodeName)?.metadata.uid } : undefined;
  return { pod: named(pod, PODS, reference), node };
}

function found<T extends KubeObject>(
  objects: ObjectReader,
  resource: ResourceId<T>,
  namespace: string,
  { name }: BoundObjectReference,
): T {
  if (!name) throw badRequest("spec.boundObjectRef.name is required");
  const object = objects.get(resource, namespace, name);
  if (!object) throw notFound(resource, name);
  return object;
}

function named(
  { metadata: { name = "", uid = "" } }: KubeObject,
  resource: ResourceId,
  reference: BoundObjectReference,
): Named {
  if (reference.uid && reference.uid !== uid)
    throw conflict(
      resource,
      name,
      "it has another uid than spec.boundObjectRef gives, so it was deleted and created again",
    );
  return { name, uid };
}
