// What `check` reports without rules: who can become cluster-admin without being bound to it, and what is dangerous
// and given to everybody.

import type { Evidence, RbacEvidence } from "../../authz/evidence.ts";
import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import { distinct, grouped } from "../../base/collections.ts";
import { resourceAttributesFor } from "../../model/attributes.ts";
import { resourceId } from "../../model/objects.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import { READ_VERBS } from "../reach/move.ts";
import { splitResource } from "../reach/rights/granted.ts";
import { findNotFollowed } from "../reach/rights/index.ts";
import { CLASSIFIED_RIGHTS } from "../reach/rights/table.ts";
import { isClusterAdmin, Search, startAs } from "../reach/search.ts";
import { STEP_LABELS } from "../reach/text.ts";
import { rulePath, rulesOfGrant } from "../shared/paths.ts";
import { type Subject, subjectArgument, subjectOf, subjectText } from "../shared/subjects.ts";
import { isUnchangedRule } from "./built-in.ts";
import { holdsInNamespace } from "./goals.ts";
import type { Violation } from "./rules.ts";
import { describeSubject, EVERYBODY, violationOf } from "./violations.ts";
import type { Everybody } from "./ways.ts";

const BECOMES_ADMIN = "becomes-cluster-admin";
const OPEN_TO_EVERYBODY = "open-to-everybody";

export function checkDefaultRules(everybody: Everybody): Violation[] {
  const ways = everybody.waysTo("cluster-admin");
  const isEverybody = (subject: Subject): boolean => EVERYBODY.has(subjectText(subject));
  const admins = ways
    .filter(({ subject, steps }) => steps.length > 0 || isEverybody(subject))
    .map((way) =>
      violationOf({ name: isEverybody(way.subject) ? OPEN_TO_EVERYBODY : BECOMES_ADMIN, goal: "cluster-admin" }, way),
    );
  const others = everybody.subjects.filter(
    (each) => isEverybody(each) && !ways.some(({ subject }) => subject === each),
  );
  return [...admins, ...others.flatMap((subject) => dangerousRules(everybody.cluster, subject))];
}

interface DangerousRight {
  readonly evidence: Evidence | { readonly by: "step" | "gain" };
  readonly verbs: readonly string[];
  /** Such as `deployments.apps/scale`, or a path. */
  readonly resource: string;
  /** Follows "can". */
  readonly allows?: string;
  readonly isFollowed: boolean;
}

/** One violation for each rule of a role that somebody has bound to the subject itself. */
function dangerousRules(cluster: ClusterIndex, subject: Subject): Violation[] {
  const { model } = cluster;
  const added = [...rightsInUse(cluster, subject), ...rightsInWaiting(cluster, subject)].filter(
    (right): right is DangerousRight & { evidence: RbacEvidence } =>
      right.evidence.by === "rbac" &&
      subjectText(subjectOf(right.evidence.subject)) === subjectText(subject) &&
      !isUnchangedRule(model, right.evidence),
  );
  const byRule = grouped(added, ({ evidence: { binding, rule } }) => JSON.stringify([binding.namespace, rule]));
  const violations = [...byRule.values()].map((rights): Violation => {
    const { binding, subject: written, role, rule } = (rights[0] as (typeof added)[number]).evidence;
    const verbs = unique(rights.flatMap((right) => right.verbs));
    const resources = unique(rights.map(({ resource }) => resource));
    const allows = unique(rights.flatMap((right) => right.allows ?? []));
    const place = binding.namespace && ` in ${binding.namespace}`;
    const names = rule.resourceNames?.length ? ` named ${rule.resourceNames.join(", ")}` : "";
    const what = `${verbs.join(", ")} on ${resources.join(", ")}${names}${place}`;
    const parts = resources.map((each) => (each.startsWith("/") ? { group: "", name: each } : inRuleForm(each)));
    return {
      key: `${OPEN_TO_EVERYBODY} ${subjectArgument(subject)} ${what}`,
      rule: OPEN_TO_EVERYBODY,
      goal: {
        verbs,
        apiGroups: unique(parts.map(({ group }) => group)),
        resources: unique(parts.map(({ name }) => name)),
      },
      ...(binding.namespace && { namespaces: [binding.namespace] }),
      severity: rights.some(({ isFollowed }) => isFollowed) ? "high" : "medium",
      message: `${describeSubject(subject)} has ${what}${allows.length > 0 ? `, and so can ${allows.join("; ")}` : ""}`,
      subject,
      steps: [],
      paths: [rulePath(model, { binding, subject: written, role }, rule)],
    };
  });
  return distinct(violations, ({ key }) => key);
}

/** The rights that some step of the subject uses, and the dangerous ones that no step follows. */
function* rightsInUse(cluster: ClusterIndex, subject: Subject): Iterable<DangerousRight> {
  const search = new Search(cluster, startAs([subject]), { isGoal: (gain) => isClusterAdmin(cluster.model, gain) });
  // Before any step, so that what others' rights make redundant is still seen.
  for (const { allows, rights } of findNotFollowed(search.state))
    for (const { evidence, verbs, resource } of rights) yield { evidence, verbs, resource, allows, isFollowed: false };
  for (const step of search.run().steps) {
    if (search.auxiliary.has(step)) continue;
    for (const { evidence, action } of step.needs) {
      const resource = resourceId(action.group, action.resource) + (action.subresource && `/${action.subresource}`);
      yield { evidence, verbs: [action.verb], resource, allows: STEP_LABELS[step.kind], isFollowed: true };
    }
  }
}

/** The rights that make a step as soon as there is something to use them on, such as a token for an account to come. */
const STEP_RIGHTS = CLASSIFIED_RIGHTS.flatMap(({ class: kind, resource, verbs }) => {
  const isConditional = (verb: string): boolean =>
    CLASSIFIED_RIGHTS.some((row) => row.resource === resource && row.class !== "followed" && row.verbs.includes(verb));
  const isPlainRead = (verb: string): boolean => READ_VERBS.includes(verb) && !/^secrets$|\//.test(resource);
  return kind === "followed" ? { resource, verbs: verbs.filter((v) => !isConditional(v) && !isPlainRead(v)) } : [];
});

function* rightsInWaiting({ model }: ClusterIndex, subject: Subject): Iterable<DangerousRight> {
  for (const grant of model.rbac.allGrants()) {
    if (subjectText(subjectOf(grant.subject)) !== subjectText(subject)) continue;
    for (const rule of rulesOfGrant(model, grant)) {
      for (const { resource, verbs: all } of STEP_RIGHTS) {
        const { plural, group, subresource } = splitResource(resource);
        const verbs = all.filter(
          (verb) =>
            ruleAllows(
              rule,
              resourceAttributesFor(verb, plural, { group, subresource, name: rule.resourceNames?.[0] ?? "" }),
            ) &&
            (grant.binding.namespace === "" || holdsInNamespace(model, verb, group, inRuleForm(resource).name)),
        );
        if (verbs.length > 0) yield { evidence: { by: "rbac", ...grant, rule }, verbs, resource, isFollowed: true };
      }
    }
  }
}

function inRuleForm(resource: string): { group: string; name: string } {
  const { plural, group, subresource } = splitResource(resource);
  return { group, name: plural + (subresource && `/${subresource}`) };
}

function unique(words: readonly string[]): string[] {
  return [...new Set(words)].sort();
}
