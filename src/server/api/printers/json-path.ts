// Kubernetes' dialect of JSONPath, as printer columns use it. A path is data: no part of it is run as code.
import { isJsonObject, own } from "../../../base/json.ts";

interface Work {
  left: number;
}
type Step = (values: readonly unknown[], work: Work) => unknown[];
type Select = (root: unknown, work: Work) => unknown;
type Form = readonly [pattern: RegExp, step: (...parts: string[]) => Step | undefined];

/** These keep the work for one cell small, whatever a definition asks for. A filter can visit a value many times. */
const LONGEST = 1024;
const MOST_VISITS = 500_000;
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

/** A function that gives the first value at the path, and none if that is too much work. Undefined for no path. */
export function compilePath(path: string): ((root: unknown) => unknown) | undefined {
  const select = path.length > LONGEST ? undefined : selectOf(path);
  if (!select) return undefined;
  return (root) => {
    const work = { left: MOST_VISITS };
    const value = select(root, work);
    return work.left < 0 ? undefined : value;
  };
}

function selectOf(path: string): Select | undefined {
  const steps: Step[] = [];
  for (let rest = path.trim(); rest !== ""; ) {
    const [pattern, build] = FORMS.find(([each]) => each.test(rest)) ?? [];
    const [whole = "", ...parts] = pattern?.exec(rest) ?? [];
    const step = build?.(...parts);
    if (!step) return undefined;
    steps.push(step);
    rest = rest.slice(whole.length);
  }
  return (root, work) => steps.reduce((values: unknown[], step) => step(values, work), [root])[0];
}

/** A value that is reached twice counts once, so no step gives more values than the object has. */
function each(select: (value: unknown, work: Work) => unknown[]): Step {
  return (values, work) => {
    const found = values.flatMap((value) => (work.left < 0 ? [] : visited(select(value, work), work)));
    return [...new Set(found)].filter((value) => value !== undefined);
  };
}

function visited(values: unknown[], work: Work): unknown[] {
  work.left -= 1 + values.length;
  return work.left < 0 ? [] : values;
}

function items(select: (all: unknown[], work: Work) => unknown[]): Step {
  return each((value, work) => (Array.isArray(value) ? select(visited(value, work), work) : []));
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

function descendants(values: readonly unknown[], work: Work): unknown[] {
  const found = new Set<unknown>();
  const visit = (value: unknown): void => {
    if (found.has(value) || work.left < 0) return;
    found.add(value);
    visited(children(value), work).forEach(visit);
  };
  values.forEach(visit);
  return [...found];
}

function filter(test: string): Step | undefined {
  const [, leftText = test, operator, rightText = "true"] = COMPARISON.exec(test) ?? [];
  const [left, right] = [operand(leftText.trim()), operand(rightText.trim())];
  if (!left || !right) return undefined;
  return items((all, work) =>
    all.filter((item) =>
      operator ? compares(left(item, work), operator, right(item, work)) : left(item, work) !== undefined,
    ),
  );
}

function operand(text: string): Select | undefined {
  if (text.startsWith("@")) return selectOf(text.slice(1));
  if (/^(?:"[^"]*"|'[^']*')$/.test(text)) return () => text.slice(1, -1);
  if (text === "true" || text === "false") return () => text === "true";
  return /^-?\d+(?:\.\d+)?$/.test(text) ? () => Number(text) : undefined;
}

function compares(left: unknown, operator: string, right: unknown): boolean {
  if (typeof left !== typeof right || left === undefined || typeof left === "object") return false;
  if (left === right) return ["==", "<=", ">="].includes(operator);
  return operator === "!=" || operator.startsWith((left as string) < (right as string) ? "<" : ">");
}
