// Whether a policy or a binding applies to a request, whatever the attacker chooses. The rules are matched by the
// admission plug-in's own functions.
import { matchesGroupVersion, matchesIgnoringVersion } from "../../../admission/shared/matching.ts";
import { own } from "../../../base/json.ts";
import { type LabelSelector, matchesRequirement, requirementsOf } from "../../../model/selectors.ts";
import type { AdmissionRule, MatchResources } from "../../../model/types/admission.ts";
import type { KnownLabels, KnownRequest } from "./request.ts";
import type { WrittenResource } from "./write.ts";

/** No object has this name, so only a rule without names matches it. */
const OTHER_NAME = "%/other";

/** Whether some rule takes the operation on the resource, for some name. */
export function concerns({ resourceRules = [] }: MatchResources, operation: string, target: WrittenResource): boolean {
  return resourceRules.some((rule) => mayMatch(rule, operation, target, undefined));
}

export function surelyMatches(match: MatchResources, request: KnownRequest): boolean {
  const { resourceRules = [], excludeResourceRules = [], objectSelector = {}, namespaceSelector = {} } = match;
  const { write, target, name } = request;
  if (excludeResourceRules.some((rule) => mayMatch(rule, write.operation, target, name))) return false;
  if (resourceRules.length > 0 && !matchesEveryVersion(match, request)) return false;
  const namespace = request.namespaceLabels();
  if (namespace && !surelySelects(namespaceSelector, namespace)) return false;
  return (
    requirementsOf(objectSelector).length === 0 ||
    request.objectLabels().some((labels) => surelySelects(objectSelector, labels))
  );
}

function mayMatch(rule: AdmissionRule, operation: string, target: WrittenResource, name: string | undefined): boolean {
  const versions = target.versions.length > 0 ? target.versions : (rule.apiVersions ?? []);
  const picked = name ?? rule.resourceNames?.[0] ?? OTHER_NAME;
  return versions.some((version) => matchesRule(rule, operation, target, picked, version));
}

/** The attacker picks the version. Where the served ones are not known, only a rule for all versions is sure. */
function matchesEveryVersion(
  { resourceRules = [], matchPolicy }: MatchResources,
  { write, target, name = OTHER_NAME }: KnownRequest,
): boolean {
  const versions = target.versions.length > 0 ? target.versions : ["*"];
  const matches = (version: string): boolean =>
    resourceRules.some((rule) => matchesRule(rule, write.operation, target, name, version));
  return matchPolicy === "Exact" ? versions.every(matches) : versions.some(matches);
}

function matchesRule(
  rule: AdmissionRule,
  operation: string,
  target: WrittenResource,
  name: string,
  version: string,
): boolean {
  const { group, resource, namespaced, subresource } = target;
  const address = { group, version, resource, namespaced };
  return matchesGroupVersion(rule, address) && matchesIgnoringVersion(rule, { operation, address, subresource, name });
}

function surelySelects(selector: LabelSelector, { labels, complete, absent }: KnownLabels): boolean {
  return requirementsOf(selector).every((requirement) => {
    const value = own(labels, requirement.key);
    return (
      (complete || value !== undefined || absent?.includes(requirement.key)) && matchesRequirement(requirement, value)
    );
  });
}
