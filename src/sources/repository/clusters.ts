// Sorts the units of a repository into clusters, so that no object hides its namesake and no way across two is lost.
import { append } from "../../base/collections.ts";
import { equalJson } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { builtInTypeOfKind } from "../../model/kinds.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import { MANIFEST_NAME } from "../manifests/files.ts";
import type { Manifest } from "../manifests/objects.ts";

export const MAX_ROOTS = 256;
const ENVIRONMENT = /(?:^|[-_.])(?:prod(?:uction)?|stag(?:e|ing)|preprod|dev(?:elopment)?|test|qa|uat)\d*(?:$|[-_.])/i;
const SHARED = /^$|(?:^|[-_.])(?:bases?|common|shared|components?|all|global)(?:$|[-_.])/i;
const HOLDS_CLUSTERS = /^(?:clusters|envs|environments)$/i;
const HOLDS_ALTERNATIVES = /^(?:overlays|clusters|envs|environments)$/i;

export interface Placed {
  /** Relative, with forward slashes. */
  readonly folder: string;
  readonly manifests: readonly Manifest[];
}

export interface Cluster<T> {
  /** Undefined where there is only one. */
  readonly name?: string;
  readonly members: readonly T[];
}

interface Node<T> {
  readonly unit: T;
  readonly path: readonly string[];
  readonly clashes: Set<Node<T>>;
  /** Where in its path it parts from a unit that it clashes with, such as at `prod` in `apps/prod/rbac`. */
  readonly forks: Set<number>;
  /** The indexes of the clusters that it is in. */
  readonly clusters: Set<number>;
}

/** Undefined for an object that gets its name from the server. */
export function identityOf({ apiVersion = "", kind = "", metadata }: KubeObject, defaultNamespace = "default") {
  if (!metadata.name) return undefined;
  const isClusterScoped = builtInTypeOfKind(apiVersion, kind)?.namespaced === false;
  const namespace = isClusterScoped ? "" : metadata.namespace || defaultNamespace;
  return `${parseApiVersion(apiVersion).group}/${kind}/${namespace}/${metadata.name}`;
}

/** Each unit is in at least one cluster, and no cluster has two that clash. */
export function sortIntoClusters<T extends Placed>(units: readonly T[], defaultNamespace?: string): Cluster<T>[] {
  if (units.length < 2) return [{ members: units }];
  const nodes = units.map((unit): Node<T> => {
    return { unit, path: unit.folder.split("/"), clashes: new Set(), forks: new Set(), clusters: new Set() };
  });
  const rivals = markClashes(nodes, defaultNamespace);
  const contested = nodes.filter(({ clashes }) => clashes.size > 0);
  if (contested.length === 0) return [{ members: units }];
  const clusters: Cluster<T>[] = [];
  const names = new Set<string>();
  const add = (...seeds: [Node<T>, ...Node<T>[]]) => {
    const members = gather(seeds, nodes, rivals);
    const isKnown = (index: number) => [...members].every((member) => member.clusters.has(index));
    if ([...seeds[0].clusters].some(isKnown)) return;
    for (const member of members) member.clusters.add(clusters.length);
    const own = nodes.filter((node) => members.has(node)).map(({ unit }) => unit);
    if (clusters.push({ name: freeName(seeds, names), members: own }) > MAX_ROOTS) throw tooManyRoots();
  };
  contested.sort((a, b) => Number(a.unit.folder > b.unit.folder) - Number(a.unit.folder < b.unit.folder));
  for (const seed of contested) add(seed);
  for (const seed of nodes) if (seed.clusters.size === 0) add(seed);
  // Where the names of folders do not say which variants go together, any two of them may.
  for (const a of contested)
    for (const b of contested) {
      const areApart = a.clashes.has(b) || a.path.some((name) => b.path.some((other) => rivals.get(name)?.has(other)));
      if (!areApart && !haveMet(a, b)) add(a, b);
    }
  return clusters;
}

function haveMet<T>(a: Node<T>, b: Node<T>): boolean {
  return [...a.clusters].some((index) => b.clusters.has(index));
}

export function tooManyRoots(): UsageError {
  return new UsageError(`the sources describe more than ${MAX_ROOTS} clusters; name a folder, or give --exclude`);
}

/** Returns the folder names that stand for alternatives, such as `staging` for `prod`. */
function markClashes<T extends Placed>(nodes: readonly Node<T>[], defaultNamespace?: string): Map<string, Set<string>> {
  const holders = new Map<string, { node: Node<T>; object: KubeObject }[]>();
  const rivals = new Map<string, Set<string>>();
  const mark = (node: Node<T>, other: Node<T>, at: number) => {
    node.clashes.add(other);
    const [own, theirs] = [node.path[at], other.path[at]];
    if (own === undefined || theirs === undefined) return;
    node.forks.add(at);
    rivals.set(own, (rivals.get(own) ?? new Set<string>()).add(theirs));
  };
  for (const node of nodes)
    for (const { object } of node.unit.manifests) {
      const identity = identityOf(object, defaultNamespace);
      if (identity === undefined) continue;
      for (const other of holders.get(identity) ?? []) {
        if (other.node === node || node.clashes.has(other.node)) continue;
        const at = forkOf(node.path, other.node.path);
        if (!areEnvironments(node.path, other.node.path) && equalJson(object, other.object)) continue;
        mark(node, other.node, at);
        mark(other.node, node, at);
      }
      append(holders, identity, { node, object });
    }
  const environments = nodes.filter(({ path }) => path.some((_, at) => isEnvironment(path, at)));
  const namespaces = namespaceFolders(environments);
  for (const node of environments)
    for (const other of environments) {
      const at = forkOf(node.path, other.path);
      const areNamespaces = [node, other].some(({ path }) => namespaces.has(path.slice(0, at + 1).join("/")));
      if (!areNamespaces && areSurelyEnvironments(node.path, other.path)) mark(node, other, at);
    }
  return rivals;
}

function forkOf(a: readonly string[], b: readonly string[]): number {
  const at = a.findIndex((name, index) => name !== b[index]);
  return at < 0 ? a.length : at;
}

/** Two environments are two clusters even while their namesakes are alike, or a grant in one would hide it in both. */
export function areEnvironments(a: readonly string[], b: readonly string[]): boolean {
  const at = forkOf(a, b);
  return isEnvironment(a, at) && isEnvironment(b, at);
}

/** Without a namesake the names must be plainer, since `dev-portal` and `test-runner` are two apps of one cluster. */
function areSurelyEnvironments(a: readonly string[], b: readonly string[]): boolean {
  const at = forkOf(a, b);
  if (!areEnvironments(a, b)) return false;
  const [one = "", other = ""] = [a[at], b[at]];
  const differInEnvironment = ENVIRONMENT.test(one) && withoutEnvironment(one) === withoutEnvironment(other);
  return differInEnvironment || HOLDS_CLUSTERS.test(a[at - 1] ?? "");
}

/** What `rbac-prod` has in common with `rbac-dev`. Undefined for a name that has no environment's in it. */
export function withoutEnvironment(name: string): string | undefined {
  return ENVIRONMENT.test(name) ? name.replace(ENVIRONMENT, "/") : undefined;
}

/** The folders that are named after a namespace of their objects. Such a `dev` and `prod` often share a cluster. */
function namespaceFolders<T extends Placed>(nodes: readonly Node<T>[]): Set<string> {
  const folders = nodes.flatMap(({ unit, path }) => {
    const namespaces = unit.manifests.map(({ object: { kind, metadata } }) =>
      String(kind === "Namespace" ? metadata.name : (metadata.namespace ?? "")),
    );
    return path.flatMap((name, at) =>
      path[at - 1] !== "clusters" && namespaces.some((namespace) => namespace.includes(name.replace(MANIFEST_NAME, "")))
        ? path.slice(0, at + 1).join("/")
        : [],
    );
  });
  return new Set(folders);
}

/** Whether what `other` holds may be for another cluster than `folder`: it lies beside it, and is not a common part. */
export function liesBeside(folder: string, other: string): boolean {
  const [own, theirs] = [folder.split("/"), other.split("/")];
  const at = forkOf(own, theirs);
  return [own[at], theirs[at]].every((name = "") => name !== "." && !SHARED.test(name));
}

function isEnvironment(path: readonly string[], at: number): boolean {
  const name = path[at] ?? "";
  return !SHARED.test(name) && (ENVIRONMENT.test(name) || HOLDS_ALTERNATIVES.test(path[at - 1] ?? ""));
}

/** The seeds, and all that can be in one cluster with them. Of units that clash, the one whose path is most alike wins. */
function gather<T>(
  seeds: readonly Node<T>[],
  nodes: readonly Node<T>[],
  rivals: Map<string, Set<string>>,
): Set<Node<T>> {
  const chosen = new Set(seeds.flatMap(({ path }) => path));
  const rankOf = (node: Node<T>) => {
    const isNewPair = seeds.length > 1 && seeds.some((seed) => !haveMet(seed, node));
    return 2 * node.path.filter((name) => chosen.has(name)).length + Number(isNewPair);
  };
  const ranked = nodes.map((node) => ({ node, rank: rankOf(node) })).sort((a, b) => b.rank - a.rank);
  // Only names of environments reach across the tree. Others, such as two apps', would part units that go together.
  const isElsewhere = ({ path }: Node<T>) =>
    path.some((name, at) => {
      return isEnvironment(path, at) && !chosen.has(name) && [...(rivals.get(name) ?? [])].some((it) => chosen.has(it));
    });
  const members = new Set<Node<T>>();
  const barred = new Set<Node<T>>();
  for (const node of [...seeds, ...ranked.map((entry) => entry.node)]) {
    if (barred.has(node) || members.has(node) || isElsewhere(node)) continue;
    members.add(node);
    for (const other of node.clashes) barred.add(other);
    for (const at of node.forks) chosen.add(node.path[at] ?? "");
  }
  return members;
}

/** Each seed's folder, down to where it parts from its rivals. */
function freeName<T extends Placed>(seeds: readonly Node<T>[], names: Set<string>): string {
  const upToFork = ({ path, forks }: Node<T>) => path.slice(0, forks.size > 0 ? Math.max(...forks) + 1 : undefined);
  const short = seeds.map((seed) => upToFork(seed).join("/")).join("+");
  const whole = seeds.map(({ unit }) => unit.folder).join("+");
  let name = names.has(short) ? whole : short;
  for (let count = 2; names.has(name); count++) name = `${whole}#${count}`;
  names.add(name);
  return name;
}
