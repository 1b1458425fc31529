import type { AccessChange } from "../../../analysis/diff/change.ts";
import type { AccessDiff } from "../../../analysis/diff/diff.ts";
import { type Line, originText, type Span } from "../../shared/report.ts";
import { bySubject, exceptionTexts, permissionText, sourceOf, stepsOf, summary } from "./changes.ts";

export function* diffLines(diff: AccessDiff): Iterable<Line> {
  for (const [subject, { gained, lost }] of bySubject(diff)) {
    yield { text: subject, style: "strong" };
    yield* changeLines(gained, "gains");
    yield* changeLines(lost, "loses");
    yield "";
  }
  yield summary(diff);
}

/** Rules that come the same way stand under one heading. */
function* changeLines(changes: readonly AccessChange[], verb: "gains" | "loses"): Iterable<Line> {
  const [sign, style] = verb === "gains" ? (["+", "good"] as const) : (["-", "bad"] as const);
  let previous = "";
  for (const change of changes) {
    const heading = headingOf(change, verb);
    if (JSON.stringify(heading) !== previous) yield heading;
    previous = JSON.stringify(heading);
    const { aggregatedFrom, ruleOrigin } = sourceOf(change);
    const source = [aggregatedFrom && `from ${aggregatedFrom}`, originText(ruleOrigin)].filter(Boolean).join(", ");
    yield ["    ", { text: `${sign} ${permissionText(change)}`, style }, aside(source)];
    for (const text of exceptionTexts(change)) yield `        except ${text}`;
  }
}

function headingOf(change: AccessChange, verb: string): Span[] {
  const where = change.namespace === "" ? "cluster-wide" : `in ${change.namespace}`;
  const steps = stepsOf(change).flatMap(({ text, origin }, i) => [i > 0 ? " → " : "", text, aside(originText(origin))]);
  return [`  ${verb} ${where}, ${verb === "gains" ? "by" : "had by"} `, ...steps];
}

function aside(text: string): Span {
  return text ? { text: ` (${text})`, style: "faint" } : "";
}
