// Checks for resources and API groups that no request has.

import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import { resourceAttributesFor } from "../../model/attributes.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { FEATURES, hasFeature } from "../../model/versions/features.ts";
import { IDENTITY_GROUP, IDENTITY_RESOURCES, IDENTITY_VERBS } from "../shared/constrained-impersonation.ts";
import { AUDIENCE_VERB } from "../shared/question.ts";
import { quotedList } from "../shared/rule-text.ts";
import { closestWord } from "../shared/spelling.ts";
import { error, type Flaw, warning } from "./checks.ts";
import { isBuiltInGroup, isClosedGroup, type KnownResource, splitEntry, type Vocabulary } from "./vocabulary.ts";
import { isPattern } from "./wildcards.ts";

const VERSION = /(?:^|\/)v\d+(?:(?:alpha|beta)\d+)?$/;

export function* resourceFlaws(
  rule: PolicyRule,
  siblings: readonly PolicyRule[],
  vocabulary: Vocabulary,
): Iterable<Flaw> {
  if (rule.verbs?.includes(AUDIENCE_VERB)) return;
  for (const group of rule.apiGroups?.filter((each) => VERSION.test(each)) ?? []) {
    const message = `${JSON.stringify(group)} has a version, and an API group has none`;
    yield error("wrong-api-group", message, `write ${JSON.stringify(group.replace(VERSION, ""))}`);
  }
  const unversioned = { ...rule, apiGroups: rule.apiGroups?.map((group) => group.replace(VERSION, "")) };
  for (const entry of rule.resources?.filter((each) => !isPattern(each)) ?? []) {
    if (IDENTITY_RESOURCES.includes(entry) && isConstrainedImpersonation(unversioned, vocabulary)) {
      yield* identityFlaws(unversioned, entry, vocabulary);
      continue;
    }
    const types = vocabulary.find(unversioned, entry);
    const flaw =
      types.length > 0 ? subresourceFlaw(entry, types) : unknownEntryFlaw(unversioned, entry, siblings, vocabulary);
    if (flaw) yield flaw;
  }
}

function isConstrainedImpersonation(rule: PolicyRule, { version }: Vocabulary): boolean {
  const [verbs, inItsGroup] = [rule.verbs ?? [], rule.apiGroups?.includes(IDENTITY_GROUP)];
  if (inItsGroup && verbs.includes("*")) return hasFeature(version, "ConstrainedImpersonation");
  const isOnIdentity = (verb: string): boolean => IDENTITY_VERBS.includes(verb);
  return inItsGroup ? verbs.some(isOnIdentity) : verbs.every(isOnIdentity);
}

/** A rule that also has the core group may be written for both older and newer clusters. */
function* identityFlaws({ apiGroups = [] }: PolicyRule, entry: string, { version }: Vocabulary): Iterable<Flaw> {
  if (apiGroups.includes("*")) return;
  if (!apiGroups.includes(IDENTITY_GROUP)) {
    const message = `constrained impersonation does not ask about ${JSON.stringify(entry)} in the API group ${quotedList(apiGroups)}`;
    yield error("wrong-api-group", message, `write apiGroups: ["${IDENTITY_GROUP}"]`);
  } else if (!hasFeature(version, "ConstrainedImpersonation") && !apiGroups.includes("")) {
    const since = FEATURES.ConstrainedImpersonation;
    const message = `Kubernetes ${version} has no constrained impersonation by default, so this rule grants nothing there`;
    yield warning("unknown-verb", message, `if the cluster is of ${since} or later, give --kube-version`);
  }
}

/** Subresources are open-ended, so only a likely typo of a real one is reported. */
function subresourceFlaw(entry: string, types: readonly KnownResource[]): Flaw | undefined {
  const { plural, subresource } = splitEntry(entry);
  const names = types.flatMap(({ subresources }) => subresources);
  // `status` and `stats` are both real, and many roles name `status` where there is none.
  const meant = ["", "status", ...names].includes(subresource) ? undefined : closestWord(subresource, names);
  return meant === undefined ? undefined : misspelt(entry, `${plural}/${meant}`);
}

function unknownEntryFlaw(
  rule: PolicyRule,
  entry: string,
  siblings: readonly PolicyRule[],
  vocabulary: Vocabulary,
): Flaw | undefined {
  const { plural } = splitEntry(entry);
  const [word, rest] = [plural.toLowerCase(), entry.slice(plural.length)];
  const candidates = vocabulary.inGroupsOf(rule);
  const closed = rule.apiGroups?.every(isClosedGroup);
  // A group that the sources do not know may have the word as its plural.
  const allKnown = closed || rule.apiGroups?.every((group) => candidates.some((each) => each.group === group));
  const alias = candidates.find((each) => each.plural === word || (allKnown && each.aliases.includes(word)));
  if (alias) return misspelt(entry, alias.plural + rest);
  if (word !== plural) return error("unknown-resource", matchesNothing(entry), "write the plural, in lower case");
  if (!closed) return undefined;
  if (vocabulary.named(plural).length > 0) return wrongGroup(rule, entry, siblings, vocabulary);
  return qualifiedFlaw(entry, vocabulary) ?? typoFlaw(entry, candidates);
}

/** Catches kubectl's form `deployments.apps`, which a rule does not understand. */
function qualifiedFlaw(entry: string, vocabulary: Vocabulary): Flaw | undefined {
  const [plural = "", ...group] = splitEntry(entry).plural.split(".");
  if (!vocabulary.named(plural).some((each) => each.group === group.join("."))) return undefined;
  return error("unknown-resource", matchesNothing(entry), `write "${plural}", with "${group.join(".")}" in apiGroups`);
}

/** Only a likely typo is reported. A name unlike any known resource may belong to an older or newer Kubernetes. */
function typoFlaw(entry: string, candidates: readonly KnownResource[]): Flaw | undefined {
  const { plural } = splitEntry(entry);
  const plurals = candidates.map((each) => each.plural);
  const meant = closestWord(plural, plurals);
  return meant === undefined ? undefined : misspelt(entry, meant + entry.slice(plural.length));
}

/** Roles keep `extensions` and the like for old clusters, which is harmless beside a rule for the right group. */
function wrongGroup(
  { apiGroups = [], verbs }: PolicyRule,
  entry: string,
  siblings: readonly PolicyRule[],
  vocabulary: Vocabulary,
): Flaw | undefined {
  const { plural, subresource } = splitEntry(entry);
  const groups = [...new Set(vocabulary.named(plural).map(({ group }) => group))];
  const grantedIn = (group: string): boolean | undefined =>
    verbs?.every((verb) =>
      siblings.some((each) => ruleAllows(each, resourceAttributesFor(verb, plural, { group, subresource }))),
    );
  if (groups.some(grantedIn)) return undefined;
  const message = `Kubernetes ${vocabulary.version} has no ${JSON.stringify(plural)} in the API group ${quotedList(apiGroups)}`;
  const flaw = groups.some(isBuiltInGroup) ? error : warning;
  return flaw("wrong-api-group", message, `give it a rule with apiGroups: [${quotedList(groups.slice(0, 1))}]`);
}

function misspelt(entry: string, meant: string): Flaw {
  return error("unknown-resource", matchesNothing(entry), `write ${JSON.stringify(meant)}`);
}

function matchesNothing(entry: string): string {
  return `no request has the resource ${JSON.stringify(entry)}`;
}
