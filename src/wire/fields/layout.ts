// Which parts of a value a field manager can own separately: a schema's atomic, granular and associative types.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own } from "../../base/json.ts";
import type { ListSchema, Schema } from "../../model/schema.ts";
import { sortedJson } from "./field-set.ts";

interface Key {
  readonly name: string;
  readonly fallback: unknown;
  /** The text before this key's value in a `k:` step. */
  readonly label: string;
}

const ANY_JSON: Schema = { type: "json" };
const roots = new WeakMap<Schema, Layout>();

/** Free-form JSON is owned key by key in a custom object, and as a whole in a built-in one. */
export function layoutOf(schema: Schema, isCustom: boolean): Layout {
  const layout = roots.get(schema) ?? new Layout(schema, isCustom);
  roots.set(schema, layout);
  return layout;
}

function sortedKeys({ keys }: ListSchema): Key[] {
  return keys
    .map(({ name, default: fallback }) => ({ name, fallback, label: `${JSON.stringify(name)}:` }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export class Layout {
  /** The step that leads here, if this is a struct's field. */
  readonly step: string | undefined;
  readonly #schema: Schema;
  readonly #isCustom: boolean;
  readonly #splitsMaps: boolean;
  readonly #keys: readonly Key[];
  readonly #fields = new Map<string, Layout>();
  #element: Layout | undefined;

  constructor(schema: Schema, isCustom: boolean, step?: string) {
    this.step = step;
    this.#schema = schema;
    this.#isCustom = isCustom;
    this.#splitsMaps = "atomic" in schema ? !schema.atomic : isCustom && schema.type === "json";
    this.#keys = schema.type === "list" ? sortedKeys(schema) : [];
  }

  /** Whether the value is owned key by key. */
  isMap(value: unknown): value is JsonObject {
    return this.#splitsMaps && isJsonObject(value);
  }

  /** Whether the value is owned item by item. */
  isList(value: unknown): value is unknown[] {
    return this.#schema.type === "list" && this.#schema.listType !== "atomic" && Array.isArray(value);
  }

  declares(key: string): boolean {
    return this.#schema.type === "struct" && this.#schema.fields.has(key);
  }

  member(key: string): Layout {
    const known = this.#fields.get(key);
    if (known) return known;
    const field = this.#schema.type === "struct" && this.#schema.fields.get(key);
    if (!field) return this.element;
    const layout = new Layout(field.schema, this.#isCustom, `f:${key}`);
    this.#fields.set(key, layout);
    return layout;
  }

  /** Of a list's items, and of the values under keys that the schema does not name. */
  get element(): Layout {
    const schema = this.#schema;
    if (schema.type === "json" && this.step === undefined) return this;
    const inner = schema.type === "list" ? schema.items : schema.type === "map" ? schema.values : ANY_JSON;
    this.#element ??= new Layout(schema.type === "json" ? schema : inner, this.#isCustom);
    return this.#element;
  }

  get keyNames(): string[] {
    return this.#keys.map(({ name }) => name);
  }

  /** The step from this list to an item. */
  stepTo(item: unknown): string {
    if (this.#keys.length === 0) return `v:${sortedJson(item)}`;
    let members = "";
    for (const key of this.#keys) {
      const value = (isJsonObject(item) ? own(item, key.name) : undefined) ?? key.fallback;
      if (value !== undefined) members += `${members && ","}${key.label}${sortedJson(value)}`;
    }
    return `k:{${members}}`;
  }

  /** A step leads to several items where a plain write has stored duplicates. */
  itemsByStep(list: readonly unknown[]): Map<string, unknown[]> {
    const items = new Map<string, unknown[]>();
    for (const item of list) {
      const step = this.stepTo(item);
      if (!items.get(step)?.push(item)) items.set(step, [item]);
    }
    return items;
  }
}
