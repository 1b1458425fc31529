// The one place that decides whether a rule matches a request. A `*` in the request is an ordinary word.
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

/** A star stands for everything, or for the part before a subresource. It never stands for a subresource. */
function matchesResource({ resources }: PolicyRule, { resource, subresource }: ResourceAttributes): boolean {
  if (subresource === "") return listsOrWildcard(resources, resource);
  return listsOrWildcard(resources, `${resource}/${subresource}`) || (resources?.includes(`*/${subresource}`) ?? false);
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
