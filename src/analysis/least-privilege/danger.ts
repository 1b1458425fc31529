// The dangerous rights that a user holds and never used, by the table of rights that `reach` goes by.
import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import { distinct, grouped, memoized } from "../../base/collections.ts";
import { type Attributes, type ResourceAttributes, resourceAttributesFor } from "../../model/attributes.ts";
import { resourceId } from "../../model/objects.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { holdsInNamespace } from "../check/goals.ts";
import { dangerousRightsOf, splitResource } from "../reach/rights/granted.ts";
import { CLASSIFIED_RIGHTS } from "../reach/rights/table.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { isConstrainedVerb } from "../shared/constrained-impersonation.ts";
import type { OwnGrant } from "./least-privilege.ts";
import type { IsHidden } from "./undetermined.ts";

/** From the worst down. */
export const SEVERITIES = ["critical", "high", "medium"] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface UnusedRight {
  readonly severity: Severity;
  /** Such as `deployments.apps/scale`, or a path that starts with a slash. */
  readonly resource: string;
  readonly verbs: readonly string[];
  /** "" is the whole cluster. */
  readonly namespace: string;
  /** Absent if it holds for every name. */
  readonly names?: readonly string[];
  /** Set for a right in the whole cluster that was used in these namespaces and in no other. */
  readonly usedOnlyIn?: readonly string[];
}

/** One verb on one resource. */
interface Right {
  readonly resource: string;
  readonly verb: string;
  readonly names?: readonly string[];
  /** Whether it can give others' credentials, more rights or a node. */
  readonly escalates: boolean;
}

/** `reach` follows these too, but only beside a second right or a rare setup. */
const MINOR_STEPS = new Set([
  "configmaps",
  "namespaces",
  "persistentvolumeclaims",
  "pods/log",
  "certificatesigningrequests.certificates.k8s.io",
]);

const STEPS = CLASSIFIED_RIGHTS.filter((right) => right.class === "followed").flatMap(({ resource, verbs }) => {
  const { plural, group, subresource } = splitResource(resource);
  return verbs.map((verb) => ({
    resource,
    verb,
    attributes: resourceAttributesFor(verb, plural, { group, subresource }),
  }));
});

/** Steps come last, so that where a right is listed twice, `distinct` keeps the one that escalates. */
const rightsOf = memoized((rules: readonly PolicyRule[]): Right[] => {
  const risks = dangerousRightsOf(rules).flatMap(({ resource, verbs, names }) =>
    verbs.map((verb) => ({ resource, verb, names, escalates: false })),
  );
  const steps = rules.flatMap((rule) => {
    const names = rule.resourceNames?.length ? rule.resourceNames : undefined;
    return STEPS.filter(({ attributes }) => ruleAllows(rule, { ...attributes, name: names?.[0] ?? "" })).map(
      ({ resource, verb }) => ({ resource, verb, names, escalates: !MINOR_STEPS.has(resource) }),
    );
  });
  return distinct([...risks, ...steps], ({ resource, verb, names }) => JSON.stringify([resource, verb, names]));
});

/** The worst come first. A right that several bindings give is listed once. */
export function unusedDangerousRights(
  model: AccessModel,
  grants: readonly OwnGrant[],
  checks: readonly Attributes[],
  isHidden: IsHidden,
): UnusedRight[] {
  const uses = grouped(checks, (check) => `${check.verb} ${check.path ?? resourceText(check)}`);
  const held = grants.flatMap(({ grant: { binding }, rules }) =>
    rightsOf(rules)
      .filter(({ verb }) => model.hasFeature("ConstrainedImpersonation") || !isConstrainedVerb(verb))
      .filter(({ verb, resource }) => !isHidden(verb, resource.replace(/\.[^/]*/, "")))
      .filter((right) => binding.namespace === "" || isNamespaced(model, right))
      .map((right) => ({ right, namespace: binding.namespace })),
  );
  const keyOf = ({ resource, verb }: Right, namespace: string): string => `${verb} ${resource} ${namespace}`;
  const whole = new Set(held.flatMap(({ right, namespace }) => (right.names ? [] : keyOf(right, namespace))));
  const unused = held
    .filter(({ right, namespace }) => !(right.names && whole.has(keyOf(right, namespace))))
    .filter(({ right, namespace }) => !(namespace && whole.has(keyOf(right, ""))))
    .flatMap(({ right, namespace }) => unusedPart(right, namespace, uses.get(`${right.verb} ${right.resource}`)) ?? []);
  const alike = grouped(distinct(unused), (right) => JSON.stringify({ ...right, verbs: undefined }));
  return Array.from(alike.values(), (rights) => ({
    ...(rights[0] as UnusedRight),
    verbs: rights.flatMap(({ verbs }) => verbs).sort(),
  })).sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

/** Each verb on each resource counts once for each namespace. */
export function countBySeverity(rights: readonly UnusedRight[]): Record<Severity, number> {
  const counts = { critical: 0, high: 0, medium: 0 };
  for (const { severity, verbs } of rights) counts[severity] += verbs.length;
  return counts;
}

function unusedPart(right: Right, namespace: string, checks: readonly Attributes[] = []): UnusedRight | undefined {
  const { resource, verb, escalates } = right;
  const uses = checks
    .map((check) => (check.path === undefined ? check : { namespace: "", name: "" }))
    .filter((use) => namespace === "" || use.namespace === namespace);
  const names = right.names?.filter((name) => !uses.some((use) => use.name === name));
  const found = { resource, verbs: [verb], namespace, names };
  if (names ? names.length > 0 : uses.length === 0) {
    const isWide = !names && (namespace === "" || namespace === "kube-system");
    return { severity: !escalates ? "medium" : isWide ? "critical" : "high", ...found };
  }
  if (!escalates || names || namespace !== "" || uses.some((use) => use.namespace === "")) return undefined;
  return { severity: "high", ...found, usedOnlyIn: distinct(uses.map((use) => use.namespace)).sort() };
}

/** Whether a RoleBinding can give the right. */
function isNamespaced(model: AccessModel, { resource, verb }: Right): boolean {
  if (resource.startsWith("/")) return false;
  const { plural, group, subresource } = splitResource(resource);
  if (verb.startsWith("impersonate")) return plural === "serviceaccounts";
  return plural !== "signers" && holdsInNamespace(model, verb, group, `${plural}/${subresource}`);
}

function resourceText({ group, resource, subresource }: ResourceAttributes): string {
  return resourceId(group, resource) + (subresource && `/${subresource}`);
}
