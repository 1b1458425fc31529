// Finds the structure of a YAML text's first document. js-yaml reads YAML 1.2 and Kubernetes reads 1.1, so the text
// is first put in the form in which the two agree. js-yaml is loaded on first use.
import { createRequire } from "node:module";
import type { Event } from "js-yaml";
import { ParseError } from "./decoded.ts";
import { respace } from "./yaml-spacing.ts";

/** Lower than for JSON, because the library takes several stack frames for each level. */
const MAX_WRITTEN_DEPTH = 400;

/** YAML 1.1 ends a line, and so a comment, at these too. Editors and reviewers do not. */
export const UNICODE_BREAKS = /[\x85\u2028\u2029]/g;
/** Control characters, and a byte order mark that starts a line. Kubernetes takes that mark for a part of a key. */
const FORBIDDEN = /[^\t\n\x20-\x7e\xa0-\ufffd]|(?<![^\n])\ufeff/;
/** A text with none of these needs no closer look at its characters. */
const UNUSUAL = /[^\t\n\x20-\x7e\xa0-\u2027\u202a-\ufefe]/;
const FIRST_CONTENT = /^(?!%)[ \t]*[^ \t\n#]/m;
const DOCUMENT_END = /\n(?:---|\.\.\.)(?![^ \t\n])/g;
const CONTENT = /^(?:---|\.\.\.)[ \t]+[^ \t\n#]|^(?!(?:---|\.\.\.)(?![^ \t\n])|%)[ \t]*[^ \t\n#]/m;

type Library = typeof import("js-yaml");

let library: Library | undefined;

export function jsYaml(): Library {
  library ??= createRequire(import.meta.url)("js-yaml") as Library;
  return library;
}

export interface Structure {
  readonly events: readonly Event[];
  /** What the events point into. Its only line break is "\n". */
  readonly text: string;
  /** The same with U+0085, U+2028 and U+2029 in their places. */
  readonly source: string;
  /** The line of the first content after the document's end, which Kubernetes passes over in silence. */
  readonly ignoredLine: number | undefined;
}

export function parseStructure(written: string): Structure {
  const isUnusual = UNUSUAL.test(written);
  const whole = isUnusual ? written.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n") : written;
  const wholeText = isUnusual ? whole.replace(UNICODE_BREAKS, "\n") : whole;
  const end = documentEnd(wholeText);
  const ignored = wholeText.slice(end).search(CONTENT);
  const ignoredLine = ignored < 0 ? undefined : positionOf(whole, end + ignored).line;
  const [source, text] = [whole.slice(0, end), wholeText.slice(0, end)];
  if (isUnusual) checkCharacters(source, text);
  try {
    return { events: parseEvents(source, text), text, source, ignoredLine };
  } catch (thrown) {
    const respaced = thrown instanceof ParseError && parseRespaced(source, text);
    if (respaced) return { ...respaced, ignoredLine };
    throw thrown;
  }
}

/** A `---` that comes before any content starts the document. Any later one ends it, wherever it stands. */
function documentEnd(text: string): number {
  const start = text.search(FIRST_CONTENT);
  if (start < 0) return 0;
  DOCUMENT_END.lastIndex = start;
  return (DOCUMENT_END.exec(text)?.index ?? text.length - 1) + 1;
}

function checkCharacters(source: string, text: string): void {
  const found = FORBIDDEN.exec(text);
  if (!found) return;
  const problem = found[0] === "\ufeff" ? "a byte order mark inside a document" : "a control character";
  throw syntaxError(problem, source, found.index);
}

/** Spaces are harmless only inside the nodes for which they were meant, so the parser must find each of those. */
function parseRespaced(written: string, writtenText: string): Omit<Structure, "ignoredLine"> | undefined {
  const respaced = respace(written, writtenText);
  if (!respaced) return undefined;
  const { source, starts } = respaced;
  const text = source.replace(UNICODE_BREAKS, "\n");
  const events = parseEvents(source, text);
  const { COLLECTION_STYLE, SCALAR_STYLE } = jsYaml();
  for (const event of events) {
    if ("start" in event && event.style === COLLECTION_STYLE.FLOW) starts.delete(event.start + 1);
    if ("valueStart" in event && event.style !== SCALAR_STYLE.PLAIN) starts.delete(event.valueStart);
  }
  return starts.size === 0 ? { events, text, source } : undefined;
}

function parseEvents(source: string, text: string): Event[] {
  try {
    return jsYaml().parseEvents(text, { maxDepth: MAX_WRITTEN_DEPTH });
  } catch (thrown) {
    if (!(thrown instanceof jsYaml().YAMLException)) throw thrown;
    throw syntaxError(describeReason(thrown.reason), source, thrown.mark?.position ?? 0);
  }
}

/** The library's reasons can quote the text, which may hold a token. */
function describeReason(reason: string): string {
  if (reason.startsWith("nesting")) return `nested more than ${MAX_WRITTEN_DEPTH} deep`;
  if (reason.startsWith("tab ")) return "a tab in the indentation";
  if (reason.includes("indentation")) return "bad indentation";
  if (reason.startsWith("unexpected end")) return "an unclosed quote or bracket";
  if (reason.startsWith("end of the stream")) return "more text after the end of the document's value";
  if (reason.includes("escape")) return "an unknown escape";
  return "bad syntax";
}

/** An error at the very end is given on the last line that the text has. */
export function syntaxError(problem: string, source: string, offset: number): ParseError {
  const last = source.endsWith("\n") ? source.length - 1 : source.length;
  return new ParseError("YAML", problem, positionOf(source, Math.min(offset, last)));
}

function positionOf(source: string, offset: number): { line: number; column: number } {
  return { line: lineCounter(source)(offset), column: offset - source.slice(0, offset).lastIndexOf("\n") };
}

/** Gives the line of each offset, from 1. The offsets must not decrease. */
export function lineCounter(source: string): (offset: number) => number {
  let line = 1;
  let next = source.indexOf("\n");
  return (offset) => {
    for (; next >= 0 && next < offset; next = source.indexOf("\n", next + 1)) line++;
    return line;
  };
}
