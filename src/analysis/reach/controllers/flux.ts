// What Flux's kustomize-controller and helm-controller lend. Each applies as the ServiceAccount that an object names in
// its own namespace, else as the one that `--default-service-account` names there, else as itself.
import type { ObjectName } from "../../../authz/evidence.ts";
import { append, firstOf, memoized } from "../../../base/collections.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { CONFIG_MAPS, SECRETS } from "../../../model/types/core.ts";
import { fieldAt, listAt, textAt } from "../../../sources/carriers/fields.ts";
import { FLUX_SOURCES } from "../../../sources/inventory/controller-objects.ts";
import { nameOf } from "../../shared/access-model.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import type { Move, SearchState } from "../move.ts";
import type { IdentityGain, Need } from "../steps.ts";
import {
  booleanFlag,
  describeInstallation,
  flagValues,
  type Installation,
  installationsIn,
  lentAccount,
  mayImpersonate,
} from "./installations.ts";
import { changeObject, createObject, replaceObject, writeObject } from "./writes.ts";

/** The ConfigMaps and Secrets from which a chart gets values, and a Kustomization variables. */
const VALUE_RESOURCES = new Map([
  ["ConfigMap", CONFIG_MAPS],
  ["Secret", SECRETS],
]);
/** An empty name counts as none. */
const WITHOUT_ACCOUNT = [{ spec: { serviceAccountName: undefined } }, { spec: { serviceAccountName: "" } }];

/** Yields what writing the controller's own objects in a namespace gains. */
export function* writeFluxObjects(state: SearchState, installation: Installation, namespace: string): Iterable<Move> {
  const { cluster, gains } = state;
  if (!watches(installation, namespace)) return;
  const write = (contents?: readonly object[]) => writeWithSource(state, installation, namespace, contents);
  const assumes = `${describeInstallation(installation)}, and applies what the attacker's source or patches say`;
  const own = lentAccount(cluster, installation.namespace, installation.serviceAccount);
  // A kubeconfig's exec plug-in runs inside the controller.
  const runsPlugins = booleanFlag(installation, "--insecure-kubeconfig-exec") === true;
  if (gains.stepOf(own) === undefined && (runsPlugins || !defaultAccount(installation))) {
    const needs = write(runsPlugins ? undefined : WITHOUT_ACCOUNT);
    const lockdown = runsPlugins ? "has --insecure-kubeconfig-exec" : "has no --default-service-account";
    const unseen = installation.container ? lockdown : `${lockdown} (its Deployment is in no source)`;
    if (needs)
      yield { kind: "controller", needs, gain: own, assumes: `${describeInstallation(installation)}, and ${unseen}` };
  }
  for (const name of cluster.serviceAccountsIn(namespace)) {
    const gain = lentAccount(cluster, namespace, name);
    if (gains.stepOf(gain) !== undefined) continue;
    const named = { spec: { serviceAccountName: name } };
    const needs = write(name === defaultAccount(installation) ? [named, ...WITHOUT_ACCOUNT] : [named]);
    if (needs && mayImpersonate(cluster, installation, namespace, name))
      yield { kind: "controller", needs, gain, assumes };
  }
}

/** Any source will do, since the object's own patches can turn its content into anything. */
function writeWithSource(
  state: SearchState,
  installation: Installation,
  namespace: string,
  contents: readonly object[] | undefined,
): Need[] | undefined {
  const { cluster } = state;
  const [resource = ""] = installation.controller.resources;
  const target = { kind: "controller", resource, namespace, contents } as const;
  const sources = [...FLUX_SOURCES.values()];
  const isThere = (source: string) =>
    cluster.objectsIn(source, namespace).length > 0 || cluster.model.inventory.unread.includes(source);
  if (crossesNamespaces(installation) || [resource, ...sources].some(isThere)) return writeObject(state, target);
  const created = createObject(state, target);
  const source =
    created && firstOf(sources, (each) => createObject(state, { kind: "controller", resource: each, namespace }));
  return created && source ? [...source, ...created] : changeObject(state, target);
}

/** Something that an existing Kustomization or HelmRelease gets its content from. */
interface Input {
  readonly object: ObjectName;
  readonly resource: string;
  /** Whether its name is taken. */
  readonly exists: boolean;
  readonly consumer: ObjectName;
  readonly installation: Installation;
  /** Whose rights its content is applied with. */
  readonly gain: IdentityGain;
}

/** By the input's namespace. */
export const fluxInputsIn = memoized((cluster: ClusterIndex): Map<string, Input[]> => {
  const inputs = new Map<string, Input[]>();
  for (const installation of installationsIn(cluster).filter(({ controller }) => controller.product === "Flux"))
    for (const consumer of installation.controller.resources.flatMap((resource) => cluster.model.all(resource)))
      for (const input of inputsOf(cluster, installation, consumer)) append(inputs, input.object.namespace, input);
  return inputs;
});

/** Yields what changing the sources and values in a namespace gains. */
export function* changeFluxInputs(state: SearchState, namespace: string): Iterable<Move> {
  for (const { object, resource, exists, consumer, installation, gain } of fluxInputsIn(state.cluster).get(namespace) ??
    []) {
    if (state.gains.stepOf(gain) !== undefined) continue;
    const target = { kind: "controller", resource, namespace, name: object.name } as const;
    const isSource = FLUX_SOURCES.has(object.kind);
    // A source's status says where its artifact is fetched from.
    const needs =
      replaceObject(state, target, exists) ??
      (isSource ? changeObject(state, { ...target, resource: `${resource}/status` }) : undefined);
    const user = `${consumer.kind} ${consumer.namespace}/${consumer.name}`;
    const effect = isSource ? `applies it for ${user}` : `its values can change what ${user} applies`;
    const assumes = `${describeInstallation(installation)}, and ${effect}`;
    if (needs) yield { kind: "controller", needs, through: object, gain, assumes };
  }
}

function inputsOf(cluster: ClusterIndex, installation: Installation, object: KubeObject): Input[] {
  const consumer = nameOf(object);
  // One with a kubeconfig applies to another cluster.
  if (!watches(installation, consumer.namespace) || fieldAt(object, "spec.kubeConfig")) return [];
  const account = textAt(object, "spec.serviceAccountName") ?? defaultAccount(installation);
  if (account && !mayImpersonate(cluster, installation, consumer.namespace, account)) return [];
  const gain = account
    ? lentAccount(cluster, consumer.namespace, account)
    : lentAccount(cluster, installation.namespace, installation.serviceAccount);
  const sources = sourcesOf(cluster, object).flatMap((source) => {
    const resource = FLUX_SOURCES.get(source.kind);
    const isRefused = source.namespace !== consumer.namespace && !crossesNamespaces(installation);
    return resource && !isRefused ? { object: source, resource, exists: isDeclared(cluster, source, object) } : [];
  });
  const values = [...listAt(object, "spec.valuesFrom"), ...listAt(object, "spec.postBuild.substituteFrom")].flatMap(
    (reference) => {
      const [value] = resolve(reference, consumer.namespace);
      const resource = VALUE_RESOURCES.get(value?.kind ?? "");
      const exists = value && (fieldAt(reference, "optional") !== true || cluster.model.find(value) !== undefined);
      return value && resource ? { object: value, resource, exists: Boolean(exists) } : [];
    },
  );
  return [...sources, ...values].map((input) => ({ ...input, consumer, installation, gain }));
}

/** A HelmRelease's chart is a HelmChart, which has a source of its own. The controller makes one for `spec.chart`. */
function sourcesOf(cluster: ClusterIndex, object: KubeObject): ObjectName[] {
  const { namespace } = nameOf(object);
  const at = (path: string) => resolve(fieldAt(object, path), namespace);
  const templated = at("spec.chart.spec.sourceRef").flatMap((source) => [
    source,
    { kind: "HelmChart", namespace: source.namespace, name: generatedChartName(object) },
  ]);
  const charts = at("spec.chartRef").flatMap((chart) => [
    chart,
    ...resolve(fieldAt(cluster.model.find(chart)?.object, "spec.sourceRef"), chart.namespace),
  ]);
  return [...at("spec.sourceRef"), ...templated, ...charts];
}

function generatedChartName({ metadata }: KubeObject): string {
  return `${metadata.namespace}-${metadata.name}`;
}

function isDeclared(cluster: ClusterIndex, source: ObjectName, consumer: KubeObject): boolean {
  const isGenerated = source.kind === "HelmChart" && source.name === generatedChartName(consumer);
  return isGenerated || cluster.model.find(source) !== undefined;
}

function resolve(reference: unknown, namespace: string): ObjectName[] {
  const [kind, name] = [textAt(reference, "kind"), textAt(reference, "name")];
  return kind && name ? [{ kind, namespace: textAt(reference, "namespace") ?? namespace, name }] : [];
}

/** A name that comes from a variable may be empty. */
function defaultAccount(installation: Installation): string | undefined {
  const name = flagValues(installation, "--default-service-account").at(-1);
  return name && !name.includes("$") ? name : undefined;
}

function watches(installation: Installation, namespace: string): boolean {
  return namespace === installation.namespace || booleanFlag(installation, "--watch-all-namespaces") !== false;
}

function crossesNamespaces(installation: Installation): boolean {
  return booleanFlag(installation, "--no-cross-namespace-refs") !== true;
}
