// The dangerous rights that a role's rules give, whoever holds them.
import { ruleAllows } from "../../../authz/rbac/rule-matching.ts";
import { memoized } from "../../../base/collections.ts";
import { resourceAttributesFor } from "../../../model/attributes.ts";
import { resourceId } from "../../../model/objects.ts";
import type { PolicyRule } from "../../../model/types/rbac.ts";
import type { RiskKind } from "./risks.ts";
import { CLASSIFIED_RIGHTS, DEBUG_PATHS } from "./table.ts";

export interface GrantedRight {
  readonly risk: RiskKind;
  /** Such as `deployments.apps/scale`, or a path that starts with a slash. */
  readonly resource: string;
  readonly verbs: readonly string[];
  /** Absent if it holds for every name. */
  readonly names?: readonly string[];
}

const READ_VERBS = ["get", "list", "watch"];
const WRITE_VERBS = ["create", "patch", "update", "delete", "deletecollection"];
const EXTRAS = "userextras.authentication.k8s.io";

const DANGEROUS = CLASSIFIED_RIGHTS.flatMap(({ class: risk, resource, verbs }) =>
  risk === "followed" || risk === "harmless" ? [] : { risk, resource, verbs, parts: splitResource(resource) },
);
const BUILT_IN = CLASSIFIED_RIGHTS.map(({ resource }) => splitResource(resource));
const BUILT_IN_GROUPS = new Set(BUILT_IN.map(({ group }) => group));
const BUILT_IN_PLURALS = new Set(BUILT_IN.map(({ plural }) => plural));

export function splitResource(text: string): { plural: string; group: string; subresource: string } {
  const [, plural = "", group = "", subresource = ""] = /^([^./]*)\.?([^/]*)\/?(.*)$/s.exec(text) ?? [];
  return { plural, group, subresource };
}

/** Each role is gone through once, however many searches meet it. */
export const dangerousRightsOf = memoized((rules: readonly PolicyRule[]): GrantedRight[] =>
  rules.flatMap((rule) => [...builtInRights(rule), ...customRights(rule), ...pathRights(rule)]),
);

function builtInRights(rule: PolicyRule): GrantedRight[] {
  const names = namesOf(rule);
  // The key of an extra is asked about as a subresource, and can be any text.
  const extras = (rule.resources ?? []).filter((entry) => entry.startsWith("userextras/"));
  return DANGEROUS.flatMap(({ risk, resource, verbs, parts: { plural, group, subresource } }) =>
    [subresource, ...(resource === EXTRAS ? extras.map((entry) => splitResource(entry).subresource) : [])].flatMap(
      (part) => {
        const rest = { group, subresource: part, name: names?.[0] ?? "" };
        const allowed = verbs.filter((verb) => ruleAllows(rule, resourceAttributesFor(verb, plural, rest)));
        const text = part === subresource ? resource : `${resource}/${part}`;
        return allowed.length > 0 ? { risk, resource: text, verbs: allowed, names } : [];
      },
    ),
  );
}

/** Nothing is known of a custom resource, so every verb but reading counts, such as OpenShift's `use`. */
function customRights(rule: PolicyRule): GrantedRight[] {
  const written = (rule.verbs ?? []).flatMap((verb) => (verb === "*" ? WRITE_VERBS : verb));
  const verbs = [...new Set(written)].filter(
    (verb) => !READ_VERBS.includes(verb) && !verb.startsWith("impersonate-on:"),
  );
  if (verbs.length === 0) return [];
  return (rule.apiGroups ?? []).flatMap((group) =>
    (rule.resources ?? []).flatMap((entry): GrantedRight[] => {
      const { plural, subresource } = splitResource(entry);
      // The group of a CRD has a dot.
      const isCustom =
        group === "*" ? !BUILT_IN_PLURALS.has(plural) : group.includes(".") && !BUILT_IN_GROUPS.has(group);
      const resource = resourceId(group, plural) + (subresource && `/${subresource}`);
      return isCustom ? [{ risk: "custom-resources", resource, verbs, names: namesOf(rule) }] : [];
    }),
  );
}

function pathRights(rule: PolicyRule): GrantedRight[] {
  return DEBUG_PATHS.filter((request) => ruleAllows(rule, request)).map(({ verb, path }) => {
    return { risk: "server-debug", resource: path, verbs: [verb] };
  });
}

function namesOf({ resourceNames }: PolicyRule): readonly string[] | undefined {
  return resourceNames?.length ? resourceNames : undefined;
}
