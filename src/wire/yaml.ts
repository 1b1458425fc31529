// YAML as Kubernetes reads it. The `yaml` package finds the structure, and is loaded on first use.
import { createRequire } from "node:module";
import type { CST, LineCounter } from "yaml";
import { StatusError, tooLarge } from "../model/status.ts";
import { type Decoded, ParseError } from "./decoded.ts";
import { parseJson } from "./json.ts";
import { yamlValue } from "./yaml-value.ts";

export { toYaml } from "./yaml-text.ts";

/** Lower than for JSON, because the library takes several stack frames for each level. */
export const MAX_WRITTEN_DEPTH = 400;

/** About 1 MiB of a manifest, and as much as this reader should be given: a token takes it up to 750 bytes. */
export const MAX_BODY_TOKENS = 250_000;

let library: typeof import("yaml") | undefined;

function yaml(): typeof import("yaml") {
  library ??= createRequire(import.meta.url)("yaml") as typeof import("yaml");
  return library;
}

/** Reads the first document, as upstream does. Time and memory follow the number of tokens, so a server limits that. */
export function parseYaml(text: string, maxTokens: number = Number.POSITIVE_INFINITY): Decoded {
  return asJson(text) ?? asYaml(text, maxTokens);
}

/** kubectl and helm send their apply patches as JSON, which is far quicker to read as such. */
export function asJson(text: string): Decoded | undefined {
  try {
    return text.startsWith('{"') ? parseJson(text) : undefined;
  } catch (error) {
    if (error instanceof StatusError) return undefined;
    throw error;
  }
}

function asYaml(text: string, maxTokens: number): Decoded {
  const { Composer, LineCounter } = yaml();
  const lines = new LineCounter();
  lines.addNewLine(0);
  const composer = new Composer({ schema: "failsafe", resolveKnownTags: false, uniqueKeys: false });
  const [document] = composer.compose(tokens(text, lines, maxTokens), true, text.length);
  const problem = document?.errors[0];
  // The library's messages can quote the text, which may hold a token. Its codes do not.
  if (problem) throw refusal(problem.code.toLowerCase().replaceAll("_", " "), lines, problem.pos[0]);
  return yamlValue(document?.contents ?? null, yaml());
}

function* tokens(text: string, lines: LineCounter, maxTokens: number): Iterable<CST.Token> {
  const { Lexer, Parser } = yaml();
  const parser = new Parser(lines.addNewLine);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (++count > maxTokens) throw tooLarge(`the YAML has over ${maxTokens} tokens`);
    // A stray bracket ends the document too. Its error comes second, and without it the rest would be lost unseen.
    const found = [...parser.next(lexeme)];
    yield* found;
    if (found.some(({ type }) => type === "document" || type === "error")) return;
    if (parser.stack.length > MAX_WRITTEN_DEPTH)
      throw refusal(`nested more than ${MAX_WRITTEN_DEPTH} deep`, lines, parser.offset);
  }
  yield* parser.end();
}

function refusal(problem: string, lines: LineCounter, offset: number): StatusError {
  const { line, col } = lines.linePos(offset);
  return new ParseError("YAML", problem, { line, column: col });
}
