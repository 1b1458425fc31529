// Flux's post-build substitution of `${var}`, with the shell's operators that it supports.
import type { KubeObject } from "../../../model/objects.ts";
import { mapStrings } from "../../carriers/fields.ts";
import { parseDocuments } from "./delivery.ts";
import { globMatcher } from "./glob.ts";

export interface Variable {
  /** Undefined if the variable is not set, or its value is unknown. */
  readonly value: string | undefined;
  /** False if a source that could not be read may set it. */
  readonly isCertain: boolean;
}

export interface Substituted {
  readonly object: KubeObject;
  /** The object with only the certain variables filled in. Undefined if all were certain. */
  readonly certainPart: KubeObject | undefined;
}

/** An escaped dollar, or an expression, which may have one more inside. */
const EXPRESSION = /\$\$|\$\{((?:[^${}]|\$(?!\{)|\$\{[^{}]*\}|\{)*)\}/g;
const PARTS = /^(#?)(\w+)(:?[-=]|\^\^?|,,?|##?|%%?|\/[/#%]?|:(?![?+])|$)(.*)$/s;
/** Flux substitutes in YAML text, where a string like these has quotes around it, and so stays a string. */
const QUOTED = /^[\s!"#%&'*,>@[\]`{|}]|^[-?:](?:\s|$)|:(?:\s|$)|\s#|\s$|\n/;
/** Flux removes line feeds from values. These end a line of YAML too, so that a value could add fields. */
const OTHER_LINE_BREAK = /[\r\x85\u2028\u2029]/;
/** Trimming by a pattern takes time in the square of the value's length. */
const MAX_TRIMMED_LENGTH = 1024;

/** An uncertain variable gets its likely value or its default. If it has neither, it stays as it is written. */
export function substitute(object: KubeObject, lookUp: (name: string) => Variable): Substituted {
  let isCertain = true;
  const fill = (guesses: boolean) => {
    const expand = (text: string): string =>
      text.replace(EXPRESSION, (written, body: string | undefined) => {
        if (body === undefined) return "$";
        const [, length, name, operator = "", operand = ""] = PARTS.exec(body) ?? [];
        const variable = name === undefined ? undefined : lookUp(name);
        const value = variable?.value ?? (variable?.isCertain || /[-=]/.test(operator) ? "" : undefined);
        const isUsable = value !== undefined && !OTHER_LINE_BREAK.test(value) && (variable?.isCertain || guesses);
        const result = isUsable ? evaluate(value, length ? "length" : operator, expand(operand)) : undefined;
        isCertain &&= result !== undefined && variable?.isCertain === true;
        return result ?? written;
      });
    return mapStrings(object, (text) => (text.includes("$") ? retype(text, expand(text)) : text)) as KubeObject;
  };
  const filled = fill(true);
  return { object: filled, certainPart: isCertain ? undefined : fill(false) };
}

/** What stood without quotes is read as YAML again, so that a variable can be a number or a list. */
function retype(written: string, filled: string): unknown {
  if (filled === written || QUOTED.test(written)) return filled;
  const [list] = parseDocuments(`- ${filled}\n`) ?? [];
  return Array.isArray(list) ? list[0] : filled;
}

function evaluate(value: string, operator: string, operand: string): string | undefined {
  const [first, rest] = [value.slice(0, 1), value.slice(1)];
  switch (operator) {
    case "":
      return value;
    case "length":
      return String(Buffer.byteLength(value));
    case "^":
      return first.toUpperCase() + rest;
    case "^^":
      return value.toUpperCase();
    case ",":
      return first.toLowerCase() + rest;
    case ",,":
      return value.toLowerCase();
    case ":":
      return slice(value, operand);
    default:
      if (operator.startsWith("/")) return replace(value, operator, operand);
      return /[#%]/.test(operator) ? trim(value, operator, operand) : value || operand;
  }
}

function slice(value: string, operand: string): string | undefined {
  const [, offset, length] = /^(\d+)(?::(\d+))?$/.exec(operand) ?? [];
  return offset === undefined ? undefined : value.slice(Number(offset)).slice(0, Number(length ?? value.length));
}

function replace(value: string, operator: string, operand: string): string | undefined {
  const parts = /^((?:\\.|[^\\/])+)\/(.*)$/s.exec(operand)?.map((part) => part.replace(/\\([\\/])/g, "$1"));
  const [, old, replacement = ""] = parts ?? [];
  if (old === undefined) return undefined;
  if (operator === "/#") return value.startsWith(old) ? replacement + value.slice(old.length) : value;
  if (operator === "/%") return value.endsWith(old) ? value.slice(0, -old.length) + replacement : value;
  return operator === "//" ? value.replaceAll(old, () => replacement) : value.replace(old, () => replacement);
}

function trim(value: string, operator: string, pattern: string): string | undefined {
  if (value.length > MAX_TRIMMED_LENGTH) return undefined;
  const matches = globMatcher(pattern, true);
  const lengths = Array.from(value, (_, index) => index + 1);
  if (operator.length === 2) lengths.reverse();
  if (operator.startsWith("#")) return value.slice(lengths.find((length) => matches(value.slice(0, length))) ?? 0);
  return value.slice(0, value.length - (lengths.find((length) => matches(value.slice(-length))) ?? 0));
}
