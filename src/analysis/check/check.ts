// Holds a cluster to a team's rules, or without any to those that every cluster should keep.
//
// - rules.ts has the types of the rules and of the answer, and patterns.ts their patterns.
// - ways.ts says who reaches a goal. It tests gains with goals.ts, and searches with way-finder.ts.
// - default-rules.ts has what is reported without rules, and not-followed.ts what an all-clear leaves open.

import type { BlindSpot } from "../../sources/inventory/inventory.ts";
import type { ReachOptions } from "../reach/reach.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";
import { checkDefaultRules } from "./default-rules.ts";
import { findGraveRisks } from "./not-followed.ts";
import { matchesPattern, subjectMatcher } from "./patterns.ts";
import {
  type AcceptedBlindSpot,
  type AccessRules,
  type Allowed,
  type CheckAnswer,
  type Rule,
  SEVERITIES,
  type Violation,
} from "./rules.ts";
import { violationOf } from "./violations.ts";
import { Everybody } from "./ways.ts";

export interface CheckOptions extends Pick<ReachOptions, "apiAudiences"> {
  /** The time by which exceptions end, as a date or in milliseconds. */
  readonly now: Date | number;
}

type HasEnded = (entry: Pick<Allowed, "until">) => boolean;

export function check(model: AccessModel, rules: AccessRules | undefined, options: CheckOptions): CheckAnswer {
  const everybody = new Everybody(model, { apiAudiences: options.apiAudiences, controllers: rules?.controllers });
  return checkEverybody(everybody, rules, options.now);
}

/** For a caller who asks more of the same searches. `everybody` must know the rules' controllers. */
export function checkEverybody(everybody: Everybody, rules: AccessRules | undefined, now: Date | number): CheckAnswer {
  const { model } = everybody.cluster;
  const today = new Date(now).toISOString().slice(0, 10);
  const hasEnded: HasEnded = ({ until }) => until !== undefined && until < today;
  const results = (rules?.rules ?? []).map((rule) => checkRule(everybody, rule, hasEnded));
  // A file that only accepts blind spots or adds controllers must not turn every check off.
  const violations = results.length > 0 ? results.flatMap((each) => each.violations) : checkDefaultRules(everybody);
  const violators = new Set(violations.map(({ subject }) => subjectText(subject)));
  const exceptions = (rules?.rules ?? []).flatMap(({ allowed = [] }) =>
    allowed.flatMap((entry) => (hasEnded(entry) ? [] : subjectMatcher(entry.subject))),
  );
  const isKnown = (subject: Subject): boolean =>
    violators.has(subjectText(subject)) || exceptions.some((covers) => covers(subject));
  return {
    subjects: everybody.subjects.length,
    violations: sortViolations(violations),
    notFollowed: findGraveRisks(everybody.cluster, isKnown),
    ended: results.flatMap(({ ended }) => ended),
    unused: results.flatMap(({ unused }) => unused),
    unmatchedNamespaces: results.flatMap(({ unmatchedNamespaces }) => unmatchedNamespaces),
    ...sortOutBlindSpots(model.inventory.blindSpots, rules?.acceptedBlindSpots ?? [], hasEnded),
  };
}

function checkRule(
  everybody: Everybody,
  rule: Rule,
  hasEnded: HasEnded,
): Pick<CheckAnswer, "violations" | "ended" | "unused" | "unmatchedNamespaces"> {
  const exceptions = (rule.allowed ?? []).map((entry) => ({ entry, covers: subjectMatcher(entry.subject) }));
  const unused = new Set(rule.allowed?.filter((entry) => !hasEnded(entry)));
  const violations = everybody.waysTo(rule.goal, rule.namespaces).flatMap((way): Violation[] => {
    const entries = exceptions.filter(({ covers }) => covers(way.subject)).map(({ entry }) => entry);
    for (const entry of entries) unused.delete(entry);
    if (!entries.every(hasEnded)) return [];
    return [{ ...violationOf(rule, way), ...(entries[0] && { ended: entries[0] }) }];
  });
  const named = (entry: Allowed) => ({ rule: rule.name, ...entry });
  const exists = (pattern: string): boolean =>
    everybody.cluster.namespaces.some((each) => matchesPattern(pattern, each));
  return {
    violations,
    ended: (rule.allowed ?? []).filter(hasEnded).map(named),
    unused: [...unused].map(named),
    unmatchedNamespaces: (rule.namespaces ?? []).flatMap((namespace) =>
      exists(namespace) ? [] : { rule: rule.name, namespace },
    ),
  };
}

function sortViolations(violations: readonly Violation[]): Violation[] {
  const rules = [...new Set(violations.map(({ rule }) => rule))];
  const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
  return violations.toSorted(
    (a, b) =>
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      rules.indexOf(a.rule) - rules.indexOf(b.rule) ||
      a.steps.length - b.steps.length ||
      byText(subjectText(a.subject), subjectText(b.subject)) ||
      byText(a.key, b.key),
  );
}

function sortOutBlindSpots(
  spots: readonly BlindSpot[],
  acceptances: readonly AcceptedBlindSpot[],
  hasEnded: HasEnded,
): Pick<CheckAnswer, "blindSpots" | "acceptedBlindSpots" | "unusedAcceptances"> {
  const counts = (entry: AcceptedBlindSpot, spot: BlindSpot): boolean => !hasEnded(entry) && accepts(entry, spot);
  const isAccepted = (spot: BlindSpot): boolean => acceptances.some((entry) => counts(entry, spot));
  return {
    blindSpots: spots.filter((spot) => !isAccepted(spot)),
    acceptedBlindSpots: spots.filter(isAccepted),
    unusedAcceptances: acceptances.filter((entry) => !spots.some((spot) => counts(entry, spot))),
  };
}

function accepts({ type, file, object }: AcceptedBlindSpot, spot: BlindSpot): boolean {
  const name = spot.object && [spot.object.kind, spot.object.namespace, spot.object.name].filter(Boolean).join("/");
  const matches = (patterns: readonly string[], text: string | undefined): boolean =>
    text !== undefined && patterns.some((pattern) => matchesPattern(pattern, text));
  return (
    type === spot.type &&
    // With --since, a file of the other revision has that revision before a colon.
    (file === undefined || matches([file, `*/${file}`, `*:${file}`], spot.file?.replaceAll("\\", "/"))) &&
    (object === undefined || matches([object], name))
  );
}
