// Kubernetes' dialect of JSONPath, as printer columns use it. A path is data: no part of it is run as code.
// Upstream: k8s.io/client-go/util/jsonpath.
import { isJsonObject, own } from "../../../base/json.ts";

interface VisitBudget {
  left: number;
}
type Step = (values: readonly unknown[], budget: VisitBudget) => unknown[];
type Select = (root: unknown, budget: VisitBudget) => unknown;
type Form = readonly [pattern: RegExp, step: (...parts: string[]) => Step | undefined];

/** These bound the work for one cell, whatever path a CRD gives. A filter can visit a value many times. */
const MAX_PATH_LENGTH = 1024;
const MAX_VISITS = 500_000;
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

/** Undefined for an invalid path. The function gives the first match, or undefined if it exceeds the visit budget. */
export function compilePath(path: string): ((root: unknown) => unknown) | undefined {
  const select = path.length > MAX_PATH_LENGTH ? undefined : parsePath(path);
  if (!select) return undefined;
  return (root) => {
    const budget = { left: MAX_VISITS };
    const value = select(root, budget);
    return budget.left < 0 ? undefined : value;
  };
}

function parsePath(path: string): Select | undefined {
  const steps: Step[] = [];
  for (let rest = path.trim(); rest !== ""; ) {
    const [pattern, build] = FORMS.find(([each]) => each.test(rest)) ?? [];
    const [whole = "", ...parts] = pattern?.exec(rest) ?? [];
    const step = build?.(...parts);
    if (!step) return undefined;
    steps.push(step);
    rest = rest.slice(whole.length);
  }
  return (root, budget) => steps.reduce((values: unknown[], step) => step(values, budget), [root])[0];
}

/** A value that is reached twice counts once, so no step gives more values than the object has. */
function each(select: (value: unknown, budget: VisitBudget) => unknown[]): Step {
  return (values, budget) => {
    const found = values.flatMap((value) => (budget.left < 0 ? [] : chargeVisits(select(value, budget), budget)));
    return [...new Set(found)].filter((value) => value !== undefined);
  };
}

function chargeVisits(values: unknown[], budget: VisitBudget): unknown[] {
  budget.left -= 1 + values.length;
  return budget.left < 0 ? [] : values;
}

function items(select: (all: unknown[], budget: VisitBudget) => unknown[]): Step {
  return each((value, budget) => (Array.isArray(value) ? select(chargeVisits(value, budget), budget) : []));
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

function descendants(values: readonly unknown[], budget: VisitBudget): unknown[] {
  const found = new Set<unknown>();
  const visit = (value: unknown): void => {
    if (found.has(value) || budget.left < 0) return;
    found.add(value);
    chargeVisits(children(value), budget).forEach(visit);
  };
  values.forEach(visit);
  return [...found];
}

function filter(test: string): Step | undefined {
  const [, leftText = test, operator, rightText = "true"] = COMPARISON.exec(test) ?? [];
  const [left, right] = [operand(leftText.trim()), operand(rightText.trim())];
  if (!left || !right) return undefined;
  return items((all, budget) =>
    all.filter((item) =>
      operator ? compares(left(item, budget), operator, right(item, budget)) : left(item, budget) !== undefined,
    ),
  );
}

function operand(text: string): Select | undefined {
  if (text.startsWith("@")) return parsePath(text.slice(1));
  if (/^(?:"[^"]*"|'[^']*')$/.test(text)) return () => text.slice(1, -1);
  if (text === "true" || text === "false") return () => text === "true";
  return /^-?\d+(?:\.\d+)?$/.test(text) ? () => Number(text) : undefined;
}

function compares(left: unknown, operator: string, right: unknown): boolean {
  if (typeof left !== typeof right || left === undefined || typeof left === "object") return false;
  if (left === right) return ["==", "<=", ">="].includes(operator);
  return operator === "!=" || operator.startsWith((left as string) < (right as string) ? "<" : ">");
}
