// Holds the verbs and resources of the rules' goals to what the sources know, since nobody breaks a misspelt rule.
import type { PermissionGoal } from "../../../analysis/check/rules.ts";
import { isClosedGroup, splitEntry, Vocabulary } from "../../../analysis/lint/vocabulary.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import {
  IDENTITY_GROUP,
  IDENTITY_RESOURCES,
  isConstrainedVerb,
} from "../../../analysis/shared/constrained-impersonation.ts";
import { AUDIENCE_VERB, REQUEST_VERBS, RESOURCE_VERBS } from "../../../analysis/shared/question.ts";
import { quotedList } from "../../../analysis/shared/rule-text.ts";
import { closestWord } from "../../../analysis/shared/spelling.ts";
import { CLUSTER_ROLES, type PolicyRule, ROLES } from "../../../model/types/rbac.ts";
import { problemAt } from "../../../sources/manifests/document.ts";
import { formatPath } from "../../../wire/decoded.ts";
import type { AccessRulesFile } from "../../questions/access-rules.ts";

/** A resource of a custom group that no CRD and no role of the sources names. The cluster may still have it. */
export interface UnknownResource {
  readonly rule: string;
  readonly resource: string;
}

interface Known {
  readonly vocabulary: Vocabulary;
  /** The rules of all roles, which may name what an extension defines. */
  readonly written: readonly PolicyRule[];
}

/** Throws a UsageError with its place for a word that is surely wrong. */
export function findUnknownResources(file: AccessRulesFile, models: readonly AccessModel[]): UnknownResource[] {
  const types = models.flatMap((model) => model.types);
  const roles = models.flatMap((model) => [...model.all(CLUSTER_ROLES), ...model.all(ROLES)]);
  const vocabulary = new Vocabulary(types, (models[0] as AccessModel).version);
  const known = { vocabulary, written: roles.flatMap(({ rules }) => rules ?? []) };
  return file.rules.flatMap(({ name, goal }, index) => {
    if (typeof goal === "string") return [];
    const refuseFirst = (field: keyof PermissionGoal, problemOf: (word: string) => string | undefined): void => {
      for (const [at, word] of goal[field].entries()) {
        const [path, problem] = [["rules", index, "goal", field, at], problemOf(word)];
        if (problem)
          throw problemAt(file.file, file.lineOf(path), `${formatPath(path)} ${JSON.stringify(word)} ${problem}`);
      }
    };
    refuseFirst("apiGroups", (group) => groupProblem(group, known));
    refuseFirst("verbs", (verb) => verbProblem(verb, goal, known));
    // With this verb, a rule lists audiences in place of resources.
    if (goal.verbs.includes(AUDIENCE_VERB)) return [];
    refuseFirst("resources", (resource) => resourceProblem(resource, goal, known));
    return goal.resources.flatMap((resource) =>
      isKnownResource(resource, goal, known) ? [] : { rule: name, resource },
    );
  });
}

function groupProblem(group: string, { vocabulary }: Known): string | undefined {
  const groups = new Set(vocabulary.inGroupsOf({ apiGroups: ["*"] }).map((each) => each.group));
  if (group === "*" || groups.has(group)) return undefined;
  if (group === "core" || group === "v1") return 'is no API group; the core group is written ""';
  if (/[/*]/.test(group)) return "is no API group; write it in full and without a version";
  if (!isClosedGroup(group)) return undefined;
  const meant = closestWord(group, groups) ?? [...groups].find((each) => each.startsWith(`${group}.`));
  return `is no API group${meant ? `; did you mean ${meant}?` : ""}`;
}

function verbProblem(verb: string, goal: PermissionGoal, { written }: Known): string | undefined {
  if (verb === "*" || RESOURCE_VERBS.includes(verb) || isConstrainedVerb(verb)) return undefined;
  const meant = closestWord(verb, RESOURCE_VERBS);
  // An extension may check verbs of its own, and so does the server for a driver's status.
  const mayBeCustom = verb.includes(":") || !goal.apiGroups.every(isClosedGroup);
  if (mayBeCustom && !meant && written.some(({ verbs }) => verbs?.includes(verb))) return undefined;
  return `is not a verb that is asked for; ${meant ? `did you mean ${meant}?` : `write ${REQUEST_VERBS.join(", ")}`}`;
}

function resourceProblem(entry: string, goal: PermissionGoal, known: Known): string | undefined {
  if (isKnownResource(entry, goal, known)) return undefined;
  const { plural, subresource } = splitEntry(entry);
  const candidates = known.vocabulary.inGroupsOf({ apiGroups: [...goal.apiGroups] });
  const own = candidates.filter((each) => plural === "*" || each.plural === plural);
  if (own.length > 0) {
    const meant = closestWord(subresource, new Set(own.flatMap(({ subresources }) => subresources)));
    return `names no subresource of ${plural}${meant ? `; did you mean ${plural}/${meant}?` : ""}`;
  }
  const isClosed = goal.apiGroups.every(isClosedGroup);
  const [elsewhere] = known.vocabulary.named(plural.split(".")[0] ?? "");
  const where = `is no resource in the API group ${quotedList(goal.apiGroups)}`;
  if (elsewhere && isClosed) return `${where}; write ${elsewhere.plural}, with apiGroups: ["${elsewhere.group}"]`;
  const alias = candidates.find(({ aliases }) => aliases.includes(plural.toLowerCase()))?.plural;
  const meant = alias ?? closestWord(plural, new Set(candidates.map((each) => each.plural)));
  if (meant) return `${where}; did you mean ${meant}${subresource && `/${subresource}`}?`;
  return isClosed ? where : undefined;
}

function isKnownResource(entry: string, { apiGroups }: PermissionGoal, { vocabulary, written }: Known): boolean {
  const { plural, subresource } = splitEntry(entry);
  const inGroups = (group: string): boolean => apiGroups.includes(group) || apiGroups.includes("*");
  if (inGroups(IDENTITY_GROUP) && IDENTITY_RESOURCES.includes(entry)) return true;
  const types = vocabulary
    .inGroupsOf({ apiGroups: [...apiGroups] })
    .filter((each) => plural === "*" || each.plural === plural);
  // The subresources of `userextras` are the keys of a user's extra.
  const isAnyPart = ["", "*", "finalizers"].includes(subresource) || plural === "userextras";
  if (types.some(({ subresources }) => isAnyPart || subresources.includes(subresource))) return true;
  return written.some(
    (rule) =>
      (entry === "*" || rule.resources?.includes(entry)) &&
      rule.apiGroups?.some((group) => group !== "*" && !isClosedGroup(group) && inGroups(group)),
  );
}
