// Parses the file of --authorization-policy-file, and leaves out the lines that a slip would widen.
import { isJsonObject } from "../../base/json.ts";
import type { Log } from "../../base/log.ts";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import type { Decoded } from "../../wire/decoded.ts";
import { parseJson } from "../../wire/json.ts";
import {
  CURRENT_VERSION,
  normalizePolicy,
  type Policy,
  parseWrittenPolicy,
  type WrittenPolicy,
} from "./policy-line.ts";

export interface NumberedPolicy extends Policy {
  readonly line: number;
}

type Warn = (message: string, problem: string) => void;

const ONE_OBJECT_PER_LINE = "write one whole JSON object on each line";

/** A line that cannot be read is a UsageError. One that is left out or may be misread draws a warning with its number. */
export function parsePolicyFile(file: string, text: string, log: Log): NumberedPolicy[] {
  const policies = text.split("\n").flatMap((written, index) => {
    const [content, line] = [written.trim(), index + 1];
    if (content === "" || content.startsWith("#")) return [];
    const warn: Warn = (message, problem) => log.warn(message, { file, line, problem });
    try {
      const policy = parseLine(content, warn);
      return policy ? [{ ...policy, line }] : [];
    } catch (thrown) {
      throw new UsageError(`${file}:${line}: ${messageOf(thrown)}`);
    }
  });
  if (policies.length === 0) log.warn("the ABAC file has no policy, so it allows nothing", { file });
  return policies;
}

function parseLine(content: string, warn: Warn): Policy | undefined {
  const { value, duplicateFields } = decodeLine(content);
  if (!isJsonObject(value)) throw new Error(`not a JSON object: ${ONE_OBJECT_PER_LINE}`);
  const written = parseWrittenPolicy(value);
  const faults = [...findFaults(written, duplicateFields)];
  for (const fault of faults) warn("an ABAC line grants nothing until it is corrected", fault);
  if (faults.length > 0) return undefined;
  for (const warning of findWarnings(written)) warn("an ABAC line may not mean what it says", warning);
  return normalizePolicy(written);
}

/** Kubernetes drops the restriction that each of these was meant to be, and grants what is left of the line. */
function* findFaults(
  { unknown, empty, old, user, group }: WrittenPolicy,
  repeated: readonly string[],
): Iterable<string> {
  const format = old ? ` in a line without the apiVersion ${CURRENT_VERSION}` : "";
  for (const field of unknown) yield `the field ${JSON.stringify(field)} is unknown${format}`;
  for (const field of repeated) yield `the field ${JSON.stringify(field)} is repeated`;
  const subject = empty.find((field) => field === "user" || field === "group");
  if (subject && !user && !group) yield `its ${subject} is empty: write "*" for every authenticated user`;
}

function decodeLine(content: string): Decoded {
  try {
    return parseJson(content);
  } catch (thrown) {
    const semicolons = content.replace(/"(?:[^"\\]|\\.)*"/g, "").includes(";");
    throw new Error(`${semicolons ? "it is separated by semicolons" : messageOf(thrown)}: ${ONE_OBJECT_PER_LINE}`);
  }
}

const SINGLE_VALUE_FIELDS = ["apiGroup", "namespace", "resource"] as const;
const STRING_FIELDS = ["user", "group", ...SINGLE_VALUE_FIELDS, "nonResourcePath"] as const;

/** Where Kubernetes reads a line in a way that its author is unlikely to have meant. */
function* findWarnings(policy: WrittenPolicy): Iterable<string> {
  for (const field of policy.ignored)
    yield `the field "${field}" is ignored in a line without the apiVersion ${CURRENT_VERSION}, so it restricts nothing`;
  yield* subjectWarnings(policy);
  yield* valueWarnings(policy);
  if (!policy.resource && !policy.nonResourcePath && !policy.old)
    yield 'it has neither a resource nor a nonResourcePath, so it allows nothing: write "*" for all';
}

function* subjectWarnings({ user, group, old }: WrittenPolicy): Iterable<string> {
  if (!user && !group)
    yield `it names no user and no group, so it applies to ${old ? "every authenticated user" : "nobody"}`;
  if (user && group && (user === "*") !== (group === "*"))
    yield `the "*" makes it apply to every authenticated user, and its ${user === "*" ? "group" : "user"} is ignored`;
}

function* valueWarnings(policy: WrittenPolicy): Iterable<string> {
  for (const field of STRING_FIELDS) {
    const value = policy[field];
    if (value !== value.trim()) yield `the spaces around its ${field} are part of the value`;
    if (field !== "nonResourcePath" && value !== "*" && value.includes("*"))
      yield `a "*" is a wildcard only when it is the whole ${field}`;
  }
  for (const field of SINGLE_VALUE_FIELDS) {
    if (/[,;]/.test(policy[field])) yield `its ${field} is one value and not a list: write a line for each`;
  }
  if (policy.resource.includes("/")) yield "ABAC does not see subresources, so its resource matches no request";
}
