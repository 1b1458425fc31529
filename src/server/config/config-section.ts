// Strict, typed access to a mapping in a configuration file. A null is an absent value, as Kubernetes reads it.

import { parseDurationMillis } from "../../base/duration.ts";
import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";

/** Every problem is a UsageError of the form `FILE: jwt[0].issuer.url: CAUSE`, and quotes no value. */
export class ConfigSection {
  /** The file, or a line of it. */
  readonly source: string;
  /** "" at the top. */
  readonly path: string;
  readonly #fields: JsonObject;

  /** Refuses any field that is not `known`, since a misspelt one would silently turn a check off. */
  constructor(source: string, path: string, value: unknown, known: readonly string[]) {
    this.source = source;
    this.path = path;
    if (!isJsonObject(value)) throw this.problem("", "must be a mapping");
    this.#fields = value;
    const unknown = Object.keys(value).find((field) => !known.includes(field));
    if (unknown !== undefined) {
      throw this.problem("", `unknown field ${JSON.stringify(unknown)}; the fields here are ${known.join(", ")}`);
    }
  }

  /** `field` may be a path, such as `audiences[2]`. With "" the error names the section itself. */
  problem(field: string, cause: string): UsageError {
    return new UsageError([this.source, this.#pathOf(field), cause].filter(Boolean).join(": "));
  }

  /** For `section.flag("enabled") ?? section.missing("enabled")`. */
  missing(field: string): never {
    throw this.problem(field, "is required");
  }

  value(field: string): unknown {
    return own(this.#fields, field) ?? undefined;
  }

  has(field: string): boolean {
    return this.value(field) !== undefined;
  }

  /** An empty string counts as absent. `has` tells the two apart. */
  text(field: string): string | undefined {
    const value = this.value(field) ?? "";
    if (typeof value !== "string") throw this.problem(field, "must be a string");
    return value || undefined;
  }

  required(field: string): string {
    return this.text(field) ?? this.missing(field);
  }

  /** Required, unless there is a fallback. */
  oneOf<T extends string>(field: string, choices: readonly T[], fallback?: T): T {
    const value = this.text(field) ?? fallback;
    const choice = choices.find((each) => each === value);
    if (choice !== undefined) return choice;
    throw this.problem(field, `${value === undefined ? "is required, and " : ""}must be one of ${choices.join(", ")}`);
  }

  flag(field: string): boolean | undefined {
    const value = this.value(field);
    if (value === undefined || typeof value === "boolean") return value;
    throw this.problem(field, "must be true or false");
  }

  /** In milliseconds. */
  duration(field: string): number | undefined {
    const value = this.value(field);
    if (value === undefined) return undefined;
    const milliseconds = typeof value === "string" ? parseDurationMillis(value) : undefined;
    if (milliseconds === undefined) throw this.problem(field, "must be a duration such as 500ms, 30s or 1h30m");
    return milliseconds;
  }

  texts(field: string): string[] {
    return this.#list(field).map((item, index) => {
      if (typeof item !== "string") throw this.problem(`${field}[${index}]`, "must be a string");
      return item;
    });
  }

  section(field: string, known: readonly string[]): ConfigSection | undefined {
    return this.has(field) ? new ConfigSection(this.source, this.#pathOf(field), this.value(field), known) : undefined;
  }

  sections(field: string, known: readonly string[]): ConfigSection[] {
    return this.#list(field).map(
      (item, index) => new ConfigSection(this.source, this.#pathOf(`${field}[${index}]`), item, known),
    );
  }

  #list(field: string): unknown[] {
    const value = this.value(field) ?? [];
    if (!Array.isArray(value)) throw this.problem(field, "must be a list");
    return value;
  }

  #pathOf(field: string): string {
    return [this.path, field].filter(Boolean).join(".");
  }
}
