// Runs `kubevouch lint` and prints its findings.
import { type Finding, lint } from "../../../analysis/lint/lint.ts";
import { counted } from "../../../base/phrases.ts";
import { exitWith, type Line, printJson, printLines } from "../../shared/report.ts";
import { loadAccessModel, type SourceFlags } from "../../shared/source-flags.ts";
import { toSarif } from "./sarif.ts";

interface LintFlags extends SourceFlags {
  readonly ignore?: readonly string[];
  readonly output: "text" | "json" | "sarif";
}

export async function runLint(flags: LintFlags, version: string): Promise<void> {
  const all = lint(await loadAccessModel(flags, { printsProblems: false }));
  const findings = all.filter(({ id }) => !flags.ignore?.includes(id));
  if (flags.output === "json") printJson({ findings });
  else if (flags.output === "sarif") printJson(toSarif(findings, version));
  else printLines([...findings.flatMap(findingLines), summary(findings, all.length - findings.length)]);
  exitWith(findings.length === 0);
}

function findingLines({ id, severity, object, file, line, message, fix }: Finding): Line[] {
  return [
    [
      file === undefined ? "" : `${file}:${line}: `,
      { text: severity, style: severity === "error" ? "bad" : "caution" },
      ": ",
      { text: object, style: "strong" },
      { text: ` [${id}]`, style: "faint" },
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
