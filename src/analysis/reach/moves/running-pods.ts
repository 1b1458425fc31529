// Moves that get into a running pod. They gain the Secrets and the token that are inside it, and no more.
import { enforcesMountableSecrets } from "../../../admission/plugins/service-account/mountable-secrets.ts";
import { memoized } from "../../../base/collections.ts";
import type { Container, Pod } from "../../../model/types/pod.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import type { HeldIdentity } from "../held-permissions.ts";
import { check, gainTokens, isNotNode, type Move, type SearchState, type Technique, UPDATE_VERBS } from "../move.ts";
import { holdsApiToken, type IndexedPod, longRunningContainers, secretsInside, volumesMountedBy } from "../pods.ts";
import type { StepKind } from "../steps.ts";

/** One way to get into a running pod, with the permission that it takes. */
interface PodEntrance {
  readonly kind: StepKind;
  readonly verbs: readonly string[];
  readonly resource: string;
  readonly by?: (identity: HeldIdentity) => boolean;
  /** The containers that it gets into. Absent for a new container, which can mount any of the pod's volumes. */
  readonly containers?: (pod: Pod) => Container[];
}

/** A WebSocket starts with a GET. */
const CONNECT_VERBS = ["create", "get"];

export const POD_ENTRANCES: readonly PodEntrance[] = [
  { kind: "ephemeral-container", verbs: UPDATE_VERBS, resource: "pods/ephemeralcontainers", by: isNotNode },
  { kind: "exec", verbs: CONNECT_VERBS, resource: "pods/exec", containers: allContainers },
  { kind: "node-proxy", verbs: CONNECT_VERBS, resource: "nodes/proxy", containers: allContainers },
  { kind: "change-image", verbs: UPDATE_VERBS, resource: "pods", by: isNotNode, containers: longRunningContainers },
  { kind: "attach", verbs: CONNECT_VERBS, resource: "pods/attach", containers: interactiveContainers },
];

/** The credentials inside a pod. Among the Secrets, `undefined` stands for every Secret of the namespace. */
interface PodCredentials {
  readonly target: IndexedPod;
  readonly secrets: readonly (string | undefined)[];
  readonly hasToken: boolean;
}

/** A cache for each namespace's list of pods, since every search meets the same pods at each depth. */
const credentialsCache = memoized((_: readonly IndexedPod[]) => new Map<PodEntrance["containers"], PodCredentials[]>());

export function* enterPods(state: SearchState, namespace: string): Iterable<Move> {
  const { permissions, cluster } = state;
  // Replicas hold the same credentials, and only the first move to a gain counts.
  const [seenSecrets, seenServiceAccounts] = [new Set<string | undefined>(), new Set<string>()];
  for (const entrance of POD_ENTRANCES) {
    const viaNode = entrance.kind === "node-proxy";
    const request = check(entrance.verbs, entrance.resource, viaNode ? "" : namespace);
    const names = new Set(permissions.names(request));
    if (names.size === 0) continue;
    const forAny = permissions.may([request], entrance.by);
    for (const { target, secrets, hasToken } of credentialsInNamespace(cluster, namespace, entrance)) {
      const name = viaNode ? target.pod.spec?.nodeName : target.name;
      const needs = forAny ?? (names.has(name) && permissions.may([{ ...request, name }], entrance.by));
      if (!needs) continue;
      const technique: Technique = { kind: entrance.kind, needs, through: target.object };
      for (const name of secrets)
        if (isNew(seenSecrets, name)) yield { ...technique, gain: { kind: "secrets", namespace, name } };
      if (hasToken && isNew(seenServiceAccounts, target.serviceAccount))
        yield* gainTokens(state, technique, namespace, [target.serviceAccount]);
    }
  }
}

function isNew<T>(seen: Set<T>, value: T): boolean {
  return seen.size < seen.add(value).size;
}

function credentialsInNamespace(
  cluster: ClusterIndex,
  namespace: string,
  entrance: PodEntrance,
): readonly PodCredentials[] {
  const pods = cluster.podsByNamespace.get(namespace) ?? [];
  const known = credentialsCache(pods);
  const credentials =
    known.get(entrance.containers) ??
    pods.filter(({ running }) => running).map((target) => findCredentials(cluster, target, entrance));
  known.set(entrance.containers, credentials);
  return credentials;
}

function findCredentials(cluster: ClusterIndex, target: IndexedPod, entrance: PodEntrance): PodCredentials {
  const { pod, serviceAccount, object } = target;
  const containers = entrance.containers?.(pod);
  if (containers?.length === 0) return { target, secrets: [], hasToken: false };
  const volumes = containers ? volumesMountedBy(pod, containers) : (pod.spec?.volumes ?? []);
  const referable = containers ? [] : referableSecrets(cluster, target);
  return {
    target,
    secrets: [...referable, ...secretsInside(containers ?? [], volumes)],
    hasToken:
      holdsApiToken(volumes, cluster.audiences) && cluster.serviceAccountExists(object.namespace, serviceAccount),
  };
}

/** The Secrets that a new container's environment may name. `undefined` stands for every Secret. */
function referableSecrets(cluster: ClusterIndex, { object, serviceAccount }: IndexedPod): (string | undefined)[] {
  const declared = cluster.serviceAccount(object.namespace, serviceAccount);
  if (!declared || !enforcesMountableSecrets(declared)) return [undefined];
  return (declared.secrets ?? []).flatMap(({ name }) => name || []);
}

function allContainers(pod: Pod): Container[] {
  return [...longRunningContainers(pod), ...(pod.spec?.ephemeralContainers ?? [])];
}

/** Without `stdin`, attaching only shows output. */
function interactiveContainers(pod: Pod): Container[] {
  return allContainers(pod).filter(({ stdin }) => stdin);
}
