// Groups and describes the changes of a diff, for both the terminal and Markdown.
import type { AccessChange, ScopedRule } from "../../../analysis/diff/change.ts";
import type { AccessDiff } from "../../../analysis/diff/diff.ts";
import { objectText, ruleText } from "../../../analysis/shared/rule-text.ts";
import { subjectText } from "../../../analysis/shared/subjects.ts";
import type { Origin } from "../../../sources/inventory/inventory.ts";

const MAX_EXCEPTIONS_SHOWN = 5;

export interface GrantStep {
  readonly text: string;
  readonly origin?: Origin;
}

/** Sorted by the subject's text. */
export function groupBySubject({ gained, lost }: AccessDiff): [subject: string, diff: AccessDiff][] {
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

/** The path of a grant: from the binding to the role, or along the node graph from the pod to the object. */
export function grantSteps({ because }: AccessChange): GrantStep[] {
  if (because.by === "node-tie")
    return because.chain.map((link, i) => ({ text: objectText(link), origin: i === 0 ? because.origin : undefined }));
  const { binding, bindingOrigin, role } = because;
  return [{ text: objectText(binding), origin: bindingOrigin }, { text: objectText(role) }];
}

/** Where the rule is written: its place, and its role if that is not the bound one. */
export function sourceOf({ because }: AccessChange): { aggregatedFrom?: string; ruleOrigin?: Origin } {
  return because.by === "rbac" ? because : {};
}

/** Names the core group after a `*`, which would otherwise read as every resource in the cluster. */
export function permissionText({ rule }: ScopedRule): string {
  const coreStar = rule.resources?.includes("*") && !rule.apiGroups?.some(Boolean);
  return ruleText(rule) + (coreStar ? " in the core group" : "");
}

export function exceptionTexts({ namespace, except }: AccessChange): string[] {
  const textOf = (each: ScopedRule): string =>
    permissionText(each) + (each.namespace === namespace ? "" : ` (namespace ${each.namespace})`);
  const more = except.length - MAX_EXCEPTIONS_SHOWN;
  return [
    ...except.slice(0, MAX_EXCEPTIONS_SHOWN).map(textOf),
    ...(more > 0 ? [`${more} more, which -o json lists`] : []),
  ];
}
