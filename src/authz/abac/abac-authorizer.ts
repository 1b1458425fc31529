// The ABAC authorizer.
// Upstream: k8s.io/kubernetes/pkg/auth/authorizer/abac/abac.go.
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import type { UserInfo } from "../../model/users.ts";
import { type HeldRules, type LocalAuthorizer, NO_OPINION, NO_RULES, type Verdict } from "../authorizer.ts";
import { ruleAllows } from "../rbac/rule-matching.ts";
import type { NumberedPolicy } from "./policy-file.ts";
import type { Policy } from "./policy-line.ts";

interface IndexedPolicy extends NumberedPolicy {
  readonly rules: readonly PolicyRule[];
}

/** Any matching line allows. Lines are indexed by subject, so a check reads only the caller's lines. */
export class AbacAuthorizer implements LocalAuthorizer {
  readonly #byUser = new Map<string, IndexedPolicy[]>();
  readonly #byGroup = new Map<string, IndexedPolicy[]>();

  constructor(policies: readonly NumberedPolicy[]) {
    for (const policy of policies.filter(({ user, group }) => user || group)) {
      const [index, name] = policy.user ? [this.#byUser, policy.user] : [this.#byGroup, policy.group];
      const entries = index.get(name) ?? [];
      entries.push({ ...policy, rules: buildRules(policy) });
      index.set(name, entries);
    }
  }

  authorize({ user, action: attributes }: AccessRequest): Verdict {
    // A line about a resource covers all of its subresources.
    const asked: Attributes = attributes.path === undefined ? { ...attributes, subresource: "" } : attributes;
    for (const entry of this.#policiesFor(user)) {
      if (asked.path === undefined && !coversNamespace(entry, asked.namespace)) continue;
      if (entry.rules.some((rule) => ruleAllows(rule, asked)))
        return { decision: "allow", because: { by: "abac", line: entry.line } };
    }
    return NO_OPINION;
  }

  rulesFor(user: UserInfo, namespace: string): HeldRules {
    const entries = [...this.#policiesFor(user)].filter((entry) => coversNamespace(entry, namespace));
    return { ...NO_RULES, rules: entries.sort((a, b) => a.line - b.line).flatMap(({ rules }) => rules) };
  }

  *#policiesFor({ username, groups }: UserInfo): Iterable<IndexedPolicy> {
    for (const entry of this.#byUser.get(username) ?? []) if (!entry.group || groups.includes(entry.group)) yield entry;
    for (const group of new Set(groups)) yield* this.#byGroup.get(group) ?? [];
  }
}

function coversNamespace(policy: Policy, namespace: string): boolean {
  return policy.namespace === "*" || policy.namespace === namespace;
}

function buildRules({ readonly, apiGroup, resource, nonResourcePath }: Policy): PolicyRule[] {
  const verbs = readonly ? ["get", "list", "watch"] : ["*"];
  return [
    ...(resource ? [{ verbs, apiGroups: [apiGroup], resources: [resource] }] : []),
    ...(nonResourcePath ? [{ verbs, nonResourceURLs: [nonResourcePath] }] : []),
  ];
}
