// Label and field selectors as lists of requirements, all of which must hold.
// Upstream: k8s.io/apimachinery/pkg/labels/selector.go.
import { own } from "../base/json.ts";
import type { StringMap } from "./objects.ts";

export interface Requirement {
  readonly key: string;
  /** `In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`. Any other matches nothing. */
  readonly operator: string;
  readonly values?: readonly string[];
}

/** A selector as objects hold it. */
export interface LabelSelector {
  matchLabels?: StringMap;
  matchExpressions?: Partial<Requirement>[];
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  return [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] })),
    ...matchExpressions.map(({ key = "", operator = "", values }) => ({ key, operator, values })),
  ];
}

export function matchesLabels(requirements: readonly Requirement[], labels: StringMap | undefined): boolean {
  return requirements.every((requirement) => matchesRequirement(requirement, own(labels, requirement.key)));
}

export function matchesRequirement({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case "In":
      return value !== undefined && values.includes(value);
    case "NotIn":
      return value === undefined || !values.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
    case "Gt":
      return isInteger(value) && isInteger(values[0]) && BigInt(value) > BigInt(values[0]);
    case "Lt":
      return isInteger(value) && isInteger(values[0]) && BigInt(value) < BigInt(values[0]);
    default:
      return false;
  }
}

/** The one value that the requirements allow for a key, if they pin it. */
export function pinnedValue(requirements: readonly Requirement[] | undefined, key: string): string | undefined {
  return requirements?.find((r) => r.key === key && r.operator === "In" && r.values?.length === 1)?.values?.[0];
}

/** Whether the text is a decimal int64. */
export function isInteger(text: string | undefined): text is string {
  return text !== undefined && /^[+-]?\d{1,64}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
}
