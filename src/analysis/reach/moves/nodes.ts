// What a node gets through the pods that it runs.
import { audiencesOf } from "../../../admission/node-restriction/audiences.ts";
import { AUDIENCE_VERB } from "../../../admission/node-restriction/tokens.ts";
import type { Target } from "../../../authz/node/edges.ts";
import { firstOf, memoized } from "../../../base/collections.ts";
import { podReferences } from "../../../model/pod-references.ts";
import { SECRETS } from "../../../model/types/core.ts";
import { PERSISTENT_VOLUME_CLAIMS } from "../../../model/types/storage.ts";
import { nodeNameOf } from "../../../model/users.ts";
import type { Actor } from "../held-permissions.ts";
import { account, ask, type Move, type Position, tokensOf } from "../move.ts";
import type { TargetPod } from "../pods.ts";
import type { Need } from "../steps.ts";

const referencesOf = memoized((pod: TargetPod["pod"]) => [...podReferences(pod)]);

export function* useNodes(position: Position): Iterable<Move> {
  for (const node of position.powers.nodes) {
    for (const pod of position.targets.podsByNode.get(nodeNameOf(node.user)) ?? []) {
      yield* podToken(position, node, pod);
      yield* podSecrets(position, node, pod);
    }
  }
}

function* podSecrets(position: Position, node: Actor, pod: TargetPod): Iterable<Move> {
  for (const { namespace, name } of secretsBehind(position, pod)) {
    const gain = { kind: "secrets", namespace, name } as const;
    if (position.loot.stepOf(gain) !== undefined) continue;
    const needs = position.powers.mayAs(node, [ask(["get"], SECRETS, namespace, name)]);
    if (needs) yield { kind: "read-secret", needs, through: pod.object, gain };
  }
}

function secretsBehind({ targets }: Position, { pod, object: { namespace } }: TargetPod): Target[] {
  return referencesOf(pod).flatMap(({ resource, name }) => {
    if (resource === SECRETS) return [{ resource, namespace, name }];
    if (resource !== PERSISTENT_VOLUME_CLAIMS) return [];
    return (targets.volumesByClaim.get(`${namespace}/${name}`) ?? []).flatMap(({ secrets }) => secrets);
  });
}

function* podToken(position: Position, node: Actor, pod: TargetPod): Iterable<Move> {
  const { namespace } = pod.object;
  if (position.loot.stepOf(account(position.targets, namespace, pod.account)) !== undefined) return;
  const request = position.powers.mayAs(node, [ask(["create"], "serviceaccounts/token", namespace, pod.account)]);
  const audience = request && audienceNeeds(position, node, pod);
  if (!request || !audience) return;
  const way = { kind: "node-token", needs: [...request, ...audience], through: pod.object } as const;
  yield* tokensOf(position, way, namespace, [pod.account]);
}

/** NodeRestriction gives a token only for an audience that the pod asks for, or that the node is granted. */
function audienceNeeds({ targets, powers }: Position, node: Actor, target: TargetPod): Need[] | undefined {
  const accepted = ["", ...targets.audiences];
  const { audiences, missing } = audiencesOf(target.pod, targets.model.cluster);
  if (accepted.some((audience) => audiences.has(audience))) return [];
  if (missing.length > 0) return undefined;
  const granted = ask([AUDIENCE_VERB], "", target.object.namespace, target.account);
  return firstOf(accepted, (audience) => powers.mayAs(node, [{ ...granted, audience }]));
}
