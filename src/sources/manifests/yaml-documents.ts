// YAML files. As kubectl does, this cuts the text at its `---` lines and reads each document by itself.
// Upstream: k8s.io/apimachinery/pkg/util/yaml/decoder.go.
import { StatusError } from "../../model/status.ts";
import { type Decoded, ParseError } from "../../wire/decoded.ts";
import { parseYaml } from "../../wire/yaml.ts";
import { HELM_TEMPLATE_ADVICE, problemAt, type SourceDocument } from "./document.ts";
import { type NeedsKind, withoutBulk } from "./yaml-bulk.ts";
import { NO_CONTENT, outlineOf } from "./yaml-outline.ts";
import { parsePlainYaml } from "./yaml-plain.ts";

const MEBIBYTE = 2 ** 20;
/** The parser needs about a hundred times a document's size in memory. */
const MAX_DOCUMENT_MEBIBYTES = 8;
/** Each document has a bound of its own, but a small file can hold many. */
const MAX_ALIAS_MEBIBYTES = 8;
/** A smaller document is always read whole. */
const MIN_BULK_BYTES = 2048;

const BOUNDARY = /(?<=\n)(?=(?:---|\.\.\.)(?:\s|$))/;
const USUAL_SLIPS = [
  [/\{\{/, HELM_TEMPLATE_ADVICE],
  [/^```/, "is a Markdown fence: remove it"],
  [/^\s*\/\//, "is a // comment, which neither JSON nor YAML has: remove it"],
  [/(?:^ *|:)\u00a0/, "has a no-break space: type a plain one"],
] as const;

interface Section {
  readonly text: string;
  readonly lines: readonly string[];
  /** Where `lines[0]` is in the file. */
  readonly firstLine: number;
}

/** Empty documents are left out. */
export function yamlDocuments(text: string, file: string, needs?: NeedsKind): SourceDocument[] {
  const documents: SourceDocument[] = [];
  let expansion = 0;
  for (const section of sectionsOf(text)) {
    const document = documentOf(section, file, needs);
    if (!document) continue;
    if (section.text.includes("*")) expansion += JSON.stringify(document.value).length - 2 * section.text.length;
    if (expansion > MAX_ALIAS_MEBIBYTES * MEBIBYTE)
      throw problemAt(file, document.line, `aliases add more than ${MAX_ALIAS_MEBIBYTES} MiB to this file; split it`);
    documents.push(document);
  }
  return documents;
}

function* sectionsOf(source: string): Iterable<Section> {
  // Files that were joined keep their byte order marks.
  const normalized = source.replace(/\r\n?/g, "\n").replaceAll("\n\ufeff", "\n");
  let firstLine = 1;
  for (const part of normalized.split(BOUNDARY)) {
    const text = part.replace(/^\.\.\.(?=\s|$)/, "");
    const lines = text.split("\n");
    yield { text, lines, firstLine };
    firstLine += lines.length - 1;
  }
}

function documentOf(section: Section, file: string, needs?: NeedsKind): SourceDocument | undefined {
  const start = section.lines.findIndex((text) => !NO_CONTENT.test(text));
  if (start < 0) return undefined;
  const line = section.firstLine + start;
  const { value, duplicateFields } = parsedInPart(section, needs) ?? parsed(section, file, line);
  if (duplicateFields.includes("kind"))
    throw problemAt(file, line, "this document has `kind` twice; put a line of `---` between its objects");
  return value === null ? undefined : { value, line, duplicateFields, ...outlineOf(section.lines, section.firstLine) };
}

/** Undefined if the whole has to be read, as when an alias refers to what was left out. */
function parsedInPart({ text, lines }: Section, needs?: NeedsKind): Decoded | undefined {
  if (!needs || text.length < MIN_BULK_BYTES || text.length > MAX_DOCUMENT_MEBIBYTES * MEBIBYTE) return undefined;
  const part = withoutBulk(lines, needs);
  try {
    return part === undefined ? undefined : parse(part);
  } catch (thrown) {
    if (thrown instanceof StatusError) return undefined;
    throw thrown;
  }
}

function parse(text: string): Decoded {
  const value = parsePlainYaml(text);
  return value === undefined ? parseYaml(text) : { value, duplicateFields: [] };
}

function parsed(section: Section, file: string, line: number): Decoded {
  if (section.text.length > MAX_DOCUMENT_MEBIBYTES * MEBIBYTE) {
    const problem = `this is not valid JSON, and a YAML document may have at most ${MAX_DOCUMENT_MEBIBYTES} MiB`;
    throw problemAt(file, line, `${problem}; split it, or export it with \`-o json\``);
  }
  try {
    return parse(section.text);
  } catch (thrown) {
    throw thrown instanceof StatusError ? syntaxProblem(thrown, section, file, line) : thrown;
  }
}

/** The parser counts lines from the start of the section, and gives a field's path instead where it has no line. */
function syntaxProblem(error: StatusError, section: Section, file: string, documentLine: number): Error {
  if (!(error instanceof ParseError) || !error.position)
    return problemAt(file, documentLine, `${error.message}; ${adviceFor(section)}`);
  const problem = `${error.problem} at column ${error.position.column}`;
  const line = section.firstLine + error.position.line - 1;
  return problemAt(file, line, `${problem}; ${adviceFor(section)}`);
}

function adviceFor({ lines, firstLine }: Section): string {
  for (const [sign, advice] of USUAL_SLIPS) {
    const index = lines.findIndex((text) => sign.test(text));
    if (index >= 0) return `line ${firstLine + index} ${advice}`;
  }
  return "correct the syntax";
}
