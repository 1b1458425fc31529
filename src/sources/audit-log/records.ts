// Splits a log's text into records, without holding more than one, and finds the next record after a damaged one.
import type { SkipReason } from "./coverage.ts";
import { DocumentStream } from "./document.ts";
import { EVENT_START } from "./events.ts";

export const MAX_RECORD_LENGTH = 64 * 2 ** 20;
/** A line of JSON that grows past this is streamed, unless it is one event. */
const MAX_HELD_LENGTH = 2 ** 20;
const JSON_START = /^\s*(?:\{(?!\w+=|\}\s)|\[\s*(?:[[\]{"]|$))/;
/** From inside an indented record, as a file has it that lacks its start. */
const INNER_LINE = /^\s+(?:"(?!\{)|[}\]])/;
/** A document is fed in pieces, which end wherever a list's entry or a line can. */
const PIECE_END = /\n|[}\]],/g;

export interface RecordSink {
  /** Returns false, and counts nothing, if `mayContinue` is set and the line is not whole JSON. */
  line(text: string, mayContinue: boolean): boolean;
  value(value: unknown): void;
  skip(reason: SkipReason): void;
}

export class RecordSplitter {
  /** Where the record starts that the sink is being given. */
  recordLine = 1;
  readonly #sink: RecordSink;
  #line = 1;
  #atLineStart = true;
  #held = "";
  /** How long `#held` may grow before it is looked at again, if no line ends. */
  #holdUpTo = 0;
  #document?: DocumentStream;
  #isIndented = false;
  #recordLength = 0;
  /** The indentation of the last line that started a record. */
  #indent = 0;
  /** Among the remains of a damaged record, where an object could be a tenant's text that imitates an event. */
  #inRemains = false;

  constructor(sink: RecordSink) {
    this.#sink = sink;
  }

  add(chunk: string): void {
    // Only the line that spans two chunks is copied.
    const lineEnd = chunk.indexOf("\n") + 1;
    if (lineEnd > 0) this.#split(chunk.slice(0, lineEnd));
    this.#split(chunk.slice(lineEnd));
  }

  #split(chunk: string): void {
    this.#held += chunk;
    if (this.#held.length < this.#holdUpTo && !chunk.includes("\n")) return;
    const text = this.#held;
    let at = 0;
    for (
      let next = 0;
      next >= 0;
      next = this.#document ? this.#readPiece(this.#document, text, at) : this.#readLine(text, at)
    )
      at = next;
    this.#held = text.slice(at);
  }

  /** With `isCutOff`, the text is known to lack its end. */
  end(isCutOff = false): void {
    if (isCutOff) this.#held = this.#document ? this.#held : "";
    this.add("\n");
    if (isCutOff && !this.#document) this.recordLine = this.#line - 1;
    if (isCutOff || this.#document) this.#sink.skip("cut-off");
  }

  /** Like `#readPiece`, returns the position at which to go on, or -1 if more text is needed. */
  #readLine(text: string, at: number): number {
    const end = text.indexOf("\n", at);
    if (end < 0) return this.#holdLine(text, at);
    const line = text.slice(at, end);
    const isPlain = line.startsWith('{"');
    const indent = isPlain ? 0 : line.search(/[^\s\0]/);
    if (this.#atLineStart && indent >= 0 && !(this.#inRemains && (indent > this.#indent || /^\s*[}\]]/.test(line)))) {
      const isJson = isPlain || JSON_START.test(line);
      this.recordLine = this.#line;
      this.#inRemains = !isJson && INNER_LINE.test(line);
      if (isJson) this.#indent = indent;
      if (this.#inRemains) this.#sink.skip("cut-off");
      else if (!this.#sink.line(line.slice(indent), isJson)) return this.#startDocument(at);
    }
    this.#line++;
    this.#atLineStart = true;
    return end + 1;
  }

  #holdLine(text: string, at: number): number {
    const start = text.slice(at, at + 200);
    const isJson = JSON_START.test(start) && !(this.#inRemains && /^\s/.test(start));
    this.#holdUpTo = isJson && !EVENT_START.test(start) ? MAX_HELD_LENGTH : MAX_RECORD_LENGTH;
    if (!this.#atLineStart) this.#holdUpTo = 1;
    if (text.length - at < this.#holdUpTo) return -1;
    if (!this.#atLineStart) return text.length;
    this.recordLine = this.#line;
    if (isJson) return this.#startDocument(at);
    this.#sink.skip("too-large");
    this.#atLineStart = false;
    return text.length;
  }

  #startDocument(at: number): number {
    this.#document = new DocumentStream((value) => {
      this.#sink.value(value);
      this.#recordLength = 0;
    });
    this.#recordLength = 0;
    this.#atLineStart = false;
    this.#inRemains = false;
    this.#isIndented = false;
    this.#holdUpTo = 0;
    return at;
  }

  #readPiece(document: DocumentStream, text: string, at: number): number {
    if (document.expectsEntry) this.recordLine = this.#line + (text[at] === "\n" ? 1 : 0);
    const afterEntry = document.takeEntry(text, at);
    if (afterEntry > at) return this.#advance(text, at, afterEntry);
    PIECE_END.lastIndex = at;
    const isWhole = PIECE_END.test(text);
    if (!isWhole && text.length - at < MAX_HELD_LENGTH) return -1;
    const end = isWhole ? PIECE_END.lastIndex : text.length;
    // A whole record must not be taken for a member of the one that was cut off before it.
    if (this.#atLineStart && !document.expectsEntry && text.startsWith(this.#isIndented ? "{" : '{"', at))
      return this.#abandon("cut-off", at);
    this.#isIndented ||= this.#atLineStart && (text[at] === " " || text[at] === "\t");
    this.#recordLength += end - at;
    if (this.#recordLength > MAX_RECORD_LENGTH) return this.#abandon("too-large", at);
    if (!document.write(text.slice(at, end))) return this.#abandon("cut-off", at);
    if (!document.isOpen && text[end - 1] === "\n") this.#document = undefined;
    return this.#advance(text, at, end);
  }

  #advance(text: string, from: number, to: number): number {
    const piece = text.slice(from, to);
    for (let at = piece.indexOf("\n"); at >= 0; at = piece.indexOf("\n", at + 1)) this.#line++;
    this.#atLineStart = piece.endsWith("\n");
    return to;
  }

  #abandon(reason: SkipReason, at: number): number {
    this.#sink.skip(reason);
    this.#document = undefined;
    this.#inRemains = true;
    return at;
  }
}
