// The `semver` library, for semantic versions.
// Upstream: k8s.io/apiserver/pkg/cel/library/semverlib.go.
import { sign } from "../comparison.ts";
import { types } from "../types.ts";
import { type Overload, overload } from "./overload.ts";
import { ParsedType, withParsingCost } from "./parsed-type.ts";

interface Version {
  readonly numbers: readonly bigint[];
  readonly prerelease: readonly string[];
}

const SHAPE = /^(\d+)\.(\d+)\.(\d+)(?:-([-.0-9A-Za-z]+))?(?:\+([-.0-9A-Za-z]+))?$/;
const NUMERIC = /^\d+$/;

function isNumber(digits: string): boolean {
  return /^(0|[1-9]\d{0,19})$/.test(digits) && BigInt(digits) < 2n ** 64n;
}

function parse(text: string): Version | undefined {
  const [, major = "", minor = "", patch = "", tags, build] = SHAPE.exec(text) ?? [];
  const [numbers, prerelease] = [[major, minor, patch], tags?.split(".") ?? []];
  if (![...numbers, ...prerelease.filter((tag) => NUMERIC.test(tag))].every(isNumber)) return undefined;
  if (prerelease.includes("") || build?.split(".").includes("")) return undefined;
  return { numbers: numbers.map(BigInt), prerelease };
}

/** Drops a leading `v` and leading zeros, and fills in a missing minor or patch. */
function normalize(text: string): string {
  const [major = "", minor = "0", ...rest] = text.replace(/^v/, "").split(".");
  const parts = [major, minor, rest.length > 0 ? rest.join(".") : "0"];
  return parts.map((part) => part.replace(/^0+(?=\d)/, "")).join(".");
}

function compareTags(a: string, b: string | undefined): number {
  if (b === undefined) return 1;
  if (NUMERIC.test(a) !== NUMERIC.test(b)) return NUMERIC.test(a) ? -1 : 1;
  return (NUMERIC.test(a) && sign(a.length, b.length)) || sign(a, b);
}

function compareVersions(a: Version, b: Version): number {
  const byNumber = a.numbers.map((number, i) => sign(number, b.numbers[i] ?? 0n)).find(Boolean);
  const byLength = sign(a.prerelease.length, b.prerelease.length);
  if (a.prerelease.length === 0 || b.prerelease.length === 0) return byNumber ?? -byLength;
  return byNumber ?? a.prerelease.map((tag, i) => compareTags(tag, b.prerelease[i])).find(Boolean) ?? byLength;
}

const { bool, int, string } = types;
const semver = new ParsedType<Version>({
  name: "kubernetes.Semver",
  expected: "a semantic version, such as 1.2.3",
  parse,
  identity: ({ numbers, prerelease }) => [...numbers, ...prerelease].join("."),
});

export const SEMVER: Overload[] = [
  ...semver.constructors("semver", "isSemver"),
  ...[
    overload("semver", [string, bool], semver.type, ([text, lax]) =>
      semver.wrap(semver.parse(lax ? normalize(text) : text)),
    ),
    overload("isSemver", [string, bool], bool, ([text, lax]) => parse(lax ? normalize(text) : text) !== undefined),
  ].map(withParsingCost),
  ...semver.comparisons(compareVersions),
  ...["major", "minor", "patch"].map((name, i) =>
    semver.getter(name, int, ({ numbers }) => BigInt.asIntN(64, numbers[i] ?? 0n)),
  ),
];
