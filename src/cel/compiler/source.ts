// Parsing, by @marcbachmann/cel-js.
import { type ASTNode, Environment, ParseError } from "@marcbachmann/cel-js";
import { CelCompileError } from "../errors.ts";
import { refuseAt } from "./scope.ts";

const LONGEST = 100_000;
const parser = new Environment({
  enableOptionalTypes: true,
  limits: { maxListElements: LONGEST, maxMapEntries: LONGEST },
});
const TOKEN = /\/\/.*|("""|''')(?:\\[\s\S]|[^\\])*?(?:\1|\\?$)|(["'])(?:\\[\s\S]|[^\\])*?(?:\2|\\?$)|\w+|\S/g;

export interface Source {
  readonly root: ASTNode;
  /** Whether this item of a list, or key of a map, was written with a leading `?`. */
  isOptional(item: ASTNode): boolean;
}

/** The parser does not know `[?a]` and `{?k: v}`, so those marks become spaces, and what follows each is noted. */
function withoutOptionalMarks(text: string): { plain: string; marked: Set<number> } {
  const marked = new Set<number>();
  const inLiteral: boolean[] = [];
  let [previous, marking] = ["", false];
  const plain = text.replace(TOKEN, (token: string, _long: unknown, _short: unknown, position: number) => {
    if (token.startsWith("//")) return token;
    if (marking) marked.add(position);
    const isMark = token === "?" && inLiteral.at(-1) === true && ["[", "{", ","].includes(previous);
    marking = isMark || (marking && token === "(");
    if (token === "[") inLiteral.push(previous === "in" || !/[\w)\]}"']$/.test(previous.slice(-1)));
    else if (token === "{" || token === "(") inLiteral.push(token === "{");
    else if (token === "]" || token === "}" || token === ")") inLiteral.pop();
    previous = token;
    return isMark ? " " : token;
  });
  return { plain, marked };
}

export function parse(text: string): Source {
  if (text.length > LONGEST) throw new CelCompileError(`must have at most ${LONGEST} characters`);
  const { plain, marked } = withoutOptionalMarks(text);
  try {
    return { root: parser.parse(plain).ast, isOptional: (item) => marked.has(item.start) };
  } catch (thrown) {
    if (thrown instanceof RangeError) throw new CelCompileError("is nested too deeply");
    if (!(thrown instanceof ParseError)) throw thrown;
    return refuseAt(text, thrown.range?.start ?? 0, `syntax error: ${thrown.summary}`);
  }
}
