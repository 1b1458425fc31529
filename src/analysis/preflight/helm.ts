// The requests of `helm install`, `helm upgrade` and `helm uninstall`.
// Upstream: helm.sh/helm/v4/pkg/action.
import { grouped } from "../../base/collections.ts";
import { isJsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { KubeObject } from "../../model/objects.ts";
import { HELM_OWNER, UNNAMED_RELEASE } from "../../sources/inventory/helm-release.ts";
import type { AccessModel } from "../shared/access-model.ts";
import {
  annotationWords,
  type Chart,
  deletePolicies,
  hooksFor,
  inUninstallOrder,
  isKeptByUpgrade,
  sortChart,
} from "./helm-manifests.ts";
import { type Destination, findDefinition, isCrd, keyOf } from "./objects.ts";
import { findItem, isServed } from "./sources.ts";
import { ask, type Existing, type Install, type InstallOptions, type Reason, type Script, type Step } from "./steps.ts";

const MANAGED_BY = "app.kubernetes.io/managed-by";

/** What --wait lists to judge a workload. */
const OWNED = new Map([
  ["deployments", ["replicasets", "pods"]],
  ["replicasets", ["pods"]],
  ["statefulsets", ["pods"]],
]);

export function helmScript(model: AccessModel, install: Install<Destination>, existing?: Existing): Script {
  const nameless = install.manifests.find(({ name, object }) => !name && !object.metadata.generateName);
  if (nameless)
    throw new UsageError(
      `${nameless.file}:${nameless.line}: this object cannot be installed without metadata.name; give it one`,
    );
  const chart = sortChart(install.manifests);
  const previous = install.previous && sortChart(install.previous);
  const repeated = install.repeated ? sortChart(install.repeated) : chart;
  const steps = [
    ...unknownKinds(model, chart, previous),
    ...(install.takeOwnership ? [] : foreignObjects(model, chart, previous, install, existing)),
    ...(install.clientSide && !previous ? twins(chart) : []),
    ...(previous ? upgradeSteps(chart, previous, install, false) : installSteps(chart, install)),
    ...(previous || install.once ? [] : upgradeSteps(repeated, chart, install, true)),
    ...(install.uninstall ? uninstallSteps(repeated, install) : []),
  ];
  const before = previous ? [...installSteps(previous, install)] : [];
  return {
    before,
    steps: [
      ...steps,
      ...(install.clientSide ? repeatedHooks([...before, ...steps], [...chart.hooks, ...repeated.hooks]) : []),
    ],
  };
}

/** With these, Helm takes an object that exists as its release's own. */
export function ownedByRelease(object: KubeObject, release: string, namespace: string): KubeObject {
  const { metadata } = object;
  const owner = { [HELM_OWNER.release]: release, [HELM_OWNER.namespace]: namespace };
  const [labels, annotations] = [
    { ...metadata.labels, [MANAGED_BY]: "Helm" },
    { ...metadata.annotations, ...owner },
  ];
  return { ...object, metadata: { ...metadata, labels, annotations } };
}

/** Helm marks what it sends, except for hooks and crds/. Marks of the wrong type stay, for the server to refuse. */
export function withOwnership(manifests: readonly Destination[], options: InstallOptions): Destination[] {
  const { release = UNNAMED_RELEASE, defaultNamespace } = options;
  const { crds, resources } = sortChart(manifests);
  const marked = new Set(resources.filter((each) => !crds.includes(each)));
  return manifests.map((each) => {
    const { labels, annotations } = each.object.metadata;
    const isMarked = marked.has(each) && isJsonObject(labels ?? {}) && isJsonObject(annotations ?? {});
    return isMarked ? { ...each, object: ownedByRelease(each.object, release, defaultNamespace) } : each;
  });
}

/** The Namespace that --create-namespace sends. */
export function releaseNamespace(name: string): Destination {
  const object = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { name } } };
  const place = { file: "--create-namespace", line: 1 };
  return {
    ...place,
    object,
    kind: "Namespace",
    namespace: "",
    name,
    group: "",
    resource: "namespaces",
    guessed: false,
  };
}

function* installSteps(chart: Chart, options: InstallOptions): Iterable<Step> {
  yield* record(options, "list");
  // Helm 3 reads a new CRD until it is established.
  for (const target of chart.crds) yield* [...createUnlessPresent(target), ...read(target)];
  if (options.wait) yield* chart.crds.flatMap((target) => watch("wait", target));
  yield* chart.resources.flatMap(read);
  if (options.createNamespace) yield* createUnlessPresent(releaseNamespace(options.defaultNamespace));
  yield* record(options, "create");
  yield* runHooks(chart, "pre-install");
  for (const target of chart.resources) yield { type: "write", target };
  yield* awaitResources(chart, options);
  yield* runHooks(chart, "post-install");
  yield* record(options, "update");
}

/** With `isEdited`, an upgrade from the chart itself stands for any later one that keeps the same objects. */
function* upgradeSteps(chart: Chart, previous: Chart, options: InstallOptions, isEdited: boolean): Iterable<Step> {
  yield* record(options, "list", "create");
  yield* runHooks(chart, "pre-upgrade");
  for (const target of chart.resources) yield* [...read(target), { type: "write", target, isEdited } as const];
  const kept = new Set([...chart.crds, ...chart.resources].map(keyOf));
  for (const target of previous.resources.filter((each) => each.name && !kept.has(keyOf(each)))) {
    if (isKeptByUpgrade(target)) continue;
    // Without this `get`, Helm succeeds and leaves the object behind.
    yield ask("remove", "get", target, target);
    yield { type: "delete", reason: "remove", target };
  }
  yield* awaitResources(chart, options);
  yield* runHooks(chart, "post-upgrade");
  yield* record(options, "update");
}

function* uninstallSteps(chart: Chart, options: InstallOptions): Iterable<Step> {
  yield* runHooks(chart, "pre-delete");
  const removed = inUninstallOrder(chart);
  for (const target of removed) yield { type: "delete", reason: "remove", target };
  if (options.wait) yield* removed.flatMap((target) => watch("wait", target));
  yield* runHooks(chart, "post-delete");
  yield* record(options, "get", "delete");
}

function* runHooks(chart: Chart, event: string): Iterable<Step> {
  const hooks = hooksFor(chart, event);
  for (const target of hooks) {
    yield* deleteHook(target, "before-hook-creation");
    yield { type: "write", target };
    yield* watch("write", target);
    yield { type: "run", target, waits: target.kind === "Job" };
  }
  for (const target of hooks.toReversed()) {
    if (annotationWords(target, "hook-output-log-policy").includes("hook-succeeded")) yield* readLogs(target);
    yield* deleteHook(target, "hook-succeeded");
  }
}

function* deleteHook(target: Destination, policy: string): Iterable<Step> {
  if (!deletePolicies(target).includes(policy)) return;
  // Helm 3 reads the hook until it is gone.
  if (target.name) yield* [{ type: "delete", reason: "write", target, waits: true } as const, ...read(target)];
  else {
    const message = `Helm cannot delete a hook that has only a generateName, which the policy ${policy} asks for; give it a metadata.name`;
    yield { type: "refuse", target, message, stopsInstall: true };
  }
}

/** Only server-side apply can write a hook over the one that an earlier run left. */
function* repeatedHooks(steps: readonly Step[], hooks: readonly Destination[]): Iterable<Step> {
  const left = new Set<string>();
  for (const step of steps) {
    if (step.type === "delete") left.delete(keyOf(step.target));
    if (step.type !== "write" || !step.target.name) continue;
    const { target } = step;
    const message =
      "this hook is still there when it runs again, so it cannot be created; add the delete policy before-hook-creation";
    if (left.has(keyOf(target)) && hooks.includes(target) && !isCrd(target.object))
      yield { type: "refuse", target, message, stopsInstall: true };
    left.add(keyOf(target));
  }
}

function* readLogs(target: Destination): Iterable<Step> {
  if (!["Job", "Pod"].includes(target.kind)) return;
  const name = target.kind === "Pod" ? target.name : "";
  const pods = { group: "", resource: "pods", namespace: target.namespace, name };
  yield* [ask("write", "list", pods, target), ask("write", "get", { ...pods, subresource: "log" }, target)];
}

function* awaitResources({ resources }: Chart, { wait = false, waitForJobs = false }: InstallOptions): Iterable<Step> {
  for (const target of resources) {
    const isAwaited = wait && !(target.kind === "Deployment" && (target.object.spec as { paused?: boolean })?.paused);
    yield { type: "run", target, waits: target.kind === "Job" ? waitForJobs : isAwaited && target.kind !== "CronJob" };
    if (!isAwaited) continue;
    yield* watch("wait", target);
    for (const resource of (target.group === "apps" && OWNED.get(target.resource)) || []) {
      const group = resource === "pods" ? "" : "apps";
      yield ask("wait", "list", { group, resource, namespace: target.namespace }, target);
    }
  }
}

/** Helm 4 applies such an object. Helm 3 posts it even if it exists, and gets over the conflict but not over a 403. */
function createUnlessPresent(target: Destination): Step[] {
  return [ask("write", "create", { ...target, name: "" }, target), { type: "write", target }];
}

function read(target: Destination): Step[] {
  return target.name ? [ask("write", "get", target, target)] : [];
}

/** Helm 4 follows the whole resource in the object's namespace. */
function watch(reason: Reason, target: Destination): Step[] {
  return ["list", "watch"].map((verb) => ask(reason, verb, { ...target, name: "" }, target));
}

/** Helm keeps each revision of a release in a Secret of a new name. */
function record(
  { defaultNamespace: namespace, release = UNNAMED_RELEASE }: InstallOptions,
  ...verbs: string[]
): Step[] {
  const where = { group: "", resource: "secrets", namespace };
  const name = `sh.helm.release.v1.${release}.v1`;
  const labels = { name: release, owner: "helm", status: "pending-install", version: "1" };
  const object = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name, namespace, labels },
    type: "helm.sh/release.v1",
    data: { release: "eA==" },
  };
  const target = { ...where, object, kind: "Secret", name, file: "--release", line: 1, guessed: false };
  return [
    ...verbs.map((verb) => ask("release", verb, where)),
    ...(verbs.includes("create") ? [{ type: "try", target } as const] : []),
  ];
}

/** Helm looks up the kind of each of the release's objects before it writes any. An upgrade leaves crds/ out. */
function* unknownKinds(model: AccessModel, chart: Chart, previous: Chart | undefined): Iterable<Step> {
  const crdsOf = ({ crds, hooks, resources }: Chart): Destination[] =>
    [...crds, ...hooks, ...resources].filter(({ object }) => isCrd(object));
  const [early, all] = [previous ? crdsOf(previous) : chart.crds, crdsOf(chart)];
  for (const target of chart.resources) {
    if (!findDefinition(target, all) || findDefinition(target, early) || isServed(model, target)) continue;
    const message = `Helm finds no kind ${target.kind}, since its CRD is not made in time; only a first install makes those of crds/ before all else`;
    yield { type: "refuse", target, message, stopsInstall: true };
  }
}

/** Without server-side apply, an install posts each object. */
function* twins({ resources }: Chart): Iterable<Step> {
  const message = "the chart has it twice, and the second cannot be created";
  for (const [, target] of grouped(resources, keyOf).values())
    if (target?.name) yield { type: "refuse", target, message, stopsInstall: true };
}

function* foreignObjects(
  model: AccessModel,
  chart: Chart,
  previous: Chart | undefined,
  options: InstallOptions,
  existing: Existing | undefined,
): Iterable<Step> {
  const own = new Set([...chart.crds, ...(previous?.resources ?? [])].map(keyOf));
  const leftHooks = new Set(
    (previous ? [...hooksFor(previous, "pre-install"), ...hooksFor(previous, "post-install")] : [])
      .filter(
        (hook) =>
          !deletePolicies(hook).includes("hook-succeeded") && !hook.object.metadata.annotations?.[HELM_OWNER.release],
      )
      .map(keyOf),
  );
  const ownerOf = (target: Destination): string | undefined => {
    const [live, item] = [existing?.get(keyOf(target)), findItem(model, target)];
    if (live !== undefined) return live ? otherOwner(live, options) : undefined;
    if (leftHooks.has(keyOf(target))) return "no release, as it was a hook";
    return item && item.origin.from !== "file" ? otherOwner(item.object, options) : undefined;
  };
  for (const target of chart.resources) {
    const owner = !own.has(keyOf(target)) && ownerOf(target);
    if (!owner) continue;
    const message = `it exists and belongs to ${owner}, so Helm takes it only with --take-ownership`;
    yield { type: "refuse", target, message, stopsInstall: true };
  }
}

/** Undefined if the object may be this release's. A snapshot need not have the annotations. */
function otherOwner({ metadata }: KubeObject, { release, defaultNamespace }: InstallOptions): string | undefined {
  if (metadata.labels?.[MANAGED_BY] !== "Helm") return "no release";
  const { [HELM_OWNER.release]: name, [HELM_OWNER.namespace]: namespace } = metadata.annotations ?? {};
  const isOwn = name === undefined || (namespace === defaultNamespace && name === (release ?? name));
  return isOwn ? undefined : `the release ${name} of namespace ${namespace}`;
}
