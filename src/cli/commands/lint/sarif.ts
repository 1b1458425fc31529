// Findings as SARIF 2.1.0, which code-scanning services read.
import { isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { CHECKS } from "../../../analysis/lint/checks.ts";
import type { Finding } from "../../../analysis/lint/lint.ts";
import { STANDARD_INPUT } from "../../../sources/manifests/files.ts";

export function toSarif(findings: readonly Finding[], version: string): object {
  const rules = Object.entries(CHECKS).map(([id, text]) => ({ id, shortDescription: { text } }));
  return {
    $schema: "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "kubevouch", version, rules } }, results: findings.map(toResult) }],
  };
}

function toResult({ id, severity, object, file, line, message, fix }: Finding): object {
  const inFile = file !== undefined && file !== STANDARD_INPUT;
  const physical = inFile && {
    physicalLocation: { artifactLocation: { uri: toArtifactUri(file) }, region: { startLine: line } },
  };
  return {
    ruleId: id,
    level: severity,
    // Brackets would make a link, and braces a placeholder.
    message: { text: `${object}: ${message}. Fix: ${fix}.`.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&") },
    locations: [{ ...physical, logicalLocations: [{ fullyQualifiedName: object, kind: "resource" }] }],
  };
}

/** A file below the working folder gets a relative URI, since services match paths against their repository. */
function toArtifactUri(file: string): string {
  const path = relative("", file);
  const parts = path.split(sep);
  return parts[0] === ".." || isAbsolute(path) ? pathToFileURL(file).href : parts.map(encodeURIComponent).join("/");
}
