// Moves of a node: it gets the Secrets and the ServiceAccount tokens of the pods that it runs.
import { findPodAudiences } from "../../../admission/plugins/node-restriction/audiences.ts";
import { AUDIENCE_VERB } from "../../../admission/plugins/node-restriction/tokens.ts";
import type { Vertex } from "../../../authz/node/edges.ts";
import { firstOf, memoized } from "../../../base/collections.ts";
import { podReferences } from "../../../model/pod-references.ts";
import { SECRETS } from "../../../model/types/core.ts";
import { PERSISTENT_VOLUME_CLAIMS } from "../../../model/types/storage.ts";
import { nodeNameOf } from "../../../model/users.ts";
import type { HeldIdentity } from "../held-permissions.ts";
import { check, gainTokens, type Move, type SearchState, serviceAccountGain } from "../move.ts";
import type { IndexedPod } from "../pods.ts";
import type { Need } from "../steps.ts";

const referencesOf = memoized((pod: IndexedPod["pod"]) => [...podReferences(pod)]);

export function* useNodes(state: SearchState): Iterable<Move> {
  for (const node of state.permissions.nodes) {
    for (const pod of state.cluster.podsByNode.get(nodeNameOf(node.user)) ?? []) {
      yield* podToken(state, node, pod);
      yield* podSecrets(state, node, pod);
    }
  }
}

function* podSecrets(state: SearchState, node: HeldIdentity, pod: IndexedPod): Iterable<Move> {
  for (const { namespace, name } of referencedSecrets(state, pod)) {
    const gain = { kind: "secrets", namespace, name } as const;
    if (state.gains.stepOf(gain) !== undefined) continue;
    const needs = state.permissions.mayAs(node, [check(["get"], SECRETS, namespace, name)]);
    if (needs) yield { kind: "read-secret", needs, through: pod.object, gain };
  }
}

/** The Secrets that a pod refers to, directly or through the PersistentVolume of a PVC. */
function referencedSecrets({ cluster }: SearchState, { pod, object: { namespace } }: IndexedPod): Vertex[] {
  return referencesOf(pod).flatMap(({ resource, name }) => {
    if (resource === SECRETS) return [{ resource, namespace, name }];
    if (resource !== PERSISTENT_VOLUME_CLAIMS) return [];
    return (cluster.volumesByPvc.get(`${namespace}/${name}`) ?? []).flatMap(({ secrets }) => secrets);
  });
}

function* podToken(state: SearchState, node: HeldIdentity, pod: IndexedPod): Iterable<Move> {
  const { namespace } = pod.object;
  if (state.gains.stepOf(serviceAccountGain(state.cluster, namespace, pod.serviceAccount)) !== undefined) return;
  const request = state.permissions.mayAs(node, [
    check(["create"], "serviceaccounts/token", namespace, pod.serviceAccount),
  ]);
  const audience = request && audienceNeeds(state, node, pod);
  if (!request || !audience) return;
  const technique = { kind: "node-token", needs: [...request, ...audience], through: pod.object } as const;
  yield* gainTokens(state, technique, namespace, [pod.serviceAccount]);
}

/** From 1.33, NodeRestriction gives a token only for an audience that the pod asks for, or that the node is granted. */
function audienceNeeds(
  { cluster, permissions }: SearchState,
  node: HeldIdentity,
  target: IndexedPod,
): Need[] | undefined {
  if (!cluster.model.hasFeature("ServiceAccountNodeAudienceRestriction")) return [];
  const accepted = ["", ...cluster.audiences];
  const { audiences, missing } = findPodAudiences(target.pod, cluster.model.cluster);
  if (accepted.some((audience) => audiences.has(audience))) return [];
  if (missing.length > 0) return undefined;
  const granted = check([AUDIENCE_VERB], "", target.object.namespace, target.serviceAccount);
  return firstOf(accepted, (audience) => permissions.mayAs(node, [{ ...granted, audience }]));
}
