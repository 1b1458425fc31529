// The requests of `kubectl apply`, with or without --server-side and --prune, and of `kubectl delete -f`.
// Upstream: k8s.io/kubectl/pkg/cmd/apply.
import { distinct } from "../../base/collections.ts";
import { UsageError } from "../../base/usage-error.ts";
import { builtInType } from "../../model/kinds.ts";
import { resourceId } from "../../model/objects.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { type Destination, findDefinition, isCrd, keyOf } from "./objects.ts";
import { isServed, readsLiveCluster } from "./sources.ts";
import { ask, type Install, type Script, type Step } from "./steps.ts";

/** What --prune looks through, unless --prune-allowlist says otherwise. */
const PRUNED = [
  ...["configmaps", "endpoints", "namespaces", "persistentvolumeclaims", "persistentvolumes", "pods"],
  ...["replicationcontrollers", "secrets", "services", "jobs.batch", "cronjobs.batch", "ingresses.networking.k8s.io"],
  ...["daemonsets.apps", "deployments.apps", "replicasets.apps", "statefulsets.apps"],
];

/** A finalizer or a grace period keeps these for a while after their deletion. */
const LINGERING = [
  "namespaces",
  "customresourcedefinitions.apiextensions.k8s.io",
  "persistentvolumeclaims",
  "persistentvolumes",
  "pods",
];

export function kubectlScript(model: AccessModel, install: Install<Destination>): Script {
  const { manifests, previous, once, prune, uninstall } = install;
  const nameless = manifests.find(({ name }) => !name);
  if (nameless)
    throw new UsageError(
      `${nameless.file}:${nameless.line}: this object cannot be applied without metadata.name; give it one`,
    );
  const crds = manifests.filter(({ object }) => isCrd(object));
  // kubectl looks up every kind before its first write, so these wait for a second run.
  const late = manifests.filter(
    (each) => findDefinition(each, crds) && !isServed(model, each) && !findDefinition(each, previous ?? []),
  );
  const ordered = [...manifests.filter((each) => !late.includes(each)), ...late];
  const steps: Step[] = [
    ...distinct(late, ({ group, kind }) => `${group}/${kind}`).map((target): Step => {
      const message = `kubectl finds no kind ${target.kind} in the run that makes its CRD; apply the CRDs first`;
      return { type: "refuse", target, message, stopsInstall: readsLiveCluster(model) };
    }),
    ...apply(ordered, install, false),
    ...ordered.map((target): Step => ({ type: "run", target, waits: false })),
    ...(prune ? pruneSteps(install) : []),
    ...(previous || once ? [] : apply(ordered, install, true)),
    ...(uninstall ? deleteSteps(install) : []),
  ];
  const earlier = (previous ?? []).toSorted((a, b) => Number(isCrd(b.object)) - Number(isCrd(a.object)));
  return { before: earlier.map((target) => ({ type: "write", target })), steps };
}

function* apply(targets: readonly Destination[], { method }: Install<Destination>, isEdited: boolean): Iterable<Step> {
  for (const target of targets) {
    if (method === "apply") yield ask("write", "get", target, target);
    yield { type: "write", target, isEdited };
  }
}

/** kubectl waits for each object that lingers, unless it may not get it. Only server-side apply does without `get`. */
function* deleteSteps({ manifests, method }: Install<Destination>): Iterable<Step> {
  for (const target of manifests) yield { type: "delete", reason: "remove", target };
  for (const target of method === "apply" ? manifests.filter(lingers) : [])
    for (const verb of ["list", "watch"]) yield ask("wait", verb, target, target);
}

function lingers({ group, resource, object }: Destination): boolean {
  return LINGERING.includes(resourceId(group, resource)) || Boolean(object.metadata.finalizers?.length);
}

/** Only the namespaces that this run has written to are searched. */
function* pruneSteps({ manifests, previous, once }: Install<Destination>): Iterable<Step> {
  const visited = distinct(manifests.map(({ namespace }) => namespace).filter(Boolean));
  const caution = "Without --upgrade-from, anything of these kinds could be due for pruning.";
  for (const { group, plural: resource, namespaced } of PRUNED.map(builtInType))
    for (const namespace of namespaced ? visited : [""]) {
      yield ask("remove", "list", { group, resource, namespace });
      if (!previous && !once) yield { ...ask("remove", "delete", { group, resource, namespace }), caution };
    }
  const kept = new Set(manifests.map(keyOf));
  for (const target of previous ?? []) {
    const isSearched = PRUNED.includes(resourceId(target.group, target.resource));
    if (isSearched && ["", ...visited].includes(target.namespace) && !kept.has(keyOf(target)))
      yield { type: "delete", reason: "remove", target };
  }
}
