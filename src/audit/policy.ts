// Which requests are recorded, and how much of them.
// Upstream: k8s.io/apiserver/pkg/audit/policy/checker.go.
import type { Attributes, ResourceAttributes } from "../model/attributes.ts";
import type { UserInfo } from "../model/users.ts";

export const LEVELS = ["None", "Metadata", "Request", "RequestResponse"] as const;
export const STAGES = ["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"] as const;
export type Level = (typeof LEVELS)[number];
export type Stage = (typeof STAGES)[number];

export interface GroupResources {
  readonly group: string;
  readonly resources: readonly string[];
  readonly resourceNames: readonly string[];
}

/** An empty list matches everything. The policy's own `omit…` settings are folded into each rule. */
export interface AuditRule {
  readonly level: Level;
  readonly users: readonly string[];
  readonly userGroups: readonly string[];
  readonly verbs: readonly string[];
  readonly namespaces: readonly string[];
  readonly resources: readonly GroupResources[];
  readonly nonResourceURLs: readonly string[];
  readonly omitStages: readonly Stage[];
  readonly omitManagedFields: boolean;
}

/** `user` is the caller and never whom it impersonates. There is none after a failed authentication. */
export function ruleFor(
  rules: readonly AuditRule[],
  user: UserInfo | undefined,
  attributes: Attributes,
): AuditRule | undefined {
  return rules.find(
    (rule) =>
      matchesUser(rule, user) &&
      emptyOrIncludes(rule.verbs, attributes.verb) &&
      matchesResourceOrPath(rule, attributes),
  );
}

function emptyOrIncludes(list: readonly string[], value: string | undefined): boolean {
  return list.length === 0 || (value !== undefined && list.includes(value));
}

function matchesUser({ users, userGroups }: AuditRule, user: UserInfo | undefined): boolean {
  if (!emptyOrIncludes(users, user?.username)) return false;
  return userGroups.length === 0 || userGroups.some((group) => user?.groups.includes(group));
}

function matchesResourceOrPath({ namespaces, resources, nonResourceURLs }: AuditRule, attributes: Attributes): boolean {
  if (namespaces.length === 0 && resources.length === 0)
    return nonResourceURLs.length === 0 || nonResourceURLs.some((pattern) => matchesPath(pattern, attributes.path));
  if (attributes.path !== undefined || !emptyOrIncludes(namespaces, attributes.namespace)) return false;
  return resources.length === 0 || resources.some((each) => matchesResource(each, attributes));
}

function matchesPath(pattern: string, path: string | undefined): boolean {
  return path !== undefined && (pattern.endsWith("*") ? path.startsWith(pattern.slice(0, -1)) : path === pattern);
}

function matchesResource({ group, resources, resourceNames }: GroupResources, attributes: ResourceAttributes): boolean {
  if (group !== attributes.group || !emptyOrIncludes(resourceNames, attributes.name)) return false;
  const { resource, subresource } = attributes;
  const spellings = subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource];
  return resources.length === 0 || [...spellings, `${resource}/*`, "*"].some((each) => resources.includes(each));
}
