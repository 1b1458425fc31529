// The API groups, resources and subresources against which the checks compare a rule.

import { BUILT_IN_TYPES, type ResourceType } from "../../model/kinds.ts";
import type { KubeVersion } from "../../model/kube-version.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { subresourcesOf, VIRTUAL_RESOURCES } from "../shared/resource-names.ts";

export interface KnownResource {
  readonly group: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Its singular, kind and short names, in lower case. A rule matches none of them. */
  readonly aliases: readonly string[];
  readonly subresources: readonly string[];
}

const BUILT_IN_GROUPS = new Set(BUILT_IN_TYPES.map(({ group }) => group));

/** The resources that the sources know of, with those that only authorizers are asked about. */
export class Vocabulary {
  readonly version: KubeVersion;
  readonly #all: readonly KnownResource[];
  readonly #byPlural = new Map<string, KnownResource[]>();

  constructor(types: readonly ResourceType[], version: KubeVersion) {
    this.version = version;
    const virtual = VIRTUAL_RESOURCES.map(({ group, resource }) => {
      return { group, plural: resource, namespaced: false, aliases: [resource.slice(0, -1)], subresources: [] };
    });
    this.#all = [...types.map(toKnownResource), ...virtual];
    for (const each of this.#all) this.#byPlural.set(each.plural, [...this.named(each.plural), each]);
  }

  /** In any group. */
  named(plural: string): readonly KnownResource[] {
    return this.#byPlural.get(plural) ?? [];
  }

  /** What an entry of the rule's `resources` stands for, or is a subresource of. */
  find(rule: PolicyRule, entry: string): KnownResource[] {
    return this.named(splitEntry(entry).plural).filter(({ group }) => hasGroup(rule, group));
  }

  inGroupsOf(rule: PolicyRule): KnownResource[] {
    return this.#all.filter(({ group }) => hasGroup(rule, group));
  }
}

export function splitEntry(entry: string): { plural: string; subresource: string } {
  const slash = entry.indexOf("/");
  return slash < 0
    ? { plural: entry, subresource: "" }
    : { plural: entry.slice(0, slash), subresource: entry.slice(slash + 1) };
}

/** Whether all the group's resources are known. A custom group has a dot, and may have CRDs that the sources lack. */
export function isClosedGroup(group: string): boolean {
  return BUILT_IN_GROUPS.has(group) || !/[.*]/.test(group);
}

export function isBuiltInGroup(group: string): boolean {
  return BUILT_IN_GROUPS.has(group);
}

function hasGroup({ apiGroups = [] }: PolicyRule, group: string): boolean {
  return apiGroups.includes(group) || apiGroups.includes("*");
}

function toKnownResource(type: ResourceType): KnownResource {
  const { group, plural, namespaced, singular, kind, shortNames } = type;
  const aliases = [singular, kind.toLowerCase(), ...shortNames];
  return { group, plural, namespaced, aliases, subresources: subresourcesOf(type) };
}
