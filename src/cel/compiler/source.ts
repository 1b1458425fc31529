// Parsing, by @marcbachmann/cel-js.
import { type ASTNode, Environment, ParseError } from "@marcbachmann/cel-js";
import { CelCompileError } from "../errors.ts";
import { refuseAt } from "./scope.ts";

const LONGEST = 100_000;
const parser = new Environment({
  enableOptionalTypes: true,
  limits: { maxListElements: LONGEST, maxMapEntries: LONGEST },
});
const TOKEN =
  /\/\/.*|("""|''')(?:\\[\s\S]|[^\\])*?(?:\1|\\?$)|(["'])(?:\\[\s\S]|[^\\])*?(?:\2|\\?$)|\w+(?:\.\d+)?|\.\d+|\S/g;

export interface Source {
  readonly root: ASTNode;
  /** Whether this item of a list, or key of a map, was written with a leading `?`. */
  isOptional(item: ASTNode): boolean;
}

/** The parser knows neither `.5` nor `[?a]` and `{?k: v}`. Those marks become spaces, and what follows is noted. */
function simplified(text: string): { plain: string; marked: Set<number> } {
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
    if (!/^\.\d/.test(token)) return isMark ? " " : token;
    added++;
    return `0${token}`;
  });
  return { plain, marked };
}

export function parse(text: string): Source {
  if (text.length > LONGEST) throw new CelCompileError(`must have at most ${LONGEST} characters`);
  const { plain, marked } = simplified(text);
  try {
    return { root: parser.parse(plain).ast, isOptional: (item) => marked.has(item.start) };
  } catch (thrown) {
    if (thrown instanceof RangeError) throw new CelCompileError("is nested too deeply");
    if (!(thrown instanceof ParseError)) throw thrown;
    return refuseAt(plain, thrown.range?.start ?? 0, `syntax error: ${thrown.summary}`);
  }
}
