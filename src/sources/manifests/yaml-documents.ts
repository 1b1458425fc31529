// YAML files. As kubectl does, this cuts the text at its `---` lines and reads each document by itself.
// Upstream: k8s.io/apimachinery/pkg/util/yaml/decoder.go.
import { ParseError, type Path } from "../../wire/decoded.ts";
import { parseYamlDocument, type YamlDocument } from "../../wire/yaml.ts";
import { HELM_TEMPLATE_ADVICE, ManifestSyntaxError, type SourceDocument, WHOLE_DOCUMENT } from "./document.ts";
import { parseJsonDocuments } from "./json-documents.ts";

const MEBIBYTE = 2 ** 20;
/** The parser needs up to a hundred times a document's size in memory. */
const MAX_DOCUMENT_MEBIBYTES = 8;
/** Each document has a bound of its own, but a small file can hold many. */
const MAX_ALIAS_MEBIBYTES = 8;

/** Only "\n" ends a line here, whatever else does so for the parser. */
const DASHES = /(?:^|\n)---([^\n]*)/g;
const BLANK_OR_COMMENT = /^\p{White_Space}*(?:#|$)/u;
const HIDDEN_LINE = /[\r\x85\u2028\u2029][ \t]*[^#\p{White_Space}]/u;
/** kubectl drops the blanks in the first line of what may be JSON, even those that are none to YAML. */
const BEFORE_BRACE = /^(?=\p{White_Space}{1,4095}\{)[^\n\P{White_Space}]*/u;
const ONLY_DIRECTIVES = /^%[^\n]*\n(?:[%#][^\n]*\n|\n){0,100}$/;
const ALIAS = /\*[\w-]/;
const LINE_END_ADVICE = "end each line with LF or CRLF";
const USUAL_SLIPS = [
  [/\{\{/, HELM_TEMPLATE_ADVICE],
  [/^```/, "is a Markdown fence: remove it"],
  [/^\s*\/\//, "is a // comment, which neither JSON nor YAML has: remove it"],
  [/(?:^ *|:)\u00a0/, "has a no-break space: type a plain one"],
  [/[\x85\u2028\u2029]/, "has U+0085, U+2028 or U+2029, which ends a line for kubectl: remove it"],
] as const;

interface Section {
  readonly file: string;
  readonly text: string;
  /** Where the text starts in the file. */
  readonly firstLine: number;
}

/** Empty documents are left out. Throws a `ManifestSyntaxError`. */
export function yamlDocuments(source: string, file: string): SourceDocument[] {
  const text = source.replaceAll("\r\n", "\n");
  // kubectl reads a first document that is JSON as JSON, and starts anew behind it.
  const jsonEnd = /^[ \t\r\n]*\{/.test(text) ? text.indexOf("\n---") + 1 : 0;
  const documents = parseJsonDocuments(text.slice(0, jsonEnd)) ?? [];
  const rest = documents.length > 0 ? text.slice(jsonEnd) : text.replace(BEFORE_BRACE, "");
  const firstLine = 1 + (documents.length > 0 ? countLines(text.slice(0, jsonEnd)) : 0);
  let expansion = 0;
  for (const section of splitSections({ file, text: rest, firstLine })) {
    const document = readSection(section);
    if (document.value === null) continue;
    if (ALIAS.test(section.text)) expansion += JSON.stringify(document.value).length - 2 * section.text.length;
    if (expansion > MAX_ALIAS_MEBIBYTES * MEBIBYTE) {
      const problem = `aliases add more than ${MAX_ALIAS_MEBIBYTES} MiB to this file; split it`;
      throw new ManifestSyntaxError(file, document.line, problem);
    }
    documents.push(document);
  }
  return documents;
}

/**
 * kubectl drops a `---` line that ends a section, and leaves one that starts a section to the parser. It refuses
 * directives, and content on the line of the dashes. Both are valid YAML with one meaning, and are read here.
 */
function* splitSections({ file, text, firstLine }: Section): Iterable<Section> {
  let start = 0;
  for (const { 0: whole, 1: after = "", index } of text.matchAll(DASHES)) {
    const end = index + whole.indexOf("-");
    const section = { file, text: text.slice(start, end), firstLine };
    const line = firstLine + countLines(section.text);
    const isSeparator = BLANK_OR_COMMENT.test(after);
    if (isSeparator ? end > start && HIDDEN_LINE.test(after) : !/^[ \t]/.test(after)) {
      const advice = HIDDEN_LINE.test(after) ? LINE_END_ADVICE : "put the rest on a line of its own";
      throw new ManifestSyntaxError(file, line, `only a comment may follow \`---\`; ${advice}`, after.includes("{{"));
    }
    if (end === start || ONLY_DIRECTIVES.test(section.text)) continue;
    yield section;
    [start, firstLine] = isSeparator ? [index + whole.length + 1, line + 1] : [end, line];
  }
  // kubectl ends the last line too, which a block of text keeps.
  if (start < text.length) yield { file, text: text.slice(start) + (text.endsWith("\n") ? "" : "\n"), firstLine };
}

function countLines(text: string): number {
  let count = 0;
  for (const end of "\n\r") for (let at = text.indexOf(end); at >= 0; at = text.indexOf(end, at + 1)) count++;
  return count;
}

function readSection(section: Section): SourceDocument {
  const { file, firstLine } = section;
  const outline = new Outline(firstLine);
  const { value, duplicateFields, ignoredLine } = parseSection(section, outline);
  const { line, itemLines, ruleLines } = outline;
  // Other tools do apply what kubectl passes over, so neither reading is safe.
  if (ignoredLine !== undefined) {
    const advice = HIDDEN_LINE.test(section.text) ? LINE_END_ADVICE : "put a line of `---` before it";
    const problem = `kubectl ignores this, as it follows the end of a document; ${advice}`;
    throw new ManifestSyntaxError(file, firstLine + ignoredLine - 1, problem, section.text.includes("{{"));
  }
  if (duplicateFields.includes("kind")) {
    const problem = "this document has `kind` twice; put a line of `---` between its objects";
    throw new ManifestSyntaxError(file, line, problem, section.text.includes("{{"));
  }
  return { value, line, duplicateFields, itemLines, ruleLines };
}

function parseSection(section: Section, outline: Outline): YamlDocument {
  const { file, text, firstLine } = section;
  if (text.length > MAX_DOCUMENT_MEBIBYTES * MEBIBYTE) {
    const problem = `this is not valid JSON, and a YAML document may have at most ${MAX_DOCUMENT_MEBIBYTES} MiB`;
    throw new ManifestSyntaxError(file, firstLine, `${problem}; split it, or export it with \`-o json\``);
  }
  try {
    return parseYamlDocument(text, (path, line) => outline.note(path, line));
  } catch (thrown) {
    if (!(thrown instanceof ParseError) || !thrown.position) throw thrown;
    const problem = `${thrown.problem} at column ${thrown.position.column}; ${adviceFor(section)}`;
    throw new ManifestSyntaxError(file, firstLine + thrown.position.line - 1, problem, text.includes("{{"));
  }
}

function adviceFor({ text, firstLine }: Section): string {
  const lines = text.split(/[\r\n]/);
  for (const [sign, advice] of USUAL_SLIPS) {
    const index = lines.findIndex((line) => sign.test(line));
    if (index >= 0) return `line ${firstLine + index} ${advice}`;
  }
  return "correct the syntax";
}

/** The lines on which a document, its items and their rules start. */
class Outline {
  line: number;
  readonly itemLines: number[] = [];
  readonly ruleLines = new Map<number, number[]>();
  readonly #firstLine: number;

  constructor(firstLine: number) {
    this.line = firstLine;
    this.#firstLine = firstLine;
  }

  note(path: Readonly<Path>, lineInSection: number): void {
    if (path.length > 4) return;
    const line = this.#firstLine + lineInSection - 1;
    const steps = path[0] === "items" ? path.slice(1) : path;
    const item = typeof steps[0] === "number" ? steps[0] : WHOLE_DOCUMENT;
    const [field, rule, deeper] = item === WHOLE_DOCUMENT ? path : steps.slice(1);
    if (path.length === 0) this.line = line;
    else if (field === undefined) this.itemLines[item] = line;
    else if (field === "rules" && deeper === undefined) {
      if (rule === 0) this.ruleLines.set(item, []);
      this.ruleLines.get(item)?.push(line);
    }
  }
}
