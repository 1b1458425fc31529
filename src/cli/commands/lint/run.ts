// Runs `kubevouch lint` and prints its findings.
import { type Finding, lint } from "../../../analysis/lint/lint.ts";
import { problemFlaw } from "../../../analysis/lint/problems.ts";
import { objectText } from "../../../analysis/shared/rule-text.ts";
import { distinct, grouped } from "../../../base/collections.ts";
import { counted } from "../../../base/phrases.ts";
import type { BlindSpot } from "../../../sources/inventory/inventory.ts";
import {
  acrossRoots,
  askEachRoot,
  basisLines,
  basisOf,
  type RootAnswer,
  rootList,
  rootsJson,
} from "../../questions/each-root.ts";
import { loadModels, printProblems, type SourceFlags } from "../../questions/source-flags.ts";
import { exitWith, type Line, printJson, printLines } from "../../shared/report.ts";
import { toSarif } from "./sarif.ts";

interface LintFlags extends SourceFlags {
  readonly ignore?: readonly string[];
  readonly output: "text" | "json" | "sarif";
}

type LintAnswer = { readonly findings: readonly Finding[] };

/** The check that reports the same thing as a blind spot of this type. */
const CHECK_OF_BLIND_SPOT: Partial<Record<BlindSpot["type"], Finding["id"]>> = {
  refused: "refused-object",
  duplicate: "duplicate",
  "missing-role": "missing-role",
};

/** A finding in a base that several roots share is listed once. */
export async function runLint(flags: LintFlags, version: string): Promise<void> {
  const unfiltered = askEachRoot(await loadModels(flags, { printsProblems: false }), lint);
  // The other commands' warnings and the explorer send their readers here for every problem, also one that is no finding.
  const problems = distinct(unfiltered.flatMap(({ model }) => model.inventory.problems));
  printProblems(
    problems.filter((problem) => !problemFlaw(problem)),
    Infinity,
  );
  const roots = unfiltered.map(({ model, answer }) => ({
    model,
    answer: { findings: answer.filter(({ id }) => !flags.ignore?.includes(id)) },
  }));
  const findings = acrossRoots(roots, ({ answer }) => answer.findings);
  const blindSpots = acrossRoots(roots, unreportedBlindSpots);
  if (flags.output === "json") printJson(rootsJson(roots, { findings }));
  else if (flags.output === "sarif") printJson(toSarif(findings, version, { ...basisOf(roots), blindSpots }));
  else {
    const ignored = acrossRoots(unfiltered, ({ answer }) => answer).length - findings.length;
    const basis = basisLines(roots, undefined, blindSpots);
    printLines([...findings.flatMap(findingLines), summary(findings, ignored), "", ...basis]);
  }
  exitWith(findings.length === 0);
}

function unreportedBlindSpots({ model, answer }: RootAnswer<LintAnswer>): BlindSpot[] {
  const reported = grouped(answer.findings, ({ id, file }) => `${id} ${file}`);
  return model.inventory.blindSpots.filter(({ type, file, object }) => {
    if (!object) return true;
    // A manifest that names no namespace is found in the default one.
    const isNamed = (text: string): boolean =>
      text === objectText({ namespace: "", ...object }) ||
      (!object.namespace && text.startsWith(`${object.kind} `) && text.endsWith(`/${object.name}`));
    return !reported.get(`${CHECK_OF_BLIND_SPOT[type]} ${file}`)?.some((finding) => isNamed(finding.object));
  });
}

function findingLines({
  id,
  severity,
  object,
  file,
  line,
  message,
  fix,
  roots,
}: Finding & { roots?: string[] }): Line[] {
  return [
    [
      file === undefined ? "" : `${file}:${line}: `,
      { text: severity, style: severity === "error" ? "bad" : "caution" },
      ": ",
      { text: object, style: "strong" },
      { text: ` [${id}]${roots ? ` in ${rootList(roots)}` : ""}`, style: "faint" },
    ],
    `  ${message}`,
    ["  ", { text: "fix:", style: "good" }, ` ${fix}`],
    "",
  ];
}

function summary(findings: readonly Finding[], ignored: number): string {
  const counts = ["error", "warning"].map((word) => {
    const count = findings.filter(({ severity }) => severity === word).length;
    return counted(count, word);
  });
  return `${findings.length > 0 ? counts.join(", ") : "No findings"}${ignored > 0 ? ` (${ignored} ignored)` : ""}.`;
}
