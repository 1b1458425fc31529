// What almost allows a refused request: grants that differ from it in one respect.
import type { ObjectName } from "../../authz/evidence.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import type { AccessRequest, Attributes, ResourceAttributes } from "../../model/attributes.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { nodeNameOf, parseServiceAccountUsername } from "../../model/users.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { nodePaths } from "../shared/node-paths.ts";
import { grantPaths, grantsOfUser, holdsFor, type Path, rulePath, rulesOfGrant } from "../shared/paths.ts";
import { objectText, quotedList } from "../shared/rule-text.ts";
import { subjectOf, subjectText } from "../shared/subjects.ts";

/** The likeliest cause of a surprise comes first. */
const ORDER = ["missing-role", "subject", "namespace", "name", "node", "group", "subresource", "verb"] as const;

export interface NearMiss {
  readonly differs: (typeof ORDER)[number];
  readonly message: string;
  /** What allows the request that differs. */
  readonly path?: Path;
  /** In place of a path, for a missing role. */
  readonly binding?: ObjectName & { readonly origin?: Origin };
}

export function nearMisses(model: AccessModel, request: AccessRequest): NearMiss[] {
  const grants = grantsOfUser(model, request.user);
  return [
    ...grants.flatMap((grant) => missesOfGrant(model, grant, request.action)),
    ...missesOfNamesakes(model, request, new Set(grants)),
    ...missesOfNode(model, request),
  ].sort((a, b) => ORDER.indexOf(a.differs) - ORDER.indexOf(b.differs));
}

function missesOfGrant(model: AccessModel, grant: Grant, attributes: Attributes): NearMiss[] {
  const rules = rulesOfGrant(model, grant);
  if (!holdsFor(grant, attributes)) {
    const rule = rules.find((each) => ruleAllows(each, attributes));
    return rule
      ? [
          {
            differs: "namespace",
            message: otherNamespaceMessage(grant, attributes),
            path: rulePath(model, grant, rule),
          },
        ]
      : [];
  }
  if (!model.rbac.effectiveRules(grant.role)) {
    const message = `${objectText(grant.binding)} names ${objectText(grant.role)}, which does not exist`;
    return [
      { differs: "missing-role", message, binding: { ...grant.binding, origin: model.find(grant.binding)?.origin } },
    ];
  }
  return rules.flatMap((rule) => {
    const miss = differenceOf(rule, attributes);
    return miss ? [{ ...miss, path: rulePath(model, grant, rule) }] : [];
  });
}

function otherNamespaceMessage({ binding }: Grant, attributes: Attributes): string {
  const asked = attributes.path === undefined && attributes.namespace;
  const granted = `granted in namespace ${binding.namespace}`;
  return asked ? `${granted}, not in ${asked}` : `${granted} only, and this takes a ClusterRoleBinding`;
}

function differenceOf(rule: PolicyRule, attributes: Attributes): NearMiss | undefined {
  if (ruleAllows({ ...rule, verbs: ["*"] }, attributes)) {
    return { differs: "verb", message: `granted to ${rule.verbs?.join(", ")}, not to ${attributes.verb}` };
  }
  if (attributes.path !== undefined) return undefined;
  if (ruleAllows({ ...rule, resourceNames: [] }, attributes)) {
    return { differs: "name", message: `granted only for the names ${quotedList(rule.resourceNames ?? [])}` };
  }
  return otherGroup(rule, attributes) ?? otherSubresource(rule, attributes);
}

/** A star for the resources of another group is not near. */
function otherGroup(rule: PolicyRule, attributes: ResourceAttributes): NearMiss | undefined {
  const resources = rule.resources?.filter((resource) => !resource.startsWith("*"));
  if (!ruleAllows({ ...rule, resources, apiGroups: ["*"] }, attributes)) return undefined;
  const message = `granted in the API group ${quotedList(rule.apiGroups ?? [])}, not in ${JSON.stringify(attributes.group)}`;
  return { differs: "group", message };
}

function otherSubresource(rule: PolicyRule, attributes: ResourceAttributes): NearMiss | undefined {
  const { resource, subresource } = attributes;
  const related = rule.resources?.filter((each) => each.split("/")[0] === resource) ?? [];
  if (related.length === 0 || !ruleAllows({ ...rule, resources: ["*"] }, attributes)) return undefined;
  const star = related.includes(`${resource}/*`) ? "; a star after the slash is no wildcard" : "";
  const asked = subresource === "" ? `${resource} itself` : `${resource}/${subresource}`;
  return { differs: "subresource", message: `granted on ${related.join(", ")}, not on ${asked}${star}` };
}

/** Grants to a ServiceAccount of the same name in another namespace, or to a subject of that name and another kind. */
function missesOfNamesakes(model: AccessModel, { user, action }: AccessRequest, own: ReadonlySet<Grant>): NearMiss[] {
  const name = parseServiceAccountUsername(user.username)?.name ?? user.username;
  return model.rbac
    .allGrants()
    .filter((grant) => !own.has(grant) && subjectOf(grant.subject).name === name)
    .flatMap((grant): NearMiss[] => {
      const path = grantPaths(model, grant, action).find(({ names }) => !names);
      const message = `granted to ${subjectText(subjectOf(grant.subject))}, which is not ${user.username}`;
      return path ? [{ differs: "subject", message, path }] : [];
    });
}

function missesOfNode(model: AccessModel, { user, action }: AccessRequest): NearMiss[] {
  const own = nodeNameOf(user);
  if (!own || action.path !== undefined) return [];
  return nodePaths(model, action, action.name === "" ? own : undefined).map(({ node, path }) =>
    path.names
      ? { differs: "name", message: `allowed by name, for ${quotedList(path.names)}`, path }
      : { differs: "node", message: `allowed for Node ${node}, not for ${own}`, path },
  );
}
