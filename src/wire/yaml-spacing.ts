// Kubernetes takes layouts that YAML 1.2 forbids: inside quotes and brackets a line may have any indentation, as when
// a `]` stands right below its key, and a comment needs no space before it. This adds the spaces that 1.2 asks for,
// and puts spaces for the tabs around brackets, which js-yaml takes for indentation.
// It decides nothing about meaning: the parser reads the result, and must confirm where each changed node starts.

/** Deep indentation over many short lines would otherwise make a small text huge. */
const MAX_GROWTH = 8;
const MIN_GROWTH_ALLOWED = 2 ** 16;

const SPACE_OR_COMMENT = /[ \t\n]+|#.*/y;
const INDICATOR = /[-?:](?![^ \t\n])/y;
const PROPERTY = /[&!*][^ \t\n]*/y;
const BLOCK_HEADER = /[|>][-+]?(\d?)[-+]?/y;
const PLAIN_END = /:(?![^ \t\n])|[ \t]#|\n|$/g;
const FLOW_PLAIN_END = /(?<![ \t])[ \t]*(?::(?![^ \t\n])|[,[\]{}])|(?<![ \t])[ \t]+#|\n#|$/g;
const FLOW_PROPERTY = /[&!*](?:<[^ \t\n>]*>|[^ \t\n,[\]{}]*)/y;
const INDENTATION = / */y;

export interface Respaced {
  readonly source: string;
  /** For each node that was changed, the offset just behind its opening quote, bracket or header line. */
  readonly starts: Set<number>;
}

/** `text` is `source` with "\n" for every line break. Undefined if there is nothing to add, or too much. */
export function respace(source: string, text: string): Respaced | undefined {
  return new Respacer(source, text).run();
}

class Respacer {
  readonly #source: string;
  readonly #text: string;
  readonly #parts: string[] = [];
  readonly #starts = new Set<number>();
  /** The columns of the block lists and maps that are open. */
  readonly #columns: number[] = [];
  /** The tabs between the tokens of the current line. */
  #tabs: number[] = [];
  #at = 0;
  #copied = 0;
  #added = 0;

  constructor(source: string, text: string) {
    this.#source = source;
    this.#text = text;
  }

  run(): Respaced | undefined {
    const text = this.#text;
    let lineStart = 0;
    let keyColumn: number | undefined;
    if (/^---\s/.test(text)) this.#at = 3;
    while (this.#at < text.length) {
      const gap = this.#take(SPACE_OR_COMMENT)?.[0];
      if (gap?.includes("\n")) {
        [lineStart, keyColumn] = [text.lastIndexOf("\n", this.#at - 1) + 1, undefined];
        this.#tabs = [];
      } else if (gap && gap[0] !== "#" && this.#at - gap.length > lineStart) {
        for (let at = this.#at - gap.length; at < this.#at; at++) if (text[at] === "\t") this.#tabs.push(at);
      }
      if (gap) continue;
      const column = this.#at - lineStart;
      if (keyColumn === undefined) while (this.#indent > column) this.#columns.pop();
      if (this.#take(INDICATOR)) {
        if ((keyColumn ?? column) > this.#indent) this.#columns.push(keyColumn ?? column);
        keyColumn = undefined;
        continue;
      }
      keyColumn ??= column;
      if (!this.#take(PROPERTY)) this.#node();
    }
    if (this.#parts.length === 0 || this.#isTooLarge) return undefined;
    return { source: this.#parts.join("") + this.#source.slice(this.#copied), starts: this.#starts };
  }

  get #indent(): number {
    return this.#columns.at(-1) ?? -1;
  }

  get #isTooLarge(): boolean {
    return this.#added > Math.max(MIN_GROWTH_ALLOWED, Math.min(MAX_GROWTH * this.#text.length, 2 ** 23));
  }

  #node(): void {
    const header = this.#take(BLOCK_HEADER);
    if (header) this.#blockScalar(Number(header[1]));
    else if (`"'[{`.includes(this.#text.charAt(this.#at))) this.#flowNode();
    else this.#plainScalar();
    this.#tabs = [];
  }

  #plainScalar(): void {
    this.#at++;
    this.#skipTo(PLAIN_END);
    while (this.#text[this.#at] === "\n") {
      const { width, first } = this.#nextLine();
      if (first === "#" || (first !== "\n" && width <= this.#indent)) return;
      this.#at += 1 + width;
      this.#skipTo(PLAIN_END);
    }
  }

  #blockScalar(statedIndent: number): void {
    const lacksSpace = this.#text[this.#at] === "#";
    if (lacksSpace) this.#insert(this.#at, 1);
    this.#skipLine();
    if (lacksSpace) this.#starts.add(this.#at + this.#added + 1);
    let indent = statedIndent > 0 ? this.#indent + statedIndent : undefined;
    while (this.#at < this.#text.length) {
      const { width, first } = this.#nextLine();
      if (first !== "\n") {
        indent ??= Math.max(width, this.#indent + 1);
        if (width < indent) return;
      }
      this.#at++;
      this.#skipLine();
    }
  }

  /** A quoted scalar, or brackets with all that is in them. */
  #flowNode(): void {
    const [start, partsBefore] = [this.#at + this.#added, this.#parts.length];
    for (const at of this.#tabs) this.#replaceTab(at);
    let depth = 0;
    do {
      const character = this.#text.charAt(this.#at);
      const from = this.#at;
      if (character === '"' || character === "'") this.#quotedScalar(character);
      else if (character === "#") this.#comment();
      else if (character === "\t") this.#replaceTab(this.#at++);
      else if ("[]{},:? \n".includes(character)) this.#at++;
      else if (!this.#take(FLOW_PROPERTY)) {
        this.#at++;
        this.#skipTo(FLOW_PLAIN_END);
      }
      if (character === "[" || character === "{") depth++;
      if (character === "]" || character === "}") depth--;
      for (let at = from; at < this.#at; at++) if (this.#text[at] === "\n") this.#indentLine(at + 1);
    } while (depth > 0 && this.#at < this.#text.length);
    if (this.#text[this.#at] === "#") this.#comment();
    if (this.#parts.length > partsBefore) this.#starts.add(start + 1);
  }

  #quotedScalar(quote: string): void {
    const text = this.#text;
    let at = this.#at + 1;
    for (; at < text.length; at++) {
      if (quote === '"' ? text[at] === "\\" : text.startsWith("''", at)) at++;
      else if (text[at] === quote) break;
    }
    this.#at = Math.min(at + 1, text.length);
  }

  #comment(): void {
    if (!" \t\n".includes(this.#text.charAt(this.#at - 1))) this.#insert(this.#at, 1);
    this.#skipLine();
  }

  #indentLine(start: number): void {
    INDENTATION.lastIndex = start;
    // YAML asks for one column more than the parent has. After an anchor or a tag, js-yaml asks for two.
    const missing = this.#indent + 2 - (INDENTATION.exec(this.#text)?.[0].length ?? 0);
    if (missing > 0 && start < this.#text.length) this.#insert(start, missing);
  }

  #insert(at: number, spaces: number): void {
    this.#added += spaces;
    if (this.#isTooLarge) return;
    this.#parts.push(this.#source.slice(this.#copied, at), " ".repeat(spaces));
    this.#copied = at;
  }

  #replaceTab(at: number): void {
    this.#parts.push(this.#source.slice(this.#copied, at), " ");
    this.#copied = at + 1;
  }

  /** The indentation of the line after the current one, and the character behind it. */
  #nextLine(): { width: number; first: string | undefined } {
    INDENTATION.lastIndex = this.#at + 1;
    const width = INDENTATION.exec(this.#text)?.[0].length ?? 0;
    return { width, first: this.#text[this.#at + 1 + width] };
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text);
    if (found) this.#at = pattern.lastIndex;
    return found;
  }

  #skipTo(pattern: RegExp): void {
    pattern.lastIndex = this.#at;
    this.#at = pattern.exec(this.#text)?.index ?? this.#text.length;
  }

  #skipLine(): void {
    const end = this.#text.indexOf("\n", this.#at);
    this.#at = end < 0 ? this.#text.length : end;
  }
}
