// Resolves a resource as people name it on kubectl's command line.

import type { ResourceType } from "../../model/kinds.ts";
import { resourceId } from "../../model/objects.ts";
import type { KnownType } from "../../model/versions/resources.ts";
import { IDENTITY_GROUP, IDENTITY_RESOURCES } from "./constrained-impersonation.ts";
import { closestWord } from "./spelling.ts";

export interface ResolvedResource {
  readonly group: string;
  /** The plural, or `*`. */
  readonly resource: string;
  /** Absent for a star, for what only authorizers know (such as `users`), and for an unknown type. */
  readonly type?: KnownType;
  /** Absent where it is not known. */
  readonly namespaced?: boolean;
  /** Set for an unknown type, with a suggestion where there is one. */
  readonly warning?: string;
}

/** Virtual resources: no server serves them, but authorizers are asked about them, always without a namespace. */
export const VIRTUAL_RESOURCES = [
  { group: "", resource: "users" },
  { group: "", resource: "groups" },
  { group: "authentication.k8s.io", resource: "uids" },
  { group: "authentication.k8s.io", resource: "userextras" },
  { group: "certificates.k8s.io", resource: "signers" },
];

/** The virtual resources come first, so that `users` alone means the core group's. */
const UNSERVED_RESOURCES = [
  ...VIRTUAL_RESOURCES.map((each) => ({ ...each, namespaced: false })),
  ...IDENTITY_RESOURCES.map((resource) => ({
    group: IDENTITY_GROUP,
    resource,
    namespaced: resource === "serviceaccounts",
  })),
];

const KUBELET_PATHS = ["log", "metrics", "stats", "spec", "checkpoint", "configz", "healthz", "pods"];

/**
 * Takes a plural, a singular, a kind or a short name, then perhaps `.GROUP` or `.VERSION.GROUP`. The start of a group
 * is enough, and the earliest of several types wins. An unknown type is read as `PLURAL.GROUP`.
 */
export function resolveResource(types: readonly ResourceType[], text: string): ResolvedResource {
  const [word, group] = splitAtDot(text.toLowerCase());
  if (word === "*" || group === "*") return { group, resource: typeNamed(types, word, "")?.plural ?? word };
  const type = versionedType(types, word, group) ?? typeNamed(types, word, group);
  if (type) return { group: type.group, resource: type.plural, type, namespaced: type.namespaced };
  const virtual = UNSERVED_RESOURCES.find((each) => each.resource === word && each.group.startsWith(group));
  if (virtual) return virtual;
  const [resource, writtenGroup] = splitAtDot(text);
  return { group: writtenGroup, resource, warning: unknownTypeWarning(types, text) };
}

/** For a group and plural as a rule spells them. Undefined where the type is not known. */
export function isNamespaced(types: readonly ResourceType[], group: string, resource: string): boolean | undefined {
  const virtual = UNSERVED_RESOURCES.find((each) => each.group === group && each.resource === resource);
  return (virtual ?? types.find((type) => type.group === group && type.plural === resource))?.namespaced;
}

/** Includes those that a kubelet authorizes, which discovery does not list. */
export function subresourcesOf({ id, subresources }: ResourceType): string[] {
  return [...subresources.map(({ name }) => name), ...(id === "nodes" ? KUBELET_PATHS : [])];
}

function splitAtDot(text: string): [string, string] {
  const dot = text.indexOf(".");
  return dot < 0 ? [text, ""] : [text.slice(0, dot), text.slice(dot + 1)];
}

function versionedType(types: readonly ResourceType[], word: string, rest: string): ResourceType | undefined {
  if (!rest.includes(".")) return undefined;
  const [version, group] = splitAtDot(rest);
  const candidates = types.filter((type) => type.version === version && (group === "" || type.group === group));
  return typeNamed(candidates, word, group);
}

function typeNamed(types: readonly ResourceType[], word: string, group: string): ResourceType | undefined {
  const among = (candidates: readonly ResourceType[]): ResourceType | undefined =>
    candidates.find(({ plural, singular, kind }) => [plural, singular, kind.toLowerCase()].includes(word)) ??
    candidates.find(({ shortNames }) => shortNames.includes(word));
  const exact = group === "" ? undefined : among(types.filter((type) => type.group === group));
  return exact ?? among(types.filter((type) => type.group.startsWith(group)));
}

function unknownTypeWarning(types: readonly ResourceType[], text: string): string {
  const [word, group] = splitAtDot(text.toLowerCase());
  const names = types.flatMap(({ plural, singular }) => [plural, singular]);
  const meant = typeNamed(types, word, "") ?? typeNamed(types, closestWord(word, names) ?? word, "");
  const reading = group === "" ? "in the core group" : `in the group ${JSON.stringify(group)}`;
  const suggestion = meant ? `; did you mean ${resourceId(meant.group, meant.plural)}?` : "";
  return `the type ${JSON.stringify(text)} is not known, and is taken for a plural ${reading}${suggestion}`;
}
