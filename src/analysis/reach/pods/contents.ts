// The credentials that a pod brings to its node, and what it takes for the pod to be there.
import { findPodAudiences } from "../../../admission/plugins/node-restriction/audiences.ts";
import { memoized } from "../../../base/collections.ts";
import { podReferences } from "../../../model/pod-references.ts";
import { SECRETS } from "../../../model/types/core.ts";
import { allContainers, type Container } from "../../../model/types/pod.ts";
import { CSI_DRIVERS, PERSISTENT_VOLUME_CLAIMS } from "../../../model/types/storage.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { check, type SearchState, serviceAccountGain, type Technique, UPDATE_VERBS } from "../move.ts";
import { attempt } from "../policies/attempt.ts";
import type { Gain, Need, SecretGain } from "../steps.ts";
import { holdsApiToken, type IndexedPod, secretsInside, volumesMountedBy } from "./pods.ts";

/** Caches what is computed for a pod, since every search meets the same pods. */
function perPod<T>(compute: (cluster: ClusterIndex, pod: IndexedPod) => T): typeof compute {
  const ofCluster = memoized((cluster: ClusterIndex) => memoized((pod: IndexedPod) => compute(cluster, pod)));
  return (cluster, pod) => ofCluster(cluster)(pod);
}

/** The Secrets that a pod refers to, directly or through the PersistentVolume of a PVC. */
export const referencedSecrets = perPod((cluster, { pod, object: { namespace } }): SecretGain[] =>
  [...podReferences(pod)]
    .flatMap(({ resource, name }) => {
      if (resource === SECRETS) return [{ namespace, name }];
      if (resource !== PERSISTENT_VOLUME_CLAIMS) return [];
      return (cluster.volumesByPvc.get(`${namespace}/${name}`) ?? []).flatMap(({ secrets }) => secrets);
    })
    .map(({ namespace, name }) => secretGain(cluster, namespace, name)),
);

/**
 * Whether the pod, or a CSI driver of its volumes, asks for a token that the API server accepts. The PVC of a manifest
 * may come to be served by any driver.
 */
export const asksForApiToken = perPod((cluster, { pod, object, isStored }): boolean => {
  const { model } = cluster;
  const isAccepted = (audience = ""): boolean => audience === "" || cluster.audiences.includes(audience);
  const { audiences, missing } = findPodAudiences(pod, model.cluster);
  if ([...audiences].some(isAccepted)) return true;
  if (isStored) return false;
  const { spec } = (model.find(object)?.object ?? {}) as { spec?: { volumeClaimTemplates?: object[] } };
  const hasOpenClaim =
    spec?.volumeClaimTemplates?.length || missing.some((each) => each.startsWith("persistentvolume"));
  const requests = hasOpenClaim ? model.all(CSI_DRIVERS).flatMap((driver) => driver.spec?.tokenRequests ?? []) : [];
  return requests.some(({ audience }) => isAccepted(audience));
});

/** What the kubelet has fetched for a pod, with the Secrets that it keeps to itself. */
export const credentialsOnNode = perPod((cluster, pod): Gain[] => {
  const { namespace } = pod.object;
  const hasToken = asksForApiToken(cluster, pod) && cluster.serviceAccountExists(namespace, pod.serviceAccount);
  const token = hasToken ? [serviceAccountGain(cluster, namespace, pod.serviceAccount)] : [];
  return [...token, ...referencedSecrets(cluster, pod)];
});

/** What is in a pod's volumes, mounted or not, and in its containers' environments. */
export const credentialsInPod = perPod((cluster, target): Gain[] => {
  const volumeMounts = (target.pod.spec?.volumes ?? []).map(({ name }) => ({ name }));
  return gainsInside(cluster, target, [...allContainers(target.pod.spec), { volumeMounts }]);
});

/** The Secrets and the token that a process in the containers can read. */
export function gainsInside(cluster: ClusterIndex, target: IndexedPod, containers: readonly Container[]): Gain[] {
  const { pod, serviceAccount, object } = target;
  const volumes = volumesMountedBy(pod, containers);
  const hasToken =
    holdsApiToken(volumes, cluster.audiences) && cluster.serviceAccountExists(object.namespace, serviceAccount);
  return [
    ...secretsInside(containers, volumes).map((name) => secretGain(cluster, object.namespace, name)),
    ...(hasToken ? [serviceAccountGain(cluster, object.namespace, serviceAccount)] : []),
  ];
}

const secretGainCache = memoized((_: ClusterIndex) => new Map<string, SecretGain>());

/** The same Secret is always the same object, so that a set tells it again. */
export function secretGain(cluster: ClusterIndex, namespace: string, name: string | undefined): SecretGain {
  const [secrets, key] = [secretGainCache(cluster), `${namespace}/${name ?? ""}`];
  const gain = secrets.get(key) ?? { kind: "secrets", namespace, name };
  secrets.set(key, gain);
  return gain;
}

/**
 * Adds to a technique what it takes for the pod to be on a node: the right to scale up a workload without replicas, and the
 * scheduler's choice. Undefined if the pod does not come to run.
 */
export function whenOnNode(state: SearchState, pod: IndexedPod, technique: Technique): Technique | undefined {
  const scaling = scaleUp(state, pod);
  if (!scaling) return undefined;
  const placed = pod.pod.spec?.nodeName ? undefined : "the scheduler puts the pod on that node";
  const assumes = [technique.assumes, placed].filter(Boolean).join("; ");
  return { ...technique, needs: [...scaling, ...technique.needs], assumes: assumes || undefined };
}

/** The permissions with which a workload without replicas gets some. Any other pod needs none. */
export function scaleUp(
  state: SearchState,
  { object: { namespace, name }, scaledDown }: IndexedPod,
): Need[] | undefined {
  if (!scaledDown) return [];
  const resource = `${scaledDown}/scale`;
  return attempt(state, {
    kind: "change-workload",
    authorize: (by) => state.permissions.may([check(UPDATE_VERBS, resource, namespace, name)], by),
    variations: () => [[{ operation: "UPDATE", resource, namespace, name, object: {} }]],
  });
}
