// Objects and RBAC rules as short text for people.
import type { ObjectName } from "../../authz/evidence.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";

/** Such as `Role shop/reader`. */
export function objectText({ kind, namespace, name }: ObjectName): string {
  return `${kind} ${namespace && `${namespace}/`}${name}`;
}

/** Such as `get, list on deployments, deployments/scale in apps named "web"`. The core group alone is not named. */
export function ruleText({
  verbs,
  apiGroups = [],
  resources = [],
  resourceNames,
  nonResourceURLs,
}: PolicyRule): string {
  const targets = [...resources, ...(nonResourceURLs ?? [])];
  const groups = apiGroups.some(Boolean) ? ` in ${apiGroups.map((group) => group || '""').join(", ")}` : "";
  const names = resourceNames?.length ? ` named ${quotedList(resourceNames)}` : "";
  return `${(verbs ?? []).join(", ")} on ${targets.join(", ")}${groups}${names}`;
}

export function quotedList(words: readonly string[]): string {
  return words.map((word) => JSON.stringify(word)).join(", ");
}
