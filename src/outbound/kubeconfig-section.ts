// Typed access to the parts of a kubeconfig. The file holds credentials, so no error quotes its values.
// Upstream: k8s.io/client-go/tools/clientcmd/loader.go.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject, own } from "../base/json.ts";
import { decodeText } from "../base/text.ts";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { StatusError } from "../model/status.ts";
import { ParseError } from "../wire/decoded.ts";
import { parseYaml } from "../wire/yaml.ts";

export type EntryKind = "cluster" | "user" | "context";

export class KubeconfigSection {
  readonly #path: string;
  readonly #place: string;
  readonly #fields: JsonObject;

  /** The top level of the file. */
  static read(path: string): KubeconfigSection {
    return KubeconfigSection.parse(path, readText(path, "the kubeconfig"));
  }

  /** The same for a text that has been read from `path` already. */
  static parse(path: string, text: string): KubeconfigSection {
    const fields = parseFile(path, text) ?? {};
    if (!isJsonObject(fields)) throw new UsageError(`${path} is not a kubeconfig: it must be a YAML mapping`);
    return new KubeconfigSection(path, path, fields);
  }

  private constructor(path: string, place: string, fields: JsonObject) {
    this.#path = path;
    this.#place = place;
    this.#fields = fields;
  }

  problem(what: string): UsageError {
    return new UsageError(`${this.#place}: ${what}`);
  }

  /** The one entry of that name among `clusters`, `users` or `contexts`. */
  entry(kind: EntryKind, name: string): KubeconfigSection {
    const [found, twin] = this.#entries(kind, name);
    const described = `${kind} ${JSON.stringify(name)}`;
    if (!found || twin) throw this.problem(`there is ${twin ? "more than one" : "no"} ${described}`);
    return this.#child(described, own(found, kind) ?? {});
  }

  hasEntry(kind: EntryKind, name: string): boolean {
    return this.#entries(kind, name).length > 0;
  }

  #entries(kind: EntryKind, name: string): JsonObject[] {
    const list = own(this.#fields, `${kind}s`);
    return (Array.isArray(list) ? list : []).filter(isJsonObject).filter((each) => each.name === name);
  }

  value(field: string): unknown {
    return own(this.#fields, field);
  }

  /** The mapping in a field. */
  section(field: string): KubeconfigSection {
    return this.#child(field, this.value(field));
  }

  /** The mappings that a field lists. */
  sections(field: string): KubeconfigSection[] {
    const list = this.value(field) ?? [];
    if (!Array.isArray(list)) throw this.problem(`${field} must be a list`);
    return list.map((each, index) => this.#child(`${field}[${index}]`, each));
  }

  #child(name: string, fields: unknown): KubeconfigSection {
    if (!isJsonObject(fields)) throw this.problem(`${name} must be a mapping`);
    return new KubeconfigSection(this.#path, `${this.#place}, ${name}`, fields);
  }

  /** A path in a kubeconfig is relative to that file. */
  resolve(path: string): string {
    return resolve(dirname(this.#path), path);
  }

  has(field: string): boolean {
    return Boolean(own(this.#fields, field));
  }

  text(field: string): string | undefined {
    const value = own(this.#fields, field) ?? "";
    if (typeof value !== "string") throw this.problem(`${field} must be a string`);
    return value || undefined;
  }

  required(field: string): string {
    const value = this.text(field);
    if (value === undefined) throw this.problem(`${field} is missing`);
    return value;
  }

  /** The text of the file that the field names, relative to the kubeconfig. */
  file(field: string): string {
    return readText(this.resolve(this.required(field)), `${this.#place}: ${field}`);
  }

  /** From `FIELD-data` in base64, or from the file that `FIELD` names. */
  pem(field: string): string | undefined {
    const data = this.text(`${field}-data`);
    if (data === undefined && !this.has(field)) return undefined;
    if (data !== undefined && this.has(field)) throw this.problem(`give ${field} or ${field}-data, not both`);
    const pem = data === undefined ? this.file(field) : Buffer.from(data, "base64").toString();
    if (!pem.includes("-----BEGIN ")) throw this.problem(`${field} holds nothing in PEM form`);
    return pem;
  }
}

function readText(path: string, what: string): string {
  try {
    return decodeText(readFileSync(path), { fatal: false });
  } catch (thrown) {
    throw new UsageError(
      `${what} ${path} cannot be read (${(thrown as NodeJS.ErrnoException).code ?? messageOf(thrown)})`,
    );
  }
}

function parseFile(path: string, text: string): unknown {
  try {
    return parseYaml(text).value;
  } catch (thrown) {
    if (!(thrown instanceof StatusError)) throw thrown;
    const line = thrown instanceof ParseError ? thrown.position?.line : undefined;
    throw new UsageError(`${path} is not valid YAML${line ? ` at line ${line}` : ""}`);
  }
}
