// Which gains reach a goal, and by which grants.
import type { Grant } from "../../authz/rbac/grants.ts";
import { append, memoized } from "../../base/collections.ts";
import { resourceAttributesFor } from "../../model/attributes.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { nodeNameOf, type UserInfo } from "../../model/users.ts";
import { READ_VERBS } from "../reach/move.ts";
import { isClusterAdmin, rulesOf } from "../reach/search.ts";
import type { Gain } from "../reach/steps.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { otherStreamVerb, SAME_EFFECT, STREAMS } from "../shared/equivalent-verbs.ts";
import { adminPaths, grantsOfUser, type Path, rulePath, rulesOfGrant } from "../shared/paths.ts";
import { isAskedInNamespace, REQUEST_VERBS } from "../shared/question.ts";
import { subjectOf, subjectText, userOf } from "../shared/subjects.ts";
import { matchesPattern } from "./patterns.ts";
import type { Goal, PermissionGoal } from "./rules.ts";

export interface GoalTest {
  /** Whether a step that gains this reaches the goal. */
  isGoal(gain: Gain): boolean;
  /** The grants by which the user has the goal without a step. */
  pathsOf(user: UserInfo): Path[];
}

/** `namespaces` are patterns. Without them, any namespace counts. */
export function goalTest(model: AccessModel, goal: Goal, namespaces?: readonly string[]): GoalTest {
  const inScope = (namespace: string): boolean =>
    namespace === "" || (namespaces?.some((pattern) => matchesPattern(pattern, namespace)) ?? true);
  const own = ownTest(model, goal, inScope);
  return {
    isGoal: (gain) => own.isGoal(gain) || isClusterAdmin(model, gain),
    pathsOf: (user) => {
      const paths = own.pathsOf(user);
      const isListed = (path: Path): boolean =>
        path.by === "rbac" && paths.some((each) => each.by === "rbac" && each.binding === path.binding);
      return [...adminPaths(model, user).filter((path) => !isListed(path)), ...paths];
    },
  };
}

type NamespaceTest = (namespace: string) => boolean;

/** The test for all that is less than cluster-admin. */
function ownTest(model: AccessModel, goal: Goal, inScope: NamespaceTest): GoalTest {
  const bySteps = (isGoal: GoalTest["isGoal"]): GoalTest => ({ isGoal, pathsOf: () => [] });
  switch (goal) {
    case "cluster-admin":
      return bySteps(() => false);
    case "read-secrets":
      return bySteps((gain) => gain.kind === "secrets" && inScope(gain.namespace));
    case "node":
      return bySteps(
        (gain) =>
          gain.kind === "node" || (gain.kind === "identity" && !gain.constrained && Boolean(nodeNameOf(gain.user))),
      );
    default:
      return permissionTest(model, goal, inScope);
  }
}

function permissionTest(model: AccessModel, goal: PermissionGoal, inScope: NamespaceTest): GoalTest {
  const goals = [goal, ...sameEffects(goal), ...sameStreams(model, goal)];
  const gives = (rule: PolicyRule, namespace: string): boolean =>
    inScope(namespace) && goals.some((each) => ruleGives(model, rule, each, namespace));
  const granted = new Map<string, { grant: Grant; rule: PolicyRule }[]>();
  for (const grant of model.rbac.allGrants()) {
    const rule = rulesOfGrant(model, grant).find((each) => gives(each, grant.binding.namespace));
    if (rule) append(granted, subjectText(subjectOf(grant.subject)), { grant, rule });
  }
  const grantsOf = memoized((user: UserInfo) => subjectKeysOf(user).flatMap((key) => granted.get(key) ?? []));
  const graphPathsOf = nodeGraphPaths(model, goal, inScope);
  const has = (user: UserInfo): boolean => grantsOf(user).length > 0 || graphPathsOf(user).length > 0;
  // A constrained impersonation allows only the requests that the caller's own rules name.
  const consents = (caller: UserInfo, mode: string): boolean => {
    const verbs = (goal.verbs.includes("*") ? REQUEST_VERBS : goal.verbs).map(
      (verb) => `impersonate-on:${mode}:${verb}`,
    );
    return grantsOfUser(model, caller).some(
      (grant) =>
        inScope(grant.binding.namespace) &&
        rulesOfGrant(model, grant).some((rule) => ruleGives(model, rule, { ...goal, verbs }, grant.binding.namespace)),
    );
  };
  const readsSecrets = gives({ verbs: READ_VERBS, apiGroups: [""], resources: ["secrets"] }, "");
  return {
    isGoal(gain) {
      if (gain.kind === "identity")
        return gain.constrained
          ? has(gain.constrained.user) && consents(gain.user, gain.constrained.mode)
          : has(gain.user);
      if (gain.kind === "rights") return rulesOf(model, gain).some((rule) => gives(rule, gain.namespace));
      // Whoever gets a Secret by way of a pod has what reading it would give.
      return gain.kind === "secrets" && readsSecrets && inScope(gain.namespace);
    },
    pathsOf: (user) => [
      ...grantsOf(user).map(({ grant, rule }) => rulePath(model, grant, rule)),
      ...graphPathsOf(user),
    ],
  };
}

function sameEffects({ verbs, apiGroups, resources }: PermissionGoal): PermissionGoal[] {
  return SAME_EFFECT.filter(({ verb }) => verbs.includes(verb)).map(({ others, onCollection }) => ({
    verbs: others,
    apiGroups,
    resources: resources.filter((resource) => !(onCollection && resource.includes("/"))),
  }));
}

/** For each exec, attach or port-forward that the goal covers, the other verb that opens it. */
function sameStreams(model: AccessModel, { verbs, apiGroups, resources }: PermissionGoal): PermissionGoal[] {
  if (common([""], apiGroups).length === 0) return [];
  return STREAMS.flatMap((subresource) => {
    const stream = `pods/${subresource}`;
    if (resources.every((wanted) => commonResource(stream, wanted).length === 0)) return [];
    const others = verbs.flatMap(
      (verb) => otherStreamVerb(model, resourceAttributesFor(verb, "pods", { group: "", subresource })) ?? [],
    );
    return others.length > 0 ? { verbs: others, apiGroups: [""], resources: [stream] } : [];
  });
}

/** The `subjectText` of each subject whose bindings apply to the user. */
function subjectKeysOf({ username, groups }: UserInfo): string[] {
  const own = subjectOf({ kind: "User", name: username });
  return [subjectText(own), ...groups.map((name) => subjectText({ kind: "Group", name }))];
}

/** Whether the rule, bound in this namespace or for "" cluster-wide, allows some request of the goal. */
function ruleGives(model: AccessModel, rule: PolicyRule, goal: PermissionGoal, namespace: string): boolean {
  // A deletecollection has no name, so a rule with names never allows it.
  const needsName = Boolean(rule.resourceNames?.length) && !rule.resourceNames?.includes("");
  const verbs = common(rule.verbs, goal.verbs).filter((verb) => !(needsName && verb === "deletecollection"));
  if (verbs.length === 0) return false;
  const resources = (rule.resources ?? []).flatMap((held) =>
    goal.resources.flatMap((each) => commonResource(held, each)),
  );
  return common(rule.apiGroups, goal.apiGroups).some((group) =>
    resources.some(
      (resource) => namespace === "" || verbs.some((verb) => holdsInNamespace(model, verb, group, resource)),
    ),
  );
}

/** The words that both lists stand for. */
function common(written: PolicyRule["verbs"], wanted: readonly string[]): readonly string[] {
  const held = written ?? [];
  if (wanted.includes("*")) return held;
  return held.includes("*") ? wanted : wanted.filter((word) => held.includes(word));
}

/** RBAC knows a star for everything, and a star before a subresource. A goal may also have one after a resource. */
function commonResource(held: string, wanted: string): string[] {
  if (held === "*" || wanted === "*") return [held === "*" ? wanted : held];
  const [[heldName, heldPart], [name, part]] = [held.split("/"), wanted.split("/")];
  if (part === undefined || heldPart === undefined) return held === wanted ? [held] : [];
  const matches = (heldName === "*" || name === "*" || heldName === name) && (part === "*" || heldPart === part);
  return matches ? [`${name === "*" ? heldName : name}/${heldPart}`] : [];
}

/** A RoleBinding gives nothing on a cluster-scoped resource, except on its own Namespace. */
export function holdsInNamespace(model: AccessModel, verb: string, group: string, text: string): boolean {
  const [resource = "", subresource = ""] = text.split("/");
  const types = model.types.filter((type) => type.plural === resource && (group === "*" || type.group === group));
  return (
    types.length === 0 ||
    types.some((type) =>
      type.id === NAMESPACES
        ? !["create", "list", "deletecollection"].includes(verb)
        : isAskedInNamespace(
            resourceAttributesFor(verb, resource, { group: type.group, subresource }),
            type.namespaced,
          ),
    )
  );
}

/**
 * What the Node authorizer gives a node for the sake of its pods. What it gives every node alike is Kubernetes' own,
 * and does not count.
 */
function nodeGraphPaths(model: AccessModel, goal: PermissionGoal, inScope: NamespaceTest): (user: UserInfo) => Path[] {
  const found = new Map<string, Path[]>();
  const verbs = goal.verbs.includes("*") ? [...READ_VERBS, "create", "update", "patch"] : goal.verbs;
  for (const { id, group, plural: resource } of model.types) {
    if (common([group], goal.apiGroups).length === 0) continue;
    const parts = ["", "token", "status"].filter((part) =>
      goal.resources.some((wanted) => commonResource(part ? `${resource}/${part}` : resource, wanted).length > 0),
    );
    if (parts.length === 0) continue;
    for (const { node, namespace, name } of model.nodeGraph.allTo(id)) {
      if (found.has(node) || !inScope(namespace)) continue;
      const user = userOf({ kind: "Node", name: node });
      for (const action of verbs.flatMap((verb) =>
        parts.map((subresource) => resourceAttributesFor(verb, resource, { group, subresource, namespace, name })),
      )) {
        const verdict = model.nodeAuthorizer.authorize({ user, action });
        if (verdict.decision === "allow" && verdict.because.by === "node-tie") found.set(node, [verdict.because]);
      }
    }
  }
  return (user) => found.get(nodeNameOf(user) ?? "") ?? [];
}
