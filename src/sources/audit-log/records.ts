// Splits a log's text into JSON objects without parsing them, and without ever holding more than one.
import { problemAt } from "../manifests/document.ts";

export const FORMAT_ADVICE = "give audit.k8s.io events as JSON lines, an EventList or an array";

const MAX_RECORD_MEBIBYTES = 64;
const LIST_START = /"(?:items|events|records|logEvents)"\s*:\s*$/;
/** One object on a line of its own, and not the start of a list. */
const EVENT_LINE = /^\{(?!.{0,200}"(?:items|events|records|logEvents)")[^\n]*\}\r?\n/;

type Visit = (text: string, line: number) => void;

/** Visits each top-level object, or each entry of a top-level list. */
export async function visitRecords(chunks: AsyncIterable<string>, file: string, visit: Visit): Promise<void> {
  let splitter: Splitter | undefined;
  for await (const chunk of chunks) {
    if (chunk === "") continue;
    splitter ??= new (EVENT_LINE.test(chunk) ? LineSplitter : BracketSplitter)(file, visit);
    splitter.add(chunk);
    if (splitter.held.length > MAX_RECORD_MEBIBYTES * 2 ** 20)
      throw problemAt(file, splitter.line, `this record is larger than ${MAX_RECORD_MEBIBYTES} MiB; ${FORMAT_ADVICE}`);
  }
  splitter?.end();
}

/** Says what the text is, without quoting it. */
export function describeUnreadable(text: string): string {
  if (/^\S+ AUDIT: /.test(text))
    return "this is the legacy text format, which lacks the attributes; run the server with --audit-log-format=json";
  if (text.startsWith("{")) return "this event is cut off or is not valid JSON; remove it, or copy the log again";
  return `this is not JSON; ${FORMAT_ADVICE}, with nothing before each (YAML converts with \`yq -o json\`)`;
}

abstract class Splitter {
  /** The start of a record whose end is still to come. */
  held = "";
  line = 1;
  protected readonly file: string;
  protected readonly visit: Visit;

  constructor(file: string, visit: Visit) {
    this.file = file;
    this.visit = visit;
  }

  abstract add(chunk: string): void;
  abstract end(): void;
}

/** The quick way, for the format that the server writes. */
class LineSplitter extends Splitter {
  add(chunk: string): void {
    const lines = chunk.split("\n");
    lines[0] = this.held + lines[0];
    this.held = lines.pop() ?? "";
    for (const line of lines) {
      const text = line.trim();
      if (text !== "") this.visit(text, this.line);
      this.line++;
    }
  }

  end(): void {
    this.add("\n");
  }
}

/** For any layout. It follows strings and brackets, and leaves the rest of JSON's grammar to the parser. */
class BracketSplitter extends Splitter {
  /** The brackets that are open around the records. */
  #lists = 0;
  /** Those that are open in the current record. */
  #depth = 0;
  /** Among the members that follow a list's entries, such as its `metadata`. */
  #afterEntries = false;
  #inString = false;
  #escaped = false;
  #start = 0;
  #startLine = 1;

  add(chunk: string): void {
    this.#start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const sign = chunk.charAt(at);
      if (sign === "\n") this.line++;
      if (this.#inString) this.#followString(sign);
      else if (this.#depth > 0) this.#followRecord(chunk, at);
      else this.#followList(chunk, at);
    }
    if (this.#depth > 0) this.held += chunk.slice(this.#start);
  }

  end(): void {
    if (this.#depth + this.#lists > 0) throw problemAt(this.file, this.#startLine, describeUnreadable("{"));
  }

  #followString(sign: string): void {
    this.#inString = this.#escaped || sign !== '"';
    this.#escaped = !this.#escaped && sign === "\\";
  }

  #followRecord(chunk: string, at: number): void {
    const sign = chunk.charAt(at);
    if (sign === '"') this.#inString = true;
    else if (sign === "[" && this.#depth === 1 && this.#lists === 0 && this.#startsList(chunk, at)) {
      [this.held, this.#depth, this.#lists] = ["", 0, 2];
    } else if (sign === "{" || sign === "[") this.#depth++;
    else if ((sign === "}" || sign === "]") && --this.#depth === 0) {
      if (!this.#afterEntries) this.visit(this.held + chunk.slice(this.#start, at + 1), this.#startLine);
      this.held = "";
    }
  }

  #followList(chunk: string, at: number): void {
    const sign = chunk.charAt(at);
    if (sign === "{" || (sign === "[" && this.#afterEntries)) {
      [this.#depth, this.#start, this.#startLine] = [1, at, this.line];
    } else if (sign === "[" && this.#lists === 0) this.#lists = 1;
    else if (this.#lists > 0 && sign === (this.#afterEntries ? "}" : "]")) this.#afterEntries = --this.#lists > 0;
    else if (this.#afterEntries) this.#inString = sign === '"';
    else if (!/[\s,]/.test(sign)) throw problemAt(this.file, this.line, describeUnreadable(chunk.slice(at, at + 100)));
  }

  #startsList(chunk: string, at: number): boolean {
    return LIST_START.test(this.held.slice(-100) + chunk.slice(Math.max(this.#start, at - 100), at));
  }
}
