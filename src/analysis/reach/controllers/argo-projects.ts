// What an AppProject lets its Applications do in this cluster.
// Upstream: github.com/argoproj/argo-cd/pkg/apis/application/v1alpha1/app_project_types.go.
import { resourceAttributesFor } from "../../../model/attributes.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { RBAC_GROUP } from "../../../model/types/rbac.ts";
import { listAt, textAt } from "../../../sources/carriers/fields.ts";
import { coversEverything } from "../../shared/paths.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import type { Gain, IdentityGain } from "../steps.ts";
import { matchPattern } from "./patterns.ts";

/** A project, followed by the global projects that it may inherit from. */
export type Project = readonly [KubeObject, ...KubeObject[]];

const LOCAL_SERVERS = ["", ":443", ".cluster.local", ".cluster.local:443"].map(
  (ending) => `https://kubernetes.default.svc${ending}`,
);
/** Whoever writes one of these is not held to the project's namespaces. */
const UNBOUNDED_KINDS = [
  `${RBAC_GROUP}/ClusterRoleBinding`,
  `${RBAC_GROUP}/ClusterRole`,
  "admissionregistration.k8s.io/MutatingWebhookConfiguration",
  "admissionregistration.k8s.io/MutatingAdmissionPolicy",
  "/PersistentVolume",
];
const OWNING_KINDS = [`${RBAC_GROUP}/RoleBinding`, `${RBAC_GROUP}/Role`];
/** Each of these is worth about what the role `edit` is. */
const EDITING_KINDS = [
  ...["/Pod", "/ReplicationController", "/Secret", "batch/Job", "batch/CronJob"],
  ...["Deployment", "DaemonSet", "StatefulSet", "ReplicaSet"].map((kind) => `apps/${kind}`),
];
const ARGO_KINDS = ["Application", "ApplicationSet", "AppProject"].map((kind) => `argoproj.io/${kind}`);
const EDIT = { kind: "ClusterRole", namespace: "", name: "edit" };

/**
 * The namespaces of this cluster that the project may deploy to, with "" for an Application that names none. A pattern
 * that matches none in the sources stands for those that it will match.
 */
export function destinationsOf(cluster: ClusterIndex, project: Project): string[] {
  if (inherited(project, "sourceRepos").length === 0) return [];
  const patterns = inherited(project, "destinations")
    .filter(mayBeLocal)
    .map((entry) => textAt(entry, "namespace") ?? "");
  const denied = listAt(project[0], "spec.destinations")
    .filter((entry) => LOCAL_SERVERS.slice(0, 1).some((local) => matchPattern(textAt(entry, "server") ?? "", local)))
    .flatMap((entry) => textAt(entry, "namespace")?.match(/^!(.*)/)?.[1] ?? []);
  const unmatched = patterns.filter((pattern) => !cluster.namespaces.some((name) => mayMatch(pattern, name)));
  return [...new Set(["", ...cluster.namespaces, ...unmatched])].filter(
    (namespace) =>
      patterns.some((pattern) => mayMatch(pattern, namespace)) &&
      !denied.some((pattern) => matchPattern(pattern, namespace)),
  );
}

/** A cluster's name is given in a Secret, so any name may be this cluster's. */
export function mayBeLocal(destination: unknown): boolean {
  const server = textAt(destination, "server");
  return textAt(destination, "name") !== undefined || LOCAL_SERVERS.some((local) => mayMatch(server ?? "", local));
}

export function inherited(project: Project, field: string): unknown[] {
  return project.flatMap((each) => listAt(each, `spec.${field}`));
}

/**
 * What applying as an account gains, within the project's kinds and these destinations. `home` is Argo CD's own
 * namespace, where its kinds lift every limit.
 */
export function gainsWithin(
  cluster: ClusterIndex,
  project: Project,
  destinations: readonly string[],
  account: IdentityGain,
  home: string,
): Gain[] {
  if (destinations.length === 0) return [];
  const permits = (scope: "cluster" | "namespace", kinds: readonly string[]) =>
    kinds.some((kind) => permitsKind(project, scope, kind));
  if (permits("cluster", UNBOUNDED_KINDS)) return [account];
  const edits = permits("namespace", EDITING_KINDS);
  // A Namespace's labels turn off Pod Security.
  const owns = permits("namespace", OWNING_KINDS) || (edits && permits("cluster", ["/Namespace"]));
  return destinations.flatMap((namespace): Gain[] => {
    const isOwned = owns || (namespace === home && permits("namespace", ARGO_KINDS));
    if (namespace === "" || !(isOwned || edits)) return [];
    if (!coversEverything(cluster.model.rbac.rulesFor(account.user, namespace).rules))
      return mayDeploy(cluster, account, namespace) ? [account] : [];
    return [{ kind: "rights", namespace, ...(!isOwned && { role: EDIT }) }];
  });
}

function mayDeploy(cluster: ClusterIndex, { user }: IdentityGain, namespace: string): boolean {
  return cluster.model.types.some(({ group, kind, plural }) => {
    if (![...OWNING_KINDS, ...EDITING_KINDS].includes(`${group}/${kind}`)) return false;
    const actions = ["create", "patch"].map((verb) => resourceAttributesFor(verb, plural, { group, namespace }));
    return actions.some((action) => cluster.model.decide({ user, action }).decision === "allow");
  });
}

/** Cluster-scoped kinds are refused unless listed, and namespaced ones are permitted unless some are listed. */
function permitsKind(project: Project, scope: "cluster" | "namespace", groupAndKind: string): boolean {
  const [group = "", kind = ""] = groupAndKind.split("/");
  const matches = (entry: unknown) => [
    matchPattern(textAt(entry, "group") ?? "", group),
    matchPattern(textAt(entry, "kind") ?? "", kind),
  ];
  const isUnlimited = scope === "namespace" && listAt(project[0], "spec.namespaceResourceWhitelist").length === 0;
  const isListed = inherited(project, `${scope}ResourceWhitelist`).some((entry) => !matches(entry).includes(false));
  const isRefused = listAt(project[0], `spec.${scope}ResourceBlacklist`).some(
    (entry) => matches(entry).every(Boolean) && (textAt(entry, "name") ?? "*") === "*",
  );
  return (isUnlimited || isListed) && !isRefused;
}

function mayMatch(pattern: string, text: string): boolean {
  return pattern.startsWith("!")
    ? matchPattern(pattern.slice(1), text) !== true
    : matchPattern(pattern, text) !== false;
}
