// Whether some rules grant all that others do. A star in a wanted rule is an ordinary word, so only a star covers it.
import { type Attributes, resourceAction } from "../../model/attributes.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { ruleAllows } from "./rule-matching.ts";

const COST_OF_A_PIECE = 200;

/** The single grants of `wanted` that no rule of `held` makes, each as a rule of its own. */
export function* uncovered(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): Iterable<PolicyRule> {
  // A rule for the name "" matches a request without a name, and still grants less than a rule without names.
  const heldForAnyName = held.filter((rule) => !rule.resourceNames?.length);
  for (const rule of notHeldAsWritten(held, wanted)) {
    for (const piece of piecesOf(rule)) {
      const action = actionOf(piece);
      if (!(piece.resourceNames ? held : heldForAnyName).some((each) => ruleAllows(each, action))) yield piece;
    }
  }
}

/** About how many words `uncovered` compares at most. */
export function coverageCost(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): number {
  const words = held.reduce(
    (sum, rule) => sum + Object.values(rule).reduce((each, list) => each + (list?.length ?? 0), 0),
    0,
  );
  return pieceCount(notHeldAsWritten(held, wanted)) * (words + COST_OF_A_PIECE);
}

/** Whoever binds a role that they hold themselves then pays for its rules, and not for their pieces. */
function notHeldAsWritten(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): PolicyRule[] {
  const written = new Set(held.map((rule) => JSON.stringify(rule)));
  return wanted.filter((rule) => !written.has(JSON.stringify(rule)));
}

function pieceCount(rules: readonly PolicyRule[]): number {
  return rules.reduce((sum, { verbs, apiGroups = [], resources = [], resourceNames, nonResourceURLs = [] }) => {
    const targets = apiGroups.length * resources.length * (resourceNames?.length || 1) + nonResourceURLs.length;
    return sum + (verbs?.length ?? 0) * targets;
  }, 0);
}

/** A rule taken apart into rules with one verb, and one URL or one group, resource and at most one name. */
export function* piecesOf({
  verbs,
  apiGroups = [],
  resources = [],
  resourceNames,
  nonResourceURLs = [],
}: PolicyRule): Iterable<PolicyRule> {
  if (!verbs?.length) return;
  for (const group of apiGroups) {
    for (const resource of resources) {
      for (const verb of verbs) {
        const piece = { verbs: [verb], apiGroups: [group], resources: [resource] };
        if (!resourceNames?.length) yield piece;
        for (const name of resourceNames ?? []) yield { ...piece, resourceNames: [name] };
      }
    }
  }
  for (const url of nonResourceURLs) for (const verb of verbs) yield { verbs: [verb], nonResourceURLs: [url] };
}

function actionOf({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule): Attributes {
  const [verb = "", path, target = ""] = [verbs?.[0], nonResourceURLs?.[0], resources?.[0]];
  if (path !== undefined) return { verb, path };
  const [, resource = target, subresource = ""] = /^([^/]*)\/(.+)$/s.exec(target) ?? [];
  return resourceAction(verb, resource, { group: apiGroups?.[0] ?? "", subresource, name: resourceNames?.[0] ?? "" });
}

/** A single grant in words, such as `get deployments.apps/scale named "web"`. */
export function pieceText(piece: PolicyRule): string {
  const action = actionOf(piece);
  if (action.path !== undefined) return `${action.verb} ${action.path}`;
  const { verb, group, resource, subresource, name } = action;
  const target = `${resource}${group && `.${group}`}${subresource && `/${subresource}`}`;
  return `${verb} ${target}${piece.resourceNames ? ` named ${JSON.stringify(name)}` : ""}`;
}
