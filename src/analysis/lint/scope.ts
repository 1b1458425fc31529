// Checks for cluster-scoped resources and URLs that are granted only within a namespace, where that has no effect.
import type { ObjectName } from "../../authz/evidence.ts";
import { uncoveredRules } from "../../authz/rbac/coverage.ts";
import { buildGrants, type Grant } from "../../authz/rbac/grants.ts";
import type { PolicyRule, Role, RoleBinding } from "../../model/types/rbac.ts";
import { type AccessModel, nameOf, roleOf } from "../shared/access-model.ts";
import { subjectOf, userOf } from "../shared/subjects.ts";
import { type Flaw, warning } from "./checks.ts";
import type { References } from "./references.ts";
import type { Vocabulary } from "./vocabulary.ts";

/** These verbs are checked in the namespace of the binding or the pod, whatever the resource's own scope. */
const ASKED_IN_A_NAMESPACE = ["bind", "use"];

export function* roleScopeFlaws(
  role: ObjectName,
  rule: PolicyRule,
  vocabulary: Vocabulary,
  references: References,
): Iterable<Flaw> {
  if (role.kind !== "Role") return;
  const ineffective = notHeld(clusterScoped(rule, vocabulary), references.grantsOfRole(role), references.model);
  const message = `a Role cannot grant what is cluster-scoped: ${ineffective.join(", ")}`;
  if (ineffective.length > 0)
    yield warning("cluster-scope", message, "move that to a ClusterRole with a ClusterRoleBinding");
}

/**
 * Shared roles are skipped, since a RoleBinding is meant to grant only part of them: the default ones, aggregating
 * ones, and those that also have a ClusterRoleBinding.
 */
export function* boundScopeFlaws(binding: RoleBinding, vocabulary: Vocabulary, references: References): Iterable<Flaw> {
  const [name, { model }] = [roleOf(binding), references];
  const role: Role | undefined = model.find(name)?.object;
  if (binding.kind !== "RoleBinding" || name.kind !== "ClusterRole" || !role || role.aggregationRule) return;
  if (isDefault(role) || references.grantsOfRole(name)[0]?.binding.namespace === "") return;
  const rules = (role.rules ?? []).flatMap((rule) => clusterScoped(rule, vocabulary));
  const ineffective = notHeld(rules, buildGrants(nameOf(binding), binding), model);
  const message = `a RoleBinding does not grant what is cluster-scoped in ClusterRole ${name.name}: ${ineffective.join(", ")}`;
  if (ineffective.length > 0)
    yield warning("cluster-scope", message, "give that a ClusterRole and ClusterRoleBinding of its own");
}

function isDefault({ metadata }: Role): boolean {
  return metadata.labels?.["kubernetes.io/bootstrapping"] === "rbac-defaults";
}

/** A rule for each URL or resource that no request within a namespace has. */
function clusterScoped(rule: PolicyRule, vocabulary: Vocabulary): PolicyRule[] {
  const urls = (rule.nonResourceURLs ?? []).map((url) => ({ verbs: rule.verbs, nonResourceURLs: [url] }));
  const resources = (rule.apiGroups?.includes("*") ? [] : (rule.resources ?? [])).flatMap((entry) => {
    const types = vocabulary.find(rule, entry);
    const verbs = rule.verbs?.filter((verb) => !worksInNamespace(verb, types[0]?.plural));
    if (!types[0] || types.some(({ namespaced }) => namespaced) || !verbs?.length) return [];
    return [{ ...rule, verbs, apiGroups: [types[0].group], resources: [entry] }];
  });
  return [...urls, ...resources];
}

/** A request that names a Namespace counts as one within it. */
function worksInNamespace(verb: string, plural: string | undefined): boolean {
  if (plural === "namespaces") return !["list", "watch", "create"].includes(verb);
  return ASKED_IN_A_NAMESPACE.includes(verb) || (verb === "*" && plural === "clusterroles");
}

/** The targets of the rules, less those that each subject holds cluster-wide anyway. */
function notHeld(rules: readonly PolicyRule[], grants: readonly Grant[], { rbac }: AccessModel): string[] {
  const lacks = ({ subject }: Grant, rule: PolicyRule): boolean => {
    const [piece] = uncoveredRules(rbac.rulesFor(userOf(subjectOf(subject)), "").rules, [rule]);
    return piece !== undefined;
  };
  const ineffective = rules.filter((rule) => grants.length === 0 || grants.some((grant) => lacks(grant, rule)));
  return [...new Set(ineffective.flatMap((rule) => rule.nonResourceURLs ?? rule.resources ?? []))].map((target) =>
    target === "namespaces" ? "namespaces as a collection" : target,
  );
}
