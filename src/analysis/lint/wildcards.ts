// Checks for stars and patterns in places where RBAC compares plain text.
import type { PolicyRule } from "../../model/types/rbac.ts";
import { quotedList } from "../shared/rule-text.ts";
import { error, type Flaw } from "./checks.ts";
import { splitEntry, type Vocabulary } from "./vocabulary.ts";

export function isPattern(word: string): boolean {
  return /[*?|]|^\^|\$$|\[.+\]/.test(word);
}

export function* wildcardFlaws(rule: PolicyRule, vocabulary: Vocabulary): Iterable<Flaw> {
  for (const entry of rule.resources ?? []) {
    const { plural, subresource } = splitEntry(entry);
    if (subresource === "*") yield subresourceWildcard(rule, entry, vocabulary);
    else if (isPartial(plural) || isPattern(subresource)) yield pattern("resources", entry);
  }
  for (const verb of rule.verbs?.filter(isPartial) ?? []) yield pattern("verbs", verb);
  for (const group of rule.apiGroups?.filter(isPartial) ?? []) yield pattern("apiGroups", group);
  for (const name of rule.resourceNames ?? []) {
    if (isPattern(name) && !isSignerDomain(rule, name))
      yield pattern("resourceNames", name, "list each name, or leave resourceNames out to allow every name");
  }
  for (const url of rule.nonResourceURLs ?? []) {
    if (/\*[^*]/.test(url)) yield pattern("nonResourceURLs", url, "list each path; a star works only at the end");
  }
}

function isPartial(word: string): boolean {
  return word !== "*" && isPattern(word);
}

/** Admission asks for this very name when the signer's own is not allowed. */
function isSignerDomain({ resources = [] }: PolicyRule, name: string): boolean {
  return (resources.includes("signers") || resources.includes("*")) && /^[^*]+\/\*$/.test(name);
}

function pattern(field: string, word: string, fix = 'list each one, or write "*" alone for all'): Flaw {
  return error("pattern", `${JSON.stringify(word)} in ${field} is no pattern, and matches only that very text`, fix);
}

function subresourceWildcard(rule: PolicyRule, entry: string, vocabulary: Vocabulary): Flaw {
  const message = `${JSON.stringify(entry)} matches no subresource: a star works only alone or before the slash`;
  if (entry === "*/*") return error("subresource-wildcard", message, 'write "*", which includes subresources');
  const all = vocabulary.find(rule, entry).flatMap((each) => each.subresources.map((name) => `${each.plural}/${name}`));
  const choices = all.length > 0 ? ` of ${quotedList([...new Set(all)])}` : "";
  return error("subresource-wildcard", message, `list the subresources that you need${choices}`);
}
