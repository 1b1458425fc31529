// Findings as SARIF, which code-scanning services read.
import { CHECKS } from "../../../analysis/lint/checks.ts";
import type { Finding } from "../../../analysis/lint/lint.ts";
import { type SarifBasis, type SarifResult, sarifLog } from "../../questions/sarif.ts";

type FindingInRoots = Finding & Pick<SarifResult, "roots">;

export function toSarif(findings: readonly FindingInRoots[], toolVersion: string, basis: SarifBasis = {}): object {
  const rules = Object.entries(CHECKS).map(([id, summary]) => ({ id, summary }));
  return sarifLog({ ...basis, toolVersion, rules, results: findings.map(toResult) });
}

function toResult({ id, severity, object, file, line = 1, message, fix, roots }: FindingInRoots): SarifResult {
  return {
    ruleId: id,
    level: severity,
    message: `${object}: ${message}. Fix: ${fix}.`,
    origin: file === undefined ? undefined : { from: "file", file, line },
    object,
    roots,
  };
}
