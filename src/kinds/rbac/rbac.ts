// The strategies and validation of Roles, ClusterRoles and their bindings.
// Upstream: k8s.io/kubernetes/pkg/registry/rbac.

import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { countWords } from "../../authz/rbac/rule-set.ts";
import { equalJson } from "../../base/json.ts";
import { type Causes, invalidValue, notSupported, required } from "../../model/causes.ts";
import { dnsSubdomain, pathSegment } from "../../model/names.ts";
import { validateLabelSelector } from "../../model/selector-validation.ts";
import {
  type BindingSubject,
  type PolicyRule,
  RBAC_GROUP,
  type Role,
  type RoleBinding,
} from "../../model/types/rbac.ts";
import { atMost, type Bound, namesIn } from "../../registry/bounds.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateRequiredName } from "../checks.ts";
import { authorizeBindingWrite, authorizeRoleWrite } from "./escalation.ts";

/** An aggregating role's stored rules are a copy for readers, which no index holds. */
const indexedRules = ({ rules, aggregationRule }: Role): PolicyRule[] => (aggregationRule ? [] : (rules ?? []));

const ROLE_BOUNDS: readonly Bound<Role>[] = [
  atMost(10_000, "rules", "rules", (role) => indexedRules(role).length),
  atMost(100_000, "entries in the lists of all rules", "rules", (role) => countWords(indexedRules(role))),
  namesIn("rules", function* (role) {
    for (const rule of indexedRules(role)) for (const list of Object.values(rule)) yield* list ?? [];
  }),
];

const BINDING_BOUNDS: readonly Bound<RoleBinding>[] = [
  atMost(10_000, "subjects", "subjects", ({ subjects }) => subjects?.length),
  namesIn("subjects", ({ subjects = [] }) => subjects.flatMap(({ name, namespace }) => [name, namespace])),
  namesIn("roleRef.name", ({ roleRef }) => [roleRef?.name]),
];

export function roleStrategy(index: RbacIndex): Strategy<Role> {
  return {
    name: pathSegment,
    createsOnUpdate: true,
    authorizeWrite: (role, old, ctx) => authorizeRoleWrite(index, role, old, ctx),
    bounds: ROLE_BOUNDS,
    validate: validateRole,
  };
}

export function roleBindingStrategy(index: RbacIndex): Strategy<RoleBinding> {
  return {
    name: pathSegment,
    createsOnUpdate: true,
    defaults({ roleRef, subjects = [] }) {
      if (roleRef) roleRef.apiGroup ||= RBAC_GROUP;
      for (const subject of subjects) {
        if (subject.kind === "User" || subject.kind === "Group") subject.apiGroup ||= RBAC_GROUP;
      }
    },
    authorizeWrite: (binding, old, ctx) => authorizeBindingWrite(index, binding, old, ctx),
    bounds: BINDING_BOUNDS,
    validate: validateBinding,
  };
}

function* validateRole({ metadata, rules, aggregationRule }: Role): Causes {
  for (const [index, rule] of (rules ?? []).entries())
    yield* validateRule(rule, `rules[${index}]`, Boolean(metadata.namespace));
  if (!aggregationRule) return;
  const field = "aggregationRule.clusterRoleSelectors";
  if (!aggregationRule.clusterRoleSelectors?.length) yield required(field, "give at least one selector");
  for (const [index, selector] of (aggregationRule.clusterRoleSelectors ?? []).entries()) {
    const causes = [...validateLabelSelector(selector, `${field}[${index}]`)];
    if (causes.length > 0)
      yield* [...causes, invalidValue(`${field}[${index}]`, undefined, "is not a valid label selector")];
  }
}

function* validateRule(
  { verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule,
  field: string,
  namespaced: boolean,
): Causes {
  if (!verbs?.length) yield required(`${field}.verbs`);
  if (!nonResourceURLs) {
    if (!apiGroups) yield required(`${field}.apiGroups`, 'the core group is ""');
    if (!resources) yield required(`${field}.resources`);
    return;
  }
  if (namespaced) yield invalidValue(`${field}.nonResourceURLs`, nonResourceURLs, "only a ClusterRole can grant URLs");
  if (apiGroups || resources || resourceNames) {
    yield invalidValue(`${field}.nonResourceURLs`, nonResourceURLs, "a rule is either for URLs or for resources");
  }
}

function* validateBinding(
  { metadata, roleRef = {}, subjects = [] }: RoleBinding,
  old: RoleBinding | undefined,
): Causes {
  const kinds = metadata.namespace ? ["Role", "ClusterRole"] : ["ClusterRole"];
  if (roleRef.apiGroup !== RBAC_GROUP) yield notSupported("roleRef.apiGroup", roleRef.apiGroup, [RBAC_GROUP]);
  if (!kinds.includes(roleRef.kind ?? "")) yield notSupported("roleRef.kind", roleRef.kind, kinds);
  yield* validateRequiredName("roleRef.name", roleRef.name, pathSegment);
  for (const [index, subject] of subjects.entries())
    yield* validateSubject(subject, `subjects[${index}]`, Boolean(metadata.namespace));
  if (old && !equalJson(roleRef, old.roleRef)) {
    yield invalidValue("roleRef", roleRef, "cannot change roleRef: delete the binding and create it again");
  }
}

function* validateSubject(
  { kind, apiGroup = "", name, namespace }: BindingSubject,
  field: string,
  namespaced: boolean,
): Causes {
  if (!name) yield required(`${field}.name`);
  if (kind === "ServiceAccount") {
    if (name) yield* nameCause(`${field}.name`, name, dnsSubdomain);
    if (apiGroup) yield notSupported(`${field}.apiGroup`, apiGroup, [""]);
    if (!namespaced && !namespace) yield required(`${field}.namespace`);
  } else if (kind === "User" || kind === "Group") {
    if (apiGroup !== RBAC_GROUP) yield notSupported(`${field}.apiGroup`, apiGroup, [RBAC_GROUP]);
  } else yield notSupported(`${field}.kind`, kind, ["ServiceAccount", "User", "Group"]);
}
