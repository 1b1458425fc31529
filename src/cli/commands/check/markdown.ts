// The answer of `check` as Markdown for a pull request. Its author controls the names, so they stand only in code.

import { distinct } from "../../../base/collections.ts";
import { basisLine, blindSpotMarkdown, markdownCode as code } from "../../questions/blind-spots.ts";
import { rootList, rootName } from "../../questions/each-root.ts";
import { type Line, plainText } from "../../shared/report.ts";
import { omissionTexts, type Report, verdictText } from "./report.ts";
import { blindSpotHeading, suggestionLines, wayLines } from "./text.ts";

/** GitHub takes a comment of at most 65,536 characters. */
const MAX_VIOLATIONS_SHOWN = 30;
const MAX_LINES_IN_BLOCK = 100;

export function* checkMarkdown(report: Report): Iterable<string> {
  const { roots, violations, notices, blindSpots } = report;
  yield* ["### Access rules", "", verdictText(report)];
  for (const each of violations.slice(0, MAX_VIOLATIONS_SHOWN)) {
    const { severity, rule, message } = each.violation;
    const where = each.roots ? ` in ${code(rootList(each.roots))}` : "";
    yield* ["", `**${severity}** ${code(rule)}: ${code(message)}${where}`, ...codeBlock(wayLines(each))];
  }
  if (violations.length > MAX_VIOLATIONS_SHOWN)
    yield* ["", `And ${violations.length - MAX_VIOLATIONS_SHOWN} more, which the other forms of output list.`];
  for (const root of roots.filter(({ answer }) => answer.suggestions && answer.violations.length > 0)) {
    yield* ["", `#### What to change${roots.length > 1 ? ` in ${code(rootName(root))}` : ""}`];
    yield* codeBlock(suggestionLines(root));
  }
  if (notices.length > 0) yield* ["", "**In the rules:**", ""];
  for (const { file, line, message } of notices) yield `- ${code(`${file}:${line}`)}: ${code(message)}`;
  if (blindSpots.length > 0) yield* ["", ...blindSpotMarkdown(blindSpots, blindSpotHeading(report))];
  const versions = distinct(roots.map(({ model }) => basisLine({ ...model.inventory, root: undefined })));
  for (const text of [...omissionTexts(report, code), ...versions]) yield* ["", text];
}

/** No line can end the block: each starts with our own words, and a line break in a name is printed as an escape. */
function codeBlock(lines: Iterable<Line>): string[] {
  const all = Array.from(lines, plainText);
  const more = all.length > MAX_LINES_IN_BLOCK ? [`and ${all.length - MAX_LINES_IN_BLOCK} more lines`] : [];
  return ["", "```text", ...all.slice(0, MAX_LINES_IN_BLOCK), ...more, "```"];
}
