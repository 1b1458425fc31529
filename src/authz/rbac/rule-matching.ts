// Whether a rule matches a request. A `*` in the request is an ordinary word. `RuleSet` is tested to agree with this.
// Upstream: k8s.io/kubernetes/pkg/apis/rbac/v1/evaluation_helpers.go.
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";

export function ruleAllows(rule: PolicyRule, attributes: Attributes): boolean {
  if (!listsOrWildcard(rule.verbs, attributes.verb)) return false;
  if (attributes.path !== undefined) return matchesPath(rule, attributes.path);
  return (
    listsOrWildcard(rule.apiGroups, attributes.group) &&
    matchesResource(rule, attributes) &&
    matchesName(rule, attributes)
  );
}

function listsOrWildcard(entries: readonly string[] | null | undefined, word: string): boolean {
  return entries?.some((entry) => entry === word || entry === "*") ?? false;
}

function matchesResource({ resources }: PolicyRule, attributes: ResourceAttributes): boolean {
  if (attributes.subresource === "") return listsOrWildcard(resources, attributes.resource);
  return resourceWordsFor(attributes).some((word) => resources?.includes(word));
}

/**
 * The entries of `resources` that match. A star stands for everything, or for the part before a subresource. It never
 * stands for a subresource.
 */
export function resourceWordsFor({ resource, subresource }: ResourceAttributes): string[] {
  return subresource === "" ? [resource, "*"] : [`${resource}/${subresource}`, `*/${subresource}`, "*"];
}

/** Names have no wildcard, and "" matches a request without a name. */
function matchesName({ resourceNames }: PolicyRule, { name }: ResourceAttributes): boolean {
  return !resourceNames?.length || resourceNames.includes(name);
}

function matchesPath({ nonResourceURLs }: PolicyRule, path: string): boolean {
  return (
    nonResourceURLs?.some((url) => (url.endsWith("*") ? path.startsWith(trimTrailingStars(url)) : url === path)) ??
    false
  );
}

function trimTrailingStars(url: string): string {
  let end = url.length;
  while (url[end - 1] === "*") end--;
  return url.slice(0, end);
}
