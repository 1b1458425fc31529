// The grants of which a log cannot tell whether they were used.
import { breakDownRule } from "../../authz/rbac/coverage.ts";
import type { Attributes } from "../../model/attributes.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { mergeRules, type UnusedGrant } from "./least-privilege.ts";

/** Whether a use of the verb could be missing from the log. The resource has no group, such as `nodes/metrics`. */
export type IsHidden = (verb: string, resource: string) => boolean;

/** The API server serves none of these, so only a kubelet's review shows their use. */
const KUBELET_ONLY = /^nodes\/(?:metrics|stats|log|spec|configz|healthz|pods|checkpoint)$/;

/** The server logs no check that it makes inside a write. Each row is a write, and the verb and resource of its check. */
const INSIDE_WRITES: readonly (readonly [write: RegExp, verb: string, resource: RegExp])[] = [
  [/^rolebindings\/$/, "bind", /^(?:roles|clusterroles|\*)$/],
  [/^clusterrolebindings\/$/, "bind", /^(?:clusterroles|\*)$/],
  [/^roles\/$/, "escalate", /^(?:roles|\*)$/],
  [/^clusterroles\/$/, "escalate", /^(?:clusterroles|\*)$/],
  [/^certificatesigningrequests\/approval$/, "approve", /^(?:signers|\*)$/],
  [/^certificatesigningrequests\/status$/, "sign", /^(?:signers|\*)$/],
  [/^clustertrustbundles\/$/, "attest", /^(?:signers|\*)$/],
  // Any object that is stored can name an owner.
  [/^(?!\w+reviews\/)[^/]+\/$/, "update", /\/finalizers$/],
];

export function hiddenChecks(requests: readonly Attributes[], hidesReviews: boolean): IsHidden {
  const written = new Set(
    requests.flatMap((each) =>
      each.path === undefined && ["create", "update", "patch"].includes(each.verb)
        ? `${each.resource}/${each.subresource}`
        : [],
    ),
  );
  const made = INSIDE_WRITES.filter(([write]) => [...written].some((each) => write.test(each)));
  return (verb, resource) =>
    (hidesReviews && KUBELET_ONLY.test(resource)) ||
    made.some(([, checked, pattern]) => [checked, "*"].includes(verb) && pattern.test(resource));
}

/** What the log could hide is not called unused. */
export function splitUndetermined(
  grants: readonly UnusedGrant[],
  isHidden: IsHidden,
): { unused: UnusedGrant[]; undetermined: UnusedGrant[] } {
  const hides = ({ verbs, resources }: PolicyRule): boolean => isHidden(verbs?.[0] ?? "", resources?.[0] ?? "");
  const [unused, undetermined]: [UnusedGrant[], UnusedGrant[]] = [[], []];
  for (const grant of grants) {
    const pieces = grant.rules.flatMap((rule) => [...breakDownRule(rule)]);
    const hidden = pieces.filter(hides);
    const rules = hidden.length > 0 ? mergeRules(pieces.filter((piece) => !hides(piece))) : grant.rules;
    if (hidden.length > 0) undetermined.push({ ...grant, rules: mergeRules(hidden), wildcards: [] });
    if (rules.length + grant.wildcards.length > 0) unused.push({ ...grant, rules });
  }
  return { unused, undetermined };
}
