// The pods of a cluster, and the credentials that are inside them.
import { mountToken } from "../../../admission/plugins/service-account/token-volume.ts";
import type { ObjectName } from "../../../authz/evidence.ts";
import { cloneJson } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { podReferences } from "../../../model/pod-references.ts";
import { SECRETS, type ServiceAccount } from "../../../model/types/core.ts";
import { type Container, isMirrorPod, PODS, type Pod, type PodSpec, type Volume } from "../../../model/types/pod.ts";
import type { InventoryItem } from "../../../sources/inventory/inventory.ts";
import { type AccessModel, nameOf } from "../../shared/access-model.ts";

/** The resources whose controllers create pods from a template. */
export const WORKLOADS = [
  "deployments.apps",
  "daemonsets.apps",
  "statefulsets.apps",
  "replicasets.apps",
  "replicationcontrollers",
  "cronjobs.batch",
  "jobs.batch",
];

interface Workload extends KubeObject {
  spec?: { replicas?: number; template?: Pod; jobTemplate?: Workload };
}

export interface IndexedPod {
  /** The pod, or the workload whose pods it stands for. */
  readonly object: ObjectName;
  /**
   * Absent for a workload's pods. Their names are not known yet, so only a rule without `resourceNames` surely covers
   * them.
   */
  readonly name?: string;
  readonly pod: Pod;
  readonly serviceAccount: string;
  readonly running: boolean;
  /** For a workload with no replicas, its resource. It has pods once somebody scales it up. */
  readonly scaledDown?: string;
  /** Set if a server has stored the pod, so that its spec is final and the objects that it names exist. */
  readonly isStored: boolean;
}

/**
 * Lists the pods. A workload stands for the pods that it will have, unless the sources have those themselves. Mirror
 * pods are listed too.
 */
export function listPods(model: AccessModel): IndexedPod[] {
  const withPods = new Set(model.all(PODS).map(({ metadata }) => metadata.namespace));
  const scalesFromZero = model.types.some(({ id }) => id === "scaledobjects.keda.sh");
  return model.inventory.items.flatMap((item) => {
    const isPod = item.resource === PODS;
    const written = isPod ? (item.object as Pod) : templateOf(item, withPods);
    if (!written?.spec) return [];
    const object = nameOf(item.object);
    const serviceAccount = written.spec.serviceAccountName || written.spec.serviceAccount || "default";
    const declared = model.find({ kind: "ServiceAccount", namespace: object.namespace, name: serviceAccount })?.object;
    const stored = isPod && isStored(item);
    const pod =
      stored || isMirrorPod(written) ? written : { ...written, spec: withTokenMounted(written.spec, declared) };
    const ended = ["Succeeded", "Failed"].includes(pod.status?.phase ?? "");
    const scaledDown = hasNoReplicas(item) && !scalesFromZero ? item.resource : undefined;
    const running = !ended && !scaledDown && (!stored || Boolean(pod.spec?.nodeName));
    return {
      object,
      name: isPod ? object.name : undefined,
      pod,
      serviceAccount,
      running,
      scaledDown,
      isStored: stored,
    };
  });
}

/**
 * Whether the object comes from a server, directly or in a dump, so that admission and the controllers have already
 * run.
 */
export function isStored({ origin, object }: InventoryItem): boolean {
  return origin.from === "cluster" || object.metadata.uid !== undefined;
}

function templateOf(item: InventoryItem, namespacesWithPods: ReadonlySet<string | undefined>): Pod | undefined {
  if (!WORKLOADS.includes(item.resource)) return undefined;
  const { spec, metadata } = item.object as Workload;
  if (isStored(item)) {
    if (metadata.ownerReferences?.some(({ kind }) => kind === "Deployment" || kind === "CronJob")) return undefined;
    const isLeftOut = item.origin.from !== "cluster" && !namespacesWithPods.has(metadata.namespace);
    if (!isLeftOut && !spec?.jobTemplate && !hasNoReplicas(item)) return undefined;
  }
  const template = (spec?.jobTemplate?.spec ?? spec)?.template;
  return { metadata: { namespace: metadata.namespace, labels: template?.metadata?.labels }, spec: template?.spec };
}

function hasNoReplicas({ object }: InventoryItem): boolean {
  return (object as Workload).spec?.replicas === 0;
}

/** The spec as ServiceAccount admission would leave it, with the token mounted. */
function withTokenMounted(written: PodSpec, serviceAccount: ServiceAccount | undefined): PodSpec {
  if (!(written.automountServiceAccountToken ?? serviceAccount?.automountServiceAccountToken ?? true)) return written;
  const spec = cloneJson(written);
  mountToken(spec);
  return spec;
}

/** The containers that keep running. An init container has ended, unless it is a sidecar. */
export function longRunningContainers({ spec }: Pod): Container[] {
  const sidecars = spec?.initContainers?.filter(({ restartPolicy }) => restartPolicy === "Always");
  return [...(spec?.containers ?? []), ...(sidecars ?? [])];
}

export function volumesMountedBy({ spec }: Pod, containers: readonly Container[]): Volume[] {
  const mounted = new Set(containers.flatMap(({ volumeMounts }) => volumeMounts ?? []).map(({ name }) => name));
  return (spec?.volumes ?? []).filter(({ name }) => mounted.has(name));
}

/**
 * The Secrets that a process in the containers can read. Image pull Secrets and those of storage drivers stay with the
 * kubelet.
 */
export function secretsInside(containers: readonly Container[], volumes: readonly Volume[]): string[] {
  const spec = {
    containers: [...containers],
    volumes: volumes.map(({ secret, projected }) => ({ secret, projected })),
  };
  return [...podReferences({ metadata: {}, spec })].flatMap(({ resource, name }) => (resource === SECRETS ? name : []));
}

export function holdsApiToken(volumes: readonly Volume[], audiences: readonly string[]): boolean {
  return volumes
    .flatMap(({ projected }) => projected?.sources ?? [])
    .some(({ serviceAccountToken: token }) => token && (!token.audience || audiences.includes(token.audience)));
}
