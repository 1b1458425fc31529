// Moves that get into a running pod. They gain the Secrets and the token that are inside it, and what it has of its
// node.
import { enforcesMountableSecrets } from "../../../admission/plugins/service-account/mountable-secrets.ts";
import { firstOf, grouped, memoized } from "../../../base/collections.ts";
import { type Container, isMirrorPod, type Pod, type PodSpec, type Volume } from "../../../model/types/pod.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import type { HeldIdentity } from "../held-permissions.ts";
import { ESCAPING_CAPABILITIES, findHostAccess, type HostAccess } from "../host-access.ts";
import { hostsOf } from "../hosts.ts";
import { check, gainTokens, isNotNode, type Move, type SearchState, type Technique, UPDATE_VERBS } from "../move.ts";
import { gainsInside, scaleUp, secretGain } from "../pods/contents.ts";
import { passLevel, refusingLevel } from "../pods/pod-security.ts";
import { type IndexedPod, longRunningContainers } from "../pods/pods.ts";
import { attempt, type Write } from "../policies/attempt.ts";
import type { Gain, StepKind } from "../steps.ts";
import { type Foothold, useFootholds } from "./escapes.ts";

/** One way to get into a running pod, with the permission that it takes. */
interface PodEntrance {
  readonly kind: StepKind;
  readonly verbs: readonly string[];
  readonly resource: string;
  /** What admission sees of it. It sees nothing of a request to the kubelet. */
  readonly operation?: "UPDATE" | "CONNECT";
  /** The containers that it gets into. Absent for a new container, which can mount any of the pod's volumes. */
  readonly containers?: (pod: Pod) => Container[];
  readonly assumes: string;
}

/** A WebSocket starts with a GET. */
const CONNECT_VERBS = ["create", "get"];
const HAS_SHELL = "the container has a shell";

export const POD_ENTRANCES: readonly PodEntrance[] = [
  {
    kind: "ephemeral-container",
    verbs: UPDATE_VERBS,
    resource: "pods/ephemeralcontainers",
    operation: "UPDATE",
    assumes: "the kubelet runs the new container",
  },
  {
    kind: "exec",
    verbs: CONNECT_VERBS,
    resource: "pods/exec",
    operation: "CONNECT",
    containers: runningContainers,
    assumes: HAS_SHELL,
  },
  {
    kind: "node-proxy",
    verbs: CONNECT_VERBS,
    resource: "nodes/proxy",
    containers: runningContainers,
    assumes: HAS_SHELL,
  },
  {
    kind: "change-image",
    verbs: UPDATE_VERBS,
    resource: "pods",
    operation: "UPDATE",
    containers: replaceableContainers,
    assumes: "the kubelet runs the new image",
  },
  {
    kind: "attach",
    verbs: CONNECT_VERBS,
    resource: "pods/attach",
    operation: "CONNECT",
    containers: interactiveContainers,
    assumes: "the container's process runs what it reads",
  },
];

/** What one entrance gives in one pod. */
interface Opening {
  readonly target: IndexedPod;
  readonly gains: readonly Gain[];
  readonly access: HostAccess;
  /** For a new container, the forms that it can take. */
  readonly added?: readonly Container[];
  /** The Pod Security level that refuses the change. */
  readonly level?: ReturnType<typeof refusingLevel>;
}

export function* enterPods(state: SearchState, namespace: string): Iterable<Move> {
  const { cluster, gains } = state;
  // Replicas hold the same credentials, and only the first move to a gain counts.
  const seen = new Set<Gain>();
  const isNew = (gain: Gain): boolean => !seen.has(gain) && gains.stepOf(gain) === undefined;
  const footholds: Foothold[] = [];
  for (const entrance of POD_ENTRANCES) {
    const viaNode = entrance.kind === "node-proxy";
    const request = check(verbsOf(cluster, entrance), entrance.resource, viaNode ? "" : namespace);
    const names = state.permissions.names(request);
    if (names.length === 0) continue;
    for (const opening of openingsIn(cluster, namespace, entrance)) {
      const { target, access } = opening;
      const fresh = opening.gains.filter(isNew);
      if (fresh.length === 0 && access.size === 0) continue;
      const covers = (name: string | undefined): boolean =>
        name === undefined || (viaNode ? hostsOf(cluster).runsOn(target, name) : name === target.name);
      const named = names.filter(covers);
      const technique = firstOf(named, (name) => enter(state, entrance, opening, { ...request, name }));
      if (!technique) continue;
      for (const gain of fresh) {
        seen.add(gain);
        if (gain.kind === "identity") yield* gainTokens(state, technique, namespace, [target.serviceAccount]);
        else yield { ...technique, gain };
      }
      if (access.size === 0) continue;
      const escaping = { ...technique, kind: opening.level ? "relabel-namespace" : "container-escape" } as const;
      if (!viaNode || named.includes(undefined))
        footholds.push({ technique: escaping, access, nodes: hostsOf(cluster).nodesOf(target) });
      else
        for (const name of named as string[]) {
          const needs = enter(state, entrance, opening, { ...request, name })?.needs;
          if (needs) footholds.push({ technique: { ...escaping, needs }, access, nodes: [name] });
        }
    }
  }
  yield* useFootholds(state, footholds);
}

/** From 1.35, a WebSocket needs `create` too. The kubelet's own API has no such rule. */
function verbsOf({ model }: ClusterIndex, { operation, verbs }: PodEntrance): readonly string[] {
  return operation === "CONNECT" && model.hasFeature("AuthorizePodWebsocketUpgradeCreatePermission")
    ? ["create"]
    : verbs;
}

function enter(
  state: SearchState,
  { kind, resource, operation, assumes }: PodEntrance,
  { target, added, level, access }: Opening,
  request: ReturnType<typeof check>,
): Technique | undefined {
  const { namespace } = target.object;
  const closes = added && access.size > 0 ? "container-escape" : kind;
  const authorize = (eligible: (identity: HeldIdentity) => boolean) =>
    state.permissions.may([request], (each) => (operation !== "UPDATE" || isNotNode(each)) && eligible(each));
  const variations = (): Write[][] => {
    if (!operation) return [[]];
    const write = { operation, resource, namespace, name: target.name };
    if (operation === "CONNECT") return [[write]];
    const specs = added?.map((container) => withEphemeral(target.pod, container)) ?? [target.pod.spec];
    const oldObject = target.name === undefined ? undefined : target.pod;
    return specs.map((spec) => [{ ...write, object: { spec } as Partial<Pod>, oldObject }]);
  };
  const entering = attempt(state, { kind: closes, authorize, variations });
  const scaling = entering && scaleUp(state, target);
  const relabelling = scaling && passLevel(state, closes, namespace, level);
  if (!entering || !scaling || !relabelling) return undefined;
  return { kind, needs: [...scaling, ...relabelling, ...entering], through: target.object, assumes };
}

/** Every search meets the same pods at each depth, so what they hold is found once. */
const openingsCache = memoized((cluster: ClusterIndex) => ({
  staticPods: grouped(cluster.staticPods, ({ object }) => object.namespace),
  openings: new Map<string, Opening[]>(),
}));

function openingsIn(cluster: ClusterIndex, namespace: string, entrance: PodEntrance): readonly Opening[] {
  const { staticPods, openings } = openingsCache(cluster);
  const key = `${entrance.kind} ${namespace}`;
  const byReplicas = new Map<string, Opening[]>();
  const found =
    openings.get(key) ??
    [...(cluster.podsByNamespace.get(namespace) ?? []), ...(staticPods.get(namespace) ?? [])]
      // A change to a mirror pod does not reach the static pod.
      .filter(
        ({ running, scaledDown, pod }) =>
          (running || scaledDown) && !(entrance.operation === "UPDATE" && isMirrorPod(pod)),
      )
      .flatMap((target) => {
        const replicas = replicaKey(target);
        const alike =
          byReplicas.get(replicas) ??
          (entrance.containers ? [intoContainers(cluster, target, entrance)] : intoNewContainer(cluster, target));
        byReplicas.set(replicas, alike);
        return alike.map((opening) => ({ ...opening, target }));
      });
  openings.set(key, found);
  return found;
}

/** Replicas differ only in their node and in the random name of their token's volume, so they give the same. */
const replicaKey = memoized(({ pod, isStored }: IndexedPod): string => {
  const { nodeName: _, ...spec } = pod.spec ?? {};
  const token = spec.volumes?.find(isTokenVolume)?.name;
  const text = JSON.stringify([isStored, spec]);
  return token ? text.replaceAll(JSON.stringify(token), "0") : text;
});

function isTokenVolume({ name, projected }: Volume): boolean {
  return projected !== undefined && name?.startsWith("kube-api-access-") === true;
}

function intoContainers(cluster: ClusterIndex, target: IndexedPod, entrance: PodEntrance): Opening {
  const { pod, object } = target;
  const containers = entrance.containers?.(pod) ?? [];
  // A server judges the whole pod again when an image changes.
  const level = entrance.operation === "UPDATE" ? levelRefusingChange(cluster, target, [pod.spec]) : undefined;
  const access = findHostAccess(cluster, { namespace: object.namespace, spec: pod.spec ?? {} }, containers);
  return { target, gains: gainsInside(cluster, target, containers), access, level };
}

/** A plain container gets the pod's credentials. Each further opening is a container that gets something of the node. */
function intoNewContainer(cluster: ClusterIndex, target: IndexedPod): Opening[] {
  const { pod, object } = target;
  const volumeMounts = (pod.spec?.volumes ?? []).map(({ name }) => ({ name }));
  const gains = [
    ...referableSecrets(cluster, target).map((name) => secretGain(cluster, object.namespace, name)),
    ...gainsInside(cluster, target, [{ volumeMounts }]),
  ];
  const levelFor = (containers: readonly Container[]): Opening["level"] =>
    levelRefusingChange(
      cluster,
      target,
      containers.map((each) => withEphemeral(pod, each)),
    );
  const plainLevel = levelFor([{ securityContext: CONFINED }]);
  const accessOf = (containers: readonly Container[]): HostAccess =>
    findHostAccess(cluster, { namespace: object.namespace, spec: pod.spec ?? {} }, containers);
  const otherMounts = (pod.spec?.volumes ?? []).filter((each) => !isTokenVolume(each)).map(({ name }) => ({ name }));
  const escapes = [
    { added: PRIVILEGED, level: levelFor(PRIVILEGED.slice(0, 1)) },
    { added: [{ volumeMounts: otherMounts }], level: plainLevel },
  ].map((form) => ({ ...form, target, gains: [], access: accessOf(form.added) }));
  return [
    { target, gains, access: new Map(), added: [{}], level: plainLevel },
    ...escapes.filter(({ access }) => access.size > 0),
  ];
}

/** What every level allows. */
const CONFINED = {
  allowPrivilegeEscalation: false,
  runAsNonRoot: true,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};
const PRIVILEGED: readonly Container[] = [
  { securityContext: { privileged: true } },
  ...[...ESCAPING_CAPABILITIES, "sys_admin"].map((name) => ({ securityContext: { capabilities: { add: [name] } } })),
];

function withEphemeral({ spec }: Pod, container: Container): PodSpec {
  return { ...spec, ephemeralContainers: [...(spec?.ephemeralContainers ?? []), container] };
}

/**
 * A server gives every pod a security context. A stored pod without one comes from a snapshot that did not keep them,
 * so only what the attacker adds can be judged.
 */
function levelRefusingChange(
  cluster: ClusterIndex,
  { pod, object, isStored }: IndexedPod,
  specs: readonly (PodSpec | undefined)[],
): Opening["level"] {
  const isKnown = !isStored || pod.spec?.securityContext !== undefined;
  const added = (spec?: PodSpec) => ({
    ephemeralContainers: spec?.ephemeralContainers?.filter((each) => each.securityContext),
  });
  return refusingLevel(
    cluster,
    object.namespace,
    specs.map((spec) => ({ spec: isKnown ? spec : added(spec) })),
  );
}

/** The Secrets that a new container's environment may name. `undefined` stands for every Secret. */
function referableSecrets(cluster: ClusterIndex, { object, serviceAccount }: IndexedPod): (string | undefined)[] {
  const declared = cluster.serviceAccount(object.namespace, serviceAccount);
  if (!declared || !enforcesMountableSecrets(declared)) return [undefined];
  return (declared.secrets ?? []).flatMap(({ name }) => name || []);
}

function runningContainers(pod: Pod): Container[] {
  return [...longRunningContainers(pod), ...(pod.spec?.ephemeralContainers ?? [])];
}

/** An init container runs its new image when the pod next starts, as after a reboot. */
function replaceableContainers({ spec }: Pod): Container[] {
  return [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])];
}

/** Without `stdin`, attaching only shows output. */
function interactiveContainers(pod: Pod): Container[] {
  return runningContainers(pod).filter(({ stdin }) => stdin);
}
