// The YAML or JSON files in which operators configure kube-apiserver.
import { readFileSync } from "node:fs";
import { parseAllDocuments, type Tags } from "yaml";
import { isJsonObject } from "../../model/json.ts";
import { messageOf, UsageError } from "../../model/usage-error.ts";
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
  const value = parseYaml(path, readConfigText(path));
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
  const mark = bytes.toString("hex", 0, 2);
  const encoding = mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new UsageError(`${path} is not valid ${encoding.toUpperCase()} text: save it as UTF-8`);
  }
}

function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (thrown) {
    throw new UsageError(`${path} cannot be read (${(thrown as NodeJS.ErrnoException).code ?? messageOf(thrown)})`);
  }
}

function parseYaml(path: string, text: string): unknown {
  const documents = parseAllDocuments(text, { version: "1.1", customTags: withoutTimes, logLevel: "error" });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) {
    const cause = error.code.toLowerCase().replaceAll("_", " ");
    throw new UsageError(`${path}:${error.linePos?.[0].line ?? 1}: not valid YAML (${cause})`);
  }
  const values = documents.map((document) => plainValue(path, document)).filter((value) => value !== null);
  if (values.length === 0) throw new UsageError(`${path} is empty`);
  if (values.length > 1) throw new UsageError(`${path} holds ${values.length} YAML documents, and must hold one`);
  return values[0];
}

function plainValue(path: string, document: { toJS(): unknown }): unknown {
  try {
    return document.toJS();
  } catch {
    throw new UsageError(`${path}: not valid YAML (an alias or merge is unresolved or repeated too often)`);
  }
}

/** Kubernetes reads YAML 1.1, where `yes` is true, but leaves `2024-01-01` and `12:30` as strings. */
function withoutTimes(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === "string" || (tag.format !== "TIME" && !tag.tag.endsWith(":timestamp")));
}
