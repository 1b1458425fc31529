// What the node graph allows nodes on one side and not on the other.
import { parseBoundVolume } from "../../authz/node/bound-volumes.ts";
import type { Vertex } from "../../authz/node/edges.ts";
import { resourceAttributesFor } from "../../model/attributes.ts";
import { builtInType } from "../../model/kinds.ts";
import type { KubeObject } from "../../model/objects.ts";
import { podReferences } from "../../model/pod-references.ts";
import { PODS, type Pod } from "../../model/types/pod.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  RESOURCE_CLAIMS,
  RESOURCE_SLICES,
  VOLUME_ATTACHMENTS,
} from "../../model/types/storage.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { userOf } from "../shared/subjects.ts";
import type { AccessChange } from "./change.ts";

export function* nodeGraphChanges(side: AccessModel, other: AccessModel): Iterable<AccessChange> {
  const reported = new Set<string>();
  for (const [node, target] of candidateEdges(side)) {
    if (other.nodeGraph.chainTo(node, target)) continue;
    const [chain, key] = [side.nodeGraph.chainTo(node, target), JSON.stringify([node, keyOf(target)])];
    if (!chain?.[0] || reported.has(key)) continue;
    reported.add(key);
    const because = { by: "node-tie", chain, origin: side.find(chain[0])?.origin } as const;
    for (const rule of rulesAddedByEdge(other, node, target)) {
      yield { subject: { kind: "Node", name: node }, namespace: target.namespace, rule, except: [], because };
    }
  }
}

/** Lists candidates only. The authorizer's own node graph then says which of them are edges. */
function* candidateEdges(model: AccessModel): Iterable<[node: string, target: Vertex]> {
  const behindPvc = objectsBehindPvcs(model);
  for (const resource of [PODS, VOLUME_ATTACHMENTS, RESOURCE_SLICES]) {
    for (const object of model.all<KubeObject & { spec?: { nodeName?: string } }>(resource)) {
      const [node, { namespace = "", name = "" }] = [object.spec?.nodeName, object.metadata];
      if (!node) continue;
      yield [node, { resource, namespace, name }];
      const claim = (object as Pod).status?.extendedResourceClaimStatus?.resourceClaimName;
      if (claim) yield [node, { resource: RESOURCE_CLAIMS, namespace, name: claim }];
      for (const reference of resource === PODS ? podReferences(object as Pod) : []) {
        const target = { resource: reference.resource, namespace, name: reference.name };
        const further = target.resource === PERSISTENT_VOLUME_CLAIMS ? behindPvc.get(keyOf(target)) : undefined;
        for (const each of [target, ...(further ?? [])]) yield [node, each];
      }
    }
  }
}

function objectsBehindPvcs(model: AccessModel): Map<string, Vertex[]> {
  const targets = new Map<string, Vertex[]>();
  for (const object of model.all(PERSISTENT_VOLUMES)) {
    const volume = parseBoundVolume(object.metadata.name ?? "", object);
    if (!volume) continue;
    const itself = { resource: PERSISTENT_VOLUMES, namespace: "", name: volume.name };
    targets.set(keyOf(volume.pvc), [...(targets.get(keyOf(volume.pvc)) ?? []), itself, ...volume.secrets]);
  }
  return targets;
}

/** What an edge to the object allows, less what the model allows the node anyway. */
function rulesAddedByEdge(model: AccessModel, node: string, { resource, namespace, name }: Vertex): PolicyRule[] {
  const { group, plural, subresources } = builtInType(resource);
  const user = userOf({ kind: "Node", name: node });
  return ["", ...subresources.map((each) => each.name)].flatMap((subresource) => {
    const attributes = resourceAttributesFor("", plural, { group, subresource, namespace, name });
    const verbs = model.nodeAuthorizer
      .ruleFor(attributes)
      ?.related?.filter((verb) => model.decide({ user, action: { ...attributes, verb } }).decision !== "allow");
    const resources = [subresource ? `${plural}/${subresource}` : plural];
    return verbs?.length ? [{ verbs, apiGroups: [group], resources, resourceNames: [name] }] : [];
  });
}

function keyOf({ resource, namespace, name }: Vertex): string {
  return `${resource}/${namespace}/${name}`;
}
