// The suggested edits as the explorer offers them to be ticked, and what is left of the violations after some of them.
import type { RbacEvidence } from "../../authz/evidence.ts";
import { distinct } from "../../base/collections.ts";
import { equalJson } from "../../base/json.ts";
import { shortId } from "../../base/text.ts";
import type { CheckAnswer, HeldRisk, RuleException, Violation } from "../check/rules.ts";
import { findCandidates } from "../check/suggest/candidates.ts";
import { mergeEdits } from "../check/suggest/edits.ts";
import { Harm } from "../check/suggest/harm.ts";
import type { Effect, PlacedEdit, Suggestions } from "../check/suggest/suggest.ts";
import type { AccessModel } from "../shared/access-model.ts";

/** `ends` and `takesAllowed` are what it is proved to do alone. They are empty if it was only tried with others. */
export interface OfferedEdit extends PlacedEdit, Omit<Effect, "breaks"> {
  /** The same for the same edit, so that a link can name it. */
  readonly id: string;
  /** It is one of the edits that are suggested together. */
  readonly inSet: boolean;
}

export interface Comparison {
  /** `isNew` if it was not listed before, as a group's member is not while the whole group breaks the rule. */
  readonly remaining: readonly { violation: Violation; isNew: boolean; hasOtherWay: boolean }[];
  readonly ended: readonly Violation[];
  /** The exceptions whose subjects lose what the rules allow them. */
  readonly takesAllowed: readonly RuleException[];
  /** The grave rights that subjects keep although their violations end. */
  readonly notFollowed: readonly HeldRisk[];
}

/** The set comes first, and then the other single edits, the best first. */
export function offeredEdits(model: AccessModel, { ranked, set }: Suggestions): OfferedEdit[] {
  const idOf = ({ edit }: PlacedEdit): string => shortId(JSON.stringify(edit));
  const inSet = new Set(set.edits.map(idOf));
  const effects = new Map(ranked.map((each) => [idOf(each), each]));
  const harm = new Harm(model, []);
  return distinct([...set.edits, ...ranked], idOf).map((placed) => {
    const [{ edit, text, origin }, id] = [placed, idOf(placed)];
    const { ends = [], takesAllowed = [] } = effects.get(id) ?? (inSet.size === 1 ? set : {});
    return { id, edit, text, origin, inSet: inSet.has(id), ends, takesAllowed, refusesPods: harm.refusedPods(edit) };
  });
}

/** A rule that went through JSON is a copy, and only the role's own has a line and an index to be edited at. */
export function withOwnRules(model: AccessModel, violation: Violation): Violation {
  const linked = <T extends RbacEvidence>(evidence: T): T => {
    const { rules = [] } = model.rbac.effectiveRules(evidence.role) ?? {};
    const own = rules.includes(evidence.rule) ? undefined : rules.find((rule) => equalJson(rule, evidence.rule));
    return own ? { ...evidence, rule: own } : evidence;
  };
  return {
    ...violation,
    steps: violation.steps.map((step) => ({
      ...step,
      needs: step.needs.map((need) =>
        need.evidence.by === "rbac" ? { ...need, evidence: linked(need.evidence) } : need,
      ),
    })),
    paths: violation.paths.map((path) => (path.by === "rbac" ? linked(path) : path)),
  };
}

/** An edit that ends the violation alone, or lies on its way in the `edited` model. Those of the set do the least harm. */
export function editAgainst(
  violation: Violation,
  offered: readonly OfferedEdit[],
  { original, edited }: { original: AccessModel; edited: AccessModel },
): OfferedEdit | undefined {
  const onWay = findCandidates(original, edited, [violation]);
  const endsIt = ({ ends }: OfferedEdit): boolean => ends.includes(violation.key);
  const cutsIt = ({ edit }: OfferedEdit): boolean => onWay.some((other) => mergeEdits([edit, other.edit]).length === 1);
  const set = offered.filter(({ inSet }) => inSet);
  return set.find(endsIt) ?? set.find(cutsIt) ?? offered.find(endsIt) ?? offered.find(cutsIt);
}

export function compareChecks(before: CheckAnswer, after: CheckAnswer): Comparison {
  const wayOf = ({ steps, paths }: Violation): string =>
    JSON.stringify([steps, paths], (key, value) => (key === "rule" || key === "origins" ? undefined : value));
  const earlier = new Map(before.violations.map((violation) => [violation.key, violation]));
  const left = new Set(after.violations.map(({ key }) => key));
  return {
    remaining: after.violations.map((violation) => {
      const old = earlier.get(violation.key) ?? violation;
      const hasOtherWay = old !== violation && wayOf(old) !== wayOf(violation);
      return { violation, isNew: !earlier.has(violation.key), hasOtherWay };
    }),
    ended: before.violations.filter(({ key }) => !left.has(key)),
    takesAllowed: added(before.unused, after.unused),
    notFollowed: added(before.notFollowed, after.notFollowed),
  };
}

function added<T>(before: readonly T[], after: readonly T[]): T[] {
  const known = new Set(before.map((each) => JSON.stringify(each)));
  return after.filter((each) => !known.has(JSON.stringify(each)));
}
