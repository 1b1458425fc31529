// Kubernetes' dialect of JSONPath, as printer columns use it. A path is data: no part of it is run as code.
import { isJsonObject, own } from "../../model/json.ts";

type Step = (values: readonly unknown[]) => unknown[];
type Form = readonly [pattern: RegExp, step: (...parts: string[]) => Step | undefined];

/** Keeps the work for one cell small, whatever a definition asks for. */
const LONGEST = 1024;
const COMPARISON = /^([^!<>=]+)(==|!=|<=|>=|<|>)(.+)$/s;

const FORMS: readonly Form[] = [
  [/^\.(?=\.)/, () => descendants],
  [/^(?:\.\*|\.?\[\*\])/, () => each(children)],
  [/^\.?\[\?\(((?:"[^"]*"|'[^']*'|[^"')])*)\)\]/, filter],
  [
    /^\.?\[(-?\d+(?:, *-?\d+)*)\]/,
    (indexes) => items((all) => indexes.split(",").map((index) => all.at(Number(index)))),
  ],
  [/^\.?\[(-?\d+)?:(-?\d+)?(?::([1-9]\d*))?\]/, slice],
  [/^\.?\['([^']*)'\]/, (name) => member(name.replaceAll("\\", ""))],
  [/^\.((?:\\.|[^\\.[\]\s,=@${}])+)/, (name) => member(name.replaceAll("\\", ""))],
];

/** A function that gives the first value at the path, or undefined if the text is no path. */
export function compilePath(path: string): ((root: unknown) => unknown) | undefined {
  if (path.length > LONGEST) return undefined;
  const steps: Step[] = [];
  for (let rest = path.trim(); rest !== ""; ) {
    const [pattern, build] = FORMS.find(([each]) => each.test(rest)) ?? [];
    const [whole = "", ...parts] = pattern?.exec(rest) ?? [];
    const step = build?.(...parts);
    if (!step) return undefined;
    steps.push(step);
    rest = rest.slice(whole.length);
  }
  return (root) => steps.reduce((values: unknown[], step) => step(values), [root])[0];
}

/** A value that is reached twice counts once, so no step gives more values than the object has. */
function each(select: (value: unknown) => unknown[]): Step {
  return (values) => [...new Set(values.flatMap(select))].filter((value) => value !== undefined);
}

function items(select: (all: unknown[]) => unknown[]): Step {
  return each((value) => (Array.isArray(value) ? select(value) : []));
}

function member(name: string): Step {
  return each((value) => (isJsonObject(value) ? [own(value, name)] : []));
}

function slice(start = "0", end?: string, stride = "1"): Step {
  return items((all) =>
    all.slice(Number(start), end ? Number(end) : undefined).filter((_, index) => index % Number(stride) === 0),
  );
}

function children(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? Object.values(value) : [];
}

function descendants(values: readonly unknown[]): unknown[] {
  const found = new Set<unknown>();
  const visit = (value: unknown): void => {
    if (found.has(value)) return;
    found.add(value);
    children(value).forEach(visit);
  };
  values.forEach(visit);
  return [...found];
}

function filter(test: string): Step | undefined {
  const [, leftText = test, operator, rightText = "true"] = COMPARISON.exec(test) ?? [];
  const [left, right] = [operand(leftText.trim()), operand(rightText.trim())];
  if (!left || !right) return undefined;
  return items((all) =>
    all.filter((item) => (operator ? compares(left(item), operator, right(item)) : left(item) !== undefined)),
  );
}

function operand(text: string): ((item: unknown) => unknown) | undefined {
  if (text.startsWith("@")) return compilePath(text.slice(1));
  if (/^(?:"[^"]*"|'[^']*')$/.test(text)) return () => text.slice(1, -1);
  if (text === "true" || text === "false") return () => text === "true";
  return /^-?\d+(?:\.\d+)?$/.test(text) ? () => Number(text) : undefined;
}

function compares(left: unknown, operator: string, right: unknown): boolean {
  if (typeof left !== typeof right || left === undefined || typeof left === "object") return false;
  if (left === right) return ["==", "<=", ">="].includes(operator);
  return operator === "!=" || operator.startsWith((left as string) < (right as string) ? "<" : ">");
}
