// What the containers of a pod have of their node, by privileges, capabilities, processes and volumes.
import { isAtLeast } from "../../model/kube-version.ts";
import type { Container, PodSpec, Volume } from "../../model/types/pod.ts";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, type PersistentVolume } from "../../model/types/storage.ts";
import type { ClusterIndex } from "./cluster-index.ts";
import { type Exposure, findPathExposures } from "./host-paths.ts";

/** Each exposure with its cause, in words that follow "a container that". */
export type HostAccess = ReadonlyMap<Exposure, string>;

/** Each of these alone lets a process run code in the node's kernel, or open any of its files. */
export const ESCAPING_CAPABILITIES = [
  "ALL",
  "SYS_ADMIN",
  "SYS_MODULE",
  "SYS_RAWIO",
  "SYS_BOOT",
  "DAC_READ_SEARCH",
  "BPF",
];

/** The pod's place decides what its PVCs are. */
interface PlacedSpec {
  readonly namespace: string;
  readonly spec: PodSpec;
}

export function findHostAccess(cluster: ClusterIndex, pod: PlacedSpec, containers: readonly Container[]): HostAccess {
  const access = new Map<Exposure, string>();
  for (const container of containers) {
    for (const [exposure, cause] of [
      ...byPrivileges(cluster, pod.spec, container),
      ...byMounts(cluster, pod, container),
    ])
      if (!access.has(exposure)) access.set(exposure, cause);
  }
  return access;
}

function* byPrivileges(
  { model }: ClusterIndex,
  spec: PodSpec,
  { securityContext: context = {} }: Container,
): Iterable<[Exposure, string]> {
  // Privileges end at the pod's user namespace. Up to 1.32, a server drops the field that asks for one.
  if (spec.hostUsers === false && isAtLeast(model.version, "1.33")) return;
  if (context.privileged) yield ["root", "is privileged"];
  if (context.windowsOptions?.hostProcess ?? spec.securityContext?.windowsOptions?.hostProcess)
    yield ["root", "is a Windows host process"];
  if (context.procMount === "Unmasked") yield ["root", "has /proc unmasked"];
  // Runtimes take a capability in any case, and some with the kernel's prefix.
  const added = (context.capabilities?.add ?? []).map((name) => name.toUpperCase().replace(/^CAP_/, ""));
  for (const name of added) if (ESCAPING_CAPABILITIES.includes(name)) yield ["root", `has the capability ${name}`];
  if (!spec.hostPID) return;
  if (added.includes("SYS_PTRACE")) yield ["root", "can trace the node's processes"];
  yield ["pods", "sees the node's processes"];
}

/** A user namespace is no obstacle here, since the container's root is mapped to the node's on its volumes. */
function* byMounts(cluster: ClusterIndex, pod: PlacedSpec, container: Container): Iterable<[Exposure, string]> {
  for (const volume of pod.spec.volumes ?? []) {
    for (const base of hostPathsOfVolume(cluster, pod.namespace, volume)) {
      for (const { name, readOnly, subPath } of container.volumeMounts ?? []) {
        if (name !== volume.name) continue;
        // A `subPathExpr` can come to any path below the volume, so it counts as the whole.
        const path = subPath ? `${base.replace(/\/$/, "")}/${subPath}` : base;
        for (const exposure of findPathExposures(path, !readOnly))
          yield [exposure, `mounts the node's ${path}${readOnly ? " read-only" : ""}`];
      }
    }
  }
}

function hostPathsOfVolume(cluster: ClusterIndex, namespace: string, volume: Volume): string[] {
  if (volume.hostPath?.path) return [volume.hostPath.path];
  const claim = volume.persistentVolumeClaim?.claimName;
  if (!claim) return [];
  const { model } = cluster;
  const asked = model.cluster.get(PERSISTENT_VOLUME_CLAIMS, namespace, claim)?.spec?.volumeName;
  const reserved = (cluster.volumesByPvc.get(`${namespace}/${claim}`) ?? []).map(({ name }) => name);
  return [...(asked ? [asked] : []), ...reserved].flatMap((name) => {
    const found = model.cluster.get(PERSISTENT_VOLUMES, "", name);
    return (found && (!found.spec?.claimRef || reserved.includes(name)) && hostPathOf(found)) || [];
  });
}

export function hostPathOf({ spec }: PersistentVolume): string | undefined {
  return spec?.hostPath?.path ?? spec?.local?.path;
}
