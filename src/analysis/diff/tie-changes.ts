// What nodes may do through their ties on one side and not on the other.
import { boundVolume } from "../../authz/node/bound-volumes.ts";
import type { Target } from "../../authz/node/edges.ts";
import { nodeRuleFor } from "../../authz/node/node-rules.ts";
import { resourceAction } from "../../model/attributes.ts";
import { builtInType } from "../../model/kinds.ts";
import type { KubeObject } from "../../model/objects.ts";
import { podReferences } from "../../model/pod-references.ts";
import { PODS, type Pod } from "../../model/types/pod.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  RESOURCE_SLICES,
  VOLUME_ATTACHMENTS,
} from "../../model/types/storage.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { userOf } from "../shared/subjects.ts";
import type { AccessChange } from "./change.ts";

export function* tieChanges(side: AccessModel, other: AccessModel): Iterable<AccessChange> {
  const told = new Set<string>();
  for (const [node, target] of possibleTies(side)) {
    if (other.ties.chainTo(node, target)) continue;
    const [chain, key] = [side.ties.chainTo(node, target), JSON.stringify([node, keyOf(target)])];
    if (!chain?.[0] || told.has(key)) continue;
    told.add(key);
    const because = { by: "node-tie", chain, origin: side.find(chain[0])?.origin } as const;
    for (const rule of tiedRulesLacking(other, node, target)) {
      yield { subject: { kind: "Node", name: node }, namespace: target.namespace, rule, except: [], because };
    }
  }
}

/** The authorizer's own index then says which of these are ties. */
function* possibleTies(model: AccessModel): Iterable<[node: string, target: Target]> {
  const behindClaim = targetsBehindClaims(model);
  for (const resource of [PODS, VOLUME_ATTACHMENTS, RESOURCE_SLICES]) {
    for (const object of model.all<KubeObject & { spec?: { nodeName?: string } }>(resource)) {
      const [node, { namespace = "", name = "" }] = [object.spec?.nodeName, object.metadata];
      if (!node) continue;
      yield [node, { resource, namespace, name }];
      for (const reference of resource === PODS ? podReferences(object as Pod) : []) {
        const target = { resource: reference.resource, namespace, name: reference.name };
        const further = target.resource === PERSISTENT_VOLUME_CLAIMS ? behindClaim.get(keyOf(target)) : undefined;
        for (const each of [target, ...(further ?? [])]) yield [node, each];
      }
    }
  }
}

function targetsBehindClaims(model: AccessModel): Map<string, Target[]> {
  const targets = new Map<string, Target[]>();
  for (const object of model.all(PERSISTENT_VOLUMES)) {
    const volume = boundVolume(object.metadata.name ?? "", object);
    if (!volume) continue;
    const itself = { resource: PERSISTENT_VOLUMES, namespace: "", name: volume.name };
    targets.set(keyOf(volume.claim), [...(targets.get(keyOf(volume.claim)) ?? []), itself, ...volume.secrets]);
  }
  return targets;
}

/** What a tie to the target allows, less what the model allows the node anyway. */
function tiedRulesLacking(model: AccessModel, node: string, { resource, namespace, name }: Target): PolicyRule[] {
  const { group, plural, subresources } = builtInType(resource);
  const user = userOf({ kind: "Node", name: node });
  return ["", ...subresources.map((each) => each.name)].flatMap((subresource) => {
    const action = resourceAction("", plural, { group, subresource, namespace, name });
    const verbs = nodeRuleFor(action)?.tied?.filter(
      (verb) => model.decide({ user, action: { ...action, verb } }).decision !== "allow",
    );
    const resources = [subresource ? `${plural}/${subresource}` : plural];
    return verbs?.length ? [{ verbs, apiGroups: [group], resources, resourceNames: [name] }] : [];
  });
}

function keyOf({ resource, namespace, name }: Target): string {
  return `${resource}/${namespace}/${name}`;
}
