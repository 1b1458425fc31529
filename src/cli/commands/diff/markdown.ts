// A diff as Markdown for a pull request. Its author controls the object names, so each name goes in a code span.
import type { AccessChange } from "../../../analysis/diff/change.ts";
import type { Comparison } from "../../../analysis/diff/comparison.ts";
import type { Origin } from "../../../sources/inventory/inventory.ts";
import { blindSpotMarkdown, markdownCode as code } from "../../questions/blind-spots.ts";
import { originText } from "../../shared/report.ts";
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

export function* diffMarkdown(comparison: Comparison): Iterable<string> {
  yield* ["### Permission changes", "", summary(comparison)];
  for (const way of comparison.opened.slice(0, MAX_WAYS_SHOWN)) {
    yield* ["", `#### ${wayHeading(way, code)}${inRootsText(way.roots ?? [], code)}`, ""];
    for (const step of way.steps) yield stepText(step, code) + place(step.origin);
  }
  for (const { heading, roots, spots } of groupBlindSpots(comparison))
    yield* ["", ...blindSpotMarkdown(spots, `${heading}${inRootsText(roots, code)}`)];
  for (const { subject, roots, gained, lost } of groupBySubject(comparison)) {
    yield* ["", `#### ${code(subject)}${inRootsText(roots, code)}`, ""];
    yield* ["| Change | Permission | Where | Through |", "| --- | --- | --- | --- |"];
    for (const change of gained) yield row("**gains**", change);
    for (const change of lost) yield row("loses", change);
  }
  for (const text of [unchangedText(comparison, code), basisSentences(comparison, code)]) if (text) yield* ["", text];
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
