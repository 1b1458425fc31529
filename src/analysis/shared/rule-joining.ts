import type { PolicyRule } from "../../model/types/rbac.ts";

const LISTS = ["verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs"] as const;

/** Joins rules that differ in this list alone, which adds no combination. One without the list joins none that has it. */
export function joinedAlong(rules: readonly PolicyRule[], list: keyof PolicyRule): PolicyRule[] {
  const alike = new Map<string, { rule: PolicyRule; words: Set<string> }>();
  for (const rule of rules) {
    const key = JSON.stringify(LISTS.map((each) => (each === list ? !rule[each]?.length : rule[each]?.toSorted())));
    const entry = alike.get(key) ?? { rule, words: new Set() };
    for (const word of rule[list] ?? []) entry.words.add(word);
    alike.set(key, entry);
  }
  return Array.from(alike.values(), ({ rule, words }) => (words.size > 0 ? { ...rule, [list]: [...words] } : rule));
}
