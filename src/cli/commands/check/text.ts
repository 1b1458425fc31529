// The answer of `check` for a terminal: each violation with its way, then the edits, and what the answer rests on.
import type { Effect, PlacedEdit, Suggestions } from "../../../analysis/check/suggest/suggest.ts";
import type { Step } from "../../../analysis/reach/steps.ts";
import { gainText, STEP_LABELS } from "../../../analysis/reach/text.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { placedActionText } from "../../../analysis/shared/question.ts";
import { objectText } from "../../../analysis/shared/rule-text.ts";
import { counted, firstFew } from "../../../base/phrases.ts";
import { withCauses } from "../../questions/blind-spots.ts";
import { acrossRoots, basisLines, rootList, rootName } from "../../questions/each-root.ts";
import { evidenceLines, indented, needLines, proofLine, withOrigin } from "../../questions/evidence-lines.ts";
import type { Line } from "../../shared/report.ts";
import { type CheckedRoot, omissionTexts, type Report, type ReportedViolation, verdictText } from "./report.ts";

const MAX_PATHS_SHOWN = 3;
const MAX_NAMED = 5;

export function* checkLines(report: Report): Iterable<Line> {
  const { roots, violations, notices, isInDoubt } = report;
  yield { text: verdictText(report), style: violations.length > 0 ? "bad" : isInDoubt ? "caution" : "good" };
  for (const each of violations) {
    const { severity, rule, message } = each.violation;
    const where = each.roots ? ` (in ${rootList(each.roots)})` : "";
    yield* ["", [{ text: severity, style: "bad" }, ` ${rule}: `, { text: message, style: "strong" }, where]] as Line[];
    yield* indented(wayLines(each));
  }
  for (const root of roots.filter(({ answer }) => answer.suggestions && answer.violations.length > 0)) {
    if (roots.length > 1) yield* ["", { text: `Root ${rootName(root)}`, style: "strong" }] as Line[];
    yield* ["", ...suggestionLines(root)];
  }
  if (notices.length > 0) yield* ["", { text: "In the rules:", style: "caution" }] as Line[];
  for (const { file, line, message } of notices) yield `  ${file}:${line}: ${message}`;
  const spots = acrossRoots(roots, ({ model, answer }) =>
    withCauses({ blindSpots: answer.blindSpots, problems: model.inventory.problems }),
  );
  yield* ["", ...omissionTexts(report), ...basisLines(roots, blindSpotHeading(report), spots)];
}

export function blindSpotHeading({ since, blindSpots }: Report): string | undefined {
  return since && `${counted(blindSpots.length, "new or changed blind spot")} could change this answer:`;
}

/** Every line starts with our own words. */
export function wayLines({ model, violation: { steps, paths, ended } }: ReportedViolation): Line[] {
  const grants = paths.slice(0, MAX_PATHS_SHOWN).flatMap((path) => evidenceLines(model, path));
  const more =
    paths.length > MAX_PATHS_SHOWN ? [`and ${counted(paths.length - MAX_PATHS_SHOWN, "further grant")}`] : [];
  const lastly = steps.length > 0 && grants.length > 0 ? ["That identity has it by", ...indented(grants, 3)] : grants;
  return [
    ...(ended ? [{ text: `Its exception ended on ${ended.until}.`, style: "caution" } as const] : []),
    ...steps.flatMap((step) => stepLines(model, step)),
    ...lastly,
    ...more,
  ];
}

function stepLines(model: AccessModel, step: Step): Line[] {
  const { id, kind, gain, through } = step;
  const details: Line[] = [
    ...(through ? [withOrigin(`through ${objectText(through)}`, model.find(through)?.origin)] : []),
    ...needLines(model, step),
    proofLine(step),
  ];
  return [`${id}. ${STEP_LABELS[kind]} → ${gainText(gain)}`, ...indented(details, 3)];
}

/** For a root that has violations and suggestions. Every line starts with our own words. */
export function* suggestionLines({ answer: { violations, suggestions } }: CheckedRoot): Iterable<Line> {
  const { ranked, set, timedOut } = suggestions as Suggestions;
  if (ranked.length > 0)
    yield { text: "Single edits, each proved by asking again; those that may do harm come last:", style: "strong" };
  for (const each of ranked) {
    yield* indented([[`ends ${each.ends.length} of ${violations.length}: `, ...placed(each)]]);
    yield* indented(harmLines(each), 4);
  }
  if (set.edits.length > 0) {
    const ends = set.remaining.length === 0 ? "every violation" : `${set.ends.length} of ${violations.length}`;
    const title = set.edits.length === 1 ? "This edit ends" : `Together, these ${set.edits.length} edits end`;
    if (ranked.length > 0) yield "";
    yield { text: `${title} ${ends}:`, style: "strong" };
    yield* indented([...set.edits.map(placed), ...indented(harmLines(set))]);
  }
  const remaining = new Set(set.remaining);
  if (remaining.size > 0) yield { text: "No edit was found that ends these:", style: "caution" };
  for (const { key, rule, message } of violations) if (remaining.has(key)) yield `  of ${rule}: ${message}`;
  if (timedOut) yield { text: "Not every edit was tried in the time; --suggest-timeout gives more.", style: "caution" };
}

function placed({ text, origin }: PlacedEdit): ReturnType<typeof withOrigin> {
  return withOrigin(text, origin);
}

function harmLines({ breaks, refusesPods, takesAllowed }: Effect): Line[] {
  const requests = breaks.map(({ user, action }) => `${user.username}: ${placedActionText(action)}`);
  const harms = [
    ["breaks requests in the log", [...new Set(requests)]],
    ["Pod Security would then refuse", refusesPods.map(objectText)],
    ["also takes what the rules allow from", [...new Set(takesAllowed.map(({ subject }) => subject))]],
  ] as const;
  return harms.flatMap(([what, names]): Line[] =>
    names.length > 0 ? [{ text: `! ${what}: ${firstFew(names, MAX_NAMED, "; ")}`, style: "caution" }] : [],
  );
}
