// JSON files, which can be whole dumps: one pass over the text finds where values and list items start.
import { StatusError } from "../model/status.ts";
import { parseJson } from "../wire/json.ts";
import type { SourceDocument } from "./document.ts";

interface Outline {
  readonly start: number;
  readonly line: number;
  readonly itemLines: number[];
}

/** Reads one value or several in a row, as `jq` prints them. Undefined if the text is not JSON. */
export function jsonDocuments(text: string): SourceDocument[] | undefined {
  if (!/^\s*(?:\{\s*["}]|\[)/.test(text)) return undefined;
  const outlines = outlinesOf(text);
  try {
    return outlines.map(({ start, line, itemLines }, i) => {
      return { value: parseJson(text.slice(start, outlines[i + 1]?.start)).value, line, itemLines };
    });
  } catch (thrown) {
    if (thrown instanceof StatusError) return undefined;
    throw thrown;
  }
}

function outlinesOf(text: string): Outline[] {
  const outlines: Outline[] = [];
  let itemLines: number[] = [];
  let [line, depth, itemDepth] = [1, 0, 1];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "\n") line++;
    else if (character === "}" || character === "]") depth--;
    else if (character === '"') {
      if (depth === 1) itemDepth = text.startsWith('"items"', at) ? 2 : -1;
      at = endOfString(text, at);
    } else if (character === "{" || character === "[") {
      if (depth === 0) {
        [itemLines, itemDepth] = [[], 1];
        outlines.push({ start: at, line, itemLines });
      } else if (depth === itemDepth) itemLines.push(line);
      depth++;
    }
  }
  return outlines;
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at;
}
