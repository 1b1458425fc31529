// Reads a team's AccessRules file. It is strict, since a key that is passed over would turn a rule off in silence.
import { subjectMatcher } from "../../analysis/check/patterns.ts";
import {
  type AcceptedBlindSpot,
  type AccessRules,
  type Allowed,
  type Goal,
  NAMED_GOALS,
  type Rule,
} from "../../analysis/check/rules.ts";
import { type ApplyingController, validateController } from "../../analysis/reach/controllers/table.ts";
import { closestWord } from "../../analysis/shared/spelling.ts";
import { parseSubject } from "../../analysis/shared/subjects.ts";
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { dnsLabel } from "../../model/names.ts";
import { BLIND_SPOT_TYPES } from "../../sources/inventory/inventory.ts";
import { problemAt } from "../../sources/manifests/document.ts";
import { readText, STANDARD_INPUT } from "../../sources/manifests/files.ts";
import { parseDocuments } from "../../sources/manifests/manifests.ts";
import { ACCESS_RULES } from "../../sources/manifests/objects.ts";
import { formatPath, ParseError, type Path } from "../../wire/decoded.ts";
import { parseYamlDocument } from "../../wire/yaml.ts";

export interface AccessRulesFile extends AccessRules {
  readonly controllers: readonly ApplyingController[];
  readonly file: string;
  /** The line of a key or an entry, such as `["rules", 0, "goal"]`. */
  lineOf(path: Path): number;
}

const SUBJECT_KINDS = ["user", "group", "sa", "serviceaccount", "node"];
const CONTROLLER_KEYS = ["name", "serviceAccount", "resources", "namespaces", "lends"];

/** The path "-" is standard input. Throws a UsageError with the place of the first problem. */
export async function readAccessRules(path: string): Promise<AccessRulesFile> {
  return parseAccessRules(await readText(path), path === "-" ? STANDARD_INPUT : path);
}

export function parseAccessRules(text: string, file: string): AccessRulesFile {
  const [document, second] = parseDocuments(text, file);
  const heading = `apiVersion: ${ACCESS_RULES.apiVersion} and kind: ${ACCESS_RULES.kind}`;
  if (!document || !isJsonObject(document.value))
    throw problemAt(file, document?.line ?? 1, `there are no rules here; start the file with ${heading}`);
  const lineOf = lineFinder(text);
  const top = new Field(document.value, [], (path, problem) => problemAt(file, lineOf(path), problem));
  // A manifest given by mistake should not be answered with its first unknown key.
  if (document.value.kind !== undefined) top.at("kind").oneOf([ACCESS_RULES.kind]);
  if (second) throw problemAt(file, second.line, "a rules file has one document; join the lists of rules");
  const [duplicate] = document.duplicateFields;
  if (duplicate) throw problemAt(file, lineOf(parsePath(duplicate)), `${duplicate} is written twice; keep one`);
  top.expectKeys(["apiVersion", "kind", "metadata", "rules", "acceptedBlindSpots", "controllers"]);
  top.at("apiVersion").oneOf([ACCESS_RULES.apiVersion]);
  top.at("kind").oneOf([ACCESS_RULES.kind]);
  return {
    rules: parseRules(top.at("rules")),
    acceptedBlindSpots: top.at("acceptedBlindSpots").entries().map(parseAcceptance),
    controllers: top.at("controllers").entries().map(parseController),
    file,
    lineOf,
  };
}

function parseRules(list: Field): Rule[] {
  const names = new Set<string>();
  return list.entries().map((entry) => {
    entry.expectKeys(["name", "goal", "namespaces", "allowed"]);
    const name = entry.at("name").text();
    if (names.has(name)) entry.at("name").fail("is the name of an earlier rule; give each rule its own");
    names.add(name);
    const goal = parseGoal(entry.at("goal"));
    const namespaces = entry.at("namespaces").ifWritten((field) => field.words().map(parseNamespace));
    if (namespaces && (goal === "cluster-admin" || goal === "node"))
      entry.at("namespaces").fail(`does not go with the goal ${goal}, which is in no namespace; remove it`);
    return { name, goal, ...(namespaces && { namespaces }), allowed: entry.at("allowed").entries().map(parseAllowed) };
  });
}

function parseGoal(field: Field): Goal {
  if (!isJsonObject(field.value)) return field.oneOf(NAMED_GOALS, ", or {verbs, apiGroups, resources}");
  field.expectKeys(["verbs", "apiGroups", "resources"]);
  const words = (key: string): string[] => Array.from(field.at(key).words(), (word) => word.text());
  // The core group is the empty text.
  const apiGroups = Array.from(field.at("apiGroups").words(), (word) => (word.value === "" ? "" : word.text()));
  return { verbs: words("verbs"), apiGroups, resources: words("resources") };
}

function parseNamespace(field: Field): string {
  const name = field.text();
  const problem = dnsLabel(name.replaceAll("*", "x"));
  return problem ? field.fail(`is no namespace: a name ${problem}, and in a pattern only * is special`) : name;
}

function parseAllowed(entry: Field): Allowed {
  if (typeof entry.value === "string") entry.fail("must be a map, such as {subject: group/sre, reason: on call}");
  entry.expectKeys(["subject", "reason", "until"]);
  return { subject: parseSubjectPattern(entry.at("subject")), ...parseTerms(entry) };
}

function parseSubjectPattern(field: Field): string {
  const pattern = field.text();
  const [, kind = "", separator, name] = /^([a-z-]+)([/: ])(.*)$/is.exec(pattern) ?? [];
  const meant = closestWord(kind, SUBJECT_KINDS);
  const hint = meant && `${meant}/${name}` !== pattern ? `; did you mean ${JSON.stringify(`${meant}/${name}`)}?` : "";
  // As answers print a subject, it would be a user of that name.
  if (separator === " " && meant === kind.toLowerCase()) field.fail(`is not a subject${hint}`);
  if (/^\*+$/.test(pattern)) field.fail("is not a subject; give user/*, group/*, sa/* or node/*");
  try {
    subjectMatcher(pattern);
    parseSubject(pattern.replace(/^(sa|serviceaccount)\/\*$/i, "$&/*").replaceAll("*", "x"));
    return pattern;
  } catch (thrown) {
    if (!(thrown instanceof UsageError)) throw thrown;
    return field.fail(`is not a subject${hint || "; give user/NAME, group/NAME, sa/NAMESPACE/NAME or node/NAME"}`);
  }
}

function parseAcceptance(entry: Field): AcceptedBlindSpot {
  entry.expectKeys(["type", "file", "object", "reason", "until"]);
  const type = entry.at("type").oneOf(BLIND_SPOT_TYPES);
  const [file, object] = ["file", "object"].map((key) => entry.at(key).ifWritten((field) => field.text()));
  if (object && !/^[^/ ]+(?:\/.+)$|^[^/ ]*\*$/.test(object))
    entry.at("object").fail("must be KIND/NAME or KIND/NAMESPACE/NAME");
  return { type, ...(file && { file }), ...(object && { object }), ...parseTerms(entry) };
}

function parseTerms(entry: Field): Pick<Allowed, "reason" | "until"> {
  const reason = entry.at("reason").ifWritten((field) => field.text());
  const until = entry.at("until").ifWritten(parseDay);
  return { ...(reason && { reason }), ...(until && { until }) };
}

/** A YAML library that has read a date writes it back with the time of midnight. */
function parseDay(field: Field): string {
  const day = String(field.value).replace(/T00:00:00(?:\.0+)?Z$/, "");
  // `Date` takes the 31st of any month.
  const isDay = /^\d{4}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.startsWith(day);
  return isDay ? day : field.fail("must be a day of the calendar, written as 2027-06-30");
}

function parseController(entry: Field): ApplyingController {
  entry.expectKeys(CONTROLLER_KEYS);
  const [problem] = validateController(entry.value);
  if (problem) entry.at(problem.field).fail(`is not valid: ${problem.message}`);
  return entry.value as ApplyingController;
}

/** A value of the file, which knows its place. */
class Field {
  readonly value: unknown;
  readonly #path: Path;
  readonly #error: (path: Path, problem: string) => UsageError;

  constructor(value: unknown, path: Path, error: (path: Path, problem: string) => UsageError) {
    this.value = value;
    this.#path = path;
    this.#error = error;
  }

  at(step: string | number): Field {
    return new Field((this.value as JsonObject)[step], [...this.#path, step], this.#error);
  }

  fail(problem: string): never {
    const shown = typeof this.value === "string" ? ` ${JSON.stringify(this.value.slice(0, 100))}` : "";
    throw this.#error(this.#path, `${formatPath(this.#path)}${shown} ${problem}`);
  }

  /** A key without a value counts as written, so that an empty `until:` does not mean for ever. */
  ifWritten<T>(parse: (field: Field) => T): T | undefined {
    return this.value === undefined ? undefined : parse(this);
  }

  expectKeys(known: readonly string[]): void {
    if (!isJsonObject(this.value)) this.fail(`must be a map with the keys ${known.join(", ")}`);
    const unknown = Object.keys(this.value).find((key) => !known.includes(key));
    if (unknown === undefined) return;
    const meant = closestWord(unknown, known);
    const advice = meant ? `did you mean ${meant}?` : `it has ${known.join(", ")}`;
    const problem = `${formatPath(this.#path) || "the file"} has no key ${JSON.stringify(unknown.slice(0, 100))}`;
    throw this.#error([...this.#path, unknown], `${problem}; ${advice}`);
  }

  text(): string {
    if (typeof this.value === "string" && this.value.trim() !== "") return this.value;
    if (this.value === undefined) this.fail("is missing");
    if (this.value === null || typeof this.value === "string") this.fail("is empty");
    return this.fail(typeof this.value === "object" ? "must be one text" : "must be text; put it in quotes");
  }

  oneOf<T extends string>(words: readonly T[], orElse = ""): T {
    const found = words.find((word) => word === this.value);
    if (found) return found;
    const meant = typeof this.value === "string" && closestWord(this.value, words);
    const advice = meant ? `did you mean ${meant}?` : `write ${words.join(", ")}${orElse}`;
    return this.fail(`is ${this.value === undefined ? "missing" : "not known"}; ${advice}`);
  }

  /** The entries of a list, which may be absent or empty. */
  entries(): Field[] {
    const list = this.value ?? [];
    return Array.isArray(list) ? list.map((_, index) => this.at(index)) : this.fail("must be a list");
  }

  /** The entries of a list that would match nothing if it were empty. */
  words(): Field[] {
    const entries = this.entries();
    return entries.length > 0 ? entries : this.fail(this.value === undefined ? "is missing" : "is empty");
  }
}

function parsePath(text: string): Path {
  return Array.from(text.matchAll(/\[(\d+)\]|[^.[]+/g), ([key, index]) => (index ? Number(index) : key));
}

/** The parser tells where each entry of a list starts. A key is looked for from there on. */
function lineFinder(text: string): (path: Path) => number {
  const lines = text.split(/\r?\n/);
  const starts = new Map<string, number>();
  try {
    parseYamlDocument(lines.join("\n"), (path, line) => starts.set(formatPath([...path]), line));
  } catch (thrown) {
    // Some JSON is no YAML, and then the path alone names the place.
    if (!(thrown instanceof ParseError)) throw thrown;
  }
  return (path) =>
    path.reduce<number>((line, step, depth) => {
      if (typeof step === "number") return starts.get(formatPath(path.slice(0, depth + 1))) ?? line;
      const entry = path.slice(0, depth);
      const index = entry.pop();
      const next = typeof index === "number" ? starts.get(formatPath([...entry, index + 1])) : undefined;
      const within = lines.slice(line - 1, next && Math.max(next - 1, line));
      const found = within.findIndex((each) => keysOn(each).includes(step));
      return line + Math.max(found, 0);
    }, 1);
}

function keysOn(line: string): string[] {
  const parts = line.replace(/(?:^|\s)#.*/, "").split(/[{,]/);
  return parts.map((part) => /^[\s-]*["']?([^"':\s]+)["']?\s?:/.exec(part)?.[1] ?? "");
}
