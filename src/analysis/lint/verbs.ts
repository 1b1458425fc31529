// Checks for verbs that Kubernetes never asks for, and for verbs that `resourceNames` keeps from matching.

import { uncoveredRules } from "../../authz/rbac/coverage.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { CONSTRAINED_VERB_FORMS, isConstrainedVerb } from "../shared/constrained-impersonation.ts";
import { REQUEST_VERBS, RESOURCE_VERBS } from "../shared/question.ts";
import { closestWord } from "../shared/spelling.ts";
import { error, type Flaw, warning } from "./checks.ts";
import { isClosedGroup, type Vocabulary } from "./vocabulary.ts";
import { isPattern } from "./wildcards.ts";

const HTTP_METHODS = ["get", "head", "post", "put", "patch", "delete", "options"];
const READ = '"get", "list", "watch"';
const VERB_SUGGESTIONS = new Map([
  ...["read", "view", "describe"].map((verb) => [verb, READ] as const),
  ...["write", "edit", "apply"].map((verb) => [verb, '"create", "update", "patch"'] as const),
  ["post", '"create"'],
  ["put", '"update"'],
  ["exec", '"create" and "get" on the resource "pods/exec"'],
  ["logs", '"get" on the resource "pods/log"'],
]);

export function* verbFlaws(rule: PolicyRule, vocabulary: Vocabulary): Iterable<Flaw> {
  const verbs = rule.verbs ?? [];
  if (rule.nonResourceURLs?.length) return yield* urlVerbFlaws(verbs);
  // An extension may check verbs of its own on its own resources.
  const builtIn =
    rule.apiGroups?.every(isClosedGroup) && rule.resources?.some((each) => isKnown(rule, each, vocabulary));
  for (const verb of verbs.filter((each) => /^impersonate(?:-on)?:/.test(each))) {
    const message = `Kubernetes never asks for the verb ${JSON.stringify(verb)}`;
    if (!isConstrainedVerb(verb) && !isPattern(verb))
      yield warning("unknown-verb", message, `write ${CONSTRAINED_VERB_FORMS}`);
  }
  // Other verbs with a prefix, such as `associated-node:update`, are open-ended.
  for (const verb of verbs.filter(
    (each) => !RESOURCE_VERBS.includes(each) && !isPattern(each) && !each.includes(":"),
  )) {
    const message = `Kubernetes never asks for the verb ${JSON.stringify(verb)}`;
    const words = verb.toLowerCase().match(/[^\s,]+/g) ?? [];
    if (words.length > 0 && words.every((word) => RESOURCE_VERBS.includes(word)))
      yield error("unknown-verb", message, `write "${words.join('", "')}"`);
    else if (builtIn) yield warning("unknown-verb", message, suggestVerb(verb));
  }
}

function isKnown(rule: PolicyRule, entry: string, vocabulary: Vocabulary): boolean {
  return entry === "*" || vocabulary.find(rule, entry).length > 0;
}

function suggestVerb(verb: string): string {
  const closest = closestWord(verb, RESOURCE_VERBS);
  const meant = VERB_SUGGESTIONS.get(verb) ?? (closest && `"${closest}"`);
  return meant ? `write ${meant}` : `remove it, or write one of ${REQUEST_VERBS.join(", ")}`;
}

/** `list` and `watch` beside `get` are a common habit, and lose nothing. */
function* urlVerbFlaws(verbs: readonly string[]): Iterable<Flaw> {
  for (const verb of verbs.filter((each) => !HTTP_METHODS.includes(each) && !isPattern(each))) {
    if (verbs.includes("get") && (verb === "list" || verb === "watch")) continue;
    const message = `the verb of a URL is its HTTP method in lower case, and never ${JSON.stringify(verb)}`;
    yield error("unknown-verb", message, `write one of ${HTTP_METHODS.join(", ")}`);
  }
}

export function* namelessVerbFlaws(
  rule: PolicyRule,
  siblings: readonly PolicyRule[],
  vocabulary: Vocabulary,
): Iterable<Flaw> {
  if (!rule.resourceNames?.length || rule.resourceNames.includes("")) return;
  const grants = (wanted: PolicyRule): boolean => [...uncoveredRules(siblings, [wanted])].length === 0;
  for (const verb of rule.verbs?.filter((each) => each === "create" || each === "deletecollection") ?? []) {
    // A subresource is created under its object's name, and so is an object that server-side apply makes.
    const ineffective = (rule.resources ?? []).filter((entry) => {
      const [type] = entry.includes("/") ? [] : vocabulary.find(rule, entry);
      const one = { apiGroups: [type?.group ?? ""], resources: [entry] };
      const applies = verb === "create" && grants({ ...one, verbs: ["patch"], resourceNames: rule.resourceNames });
      return type && !applies && !grants({ ...one, verbs: [verb] });
    });
    const message = `a request to ${verb} ${ineffective.join(", ")} has no name, so resourceNames keeps it from matching`;
    const orApply = verb === "create" ? ", or add patch and use server-side apply" : "";
    if (ineffective.length > 0)
      yield warning("nameless-verb", message, `move ${verb} to a rule without names${orApply}`);
  }
}
