// Which roles and bindings do not mean what they seem to? Runs every check of checks.ts over a model.
import { equalJson } from "../../base/json.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES, type Role } from "../../model/types/rbac.ts";
import { defaultPolicy } from "../../model/versions/policy.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import { type AccessModel, nameOf } from "../shared/access-model.ts";
import { objectText } from "../shared/rule-text.ts";
import type { Flaw } from "./checks.ts";
import { problemFlaw } from "./problems.ts";
import { References } from "./references.ts";
import { resourceFlaws } from "./resources.ts";
import { aggregationFlaws, missingRoleFlaws, ownRules } from "./roles.ts";
import { boundScopeFlaws, roleScopeFlaws } from "./scope.ts";
import { subjectFlaws } from "./subjects.ts";
import { namelessVerbFlaws, verbFlaws } from "./verbs.ts";
import { Vocabulary } from "./vocabulary.ts";
import { wildcardFlaws } from "./wildcards.ts";

export interface Finding extends Flaw {
  /** Such as `Role shop/reader`. */
  readonly object: string;
  /** Both are absent for an object of a cluster. */
  readonly file?: string;
  readonly line?: number;
}

/** Returns the findings in the order of files and lines. */
export function lint(model: AccessModel): Finding[] {
  const [vocabulary, references] = [new Vocabulary(model.types, model.version), new References(model)];
  const all = [
    ...problemFindings(model),
    ...roleFindings(model, vocabulary, references),
    ...bindingFindings(model, vocabulary, references),
  ];
  const distinct = new Map(all.map((finding) => [JSON.stringify(finding), finding]));
  return [...distinct.values()].sort(byPlace);
}

function* problemFindings({ inventory }: AccessModel): Iterable<Finding> {
  for (const problem of inventory.problems) {
    const [flaw, { kind, namespace = "", name, file, line }] = [problemFlaw(problem), problem];
    if (flaw) yield { ...flaw, object: objectText({ kind, namespace, name }), file, line };
  }
}

function* roleFindings(model: AccessModel, vocabulary: Vocabulary, references: References): Iterable<Finding> {
  const defaults = new Map(
    defaultPolicy(model.version).map(({ object }) => [objectText(nameOf(object)), (object as Role).rules]),
  );
  for (const object of [...model.all(CLUSTER_ROLES), ...model.all(ROLES)]) {
    const [role, rules] = [nameOf(object), object.rules ?? []];
    const origin = model.find(role)?.origin;
    // The user cannot fix Kubernetes' default rules, even where a cluster or a dump holds them.
    if (equalJson(object.rules, defaults.get(objectText(role)) ?? [])) continue;
    // What the controller copied into an aggregating role is checked in the role that it comes from.
    const own = object.aggregationRule ? ownRules(model, object) : rules;
    if (object.aggregationRule && own.length > 0) yield* toFindings(aggregationFlaws(model, object), object, origin);
    for (const rule of own) {
      const flaws = [
        ...wildcardFlaws(rule, vocabulary),
        ...verbFlaws(rule, vocabulary),
        ...resourceFlaws(rule, rules, vocabulary),
        ...namelessVerbFlaws(rule, rules, vocabulary),
        ...roleScopeFlaws(role, rule, vocabulary, references),
      ];
      if (flaws.length > 0) yield* toFindings(flaws, object, model.originOfRule({ role, rule }));
    }
  }
}

function* bindingFindings(model: AccessModel, vocabulary: Vocabulary, references: References): Iterable<Finding> {
  for (const binding of [...model.all(CLUSTER_ROLE_BINDINGS), ...model.all(ROLE_BINDINGS)]) {
    const origin = model.find(nameOf(binding))?.origin;
    if (origin?.from === "defaults") continue;
    const flaws = [
      ...missingRoleFlaws(binding, references),
      ...subjectFlaws(binding, references),
      ...boundScopeFlaws(binding, vocabulary, references),
    ];
    yield* toFindings(flaws, binding, origin);
  }
}

function toFindings(
  flaws: Iterable<Flaw>,
  object: Pick<Role, "kind" | "metadata">,
  origin: Origin | undefined,
): Finding[] {
  const place = origin?.from === "file" ? { file: origin.file, line: origin.line } : {};
  return Array.from(flaws, (flaw) => ({ ...flaw, object: objectText(nameOf(object)), ...place }));
}

function byPlace({ file: a = "", line: lineOfA = 0 }: Finding, { file: b = "", line: lineOfB = 0 }: Finding): number {
  if (a === b) return lineOfA - lineOfB;
  return a < b ? -1 : 1;
}
