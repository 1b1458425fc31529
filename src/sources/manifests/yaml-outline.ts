// The lines on which a YAML document's items and rules start. Only block style gives them.
import { type SourceDocument, WHOLE_DOCUMENT } from "./document.ts";

export const NO_CONTENT = /^(?:%|(?:---)?[ \t]*(?:#|$))/;
const ITEMS = /^items:\s*(?:#|$)/;
const RULES = /^([ -]*)rules:\s*(?:&\S+\s*)?(?:#|$)/;

export function outlineOf(
  lines: readonly string[],
  firstLine: number,
): Pick<SourceDocument, "itemLines" | "ruleLines"> {
  const items = entriesAfter(
    lines,
    lines.findIndex((text) => ITEMS.test(text)),
  );
  const owners = items.length > 0 ? items : [lines.findIndex((text) => !NO_CONTENT.test(text))];
  const ruleLines = new Map<number, number[]>();
  for (const [index, start] of owners.entries()) {
    const heading = rulesHeading(lines, start, owners[index + 1] ?? lines.length);
    if (heading === undefined) continue;
    ruleLines.set(
      items.length > 0 ? index : WHOLE_DOCUMENT,
      entriesAfter(lines, heading).map((at) => firstLine + at),
    );
  }
  return { itemLines: items.map((at) => firstLine + at), ruleLines };
}

/** The object's own `rules` stands in the column of its first key. Any other lies deeper, perhaps in a string. */
function rulesHeading(lines: readonly string[], start: number, end: number): number | undefined {
  const column = lines[start]?.search(/[^ -]/);
  for (let at = start; at < end; at++) if (RULES.exec(lines[at] ?? "")?.[1]?.length === column) return at;
  return undefined;
}

/** The indexes of the lines that start an entry of the list below a heading. Their dashes share a column. */
function entriesAfter(lines: readonly string[], heading: number): number[] {
  const entries: number[] = [];
  let column: number | undefined;
  for (let at = heading + 1; at < lines.length; at++) {
    const text = lines[at] ?? "";
    if (NO_CONTENT.test(text)) continue;
    const indent = text.search(/\S/);
    column ??= indent;
    if (indent === column && text[indent] === "-") entries.push(at);
    else if (indent <= column) break;
  }
  return entries;
}
