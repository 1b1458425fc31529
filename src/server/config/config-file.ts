// The YAML or JSON files in which operators configure kube-apiserver.
import { readFileSync } from "node:fs";
import { isJsonObject } from "../../base/json.ts";
import { decodeText } from "../../base/text.ts";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import { parseYamlDocument, type YamlDocument } from "../../wire/yaml.ts";
import { ConfigSection } from "./config-section.ts";

export interface ConfigFormat {
  readonly kind: string;
  /** What an earlier version called the kind. */
  readonly olderKind?: string;
  readonly apiVersions: readonly string[];
  /** The top-level fields besides `apiVersion` and `kind`. */
  readonly fields: readonly string[];
}

/** The top level of the file. Every problem is a UsageError of one line that names the file. */
export function readConfigFile(path: string, format: ConfigFormat): ConfigSection {
  const { kind, olderKind = kind, apiVersions, fields } = format;
  const value = parseSingleDocument(path, readConfigText(path));
  // The wrong file is a better explanation than its first unknown field.
  if (!isJsonObject(value) || (value.kind !== kind && value.kind !== olderKind))
    throw new UsageError(`${path}: kind: must be ${kind}`);
  const top = new ConfigSection(path, "", value, ["apiVersion", "kind", ...fields]);
  top.oneOf("apiVersion", apiVersions);
  return top;
}

/** The text of a file that a person typed, without a byte order mark and with plain line ends. */
export function readConfigText(path: string): string {
  const bytes = readBytes(path);
  try {
    return decodeText(bytes).replace(/\r\n?/g, "\n");
  } catch (thrown) {
    throw new UsageError(`${path} is ${messageOf(thrown)}: save it as UTF-8`);
  }
}

function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (thrown) {
    throw new UsageError(`${path} cannot be read (${(thrown as NodeJS.ErrnoException).code ?? messageOf(thrown)})`);
  }
}

function parseSingleDocument(path: string, text: string): unknown {
  const { value, duplicateFields, ignoredLine } = parseConfigYaml(path, text);
  // Whatever restricts access in a second document would be lost.
  if (ignoredLine !== undefined)
    throw new UsageError(`${path} holds 2 YAML documents or more, and must hold one: see line ${ignoredLine}`);
  if (value === null) throw new UsageError(`${path} is empty`);
  if (duplicateFields.length > 0) throw new UsageError(`${path}: ${duplicateFields[0]}: is given more than once`);
  return value;
}

function parseConfigYaml(path: string, text: string): YamlDocument {
  try {
    return parseYamlDocument(text);
  } catch (thrown) {
    throw new UsageError(`${path}: ${messageOf(thrown)}`);
  }
}
