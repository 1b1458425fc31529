// Random roles and bindings, and questions aimed at what they grant.
import { binding, role } from "../lib/objects.mjs";
import {
  ACCOUNTS,
  AUDIENCES,
  GROUPS,
  NAMES,
  NODES,
  PATHS,
  RBAC,
  RESOURCES,
  SPACES,
  SUBRESOURCES,
  USERS,
  VERBS,
} from "./words.mjs";

const COMMON = RESOURCES.filter(({ resource }) => /^(secrets|pods|nodes|deployments|leases|.*roles)$/.test(resource));
const URLS = [...PATHS, "*", "/*", "/logs*", "/logs/*", "/logs**", "/*/a"];
/** An aggregating role selects only lower tiers: upstream never empties a cycle, and kubevouch does. */
const TIERS = new Map([
  ["sum1", 1],
  ["sum2", 2],
]);
const CLUSTER_ROLES = [...NAMES, ...TIERS.keys()];
const BUILT_IN = ["view", "edit", "admin", "system:node", "cluster-admin"];

export const isAggregating = (path) => [...TIERS.keys()].some((name) => path.includes(`/clusterroles/${name}`));

export function randomRule(dice, withUrls) {
  const { next, one, some, maybe } = dice;
  const verbs = some([...VERBS, "*"], 3);
  if (withUrls && next() < 0.2) return { verbs, nonResourceURLs: some(URLS, 2) };
  const resourceNames = maybe(0.3, some([...NAMES, ...NODES, "", "*"], 3));
  if (next() < 0.1) return { ...specialRule(dice), resourceNames };
  const kinds = some(COMMON, 2);
  const spell = ({ resource }) => {
    const sub = one(SUBRESOURCES);
    return maybe(0.4, one([`${resource}/${sub}`, `*/${sub}`, "*", "*", `${resource}/*`, "*/*"])) ?? resource;
  };
  const apiGroups = maybe(0.2, ["*"]) ?? kinds.map(({ group }) => group);
  return { verbs, apiGroups, resources: kinds.map(spell), resourceNames };
}

const specialRule = ({ one, some }) =>
  one([
    { verbs: some(["bind", "escalate"], 2), apiGroups: [RBAC], resources: some(["roles", "clusterroles"], 2) },
    { verbs: ["request-serviceaccounts-token-audience"], apiGroups: [""], resources: [one([...AUDIENCES, "*"])] },
  ]);

function randomSubject({ one, maybe }, ns) {
  const oddUser = one([`system:node:${one(NODES)}`, `system:serviceaccount:${one(SPACES)}:a`, "*"]);
  const oddGroup = one(["system:serviceaccounts", `system:serviceaccounts:${one(SPACES)}`, "system:nodes", "*"]);
  return one([
    { kind: "User", name: maybe(0.25, oddUser) ?? one(USERS) },
    { kind: "Group", name: maybe(0.15, oddGroup) ?? one(GROUPS) },
    { kind: "ServiceAccount", name: one(ACCOUNTS), namespace: maybe(ns ? 0.5 : 1, one(SPACES)) },
  ]);
}

function randomSelector({ one, maybe }, tier) {
  const lower = { key: "tier", operator: "In", values: Array.from({ length: tier }, (_, index) => `${index}`) };
  const operator = one(["In", "NotIn", "Exists", "DoesNotExist"]);
  const team = { key: "team", operator, values: operator.endsWith("In") ? [one(GROUPS)] : undefined };
  return (
    maybe(0.3, { matchLabels: { team: one(GROUPS) }, matchExpressions: [lower] }) ?? { matchExpressions: [lower, team] }
  );
}

export function randomRole(dice, ns, name) {
  const { one, some, maybe } = dice;
  const tier = TIERS.get(name) ?? 0;
  const feeds = `${RBAC}/aggregate-to-${one(["view", "edit", "admin"])}`;
  const labels = { tier: `${tier}`, team: maybe(0.7, one(GROUPS)) ?? null, [feeds]: maybe(0.2, "true") ?? "false" };
  const several = (make) => some([1, 2, 3], 3).map(make);
  const clusterRoleSelectors = tier > 0 && several(() => randomSelector(dice, tier));
  const rules = tier > 0 ? undefined : several(() => randomRule(dice, !ns));
  return role(ns, name, rules, {
    metadata: { labels },
    ...(tier > 0 && { aggregationRule: { clusterRoleSelectors } }),
  });
}

export function randomBinding(dice, ns, name) {
  const { one, some, maybe } = dice;
  const kind = (ns && maybe(0.5, "Role")) || "ClusterRole";
  const to = kind === "Role" ? one(NAMES) : (maybe(0.15, one(BUILT_IN)) ?? one(CLUSTER_ROLES));
  const subjects = some([1, 2, 3], 3).map(() => randomSubject(dice, ns));
  return binding(ns, name, { kind, metadata: { name: to } }, subjects);
}

/** Whether the role selects every aggregating role, itself included. */
export const closesCycle = ({ aggregationRule }) =>
  aggregationRule?.clusterRoleSelectors.some(({ matchExpressions }) => matchExpressions?.[0].operator === "NotIn");

/** Gives an aggregating role what only the questions follow upstream in: rules of its own, and sometimes a cycle. */
function withStoredRules(dice, made) {
  if (!made.aggregationRule) return made;
  const { maybe, one } = dice;
  const own = made.aggregationRule.clusterRoleSelectors;
  const tiers = [
    { key: "tier", operator: "NotIn", values: ["0"] },
    { key: "tier", operator: "Exists" },
  ];
  const clusterRoleSelectors = one([own, own, [{ matchLabels: { team: "none" } }], [{ matchExpressions: tiers }]]);
  return { ...made, aggregationRule: { clusterRoleSelectors }, rules: maybe(0.8, [randomRule(dice, true)]) };
}

/** Every name that a role or binding can take, with how to make it and what a later patch changes. */
export function rbacSlots(dice, { storedRules = false } = {}) {
  const makeRole = (ns, name) => {
    const made = randomRole(dice, ns, name);
    return storedRules ? withStoredRules(dice, made) : made;
  };
  const changeRole = ({ rules, aggregationRule, metadata }) => ({ rules, aggregationRule, metadata });
  return [null, ...SPACES].flatMap((ns) => [
    ...(ns ? NAMES : CLUSTER_ROLES).map((name) => ({ make: () => makeRole(ns, name), change: changeRole })),
    ...NAMES.map((name) => ({ make: () => randomBinding(dice, ns, name), change: ({ subjects }) => ({ subjects }) })),
  ]);
}

/** One subject of one binding, with a rule that it probably holds. This is a guess: only the servers judge. */
export function aimAtGrant(dice, objects) {
  const { one } = dice;
  const bound = one(objects.filter(({ roleRef }) => roleRef)) ?? randomBinding(dice, null, "a");
  const { roleRef, metadata } = bound;
  const roles = objects.filter(({ kind, rules }) => kind === roleRef.kind && rules);
  const home = roleRef.kind === "Role" ? metadata.namespace : undefined;
  const named = roles.find(({ metadata: { name, namespace } }) => name === roleRef.name && namespace === home);
  const rule = one((named ?? one(roles))?.rules ?? [randomRule(dice, true)]);
  return { who: identityOf(one(bound.subjects), metadata.namespace), rule, namespace: metadata.namespace };
}

function identityOf({ kind, name, namespace }, home) {
  if (kind === "Group") return { user: "someone", groups: [name] };
  return { user: kind === "User" ? name : `system:serviceaccount:${namespace ?? home}:${name}`, groups: [] };
}

export function rbacReview(dice, objects) {
  const { one, maybe } = dice;
  const { who, rule, namespace = one([...SPACES, ""]) } = aimAtGrant(dice, objects);
  const fill = (word, words) => (word === "*" ? one(words) : word);
  const verb = fill(one(rule.verbs), VERBS);
  if (rule.nonResourceURLs) {
    const path = one(rule.nonResourceURLs).replace(/\*+$/, one(["", "/a", "a"]));
    return { ...who, nonResourceAttributes: { verb, path } };
  }
  const other = one(RESOURCES);
  const [resource, sub = resource === "*" ? (maybe(0.3, "*") ?? "") : ""] = one(rule.resources).split("/");
  const [group, name] = [fill(one(rule.apiGroups), [other.group]), one(rule.resourceNames ?? [...NAMES, ""])];
  const what = { resource: fill(resource, [other.resource]), subresource: fill(sub, [...SUBRESOURCES, "*"]) };
  return { ...who, resourceAttributes: { verb, group, ...what, namespace, name } };
}
