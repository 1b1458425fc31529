// Moves that run a new pod. Whoever writes a pod's spec picks its ServiceAccount and its Secrets. A ServiceAccount's
// list of mountable Secrets is no obstacle, because it is not applied to projected volumes. Nor is Pod Security.
import type { PodSpec } from "../../../model/types/pod.ts";
import { gainTokens, type Move, type SearchState, serviceAccountGain } from "../move.ts";
import { findPodMakers, makePod } from "../pods/writes.ts";

const ANY_SECRET = {};
/** The ways in which a pod can name a Secret. */
const WITH_SECRETS: readonly PodSpec[] = [
  { volumes: [{ secret: ANY_SECRET }] },
  { volumes: [{ projected: { sources: [{ secret: ANY_SECRET }] } }] },
  ...[{ envFrom: [{ secretRef: ANY_SECRET }] }, { env: [{ valueFrom: { secretKeyRef: ANY_SECRET } }] }].flatMap(
    (container) => [{ containers: [container] }, { initContainers: [container] }],
  ),
];

export function* runPods(state: SearchState, namespace: string): Iterable<Move> {
  const { cluster, gains } = state;
  const makers = findPodMakers(state, namespace);
  const [first] = makers;
  if (!first) return;
  const gain = { kind: "secrets", namespace } as const;
  const reading = gains.stepOf(gain) === undefined && makePod(state, makers, WITH_SECRETS);
  if (reading) yield { ...reading, gain };
  for (const name of cluster.serviceAccountsIn(namespace)) {
    if (gains.stepOf(serviceAccountGain(cluster, namespace, name)) !== undefined) continue;
    const technique = makePod(state, makers, [{ serviceAccountName: name }]);
    if (technique) yield* gainTokens(state, technique, namespace, [name]);
  }
}
