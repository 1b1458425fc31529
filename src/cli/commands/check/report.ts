// The answer of `check` over all roots, which every form of output shows.

import { type CheckAnswer, type RuleException, SEVERITIES, type Violation } from "../../../analysis/check/rules.ts";
import type { Suggestions } from "../../../analysis/check/suggest/suggest.ts";
import { allSubjects } from "../../../analysis/check/ways.ts";
import { ClusterIndex } from "../../../analysis/reach/cluster-index.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { closestWord } from "../../../analysis/shared/spelling.ts";
import { subjectArgument } from "../../../analysis/shared/subjects.ts";
import { distinct, grouped } from "../../../base/collections.ts";
import { counted, firstFew } from "../../../base/phrases.ts";
import type { FileLocation } from "../../../sources/inventory/inventory.ts";
import type { Path } from "../../../wire/decoded.ts";
import type { AccessRulesFile } from "../../questions/access-rules.ts";
import type { RootedBlindSpot } from "../../questions/blind-spots.ts";
import { acrossRoots, basisOf, type RootAnswer, rootName } from "../../questions/each-root.ts";
import type { UnknownResource } from "./rule-words.ts";

export interface RootCheck extends CheckAnswer {
  readonly unjudgedPolicies: readonly string[];
  /** With `--since`, how many of each the revision had already. They are not listed. */
  readonly earlier?: { readonly violations: number; readonly blindSpots: number };
  readonly suggestions?: Suggestions;
}

export type CheckedRoot = RootAnswer<RootCheck>;

/** Something about the rules file itself. The message holds users' text. */
export interface Notice extends FileLocation {
  readonly kind: "ended-exception" | "unused-exception" | "matches-nothing";
  readonly message: string;
}

export interface ReportedViolation {
  readonly violation: Violation;
  /** That of the first root that has it. */
  readonly model: AccessModel;
  /** Set where there are several. */
  readonly roots?: readonly string[];
}

export interface Report {
  readonly roots: readonly CheckedRoot[];
  readonly rules?: AccessRulesFile;
  readonly since?: string;
  /** An entry of the rules counts as unused only if no root uses it. */
  readonly union: RootCheck;
  readonly violations: readonly ReportedViolation[];
  readonly blindSpots: readonly RootedBlindSpot[];
  readonly unknownResources: readonly UnknownResource[];
  readonly notices: readonly Notice[];
  /** Without violations there is still no all-clear. */
  readonly isInDoubt: boolean;
}

interface ReportOptions extends Pick<Report, "rules" | "since" | "unknownResources"> {
  readonly acceptBlindSpots?: boolean;
}

export function buildReport(roots: readonly CheckedRoot[], options: ReportOptions): Report {
  const { rules, since, unknownResources, acceptBlindSpots } = options;
  const violations = mergeViolations(roots);
  const union = roots.length === 1 ? (roots[0] as CheckedRoot).answer : unite(roots, violations);
  const { blindSpots, unmatchedNamespaces } = union;
  // A pattern may be meant for namespaces that are still to come.
  const unknownNames = unmatchedNamespaces.filter(({ namespace }) => !namespace.includes("*"));
  const isInDoubt = !acceptBlindSpots && blindSpots.length + unknownNames.length + unknownResources.length > 0;
  const notices = rules ? [...findNotices(rules, roots, union, unknownResources)].sort((a, b) => a.line - b.line) : [];
  return { roots, rules, since, union, violations, blindSpots, unknownResources, notices, isInDoubt };
}

export function reportJson({ roots, union, unknownResources, since }: Report): object {
  const each = roots.map(({ model: { inventory }, answer }) => {
    const { root, kubeVersion, distribution } = inventory;
    return { root, ...answer, kubeVersion, distribution };
  });
  if (each.length === 1) return { ...each[0], unknownResources, since };
  return { ...basisOf(roots), ...union, unknownResources, since, roots: each };
}

/** The first line of an answer for people. It holds no users' text. */
export function verdictText({ violations, isInDoubt, rules, since, union, roots }: Report): string {
  const held = rules?.rules.length ? counted(rules.rules.length, "rule") : "the built-in rules";
  const where = roots.length > 1 ? ` in ${roots.length} roots` : "";
  const scope = `of ${held}, among ${counted(union.subjects, "subject")}${where}.`;
  const noun = since === undefined ? "violation" : "new violation";
  if (violations.length > 0) return `${counted(violations.length, noun)} ${scope}`;
  return isInDoubt ? `Cannot tell whether there is a ${noun} ${scope}` : `No ${noun} ${scope}`;
}

/** What the answer leaves out on purpose. `quote` is applied to users' text. */
export function omissionTexts({ union, since = "" }: Report, quote = (text: string) => text): string[] {
  const { earlier, acceptedBlindSpots, unjudgedPolicies } = union;
  // Beside violations there is no all-clear to qualify.
  const risks = union.violations.length > 0 ? [] : [...grouped(union.notFollowed, ({ allows }) => allows)];
  const old = [
    ...(earlier?.violations ? [counted(earlier.violations, "violation")] : []),
    ...(earlier?.blindSpots ? [counted(earlier.blindSpots, "blind spot")] : []),
  ];
  return [
    ...risks.map(([allows, held]) => {
      const subjects = held.map(({ subject }) => subjectArgument(subject));
      return `Not followed: ${quote(firstFew(subjects, 5))} can ${allows}.`;
    }),
    old.length > 0 && `Not shown, since ${quote(since)} has them too: ${old.join(" and ")}.`,
    acceptedBlindSpots.length > 0 && `The rules accept ${counted(acceptedBlindSpots.length, "blind spot")}.`,
    unjudgedPolicies.length > 0 && `Not judged, though they may close a way: ${quote(firstFew(unjudgedPolicies, 5))}.`,
  ].filter((text) => text !== false);
}

/** The same way in several roots is told once. */
function mergeViolations(roots: readonly CheckedRoot[]): ReportedViolation[] {
  const all = roots.flatMap((root) => root.answer.violations.map((violation) => ({ violation, root })));
  if (roots.length === 1) return all.map(({ violation, root }) => ({ violation, model: root.model }));
  return Array.from(grouped(all, ({ violation }) => JSON.stringify(violation)).values(), (alike) => {
    const [{ violation, root }] = alike as [(typeof all)[number]];
    return { violation, model: root.model, roots: alike.map((each) => rootName(each.root)) };
  }).sort((a, b) => SEVERITIES.indexOf(a.violation.severity) - SEVERITIES.indexOf(b.violation.severity));
}

function unite(roots: readonly CheckedRoot[], violations: readonly ReportedViolation[]): RootCheck {
  const answers = roots.map(({ answer }) => answer);
  const sum = (countOf: (answer: RootCheck) => number | undefined): number =>
    answers.reduce((total, answer) => total + (countOf(answer) ?? 0), 0);
  const inAll = <T>(listOf: (answer: RootCheck) => readonly T[]): T[] => {
    const alike = grouped(
      answers.flatMap((answer) => distinct(listOf(answer))),
      (each) => JSON.stringify(each),
    );
    return [...alike.values()].flatMap((copies) => (copies.length === answers.length ? copies.slice(0, 1) : []));
  };
  const earlier = answers[0]?.earlier && {
    violations: sum((answer) => answer.earlier?.violations),
    blindSpots: sum((answer) => answer.earlier?.blindSpots),
  };
  return {
    subjects: sum(({ subjects }) => subjects),
    violations: violations.map(({ violation, roots: names }) => ({ ...violation, roots: names })),
    notFollowed: distinct(answers.flatMap(({ notFollowed }) => notFollowed)),
    ended: inAll(({ ended }) => ended),
    unused: inAll(({ unused }) => unused),
    unmatchedNamespaces: inAll(({ unmatchedNamespaces }) => unmatchedNamespaces),
    blindSpots: acrossRoots(roots, ({ answer }) => answer.blindSpots),
    acceptedBlindSpots: acrossRoots(roots, ({ answer }) => answer.acceptedBlindSpots),
    unusedAcceptances: inAll(({ unusedAcceptances }) => unusedAcceptances),
    unjudgedPolicies: distinct(answers.flatMap(({ unjudgedPolicies }) => unjudgedPolicies)),
    earlier,
  };
}

function* findNotices(
  file: AccessRulesFile,
  roots: readonly CheckedRoot[],
  { ended, unused, unmatchedNamespaces, unusedAcceptances }: RootCheck,
  unknownResources: readonly UnknownResource[],
): Iterable<Notice> {
  const notice = (kind: Notice["kind"], path: Path, message: string): Notice => {
    return { kind, file: file.file, line: file.lineOf(path), message };
  };
  const indexOf = (rule: string): number => file.rules.findIndex(({ name }) => name === rule);
  const pathOf = ({ rule, subject, until }: RuleException): Path => {
    const allowed = file.rules[indexOf(rule)]?.allowed ?? [];
    return ["rules", indexOf(rule), "allowed", allowed.findIndex((it) => it.subject === subject && it.until === until)];
  };
  for (const entry of ended)
    yield notice(
      "ended-exception",
      pathOf(entry),
      `${entry.rule} allowed ${entry.subject} until ${entry.until}, and no longer does`,
    );
  const subjects =
    unused.length > 0
      ? roots.flatMap(({ model }) => allSubjects(new ClusterIndex(model, []))).map(subjectArgument)
      : [];
  for (const entry of unused) {
    const message = `${entry.rule} allows ${entry.subject}, which does not need it`;
    yield notice("unused-exception", pathOf(entry), message + spellingHint(entry.subject, subjects));
  }
  for (const { rule, namespace } of unmatchedNamespaces) {
    const hint = spellingHint(
      namespace,
      roots.flatMap(({ model }) => model.namespaces()),
    );
    const message = `${rule} is about the namespace ${namespace}, which is in no source${hint}`;
    yield notice("matches-nothing", ["rules", indexOf(rule), "namespaces"], message);
  }
  for (const { rule, resource } of unknownResources) {
    const message = `${rule} is about the resource ${resource}, which no CRD or role in the sources has in that API group`;
    yield notice("matches-nothing", ["rules", indexOf(rule), "goal", "resources"], message);
  }
  for (const entry of unusedAcceptances) {
    const path = ["acceptedBlindSpots", file.acceptedBlindSpots?.indexOf(entry) ?? 0];
    const ends = entry.until === undefined ? "" : `, or ended on ${entry.until}`;
    yield notice("unused-exception", path, `this accepted blind spot of the type ${entry.type} matches none${ends}`);
  }
}

function spellingHint(word: string, known: readonly string[]): string {
  const meant = word.includes("*") ? undefined : closestWord(word, known);
  return meant && meant !== word ? `; did you mean ${meant}?` : "";
}
