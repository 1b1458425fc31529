// Parses an expression with @marcbachmann/cel-js.
import { type ASTNode, Environment, ParseError } from "@marcbachmann/cel-js";
import { encodeUtf8 } from "../bytes.ts";
import { CelCompileError, failCompileAt } from "../errors.ts";

const MAX_EXPRESSION_LENGTH = 100_000;
/** Made for the first expression, since the questions import this file for clusters that have none. */
let parser: Environment | undefined;
const TOKEN =
  /\/\/.*|[bB]?[rR](?:"""[\s\S]*?"""|'{3}[\s\S]*?'{3}|"[^"\n\r]*"|'[^'\n\r]*')|("""|''')(?:\\[\s\S]|[^\\])*?(?:\1|\\?$)|(["'])(?:\\[\s\S]|[^\\])*?(?:\2|\\?$)|\w+(?:\.\d+)?|\.\d+|\S/g;

export interface ParsedExpression {
  readonly root: ASTNode;
  /** Whether this item of a list, or key of a map, was written with a leading `?`. */
  isOptional(item: ASTNode): boolean;
}

/**
 * Rewrites the syntax that the parser lacks. The `?` of `[?a]` and `{?k: v}` becomes a space, and
 * `marked` gets the position of the item that follows it.
 */
function rewriteForParser(text: string): { plain: string; marked: Set<number> } {
  const marked = new Set<number>();
  const inLiteral: boolean[] = [];
  let [previous, marking, added] = ["", false, 0];
  const plain = text.replace(TOKEN, (token: string, _long: unknown, _short: unknown, position: number) => {
    if (token.startsWith("//")) return token;
    if (marking) marked.add(position + added);
    const isMark = token === "?" && inLiteral.at(-1) === true && ["[", "{", ","].includes(previous);
    marking = isMark || (marking && token === "(");
    if (token === "[") inLiteral.push(previous === "in" || !/[\w)\]}"']$/.test(previous.slice(-1)));
    else if (token === "{" || token === "(") inLiteral.push(token === "{");
    else if (token === "]" || token === "}" || token === ")") inLiteral.pop();
    previous = token;
    const rewritten = isMark ? " " : rewriteLiteral(token);
    added += rewritten.length - token.length;
    return rewritten;
  });
  return { plain, marked };
}

/** The parser knows neither `.5` nor raw bytes, and takes a backslash before a raw string's quote for an escape. */
function rewriteLiteral(token: string): string {
  if (/^\.\d/.test(token)) return `0${token}`;
  const [, bytes, quote, content = ""] = /^(b?)r("""|'{3}|"|')(.*)\2$/is.exec(token) ?? [];
  if (!quote || !(bytes || /\\["']/.test(token))) return token;
  const hex = (code: number): string => `\\x${code.toString(16).padStart(2, "0")}`;
  if (bytes) return `b"${Array.from(encodeUtf8(content), hex).join("")}"`;
  return `"${content.replace(/[\\"\n\r]/g, (character) => hex(character.charCodeAt(0)))}"`;
}

export function parseExpression(text: string): ParsedExpression {
  if (text.length > MAX_EXPRESSION_LENGTH)
    throw new CelCompileError(`must have at most ${MAX_EXPRESSION_LENGTH} characters`);
  const { plain, marked } = rewriteForParser(text);
  parser ??= new Environment({
    enableOptionalTypes: true,
    limits: { maxListElements: MAX_EXPRESSION_LENGTH, maxMapEntries: MAX_EXPRESSION_LENGTH },
  });
  try {
    return { root: parser.parse(plain).ast, isOptional: (item) => marked.has(item.start) };
  } catch (thrown) {
    if (thrown instanceof RangeError) throw new CelCompileError("is nested too deeply");
    if (!(thrown instanceof ParseError)) throw thrown;
    return failCompileAt(plain, thrown.range?.start ?? 0, `syntax error: ${thrown.summary}`);
  }
}
