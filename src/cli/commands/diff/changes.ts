// What the terminal and the Markdown form of a diff have in common.
import type { AccessChange, ScopedRule } from "../../../analysis/diff/change.ts";
import type { AccessDiff } from "../../../analysis/diff/diff.ts";
import { objectText, ruleText } from "../../../analysis/shared/rule-text.ts";
import { subjectText } from "../../../analysis/shared/subjects.ts";
import type { Origin } from "../../../sources/inventory/inventory.ts";

const MOST_EXCEPTIONS = 5;

export interface Step {
  readonly text: string;
  readonly origin?: Origin;
}

/** Sorted by the subject's text. */
export function bySubject({ gained, lost }: AccessDiff): [subject: string, diff: AccessDiff][] {
  const subjects = new Map<string, Record<keyof AccessDiff, AccessChange[]>>();
  const entryOf = ({ subject }: AccessChange): Record<keyof AccessDiff, AccessChange[]> => {
    const entry = subjects.get(subjectText(subject)) ?? { gained: [], lost: [] };
    subjects.set(subjectText(subject), entry);
    return entry;
  };
  for (const change of gained) entryOf(change).gained.push(change);
  for (const change of lost) entryOf(change).lost.push(change);
  return [...subjects].sort(([a], [b]) => (a < b ? -1 : 1));
}

export function summary({ gained, lost }: AccessDiff): string {
  if (gained.length + lost.length === 0) return "No subject's permissions change.";
  return `Permissions gained by ${subjectCount(gained)}, and lost by ${subjectCount(lost)}.`;
}

function subjectCount(changes: readonly AccessChange[]): string {
  const { size } = new Set(changes.map(({ subject }) => subjectText(subject)));
  return `${size || "no"} subject${size > 1 ? "s" : ""}`;
}

/** From the binding to the role, or from the pod to the object that it ties. */
export function stepsOf({ because }: AccessChange): Step[] {
  if (because.by === "node-tie")
    return because.chain.map((link, i) => ({ text: objectText(link), origin: i === 0 ? because.origin : undefined }));
  const { binding, bindingOrigin, role } = because;
  return [{ text: objectText(binding), origin: bindingOrigin }, { text: objectText(role) }];
}

/** Where the rule is written: its place, and its role if that is not the bound one. */
export function sourceOf({ because }: AccessChange): { aggregatedFrom?: string; ruleOrigin?: Origin } {
  return because.by === "rbac" ? because : {};
}

/** A bare star would read as everything in the cluster. */
export function permissionText({ rule }: ScopedRule): string {
  const coreStar = rule.resources?.includes("*") && !rule.apiGroups?.some(Boolean);
  return ruleText(rule) + (coreStar ? " in the core group" : "");
}

export function exceptionTexts({ namespace, except }: AccessChange): string[] {
  const textOf = (each: ScopedRule): string =>
    permissionText(each) + (each.namespace === namespace ? "" : ` (namespace ${each.namespace})`);
  const more = except.length - MOST_EXCEPTIONS;
  return [...except.slice(0, MOST_EXCEPTIONS).map(textOf), ...(more > 0 ? [`${more} more, which -o json lists`] : [])];
}
