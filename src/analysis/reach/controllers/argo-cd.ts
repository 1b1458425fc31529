// What Argo CD lends. It reads Applications in its own namespace, where they may use any AppProject, and in those that
// both its settings and a project name. An ApplicationSet makes Applications in the namespace that it is in.
import { append, firstOf, memoized } from "../../../base/collections.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { CONFIG_MAPS } from "../../../model/types/core.ts";
import { fieldAt, mapAt, textAt, textsAt } from "../../../sources/carriers/fields.ts";
import { APP_PROJECTS } from "../../../sources/inventory/controller-objects.ts";
import { nameOf } from "../../shared/access-model.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import type { Move, SearchState } from "../move.ts";
import type { Gain, Need } from "../steps.ts";
import { destinationsOf, gainsWithin, inherited, mayBeLocal, type Project } from "./argo-projects.ts";
import {
  accountOf,
  describeInstallation,
  flagValues,
  type Installation,
  installationsIn,
  lentAccount,
  mayImpersonate,
} from "./installations.ts";
import { matchPattern, mayMatchAny } from "./patterns.ts";
import { changeObject, configMapName, deleteObject, writeObject } from "./writes.ts";

const APPLICATIONS = "applications.argoproj.io";
export const APPLICATION_SETS = "applicationsets.argoproj.io";
const PARAMETERS = "argocd-cmd-params-cm";
const SETTINGS = "argocd-cm";

/** Where each controller is told its further namespaces: by a flag, else a variable, which a ConfigMap's key fills. */
const NAMESPACE_SETTINGS = {
  applications: {
    flag: "--application-namespaces",
    variable: "ARGOCD_APPLICATION_NAMESPACES",
    key: "application.namespaces",
  },
  sets: {
    flag: "--applicationset-namespaces",
    variable: "ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES",
    key: "applicationsetcontroller.namespaces",
  },
};

/** Argo CD makes this one if it is missing. */
const DEFAULT_PROJECT = {
  sourceRepos: ["*"],
  destinations: [{ server: "*", namespace: "*" }],
  clusterResourceWhitelist: [{ group: "*", kind: "*" }],
};

export function* writeArgoObjects(state: SearchState, installation: Installation, namespace: string): Iterable<Move> {
  if (!installation.controller.resources.includes(APPLICATION_SETS))
    return yield* writeApplications(state, installation, namespace);
  // Only in its own namespace must it let generators call any address, with a token from any Secret.
  const target = { kind: "controller", resource: APPLICATION_SETS, namespace } as const;
  const needs = namespace === installation.namespace ? writeObject(state, target) : undefined;
  const gain = lentAccount(state.cluster, installation.namespace, installation.serviceAccount);
  if (needs) yield { kind: "controller", needs, gain, assumes: describeInstallation(installation) };
}

function* writeApplications(state: SearchState, installation: Installation, namespace: string): Iterable<Move> {
  const { cluster } = state;
  const home = installation.namespace;
  const enabled = enableNamespace(state, installation, namespace);
  if (!enabled || !writeApplication(state, installation, namespace)) return;
  const assumes = `${describeInstallation(installation)}, and applies what the attacker's source or overrides say`;
  const projects = { kind: "controller", resource: APP_PROJECTS, namespace: home } as const;
  // A deleted `default` comes back without limits, but names no further namespace and no account to impersonate.
  const isResettable = namespace === home && !impersonates(cluster, home);
  const rewritten =
    writeObject(state, projects) ?? (isResettable ? deleteObject(state, { ...projects, name: "default" }) : undefined);
  if (rewritten) {
    // With impersonation, a project's author picks any account that the controller may impersonate.
    const gain = impersonates(cluster, home)
      ? accountOf(cluster, installation)
      : lentAccount(cluster, home, installation.serviceAccount);
    const needs = [...enabled, ...rewritten, ...(writeApplication(state, installation, namespace) ?? [])];
    yield { kind: "controller", needs, gain, assumes };
  }
  const settings = { kind: "controller", resource: CONFIG_MAPS, namespace: home, name: SETTINGS } as const;
  const switchedOff = impersonates(cluster, home) ? changeObject(state, settings) : undefined;
  for (const { project, gains, gainsAsController } of projectsOf(cluster, installation)) {
    if (namespace !== home && !mayMatchAny(textsAt(project, "spec.sourceNamespaces"), namespace)) continue;
    const written = writeApplication(state, installation, namespace, project.metadata.name);
    if (!written) continue;
    const move = { kind: "controller", needs: [...enabled, ...written], through: nameOf(project), assumes } as const;
    for (const gain of gains()) yield { ...move, gain };
    if (switchedOff)
      for (const gain of gainsAsController()) yield { ...move, needs: [...switchedOff, ...move.needs], gain };
  }
}

/** Writes an Application, or an ApplicationSet that makes one. */
function writeApplication(
  state: SearchState,
  installation: Installation,
  namespace: string,
  project?: string,
): Need[] | undefined {
  // An Application that names no project is in `default`.
  const names = project === "default" ? [project, "", undefined] : [project];
  const contents = project === undefined ? undefined : names.map((name) => ({ spec: { project: name } }));
  const direct = writeObject(state, { kind: "controller", resource: APPLICATIONS, namespace, contents });
  const set = direct ? undefined : writeObject(state, { kind: "controller", resource: APPLICATION_SETS, namespace });
  if (!set) return direct;
  const home = installation.namespace;
  const generators = installationsIn(state.cluster).filter(
    (each) => each.namespace === home && each.controller.resources.includes(APPLICATION_SETS),
  );
  const unseen = {
    controller: { ...installation.controller, resources: [APPLICATION_SETS] },
    namespace: home,
    serviceAccount: "",
  };
  const enabled = firstOf(generators.length > 0 ? generators : [unseen], (each) =>
    enableNamespace(state, each, namespace),
  );
  return enabled && [...enabled, ...set];
}

/** No permission is needed if the controller reads the namespace already. Else its ConfigMap has to be changed. */
function enableNamespace(state: SearchState, installation: Installation, namespace: string): Need[] | undefined {
  const { patterns, configMap } = furtherNamespaces(state.cluster, installation);
  if (namespace === installation.namespace || mayMatchAny(patterns, namespace)) return [];
  const target = { kind: "controller", resource: CONFIG_MAPS, namespace: installation.namespace } as const;
  return configMap ? changeObject(state, { ...target, name: configMap }) : undefined;
}

/** A setting that is not in the sources may name any namespace. The projects then decide. */
function furtherNamespaces(
  cluster: ClusterIndex,
  installation: Installation,
): { patterns: string[]; configMap?: string } {
  const { controller, container, namespace } = installation;
  const { flag, variable, key } =
    NAMESPACE_SETTINGS[controller.resources.includes(APPLICATIONS) ? "applications" : "sets"];
  const split = (list: string) => list.split(",").map((pattern) => pattern.trim());
  const flags = flagValues(installation, flag);
  if (flags.length > 0) return { patterns: flags.flatMap(split) };
  const entry = container?.env?.findLast(({ name }) => name === variable);
  if (container && !entry) return { patterns: container.envFrom?.length ? ["*"] : [] };
  if (entry && !entry.valueFrom) return { patterns: split(textAt(entry, "value") ?? "") };
  const isUsual = (field: string, usual: string) => textAt(entry, `valueFrom.configMapKeyRef.${field}`) === usual;
  const parameters = cluster.model.find(configMapName(namespace, PARAMETERS))?.object;
  if (!parameters || (entry && !(isUsual("name", PARAMETERS) && isUsual("key", key)))) return { patterns: ["*"] };
  return { patterns: split(String(mapAt(parameters, "data")[key] ?? "")), configMap: PARAMETERS };
}

function setting(cluster: ClusterIndex, home: string, key: string): unknown {
  return mapAt(cluster.model.find(configMapName(home, SETTINGS))?.object, "data")[key];
}

function impersonates(cluster: ClusterIndex, home: string): boolean {
  return setting(cluster, home, "application.sync.impersonation.enabled") === "true";
}

/** The gains are found when first asked for, since most projects are never reached. */
interface ProjectGains {
  readonly project: KubeObject;
  gains(): readonly Gain[];
  /** Those that it would give without impersonation. */
  gainsAsController(): readonly Gain[];
}

const projectCache = memoized((cluster: ClusterIndex) =>
  memoized((installation: Installation) => listProjects(cluster, installation)),
);

function projectsOf(cluster: ClusterIndex, installation: Installation): readonly ProjectGains[] {
  return projectCache(cluster)(installation);
}

function listProjects(cluster: ClusterIndex, installation: Installation): ProjectGains[] {
  const home = installation.namespace;
  const declared = cluster.objectsIn(APP_PROJECTS, home);
  const made = { kind: "AppProject", metadata: { namespace: home, name: "default" }, spec: DEFAULT_PROJECT };
  const all = declared.some(({ metadata }) => metadata.name === "default") ? declared : [made, ...declared];
  // Which projects inherit from a global one is not worked out, so all may.
  const words = String(setting(cluster, home, "globalProjects") ?? "").split(/[^\w.-]+/);
  const global = declared.filter(({ metadata }) => words.includes(metadata.name ?? ""));
  const own = lentAccount(cluster, home, installation.serviceAccount);
  const asController = memoized((project: Project) =>
    gainsWithin(cluster, project, destinationsOf(cluster, project), own, home),
  );
  const asAccounts = memoized((project: Project) => impersonatedGains(cluster, installation, project));
  return all.map((object) => {
    const project: Project = [object, ...global];
    return {
      project: object,
      gains: () => (impersonates(cluster, home) ? asAccounts : asController)(project),
      gainsAsController: () => asController(project),
    };
  });
}

/**
 * The first entry that matches an Application's destination gives the account. Its objects may then name any other
 * namespace that the project permits.
 */
function impersonatedGains(cluster: ClusterIndex, installation: Installation, project: Project): Gain[] {
  const home = installation.namespace;
  const destinations = destinationsOf(cluster, project);
  const entries = inherited(project, "destinationServiceAccounts").filter(mayBeLocal);
  const mayFallBack = String(setting(cluster, home, "application.sync.impersonation.enforced")) === "false";
  const accounts = new Map<string, string[]>();
  for (const destination of destinations) {
    const matches = entries.map((entry) => matchPattern(String(fieldAt(entry, "namespace") ?? ""), destination));
    const first = matches.indexOf(true);
    if (first < 0 && mayFallBack) append(accounts, home, installation.serviceAccount);
    for (const [index, entry] of entries.entries()) {
      if (matches[index] === false || (first >= 0 && index > first)) continue;
      const [name = "", given] = (textAt(entry, "defaultServiceAccount") ?? "").split(":").reverse();
      // Without a destination, the account is in the Application's own namespace.
      const sources = () =>
        cluster.namespaces.filter(
          (each) => each === home || mayMatchAny(textsAt(project[0], "spec.sourceNamespaces"), each),
        );
      for (const namespace of given ? [given] : destination ? [destination] : sources())
        if (name && mayImpersonate(cluster, installation, namespace, name)) append(accounts, namespace, name);
    }
  }
  return [...accounts].flatMap(([namespace, names]) =>
    [...new Set(names)].flatMap((name) =>
      gainsWithin(cluster, project, destinations, lentAccount(cluster, namespace, name), home),
    ),
  );
}
