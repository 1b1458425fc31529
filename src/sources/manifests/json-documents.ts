// JSON files, which can be whole dumps: one pass over the text finds where values, list items and rules start.
import { badRequest, StatusError } from "../../model/status.ts";
import { MAX_DEPTH } from "../../wire/decoded.ts";
import { closingQuote, parseScannedJson } from "../../wire/json.ts";
import { type SourceDocument, WHOLE_DOCUMENT } from "./document.ts";

const [NEWLINE, SPACE, QUOTE, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [0x0a, 0x20, 0x22, 0x5b, 0x5d, 0x7b, 0x7d];
const COLON = 0x3a;
const NOWHERE = -1;

interface Outline {
  readonly start: number;
  readonly line: number;
  members: number;
  readonly itemLines: number[];
  readonly ruleLines: Map<number, number[]>;
}

/** Reads one value or several in a row, as `jq` prints them. Undefined if the text is not JSON. */
export function parseJsonDocuments(text: string): SourceDocument[] | undefined {
  // kubectl looks for JSON in the first 4,096 bytes only.
  if (!/^[ \t\r\n]{0,4095}(?:\{\s*["}]|\[)/.test(text)) return undefined;
  try {
    return scanOutlines(text).map(({ start, members, ...lines }, i, all) => {
      return { ...parseScannedJson(text.slice(start, all[i + 1]?.start), members), ...lines };
    });
  } catch (thrown) {
    if (thrown instanceof StatusError) return undefined;
    throw thrown;
  }
}

function scanOutlines(text: string): Outline[] {
  const outliner = new Outliner(text);
  let line = 1;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === SPACE) continue;
    if (code === NEWLINE) line++;
    else if (code === COLON) outliner.member();
    else if (code === CLOSE_MAP || code === CLOSE_LIST) outliner.close();
    else if (code === OPEN_MAP || code === OPEN_LIST) outliner.open(at, line);
    else if (code === QUOTE) {
      outliner.string(at);
      at = closingQuote(text, at);
    }
  }
  return outliner.outlines;
}

/** The last string before a bracket is that bracket's key. */
class Outliner {
  readonly outlines: Outline[] = [];
  readonly #text: string;
  #depth = 0;
  /** The depths at which a bracket opens an item, and a rule. */
  #itemDepth = NOWHERE;
  #ruleDepth = NOWHERE;
  #rules: number[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  string(at: number): void {
    if (this.#depth === 1) this.#itemDepth = this.#text.startsWith('"items"', at) ? 2 : NOWHERE;
    if (this.#depth === 1 || this.#depth === this.#itemDepth + 1)
      this.#ruleDepth = this.#text.startsWith('"rules"', at) ? this.#depth + 1 : NOWHERE;
  }

  open(start: number, line: number): void {
    const depth = this.#depth++;
    if (depth === MAX_DEPTH) throw badRequest(`the JSON is nested more than ${MAX_DEPTH} deep`);
    if (depth === 0) {
      this.outlines.push({ start, line, members: 0, itemLines: [], ruleLines: new Map() });
      [this.#itemDepth, this.#ruleDepth] = [1, NOWHERE];
    } else if (depth === this.#itemDepth) this.outlines.at(-1)?.itemLines.push(line);
    else if (depth === this.#ruleDepth) this.#rules.push(line);
    else if (depth === this.#ruleDepth - 1) this.#beginRules(depth === 1);
  }

  member(): void {
    const outline = this.outlines[this.outlines.length - 1];
    if (outline) outline.members++;
  }

  close(): void {
    this.#depth--;
  }

  #beginRules(atTop: boolean): void {
    const outline = this.outlines.at(-1);
    this.#rules = [];
    outline?.ruleLines.set(atTop ? WHOLE_DOCUMENT : outline.itemLines.length - 1, this.#rules);
  }
}
