// Prints generated roles and unused grants, as text for people and as YAML for kubectl.
import type { UnusedGrant } from "../../analysis/least-privilege/least-privilege.ts";
import { objectText, ruleText } from "../../analysis/shared/rule-text.ts";
import type { ScopedRule } from "../../analysis/shared/scoped-rules.ts";
import { distinct } from "../../base/collections.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { toYaml } from "../../wire/yaml-text.ts";
import { type Line, plainText } from "../shared/report.ts";
import { printable, printText } from "../shared/terminal.ts";
import { basisLines, type RootAnswer, rootName } from "./each-root.ts";

const MAX_NAMES_SHOWN = 4;

/** One stream of YAML is applied to one cluster, so the roots must need the same roles. */
export function printRoles<A>(
  roots: readonly RootAnswer<A>[],
  rolesOf: (answer: A) => readonly KubeObject[],
  comments: readonly string[],
): void {
  const [roles = [], other] = distinct(roots.map(({ answer }) => rolesOf(answer)));
  if (other)
    throw new UsageError(`the roots need different roles; pick one with --root: ${roots.map(rootName).join(", ")}`);
  printText(manifestsText([...comments, "", ...basisLines(roots).map(plainText)], roles));
}

export function manifestsText(comments: readonly string[], objects: readonly KubeObject[]): string {
  const head = comments.map((comment) => `${`# ${printable(comment)}`.trimEnd()}\n`).join("");
  return head + objects.map((object) => `---\n${toYaml(object)}`).join("");
}

export function grantText({ binding, subject, role }: UnusedGrant): string {
  const shared = subject.kind === "Group" ? `, shared with the group ${subject.name}` : "";
  return `${objectText(role)} through ${objectText(binding)}${shared}`;
}

/** `used` names the part of a wildcard that was needed. */
export function unusedRuleLines({ rules, wildcards }: UnusedGrant, used: string): string[] {
  return [
    ...rules.map((rule) => `    ${shortRuleText(rule)}`),
    ...wildcards.map((rule) => `    ${shortRuleText(rule)}, apart from ${used}`),
  ];
}

/** The permissions must be in the order of their namespaces. */
export function permissionLines(permissions: readonly ScopedRule[]): Line[] {
  return permissions.flatMap(({ namespace, rule }, index): Line[] => {
    const scope: Line = { text: namespace ? `  in namespace ${namespace}` : "  cluster-wide", style: "faint" };
    return [...(permissions[index - 1]?.namespace === namespace ? [] : [scope]), `    ${shortRuleText(rule)}`];
  });
}

function shortRuleText(rule: PolicyRule): string {
  if (rule.nonResourceURLs) return `${rule.verbs?.join(", ")} on URL ${rule.nonResourceURLs.join(", ")}`;
  const more = (rule.resourceNames?.length ?? 0) - MAX_NAMES_SHOWN;
  if (more < 2) return ruleText(rule);
  return `${ruleText({ ...rule, resourceNames: rule.resourceNames?.slice(0, MAX_NAMES_SHOWN) })} and ${more} more`;
}
