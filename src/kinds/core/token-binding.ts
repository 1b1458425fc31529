// Resolves a TokenRequest's `boundObjectRef`. Deleting the bound object invalidates the token.
// Upstream: k8s.io/kubernetes/pkg/registry/core/serviceaccount/storage/token.go.

import { parseApiVersion, type ResourceId } from "../../model/objects.ts";
import { badRequest, conflict, notFound } from "../../model/status.ts";
import type { BoundObjectReference } from "../../model/types/authentication.ts";
import { NODES, SECRETS } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import type { RequestContext } from "../../registry/request-context.ts";
import type { SmallMetadata } from "../../store/cluster.ts";
import type { Store } from "../../store/store.ts";

type Objects = Pick<Store, "get" | "getMetadata">;

interface NameAndUid {
  readonly name: string;
  readonly uid: string;
}

interface BoundObjects {
  readonly pod?: NameAndUid;
  readonly secret?: NameAndUid;
  readonly node?: { readonly name: string; readonly uid?: string };
}

export function resolveBoundObjects(
  objects: Objects,
  ctx: RequestContext,
  reference: BoundObjectReference | null | undefined,
): BoundObjects {
  if (!reference) return {};
  const { apiVersion = "", kind } = reference;
  if (parseApiVersion(apiVersion).group === "") {
    if (kind === "Pod") return resolveBoundPod(objects, ctx, reference);
    if (kind === "Secret")
      return { secret: checkUid(getBoundObject(objects, SECRETS, ctx.namespace, reference), SECRETS, reference) };
    if (kind === "Node") return { node: checkUid(getBoundObject(objects, NODES, "", reference), NODES, reference) };
  }
  throw badRequest(
    `a token can be bound to a v1 Pod, Secret or Node, not to ${JSON.stringify(`${apiVersion} ${kind ?? ""}`)}`,
  );
}

function resolveBoundPod(objects: Objects, ctx: RequestContext, reference: BoundObjectReference): BoundObjects {
  const pod = getBoundObject(objects, PODS, ctx.namespace, reference);
  const { serviceAccountName, nodeName } = objects.get(PODS, ctx.namespace, pod.name ?? "")?.spec ?? {};
  if (serviceAccountName !== ctx.name) {
    throw badRequest(
      `the pod ${JSON.stringify(reference.name)} does not run as the service account ${JSON.stringify(ctx.name)}`,
    );
  }
  const node = nodeName ? { name: nodeName, uid: objects.getMetadata(NODES, "", nodeName)?.uid } : undefined;
  return { pod: checkUid(pod, PODS, reference), node };
}

function getBoundObject(
  objects: Objects,
  resource: ResourceId,
  namespace: string,
  { name }: BoundObjectReference,
): SmallMetadata {
  if (!name) throw badRequest("spec.boundObjectRef.name is required");
  const metadata = objects.getMetadata(resource, namespace, name);
  if (!metadata) throw notFound(resource, name);
  return metadata;
}

function checkUid(
  { name = "", uid = "" }: SmallMetadata,
  resource: ResourceId,
  reference: BoundObjectReference,
): NameAndUid {
  if (reference.uid && reference.uid !== uid)
    throw conflict(
      resource,
      name,
      "it has another uid than spec.boundObjectRef gives, so it was deleted and created again",
    );
  return { name, uid };
}
