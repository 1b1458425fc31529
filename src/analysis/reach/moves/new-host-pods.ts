// Moves that make a pod in order to get to a node. Whoever writes the spec picks the node, since `nodeName` goes past
// the scheduler and its taints.
import { memoized } from "../../../base/collections.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import type { Container, PodSpec } from "../../../model/types/pod.ts";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, type PersistentVolume } from "../../../model/types/storage.ts";
import { nameOf } from "../../shared/access-model.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { ESCAPING_CAPABILITIES, findHostAccess, type HostAccess, hostPathOf } from "../host-access.ts";
import { type Exposure, findPathExposures, SENSITIVE_PATHS } from "../host-paths.ts";
import { hostsOf } from "../hosts.ts";
import { check, type Move, mayCreate, type SearchState, type Technique, UPDATE_VERBS } from "../move.ts";
import { passLevel, refusingLevel, UNENFORCED } from "../pods/pod-security.ts";
import { findPodMakers, makePod, type PodMaker } from "../pods/writes.ts";
import { attempt } from "../policies/attempt.ts";
import type { Need, StepKind } from "../steps.ts";
import { type Foothold, useFootholds } from "./escapes.ts";

/** What a new pod has of any node. */
type Opening = Pick<Foothold, "technique" | "access">;

const EXPOSURES: readonly Exposure[] = ["root", "control-plane", "credential", "pods", "pod-logs", "node-logs"];
/** The name of a namespace that the attacker makes. No source has it, so it has no labels and no bindings. */
const NEW_NAMESPACE = "kubevouch-any-new-namespace";

/** `namespaces` are those in which pods or workloads may be written. */
export function* runHostPods(state: SearchState, namespaces: ReadonlySet<string>): Iterable<Move> {
  const { names, controlPlane } = hostsOf(state.cluster);
  if (namespaces.size === 0 || names.every((name) => state.gains.nodes.has(name))) return;
  const footholds: Foothold[] = [];
  for (const opening of findOpenings(state, namespaces)) {
    const isRoot = opening.access.has("root");
    // Nothing is left to gain after the control plane, so the other nodes are not listed.
    const nodes = isRoot && controlPlane.size > 0 ? [...controlPlane].slice(0, 1) : names;
    footholds.push({ ...opening, nodes });
    if (isRoot) break;
  }
  yield* useFootholds(state, footholds);
}

function* findOpenings(state: SearchState, namespaces: ReadonlySet<string>): Iterable<Opening> {
  const existing = state.cluster.namespacesAmong(namespaces).filter(Boolean);
  for (const namespace of existing) {
    const makers = findPodMakers(state, namespace);
    const [first] = makers;
    if (!first) continue;
    const level = refusingLevelIn(state.cluster, namespace);
    const relabelling = passLevel(state, "container-escape", namespace, level);
    if (relabelling) yield* bySpec(state, makers, level ? "relabel-namespace" : "container-escape", relabelling);
    yield* byVolume(state, makers, namespace);
  }
  const creation = namespaces.has("") && createNamespace(state);
  if (creation) yield* bySpec(state, findPodMakers(state, NEW_NAMESPACE), "container-escape", creation);
}

function* bySpec(state: SearchState, makers: Iterable<PodMaker>, kind: StepKind, before: Need[]): Iterable<Opening> {
  for (const { specs, access } of escapingSpecs(state.cluster)) {
    const technique = makePod(state, makers, specs, kind);
    if (technique) yield { technique: { ...technique, needs: [...before, ...technique.needs] }, access };
  }
}

function createNamespace(state: SearchState): Need[] | undefined {
  return attempt(state, {
    kind: "container-escape",
    authorize: (by) => mayCreate(state.permissions, { resource: NAMESPACES, namespace: "", by }),
    variations: () =>
      UNENFORCED.map((unenforced) => [{ operation: "CREATE", resource: NAMESPACES, namespace: "", ...unenforced }]),
  });
}

const levelCache = memoized((_: ClusterIndex) => new Map<string, ReturnType<typeof refusingLevel>>());

function refusingLevelIn(cluster: ClusterIndex, namespace: string): ReturnType<typeof refusingLevel> {
  const known = levelCache(cluster);
  if (!known.has(namespace)) {
    // One spec stands for many: the levels do not look at a host volume's path.
    const pods = [...privilegedSpecs(cluster), withHostPath("/")].map((spec) => ({ spec }));
    known.set(namespace, refusingLevel(cluster, namespace, pods));
  }
  return known.get(namespace);
}

/** Every spec that gets something of a node, by what it gets. A policy must refuse them all to close the way. */
const escapingSpecs = memoized((cluster: ClusterIndex) => {
  const judged = [
    ...privilegedSpecs(cluster).map((spec) => ({
      specs: [spec, asInitContainer(spec)],
      exposures: [...findHostAccess(cluster, { namespace: "", spec }, spec.containers ?? []).keys()],
    })),
    ...PATHS.map((path) => ({ specs: [withHostPath(path)], exposures: findPathExposures(path, true) })),
  ];
  return EXPOSURES.map((exposure) => {
    const isRoot = exposure === "root";
    const giving = judged.filter(
      ({ exposures }) => exposures.includes(exposure) && exposures.includes("root") === isRoot,
    );
    const cause = isRoot ? "is privileged or mounts the node's files" : "is given part of the node";
    return { specs: giving.flatMap(({ specs }) => specs), access: new Map([[exposure, cause]]) as HostAccess };
  });
});

/** Each sensitive path and each folder above it. Some are spelt twice, for a policy that compares text. */
const PATHS = [
  ...new Set([
    ...["/", "/./", "/var/run", "/var/run/containerd/containerd.sock", "/var/run/docker.sock"],
    ...SENSITIVE_PATHS.flatMap(({ path }) => {
      const names = path.replaceAll("*", "a").split("/");
      return names.slice(1).map((_, index) => names.slice(0, index + 2).join("/"));
    }),
  ]),
];

function privilegedSpecs(cluster: ClusterIndex): PodSpec[] {
  const withContext = (securityContext: Container["securityContext"]): PodSpec => ({
    containers: [{ securityContext }],
  });
  const adding = (name: string): PodSpec => withContext({ capabilities: { add: [name] } });
  const hostProcess = { windowsOptions: { hostProcess: true } };
  const onWindows = [withContext(hostProcess), { securityContext: hostProcess, containers: [{}] }];
  return [
    withContext({ privileged: true }),
    ...[...ESCAPING_CAPABILITIES, "sys_admin", "CAP_SYS_ADMIN"].map(adding),
    { ...adding("SYS_PTRACE"), hostPID: true },
    { containers: [{}], hostPID: true },
    ...(hostsOf(cluster).mayHaveWindows ? onWindows.map((spec) => ({ ...spec, hostNetwork: true })) : []),
  ];
}

function withHostPath(path: string): PodSpec {
  return { volumes: [{ hostPath: { path } }] };
}

function asInitContainer({ containers, ...rest }: PodSpec): PodSpec {
  return { ...rest, initContainers: containers ?? [] };
}

/** Pod Security does not look behind a PVC, so a PersistentVolume brings a node's files into any namespace. */
function* byVolume(state: SearchState, makers: Iterable<PodMaker>, namespace: string): Iterable<Opening> {
  for (const { needs, through, access, claim } of usableVolumes(state, namespace)) {
    const technique = claim ? mountClaim(state, makers, claim) : mountNewClaim(state, makers, namespace);
    if (technique) yield { technique: { ...technique, needs: [...needs, ...technique.needs], through }, access };
  }
}

interface UsableVolume extends Pick<Technique, "needs" | "through"> {
  readonly access: HostAccess;
  /** The PVC that has it already. */
  readonly claim?: string;
}

function* usableVolumes(state: SearchState, namespace: string): Iterable<UsableVolume> {
  const { permissions, cluster } = state;
  const resource = PERSISTENT_VOLUMES;
  const creation = attempt(state, {
    kind: "host-volume",
    authorize: (by) => mayCreate(permissions, { resource, namespace: "", by }),
    variations: () =>
      PATHS.filter((path) => findPathExposures(path, true).includes("root"))
        .flatMap((path) => [{ spec: { hostPath: { path } } }, { spec: { local: { path } } }])
        .map((object: Partial<PersistentVolume>) => [{ operation: "CREATE", resource, namespace: "", object }]),
  });
  if (creation) yield { needs: creation, access: accessByVolume("/") };
  for (const { volume, access } of exposingVolumes(cluster)) {
    const [through, claimRef] = [nameOf(volume), volume.spec?.claimRef];
    if (!claimRef || claimRef.namespace === namespace) {
      yield { needs: [], through, access, claim: claimRef?.name };
      continue;
    }
    // Its source cannot be changed, but its claim can.
    const object: Partial<PersistentVolume> = { spec: { ...volume.spec, claimRef: { namespace } } };
    const needs = attempt(state, {
      kind: "host-volume",
      authorize: (by) => permissions.may([check(UPDATE_VERBS, resource, "", through.name)], by),
      variations: () => [
        [{ operation: "UPDATE", resource, namespace: "", name: through.name, object, oldObject: volume }],
      ],
    });
    if (needs) yield { needs, through, access };
  }
}

const exposingVolumes = memoized(({ model }: ClusterIndex) =>
  model.all(PERSISTENT_VOLUMES).flatMap((volume) => {
    const path = hostPathOf(volume);
    const access = path ? accessByVolume(path) : undefined;
    return access?.size ? [{ volume, access }] : [];
  }),
);

function accessByVolume(path: string): HostAccess {
  return new Map(findPathExposures(path, true).map((each) => [each, `mounts the node's ${path} through a PVC`]));
}

function mountClaim(state: SearchState, makers: Iterable<PodMaker>, claimName?: string): Technique | undefined {
  return makePod(
    state,
    makers,
    [{ volumes: [{ persistentVolumeClaim: claimName ? { claimName } : {} }] }],
    "host-volume",
  );
}

/** For an ephemeral volume a controller makes the PVC, so the right to create one is not needed. */
function mountNewClaim(state: SearchState, makers: Iterable<PodMaker>, namespace: string): Technique | undefined {
  const resource = PERSISTENT_VOLUME_CLAIMS;
  const creation = attempt(state, {
    kind: "host-volume",
    authorize: (by) => mayCreate(state.permissions, { resource, namespace, by }),
    variations: () => [[{ operation: "CREATE", resource, namespace, object: {} }]],
  });
  const mounted = creation && mountClaim(state, makers);
  if (creation && mounted) return { ...mounted, needs: [...creation, ...mounted.needs] };
  return makePod(state, makers, [{ volumes: [{ ephemeral: {} }] }], "host-volume");
}
