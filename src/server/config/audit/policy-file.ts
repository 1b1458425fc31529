// Reads --audit-policy-file.
// Upstream: k8s.io/apiserver/pkg/audit/policy/reader.go.
import { type AuditRule, type GroupResources, LEVELS, STAGES, type Stage } from "../../../audit/policy.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import { readConfigFile } from "../config-file.ts";
import type { ConfigSection } from "../config-section.ts";

const OMIT_FIELDS = ["omitStages", "omitManagedFields"];
const FORMAT = { kind: "Policy", apiVersions: ["audit.k8s.io/v1"], fields: ["metadata", "rules", ...OMIT_FIELDS] };
const RULE_FIELDS = [
  "level",
  "users",
  "userGroups",
  "verbs",
  "resources",
  "namespaces",
  "nonResourceURLs",
  ...OMIT_FIELDS,
];

export function readAuditPolicy(path: string): AuditRule[] {
  const policy = readConfigFile(path, FORMAT);
  const omitStages = parseOmitStages(policy);
  const omitManagedFields = policy.flag("omitManagedFields") ?? false;
  const rules = policy.sections("rules", RULE_FIELDS);
  if (rules.length === 0) throw policy.problem("rules", "needs at least one rule");
  return rules.map((rule) => ({
    level: rule.oneOf("level", LEVELS),
    users: rule.texts("users"),
    userGroups: rule.texts("userGroups"),
    verbs: rule.texts("verbs"),
    ...parseRuleScope(rule),
    omitStages: [...omitStages, ...parseOmitStages(rule)],
    omitManagedFields: rule.flag("omitManagedFields") ?? omitManagedFields,
  }));
}

function parseOmitStages(section: ConfigSection): Stage[] {
  return section.texts("omitStages").map((text, index) => {
    const stage = STAGES.find((each) => each === text);
    if (!stage) throw section.problem(`omitStages[${index}]`, `must be one of ${STAGES.join(", ")}`);
    return stage;
  });
}

function parseRuleScope(rule: ConfigSection): Pick<AuditRule, "namespaces" | "resources" | "nonResourceURLs"> {
  const namespaces = rule.texts("namespaces");
  const resources = rule.sections("resources", ["group", "resources", "resourceNames"]).map(parseGroupResources);
  const nonResourceURLs = rule.texts("nonResourceURLs");
  const bad = nonResourceURLs.findIndex((url) => !/^(\*|\/[^*]*\*?)$/.test(url));
  if (bad >= 0) throw rule.problem(`nonResourceURLs[${bad}]`, "must start with /, and can have a * only at its end");
  if (nonResourceURLs.length > 0 && namespaces.length + resources.length > 0)
    throw rule.problem("nonResourceURLs", "cannot be combined with resources or namespaces: make two rules");
  return { namespaces, resources, nonResourceURLs };
}

function parseGroupResources(section: ConfigSection): GroupResources {
  const group = section.text("group") ?? "";
  if (group && dnsSubdomain(group))
    throw section.problem("group", 'must be the name of one API group, without a version, or "" for the core group');
  const resources = section.texts("resources");
  const resourceNames = section.texts("resourceNames");
  if (resourceNames.length > 0 && resources.length === 0) throw section.problem("resourceNames", "needs resources");
  return { group, resources, resourceNames };
}
