// How Helm sorts what a chart renders: the CRDs of crds/, the hooks, and the release's own objects.
// Upstream: helm.sh/helm/v4/pkg/release/v1/util.
import { type Destination, isCrd } from "./objects.ts";

/** Any other kind follows these, by the alphabet. */
const INSTALL_ORDER = [
  "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget ServiceAccount",
  "Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition ClusterRole",
  "ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment",
  "HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration",
  "ValidatingWebhookConfiguration",
].flatMap((kinds) => kinds.split(" "));

const EVENTS = [
  ...["install", "upgrade", "rollback", "delete"].flatMap((action) => [`pre-${action}`, `post-${action}`]),
  ...["test", "test-success"],
];

export interface Chart {
  /** Made before all else, and never upgraded or deleted. */
  readonly crds: readonly Destination[];
  readonly hooks: readonly Destination[];
  /** In the order of an install. */
  readonly resources: readonly Destination[];
}

/**
 * `helm template` prints crds/ first, and no path tells of it there. A CRD at the start of such a file counts both as one
 * of crds/ and as a template.
 */
export function sortChart(manifests: readonly Destination[]): Chart {
  const folderOf = ({ file }: Destination): string | undefined =>
    /^(?:.*\/)?(crds|templates)\//.exec(file.replaceAll("\\", "/"))?.[1];
  const firstOther = manifests.findIndex(({ object }) => !isCrd(object));
  const inCrds = (each: Destination): boolean => isCrd(each.object) && folderOf(each) === "crds";
  const mayBeInCrds = (each: Destination, index: number): boolean =>
    (firstOther < 0 || index < firstOther) && !folderOf(each) && !isHook(each);
  const templates = manifests.filter((each) => !inCrds(each)).sort(byKind);
  return {
    crds: manifests.filter((each, index) => inCrds(each) || mayBeInCrds(each, index)),
    // Helm drops a hook that names any event that it does not know.
    hooks: templates.filter(
      (each) => isHook(each) && annotationWords(each, "hook").every((word) => EVENTS.includes(word)),
    ),
    resources: templates.filter((each) => !isHook(each)),
  };
}

/** By weight, then by name, then by kind. */
export function hooksFor({ hooks }: Chart, event: string): Destination[] {
  return hooks
    .filter((hook) => annotationWords(hook, "hook").includes(event))
    .sort((a, b) => weightOf(a) - weightOf(b) || compareText(a.name, b.name));
}

/** Helm never deletes a CRD that is a hook. */
export function deletePolicies(hook: Destination): string[] {
  if (isCrd(hook.object)) return [];
  const policies = annotationWords(hook, "hook-delete-policy");
  return policies.length > 0 ? policies : ["before-hook-creation"];
}

/** An upgrade heeds only this very spelling. */
export function isKeptByUpgrade({ object }: Destination): boolean {
  return object.metadata.annotations?.["helm.sh/resource-policy"] === "keep";
}

/** What an uninstall deletes. It leaves an object with any resource policy, and here too other kinds come last. */
export function inUninstallOrder({ resources }: Chart): Destination[] {
  const removed = resources.filter((each) => each.name && annotationWords(each, "resource-policy").length === 0);
  const isListed = ({ kind }: Destination): boolean => INSTALL_ORDER.includes(kind);
  return [...removed.filter(isListed).reverse(), ...removed.filter((each) => !isListed(each))];
}

export function annotationWords({ object }: Destination, name: string): string[] {
  const value = object.metadata.annotations?.[`helm.sh/${name}`];
  return typeof value === "string" ? value.split(",").map((word) => word.trim().toLowerCase()) : [];
}

function isHook(target: Destination): boolean {
  return annotationWords(target, "hook").length > 0;
}

/** Anything but a whole number counts as 0. */
function weightOf({ object }: Destination): number {
  const text = String(object.metadata.annotations?.["helm.sh/hook-weight"]);
  return /^[+-]?\d+$/.test(text) ? Number(text) : 0;
}

function byKind(a: Destination, b: Destination): number {
  const rank = ({ kind }: Destination): number =>
    INSTALL_ORDER.includes(kind) ? INSTALL_ORDER.indexOf(kind) : INSTALL_ORDER.length;
  return rank(a) - rank(b) || compareText(a.kind, b.kind);
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
