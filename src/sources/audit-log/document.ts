// Streams JSON that spans lines or is too long to hold, such as an array of a million events.
import {
  type ParsedElementInfo,
  Tokenizer,
  TokenizerError,
  TokenParser,
  TokenParserError,
  TokenType,
} from "@streamparser/json";
import { tryParseJson } from "../../base/json.ts";
import { LIST_PATHS } from "./envelopes.ts";

/** The brackets and the first word of an entry, with which the entries after it probably start too. */
const ENTRY_START = /\s*[[{][\s[{]{0,200}"(?:[a-z_@]+|(?=\d))/iy;

/**
 * Gives `visit` the document once for each entry of its list, with that entry alone in the list, so that a piece
 * is unwrapped like any short document. Documents may follow each other.
 */
export class DocumentStream {
  readonly #tokenizer = new Tokenizer();
  readonly #parser = new TokenParser({ separator: "" });
  readonly #visit: (document: unknown) => void;
  #depth = 0;
  #lastString: unknown;
  #lastEntry?: { readonly root: unknown; readonly list: unknown[] };
  #expectsEntry = false;

  constructor(visit: (document: unknown) => void) {
    this.#visit = visit;
    this.#parser.onValue = (element) => this.#onValue(element);
    this.#tokenizer.onToken = (info) => {
      const { token } = info;
      if (token === TokenType.COMMA && this.#depth === 0) return;
      if (token !== TokenType.COMMA) this.#lastEntry = undefined;
      const opensList =
        token === TokenType.LEFT_BRACKET &&
        (this.#depth === 0 || (this.#depth === 1 && LIST_PATHS.has(`${this.#lastString}.*`)));
      this.#expectsEntry = opensList || this.#lastEntry !== undefined;
      if (token === TokenType.STRING) this.#lastString = info.value;
      else if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) this.#depth++;
      else if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) this.#depth--;
      this.#parser.write(info);
    };
  }

  get isOpen(): boolean {
    return this.#depth > 0;
  }

  get expectsEntry(): boolean {
    return this.#expectsEntry;
  }

  /** Returns false if the text is not valid here, after which the stream is of no use. */
  write(text: string): boolean {
    try {
      this.#tokenizer.write(text);
      return true;
    } catch (thrown) {
      if (thrown instanceof TokenizerError || thrown instanceof TokenParserError) return false;
      throw thrown;
    }
  }

  /**
   * Guesses where the entry at `start` ends, and lets `JSON.parse`, which is several times as fast as the tokenizer,
   * prove the guess. Returns the position after the entry's comma, or `start` if the text must go to `write`.
   */
  takeEntry(text: string, start: number): number {
    if (!this.#lastEntry || !this.#expectsEntry) return start;
    ENTRY_START.lastIndex = start;
    const opening = ENTRY_START.exec(text)?.[0];
    const end = opening ? text.indexOf(`,${opening}`, start) : -1;
    const entry = end < 0 ? undefined : tryParseJson(text.slice(start, end));
    if (entry === undefined) return start;
    this.#lastEntry.list.push(entry);
    this.#visitEntry(this.#lastEntry);
    return end + 1;
  }

  #onValue({ value, parent, stack }: ParsedElementInfo): void {
    if (stack.length === 0) this.#visit(value);
    if (!Array.isArray(parent)) return;
    const steps = stack.slice(1, 8).map(({ key }) => (typeof key === "number" ? "*" : key));
    if (!LIST_PATHS.has([...steps, "*"].join("."))) return;
    this.#lastEntry = { root: stack[1]?.value ?? parent, list: parent };
    this.#visitEntry(this.#lastEntry);
  }

  #visitEntry({ root, list }: { readonly root: unknown; readonly list: unknown[] }): void {
    this.#visit(root);
    list.pop();
  }
}
