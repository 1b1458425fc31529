// Parses and prints label and field selectors in the syntax of a query string.
// Upstream: k8s.io/apimachinery/pkg/labels/selector.go.
import { labelValue, qualifiedName } from "./names.ts";
import { isInteger, type LabelSelector, type Requirement } from "./selectors.ts";
import { badRequest, type StatusError } from "./status.ts";

const TOKEN = /!=|==|[=!(),<>]|[^=!(),<> \t\r\n]+/g;
const SYMBOL = /^[=!(),<>]/;
const END = "";
const OPERATORS = new Map([
  ["=", "In"],
  ["==", "In"],
  ["!=", "NotIn"],
  ["in", "In"],
  ["notin", "NotIn"],
  [">", "Gt"],
  ["<", "Lt"],
]);

/** Requirements come sorted by key, their values sorted and without repeats. Bad syntax is a 400. */
export function parseLabelSelector(text: string): Requirement[] {
  const tokens = new Tokens(text);
  if (tokens.next === END) return [];
  const requirements = [parseLabelRequirement(tokens)];
  while (tokens.skip(",")) requirements.push(parseLabelRequirement(tokens));
  if (tokens.next !== END) throw tokens.unexpected("',' or the end");
  return requirements.sort((a, b) => compare(a.key, b.key));
}

class Tokens {
  next = END;
  #offset = 0;
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
    this.take();
  }

  take(): string {
    const taken = this.next;
    TOKEN.lastIndex = this.#offset + taken.length;
    const match = TOKEN.exec(this.#text);
    this.next = match?.[0] ?? END;
    this.#offset = match?.index ?? this.#text.length;
    return taken;
  }

  skip(symbol: string): boolean {
    return this.next === symbol && this.take() === symbol;
  }

  atWord(): boolean {
    return this.next !== END && !SYMBOL.test(this.next);
  }

  atTermEnd(): boolean {
    return this.next === END || this.next === ",";
  }

  word(what: string, rule: (text: string) => string | undefined): string {
    if (!this.atWord()) throw this.unexpected(`a ${what}`);
    const problem = rule(this.next);
    if (problem) throw syntaxError("label", this.#offset, `the ${what} ${excerpt(this.next)}: ${problem}`);
    return this.take();
  }

  unexpected(wanted: string): StatusError {
    const found = this.next === END ? "the end" : excerpt(this.next);
    return syntaxError("label", this.#offset, `expected ${wanted}, found ${found}`);
  }
}

function parseLabelRequirement(tokens: Tokens): Requirement {
  const negated = tokens.skip("!");
  const key = tokens.word("key", qualifiedName);
  if (negated || tokens.atTermEnd()) return { key, operator: negated ? "DoesNotExist" : "Exists" };
  const operator = OPERATORS.get(tokens.next);
  if (!operator) throw tokens.unexpected(`one of ${[...OPERATORS.keys()].join(" ")}`);
  return { key, operator, values: parseValues(tokens.take(), tokens) };
}

function parseValues(operator: string, tokens: Tokens): string[] {
  if (operator === "in" || operator === "notin") return parseValueSet(tokens);
  if (operator === "<" || operator === ">") return [tokens.word("number", labelNumber)];
  return [tokens.atTermEnd() ? "" : tokens.word("value", labelValue)];
}

function labelNumber(text: string): string | undefined {
  return isInteger(text) ? labelValue(text) : "must be a whole number of at most 64 bits";
}

/** An empty entry, as in `()` or `(a,)`, is the value "". As upstream, no set ends in an even number of commas. */
function parseValueSet(tokens: Tokens): string[] {
  if (!tokens.skip("(")) throw tokens.unexpected("'('");
  const values = new Set<string>();
  let commas = -1;
  do {
    commas = tokens.atWord() ? 0 : commas + 1;
    values.add(tokens.atWord() ? tokens.word("value", labelValue) : "");
  } while (tokens.skip(","));
  if (commas > 0 && commas % 2 === 0) throw tokens.unexpected("a value");
  if (!tokens.skip(")")) throw tokens.unexpected("',' or ')'");
  return [...values].sort();
}

/** Requirements come in the order of their terms' text. Spaces count, and any key passes. Bad syntax is a 400. */
export function parseFieldSelector(text: string): Requirement[] {
  return [...splitFieldTerms(text)]
    .filter(({ term }) => term !== "")
    .sort((a, b) => compare(a.term, b.term))
    .map(({ term, offset }) => parseFieldRequirement(term, offset))
    .filter(({ key, values }) => key !== "" || values?.[0] !== "");
}

function* splitFieldTerms(text: string): Iterable<{ term: string; offset: number }> {
  let offset = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === ",") {
      yield { term: text.slice(offset, at), offset };
      offset = at + 1;
    }
  }
  yield { term: text.slice(offset), offset };
}

function parseFieldRequirement(term: string, offset: number): Requirement {
  const sign = /!=|==|=/.exec(term);
  if (!sign) throw syntaxError("field", offset, `${excerpt(term)} has none of = == !=`);
  const start = sign.index + sign[0].length;
  const value = term.slice(start).replace(/\\([\\,=])|[\\=]/g, (found, escaped: string | undefined, at: number) => {
    if (escaped) return escaped;
    throw syntaxError("field", offset + start + at, `in a value, write '${found}' as '\\${found}'`);
  });
  return { key: term.slice(0, sign.index), operator: sign[0] === "!=" ? "NotIn" : "In", values: [value] };
}

function syntaxError(sort: string, offset: number, problem: string): StatusError {
  return badRequest(`invalid ${sort} selector at character ${offset + 1}: ${problem}`);
}

function excerpt(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** A selector of an object, in the syntax of a query. */
export function formatLabelSelector({ matchLabels, matchExpressions }: LabelSelector): string {
  const terms = [
    ...Object.entries(matchLabels ?? {}).map(([key, value]) => ({ key, term: `${key}=${value}` })),
    ...(matchExpressions ?? []).map((each) => ({ key: each.key ?? "", term: formatTerm(each) })),
  ];
  return terms
    .sort((a, b) => compare(a.key, b.key))
    .map(({ term }) => term)
    .join(",");
}

function formatTerm({ key = "", operator = "", values = [] }: Partial<Requirement>): string {
  if (operator === "Exists") return key;
  if (operator === "DoesNotExist") return `!${key}`;
  return `${key} ${operator.toLowerCase()} (${values.toSorted().join(",")})`;
}
