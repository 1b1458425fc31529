// Sorts the units of a repository into clusters, so that no object hides its namesake and no way across two is lost.
import { append } from "../../base/collections.ts";
import { equalJson } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { builtInTypeOfKind } from "../../model/kinds.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import type { Manifest } from "../manifests/objects.ts";

export const MAX_ROOTS = 256;
const ENVIRONMENT = /(?:^|[-_.])(?:prod(?:uction)?|stag(?:e|ing)|preprod|dev(?:elopment)?|test|qa|uat)\d*(?:$|[-_.])/i;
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
    return { unit, path: unit.folder.split("/"), clashes: new Set(), forks: new Set() };
  });
  const rivals = markClashes(nodes, defaultNamespace);
  const contested = nodes.filter(({ clashes }) => clashes.size > 0);
  if (contested.length === 0) return [{ members: units }];
  const clusters = new Map<string, Cluster<T>>();
  const names = new Set<string>();
  const placed = new Set<Node<T>>();
  const byFolder = (a: Node<T>, b: Node<T>) =>
    Number(a.unit.folder > b.unit.folder) - Number(a.unit.folder < b.unit.folder);
  for (const seed of [...contested.sort(byFolder), ...nodes]) {
    if (seed.clashes.size === 0 && placed.has(seed)) continue;
    const members = gather(seed, nodes, rivals);
    const key = nodes.map((node) => Number(members.has(node))).join("");
    if (clusters.has(key)) continue;
    for (const member of members) placed.add(member);
    clusters.set(key, { name: freeName(seed, names), members: units.filter((_, at) => key[at] === "1") });
    if (clusters.size > MAX_ROOTS) throw tooManyRoots();
  }
  return [...clusters.values()];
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
        if (!areEnvironments(node.path, other.node.path, at) && equalJson(object, other.object)) continue;
        mark(node, other.node, at);
        mark(other.node, node, at);
      }
      append(holders, identity, { node, object });
    }
  return rivals;
}

function forkOf(a: readonly string[], b: readonly string[]): number {
  const at = a.findIndex((name, index) => name !== b[index]);
  return at < 0 ? a.length : at;
}

/** Two environments are two clusters even while their namesakes are alike, or a grant in one would hide it in both. */
function areEnvironments(a: readonly string[], b: readonly string[], at: number): boolean {
  const [own, theirs] = [a[at], b[at]];
  if (own === undefined || theirs === undefined) return false;
  return HOLDS_ALTERNATIVES.test(a[at - 1] ?? "") || (ENVIRONMENT.test(own) && ENVIRONMENT.test(theirs));
}

/** The seed, and all that can be in one cluster with it. Of units that clash, the one whose path is most alike wins. */
function gather<T>(seed: Node<T>, nodes: readonly Node<T>[], rivals: ReadonlyMap<string, Set<string>>): Set<Node<T>> {
  const likeness = ({ path }: Node<T>) => path.filter((name) => seed.path.includes(name)).length;
  const members = new Set<Node<T>>();
  const barred = new Set<Node<T>>();
  const chosen = new Set<string>();
  // Only names of environments reach across the tree. Others, such as two apps', would part units that go together.
  const isElsewhere = ({ path }: Node<T>) =>
    path.some((name, at) => {
      const isEnvironment = ENVIRONMENT.test(name) || HOLDS_ALTERNATIVES.test(path[at - 1] ?? "");
      return isEnvironment && !chosen.has(name) && [...(rivals.get(name) ?? [])].some((rival) => chosen.has(rival));
    });
  const ranked = nodes.map((node) => ({ node, rank: likeness(node) })).sort((a, b) => b.rank - a.rank);
  for (const node of [seed, ...ranked.map((entry) => entry.node)]) {
    if (barred.has(node) || members.has(node) || isElsewhere(node)) continue;
    members.add(node);
    for (const other of node.clashes) barred.add(other);
    for (const [at, name] of node.path.entries()) if (node === seed || node.forks.has(at)) chosen.add(name);
  }
  return members;
}

/** The seed's folder, down to where it parts from its rivals. */
function freeName<T extends Placed>({ unit, path, forks }: Node<T>, names: Set<string>): string {
  const short = forks.size > 0 ? path.slice(0, Math.max(...forks) + 1).join("/") : unit.folder;
  let name = names.has(short) ? unit.folder : short;
  for (let count = 2; names.has(name); count++) name = `${unit.folder}#${count}`;
  names.add(name);
  return name;
}
