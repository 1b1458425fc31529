// A diff as lines for a terminal.
import type { AccessChange } from "../../../analysis/diff/change.ts";
import type { Comparison } from "../../../analysis/diff/comparison.ts";
import { blindSpotLines } from "../../questions/blind-spots.ts";
import { type Line, originText, type Span } from "../../shared/report.ts";
import {
  basisSentences,
  exceptionTexts,
  grantSteps,
  groupBlindSpots,
  groupBySubject,
  inRootsText,
  MAX_WAYS_SHOWN,
  permissionText,
  sourceOf,
  stepText,
  summary,
  unchangedText,
  wayHeading,
} from "./changes.ts";

export function* diffLines(comparison: Comparison): Iterable<Line> {
  for (const way of comparison.opened.slice(0, MAX_WAYS_SHOWN)) {
    yield [{ text: wayHeading(way), style: "bad" }, inRootsText(way.roots ?? [])];
    for (const step of way.steps) yield [`  ${stepText(step)}`, aside(originText(step.origin))];
    yield "";
  }
  for (const { subject, roots, gained, lost } of groupBySubject(comparison)) {
    yield [{ text: subject, style: "strong" }, inRootsText(roots)];
    yield* changeLines(gained, "gains");
    yield* changeLines(lost, "loses");
    yield "";
  }
  for (const { heading, roots, spots } of groupBlindSpots(comparison))
    yield* [...blindSpotLines(spots, `${heading}${inRootsText(roots)}:`), ""];
  yield summary(comparison);
  for (const text of [unchangedText(comparison), basisSentences(comparison)]) if (text) yield { text, style: "faint" };
}

/** Consecutive rules that come through the same binding and role share one heading. */
function* changeLines(changes: readonly AccessChange[], verb: "gains" | "loses"): Iterable<Line> {
  const [sign, style] = verb === "gains" ? (["+", "good"] as const) : (["-", "bad"] as const);
  let previous = "";
  for (const change of changes) {
    const heading = headingSpans(change, verb);
    if (JSON.stringify(heading) !== previous) yield heading;
    previous = JSON.stringify(heading);
    const { aggregatedFrom, ruleOrigin } = sourceOf(change);
    const source = [aggregatedFrom && `from ${aggregatedFrom}`, originText(ruleOrigin)].filter(Boolean).join(", ");
    yield ["    ", { text: `${sign} ${permissionText(change)}`, style }, aside(source)];
    for (const text of exceptionTexts(change)) yield `        except ${text}`;
  }
}

function headingSpans(change: AccessChange, verb: string): Span[] {
  const where = change.namespace === "" ? "cluster-wide" : `in ${change.namespace}`;
  const steps = grantSteps(change).flatMap(({ text, origin }, i) => [
    i > 0 ? " → " : "",
    text,
    aside(originText(origin)),
  ]);
  return [`  ${verb} ${where}, ${verb === "gains" ? "by" : "had by"} `, ...steps];
}

function aside(text: string): Span {
  return text ? { text: ` (${text})`, style: "faint" } : "";
}
