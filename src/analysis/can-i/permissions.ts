// All that a user may do in a namespace: the answer of `can-i --list`.
import type { ObjectName } from "../../authz/evidence.ts";
import { breakDownRule } from "../../authz/rbac/coverage.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { resourceAttributesFor } from "../../model/attributes.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { resourceId } from "../../model/objects.ts";
import { EVERYTHING, type PolicyRule } from "../../model/types/rbac.ts";
import { MASTERS, nodeNameOf, type UserInfo } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { nodeEdgesTo, pathsAmong } from "../shared/node-paths.ts";
import { grantsOfUser, rulesOfGrant, sortedGroups } from "../shared/paths.ts";
import { isAskedInNamespace, REQUEST_VERBS, withName } from "../shared/question.ts";
import { isNamespaced } from "../shared/resource-names.ts";
import { objectText } from "../shared/rule-text.ts";
import { userWarnings } from "../shared/subjects.ts";

export interface Permission {
  /** It has one URL, or one group and one resource. */
  readonly rule: PolicyRule;
  /** Bindings, the Node that the user is, or the Group `system:masters`. */
  readonly through: readonly ObjectName[];
}

export interface PermissionList {
  readonly user: UserInfo;
  readonly namespace: string;
  readonly permissions: readonly Permission[];
  readonly warnings: readonly string[];
}

export function listPermissions(model: AccessModel, user: UserInfo, namespace: string): PermissionList {
  const grants = grantsOfUser(model, user).filter(({ binding }) => ["", namespace].includes(binding.namespace));
  const node = nodeNameOf(user);
  const pieces = [
    ...(user.groups.includes(MASTERS)
      ? splitIntoPermissions(EVERYTHING, { kind: "Group", namespace: "", name: MASTERS })
      : []),
    ...(node
      ? splitIntoPermissions(rulesOfNode(model, node, namespace), { kind: "Node", namespace: "", name: node })
      : []),
    ...grants.flatMap((grant) => splitIntoPermissions(effectivePieces(model, grant), grant.binding)),
  ];
  const byName = mergeByKey(pieces, ({ rule }) => [targetText(rule), rule.resourceNames]);
  const permissions = mergeByKey(byName, ({ rule }) => [targetText(rule), Boolean(rule.resourceNames), rule.verbs]);
  const missing = model.rbac.rulesFor(user, namespace).missingRoles;
  const warnings = missing.map((role) => `a binding names ${objectText(role)}, which does not exist`);
  return { user, namespace, permissions, warnings: [...userWarnings(user), ...new Set(warnings)] };
}

/** Such as `deployments.apps/scale` or `/healthz`. */
export function targetText({ apiGroups, resources, nonResourceURLs }: PolicyRule): string {
  const [resource = "", ...subresource] = resources?.[0]?.split("/") ?? [];
  return nonResourceURLs?.[0] ?? [resourceId(apiGroups?.[0] ?? "", resource), ...subresource].join("/");
}

function splitIntoPermissions(rules: readonly PolicyRule[], source: ObjectName): Permission[] {
  return rules.flatMap((rule) => Array.from(breakDownRule(rule), (piece) => ({ rule: piece, through: [source] })));
}

/** A RoleBinding grants no URL, and of what is cluster-scoped only its own Namespace and the right to bind. */
function effectivePieces(model: AccessModel, grant: Grant): readonly PolicyRule[] {
  const { namespace } = grant.binding;
  const rules = rulesOfGrant(model, grant);
  if (namespace === "") return rules;
  return rules
    .flatMap((rule) => [...breakDownRule(rule)])
    .flatMap((piece) => {
      if (!piece.resources) return [];
      const [resource = "", subresource = ""] = piece.resources[0]?.split("/") ?? [];
      const attributes = resourceAttributesFor(piece.verbs?.[0] ?? "", resource, {
        group: piece.apiGroups?.[0] ?? "",
        subresource,
      });
      if (isAskedInNamespace(attributes, isNamespaced(model.types, attributes.group, resource))) return [piece];
      const isOwn = withName(attributes, piece.resourceNames?.[0] ?? namespace).namespace === namespace;
      return isOwn ? [{ ...piece, resourceNames: [namespace] }] : [];
    });
}

function rulesOfNode(model: AccessModel, node: string, namespace: string): PolicyRule[] {
  const types = new Map(model.types.map((type) => [type.id, type]));
  return [...types.values()].flatMap((type) => rulesOnType(model, node, type, type.namespaced ? namespace : ""));
}

function rulesOnType(model: AccessModel, node: string, type: ResourceType, namespace: string): PolicyRule[] {
  const base = resourceAttributesFor("", type.plural, { group: type.group, namespace });
  const edges = [...nodeEdgesTo(model, base, node)].filter((edge) => edge.namespace === namespace);
  return ["", ...type.subresources.map(({ name }) => name)].flatMap((subresource) =>
    REQUEST_VERBS.flatMap((verb) =>
      pathsAmong(model, { ...base, verb, subresource }, node, edges).map(({ path }) => ({
        verbs: [verb],
        apiGroups: [type.group],
        resources: [subresource === "" ? type.plural : `${type.plural}/${subresource}`],
        resourceNames: path.names?.slice(),
      })),
    ),
  );
}

/** Joins the verbs, names and sources of the permissions that have the same key. URLs come last. */
function mergeByKey(permissions: readonly Permission[], keyOf: (permission: Permission) => unknown[]): Permission[] {
  const fullKey = (each: Permission): string =>
    JSON.stringify([!each.rule.resources, ...keyOf(each), each.rule.apiGroups]);
  return sortedGroups(permissions, fullKey).map(([, group]) => {
    const verbs = [...new Set(group.flatMap(({ rule }) => rule.verbs ?? []))].sort(byUsualOrder);
    const names = [...new Set(group.flatMap(({ rule }) => rule.resourceNames ?? []))].sort();
    const through = [...new Set(group.flatMap((each) => each.through))];
    return { rule: { ...group[0].rule, verbs, ...(names.length > 0 && { resourceNames: names }) }, through };
  });
}

function byUsualOrder(a: string, b: string): number {
  return REQUEST_VERBS.indexOf(a) - REQUEST_VERBS.indexOf(b) || (a < b ? -1 : 1);
}
