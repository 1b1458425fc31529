// Derives the CEL types of a schema's values. A field without a type, such as one that is only preserved, is hidden
// from rules.
// Upstream: k8s.io/apiserver/pkg/cel/common/schemas.go.

import { own } from "../../base/json.ts";
import type { Budget } from "../../cel/budget.ts";
import { fail } from "../../cel/errors.ts";
import { parseDuration, parseTimestamp } from "../../cel/time-text.ts";
import { type CelType, types } from "../../cel/types.ts";
import { Duration, NANOS_PER_SECOND, type Value } from "../../cel/values.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { keyedListType } from "./keyed-lists.ts";

const SCALARS = new Map<string | undefined, CelType>([
  ["boolean", types.bool],
  ["integer", types.int],
  ["number", types.double],
]);
const NAME_FIELDS = { name: types.string, generateName: types.string };

/** Objects at two paths of a schema have different types, even if they have the same fields. */
export class SchemaTypes {
  readonly #types = new Map<OpenApiSchema, CelType | undefined>();
  readonly #root: OpenApiSchema;

  constructor(root: OpenApiSchema) {
    this.#root = root;
    this.#register(root, "object");
  }

  of(schema: OpenApiSchema): CelType | undefined {
    return this.#types.get(schema);
  }

  #register(schema: OpenApiSchema, name: string): CelType | undefined {
    const type = this.#derive(schema, name);
    this.#types.set(schema, type);
    return type;
  }

  #derive(schema: OpenApiSchema, name: string): CelType | undefined {
    const { type, items, additionalProperties } = schema;
    const fields = this.#fields(schema, name);
    const item = items && this.#register(items, `${name}[]`);
    const isMap = typeof additionalProperties === "object";
    const value = isMap ? this.#register(additionalProperties, `${name}.*`) : undefined;
    if (schema["x-kubernetes-int-or-string"]) return types.dyn;
    if (type === "string") return stringType(schema.format);
    if (type === "array") return item && listType(schema, item);
    if (type !== "object") return SCALARS.get(type);
    return isMap ? value && types.map(types.string, value) : types.object(name, fields);
  }

  #fields(schema: OpenApiSchema, name: string): Record<string, CelType> {
    const members = Object.entries(schema.properties ?? {});
    const typed = members.map(([key, member]) => [key, this.#register(member, `${name}.${key.slice(0, 64)}`)] as const);
    const fields = Object.fromEntries(typed.filter(([, type]) => type)) as Record<string, CelType>;
    if (schema !== this.#root && !schema["x-kubernetes-embedded-resource"]) return fields;
    const metadata = (declaresNames(schema) && fields.metadata) || types.object(`${name}.metadata`, NAME_FIELDS);
    return { ...fields, apiVersion: types.string, kind: types.string, metadata };
  }
}

function listType(schema: OpenApiSchema, item: CelType): CelType {
  const isKeyed = ["set", "map"].includes(schema["x-kubernetes-list-type"] ?? "");
  return isKeyed ? keyedListType(item, schema["x-kubernetes-list-map-keys"]) : types.list(item);
}

/**
 * Rules see `metadata` as the schema declares it only if it declares both name fields. Otherwise they see just those.
 */
function declaresNames({ properties }: OpenApiSchema): boolean {
  return Object.keys(NAME_FIELDS).every((key) => own(own(properties, "metadata")?.properties, key));
}

// Some formats give a string another CEL type. A format allows more spellings than CEL's own conversions do.

const HOUR = 3600n * NANOS_PER_SECOND;
const DURATION_UNITS: readonly (readonly [RegExp, bigint])[] = [
  [/^(ns$|nano)/, 1n],
  [/^([uµ]s$|micro)/, 1000n],
  [/^(ms$|milli)/, 1_000_000n],
  [/^(s$|sec)/, NANOS_PER_SECOND],
  [/^(m$|min)/, 60n * NANOS_PER_SECOND],
  [/^(hr?$|hour)/, HOUR],
  [/^(d$|day)/, 24n * HOUR],
  [/^(wk?$|week)/, 168n * HOUR],
];
const GO_DURATION = /^[-+]?(0|([\d.]+(ns|[uµμ]s|ms|s|m|h))+)$/;
const MAX_FORMATTED_LENGTH = 256;

const timestamp = readAs(types.timestamp, (text) =>
  parseTimestamp(/t/i.test(text) ? text.toUpperCase() : `${text}T00:00:00Z`),
);
const TYPES_BY_FORMAT = new Map<string | undefined, CelType>([
  ["byte", types.bytes],
  ["date", timestamp],
  ["date-time", timestamp],
  [
    "duration",
    readAs(types.duration, (text) => (GO_DURATION.test(text) ? parseDuration(text) : parseLongDuration(text))),
  ],
]);

function stringType(format: string | undefined): CelType {
  return TYPES_BY_FORMAT.get(format) ?? types.string;
}

function readAs(type: CelType, parse: (text: string) => Value): CelType {
  const read = (json: unknown, budget: Budget): Value => {
    if (typeof json !== "string" || json.length > MAX_FORMATTED_LENGTH) return fail("a value does not have its format");
    budget.spend(5 + json.length / 10);
    return parse(json);
  };
  return { ...type, read };
}

/** Parses a duration such as `2d` or `1 week 3 days`. */
function parseLongDuration(text: string): Duration {
  const parts = [...text.toLowerCase().matchAll(/(\d+)\s*([a-zµ]+)/g)].flatMap(([, count = "", unit = ""]) =>
    DURATION_UNITS.filter(([shape]) => shape.test(unit)).map(([, nanoseconds]) => BigInt(count) * nanoseconds),
  );
  return parts.length > 0 ? new Duration(parts.reduce((sum, part) => sum + part)) : fail("a value is not a duration");
}
