// Finds subjects, roles, bindings, Secrets and workloads by a few words.
import type { ObjectName } from "../../authz/evidence.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { SECRETS } from "../../model/types/core.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../model/types/rbac.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import { nameOf } from "../shared/access-model.ts";
import { objectText } from "../shared/rule-text.ts";
import { parseSubject } from "../shared/subjects.ts";
import { mentionsBesidesPods, secretsOfPod } from "./secret-names.ts";

export interface SearchEntry {
  readonly object: ObjectName;
  /** The kind, the namespace and the name, in lower case. */
  readonly text: string;
  /** In lower case. */
  readonly name: string;
  /** What kubectl takes for its kind, such as `sa` and `roles.rbac.authorization.k8s.io`. */
  readonly types: readonly string[];
}

export interface SearchResult {
  /** The best first. */
  readonly found: readonly ObjectName[];
  readonly total: number;
}

const SEARCHED_RESOURCES = [CLUSTER_ROLES, ROLES, SECRETS, CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS];
const SUBJECT_FORM = /^((node|sa|serviceaccount|user|group)s?\/|system:(serviceaccount|node):)/i;
const NAMESPACE_FLAG = /(?:^|\s)(?:-n|--namespace)[\s=]+(\S+)/;
const RANKS = 5;

/**
 * Sorted as equal matches are shown: the user's objects before Kubernetes' own, then by kind, then the shorter name.
 */
export function searchIndex(cluster: ClusterIndex): SearchEntry[] {
  const { model } = cluster;
  const pods = [...cluster.podsByNamespace.values()].flat();
  const types = new Map(model.types.toReversed().map((type) => [type.kind, spellingsOf(type)]));
  const names = [
    Array.from(cluster.subjects.values(), (subject) => ({ namespace: "", ...subject })),
    model.nodes().map((name) => ({ kind: "Node", namespace: "", name })),
    ...SEARCHED_RESOURCES.map((resource) => model.all(resource).map(nameOf)),
    [...pods.flatMap((pod) => secretsOfPod(cluster, pod)), ...mentionsBesidesPods(model)].map(({ secret }) => secret),
    pods.map(({ object }) => object),
  ].flatMap((ofKind) => ofKind.sort((a, b) => a.name.length - b.name.length));
  const entries = Array.from(new Map(names.map((object) => [objectText(object), object])), ([text, object]) => ({
    object,
    text: text.toLowerCase(),
    name: object.name.toLowerCase(),
    types: types.get(object.kind) ?? [],
  }));
  const isBuiltIn = ({ object, name }: SearchEntry): boolean =>
    name.startsWith("system:") || object.namespace === "kube-system" || model.find(object)?.origin.from === "defaults";
  return [...entries.filter((entry) => !isBuiltIn(entry)), ...entries.filter(isBuiltIn)];
}

/**
 * Every word has to occur, or to name the object as kubectl does: `secrets/db -n shop`. A subject in the form that
 * `reach` takes is found even if nothing names it.
 */
export function search(index: readonly SearchEntry[], text: string, limit: number): SearchResult {
  const typed = tryParseSubject(text.trim());
  const plain = typed ? objectText(typed) : text.replace(NAMESPACE_FLAG, " $1/");
  const words = plain.toLowerCase().split(/\s+/).filter(Boolean);
  const tests = words.map(wordTest);
  const byRank = Array.from({ length: RANKS }, (): ObjectName[] => []);
  for (const entry of words.length > 0 ? index : []) {
    if (typed && entry.object.kind !== typed.kind) continue;
    if (tests.every((matches) => matches(entry))) byRank[rankOf(entry, words)]?.push(entry.object);
  }
  const matches = byRank.flat();
  const unnamed = typed && !matches.some((each) => objectText(each) === objectText(typed)) ? [typed] : [];
  return { found: [...matches.slice(0, limit - unnamed.length), ...unnamed], total: matches.length + unnamed.length };
}

function wordTest(word: string): (entry: SearchEntry) => boolean {
  const [type = "", ...rest] = word.split("/");
  const name = rest.join("/");
  return ({ text, types, object }) =>
    text.includes(word) || (types.includes(type) && text.includes(name, object.kind.length));
}

function rankOf({ name }: SearchEntry, words: readonly string[]): number {
  return Math.min(...words.map((word) => rankInName(name, word.slice(word.lastIndexOf("/") + 1) || word)));
}

function rankInName(name: string, word: string): number {
  if (name.startsWith(word)) return name === word ? 0 : 1;
  if (!name.includes(word)) return RANKS - 1;
  return [..."-:.@"].some((separator) => name.includes(separator + word)) ? 2 : 3;
}

function tryParseSubject(text: string): ObjectName | undefined {
  try {
    return SUBJECT_FORM.test(text) ? { namespace: "", ...parseSubject(text) } : undefined;
  } catch (thrown) {
    if (thrown instanceof UsageError) return undefined;
    throw thrown;
  }
}

function spellingsOf({ plural, singular, shortNames, version, group }: ResourceType): string[] {
  const endings = group ? ["", `.${group}`, `.${version}.${group}`] : [""];
  return [plural, singular, ...shortNames].flatMap((name) => endings.map((ending) => name + ending));
}
