// Results and blind spots as a SARIF 2.1.0 log, in the form that GitHub's code scanning accepts.
import { createHash } from "node:crypto";
import { basename } from "node:path";
import { findWorkTree, pathWithin, realLocation } from "../../sources/git/work-tree.ts";
import type { BlindSpot, Distribution, Origin } from "../../sources/inventory/inventory.ts";
import { STANDARD_INPUT } from "../../sources/manifests/files.ts";
import { printable } from "../shared/terminal.ts";

export interface SarifRule {
  readonly id: string;
  readonly summary: string;
  /** What to do about a result. The default is the summary. */
  readonly help?: string;
}

export interface SarifResult {
  readonly ruleId: string;
  readonly level: "error" | "warning" | "note";
  /** Plain text, which may quote users' names. */
  readonly message: string;
  /** The default is a live cluster. */
  readonly origin?: Origin;
  /** Other places that take part. Those that are in no file are left out. */
  readonly related?: readonly { readonly origin?: Origin; readonly message: string }[];
  /** Such as `Role shop/reader`. */
  readonly object?: string;
  /** The roots that it holds for, where the sources describe several clusters. */
  readonly roots?: readonly string[];
  /** Recognizes the result in a later run, so it holds no line number. The default is the message. */
  readonly identity?: string;
}

/** What an answer rests on. An `Inventory` is one. */
export interface SarifBasis {
  readonly blindSpots?: readonly (BlindSpot & Pick<SarifResult, "roots">)[];
  readonly kubeVersion?: string;
  readonly distribution?: Distribution;
}

interface SarifRun extends SarifBasis {
  readonly toolVersion: string;
  readonly rules: readonly SarifRule[];
  readonly results: readonly SarifResult[];
}

/** GitHub refuses a run that has more. */
const MAX_RESULTS = 25_000;
const LEVELS = ["error", "warning", "note"];

const BLIND_SPOT: SarifRule = {
  id: "blind-spot",
  summary: "Something that could bear on access was not understood",
  help: "The other results say nothing of what it grants. Its message tells how to have it read.",
};
const TOO_MANY: SarifRule = {
  id: "too-many-results",
  summary: "Some results are left out",
  help: "Run the command with -o json, which lists them all.",
};

export function sarifLog({ toolVersion, blindSpots = [], kubeVersion, distribution, ...run }: SarifRun): object {
  const rules = [...run.rules, BLIND_SPOT, TOO_MANY].map(toRule);
  const results = capped([...run.results, ...blindSpots.map((spot) => blindSpotResult(spot, "warning"))]);
  return {
    $schema: "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "kubevouch", version: toolVersion, rules } },
        results: results.map(toResult),
        properties: { kubeVersion, distribution },
      },
    ],
  };
}

/** For a command that ranks its blind spots itself. `sarifLog` makes a warning of each one that it is given. */
export function blindSpotResult(
  { type, file, line = 1, object, message, fix, digest, roots }: BlindSpot & Pick<SarifResult, "roots">,
  level: SarifResult["level"],
  heading = "Blind spot",
): SarifResult {
  const named = object && `${object.kind} ${object.namespace ? `${object.namespace}/` : ""}${object.name}`;
  return {
    ruleId: BLIND_SPOT.id,
    level,
    message: `${heading} (${type}): ${message}. Fix: ${fix}.`,
    origin: file === undefined ? undefined : { from: "file", file, line },
    object: named,
    roots,
    identity: JSON.stringify([type, named, digest]),
  };
}

/** Keeps the gravest results, and says how many are left out. */
function capped(results: readonly SarifResult[]): readonly SarifResult[] {
  if (results.length <= MAX_RESULTS) return results;
  const ranked = results.toSorted((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
  const { level, origin } = ranked[MAX_RESULTS - 1] as SarifResult;
  const message = `${results.length - MAX_RESULTS + 1} more results are left out, which -o json lists.`;
  return [{ ruleId: TOO_MANY.id, level, origin, message }, ...ranked.slice(0, MAX_RESULTS - 1)];
}

function toRule({ id, summary, help = summary }: SarifRule): object {
  return { id, shortDescription: { text: summary }, fullDescription: { text: summary }, help: { text: help } };
}

function toResult({ ruleId, level, message, origin, related = [], object, roots, identity }: SarifResult): object {
  const where = roots?.length ? ` In ${roots.length > 1 ? "roots" : "root"} ${roots.join(", ")}.` : "";
  const logicalLocations = object === undefined ? undefined : [{ fullyQualifiedName: object, kind: "resource" }];
  const relatedLocations = related
    .filter((each) => each.origin?.from === "file")
    .map((each, id) => ({ id, physicalLocation: toPhysicalLocation(each.origin), message: toMessage(each.message) }));
  // GitHub's own hash is that of the line, which would merge the results that share a line into one alert.
  const hash = createHash("sha256").update(JSON.stringify([ruleId, identity ?? message, roots]));
  return {
    ruleId,
    level,
    message: toMessage(message + where),
    locations: [{ physicalLocation: toPhysicalLocation(origin), logicalLocations }],
    ...(relatedLocations.length > 0 && { relatedLocations }),
    partialFingerprints: { primaryLocationLineHash: `${hash.digest("hex").slice(0, 16)}:1` },
    ...(roots?.length && { properties: { roots } }),
  };
}

/** Brackets would make a link, and braces a placeholder. */
function toMessage(text: string): object {
  const escaped = printable(text).replace(/[\\[\]]/g, "\\$&");
  return { text: escaped.replace(/[{}]/g, "$&$&") };
}

function toPhysicalLocation(origin: Origin | undefined): object {
  const uri = pathOf(origin).split("/").map(encodeName).join("/");
  return { artifactLocation: { uri }, region: { startLine: origin?.from === "file" ? Math.max(origin.line, 1) : 1 } };
}

function encodeName(name: string): string {
  return encodeURIComponent(Buffer.from(name).toString());
}

/** GitHub refuses a result that has no path within the repository, so what is in none of its files gets a stand-in. */
function pathOf(origin: Origin | undefined): string {
  if (origin?.from !== "file") return origin?.from === "defaults" ? "(kubernetes-defaults)" : "(cluster)";
  if (origin.file === STANDARD_INPUT) return "(standard-input)";
  const [file, here] = [realLocation(origin.file), realLocation("")];
  const paths = [findWorkTree(here), findWorkTree(file), here].map((top) => top && pathWithin(top, file));
  const path = paths.find((each) => each !== undefined);
  return path === undefined ? `(outside-the-repository)/${basename(file)}` : path || ".";
}
