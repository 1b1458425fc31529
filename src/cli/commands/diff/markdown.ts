// A diff as Markdown for a pull request. Its author controls the object names, so each name goes in a code span.
import type { AccessChange } from "../../../analysis/diff/change.ts";
import type { AccessDiff } from "../../../analysis/diff/diff.ts";
import type { Origin } from "../../../sources/inventory/inventory.ts";
import { originText } from "../../shared/report.ts";
import { printable } from "../../shared/terminal.ts";
import { exceptionTexts, grantSteps, groupBySubject, permissionText, sourceOf, summary } from "./changes.ts";

export function* diffMarkdown(diff: AccessDiff): Iterable<string> {
  yield* ["### Permission changes", "", summary(diff)];
  for (const [subject, { gained, lost }] of groupBySubject(diff)) {
    yield* ["", `#### ${code(subject)}`, "", "| Change | Permission | Where | Through |", "| --- | --- | --- | --- |"];
    for (const change of gained) yield row("**gains**", change);
    for (const change of lost) yield row("loses", change);
  }
}

function row(word: string, change: AccessChange): string {
  const permission = [code(permissionText(change)), ...exceptionTexts(change).map((text) => `except ${code(text)}`)];
  const { aggregatedFrom, ruleOrigin } = sourceOf(change);
  const steps = grantSteps(change).map(({ text, origin }) => code(text) + place(origin));
  const through = steps.join(" → ") + (aggregatedFrom ? ` from ${code(aggregatedFrom)}` : "") + place(ruleOrigin);
  const where = change.namespace === "" ? "cluster-wide" : code(change.namespace);
  return `| ${word} | ${permission.join(", ")} | ${where} | ${through} |`;
}

function place(origin: Origin | undefined): string {
  return originText(origin) && ` (${code(originText(origin))})`;
}

/** Nothing is markup inside a span. What could end the span or the cell is spelt out, as control characters are. */
function code(text: string): string {
  return `\`${printable(text).replaceAll("`", "\\u0060").replaceAll("|", "\\u007c")}\``;
}
