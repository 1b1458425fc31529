// Converts between JSON and CEL values. An object is converted only as far as an expression reads it, and inherited
// properties are never visible.
// Upstream: k8s.io/apiserver/pkg/cel/common/valuesunstructured.go.

import { type JsonObject, own, setOwn } from "../base/json.ts";
import { Budget } from "./budget.ts";
import { fail } from "./errors.ts";
import { parseDuration, parseTimestamp } from "./time-text.ts";
import { type CelType, parameterOf, types } from "./types.ts";
import { failUnknown, OpenList, UNKNOWN } from "./unknowns.ts";
import { CelMap, isList, Opaque, Optional, textLength, typeNameOf, Uint, type Value } from "./values.ts";

const INT_LIMIT = 2 ** 63;

function memberType(type: CelType, index: number): CelType {
  return type === types.claim ? type : parameterOf(type, index);
}

class JsonMap extends CelMap {
  readonly #json: JsonObject;
  readonly #type: CelType;
  #converted: Map<string, Value> | undefined;
  #keys: string[] | undefined;

  constructor(json: JsonObject, type: CelType) {
    super();
    this.#json = json;
    this.#type = type;
  }

  get(name: Value, budget: Budget): Value | undefined {
    if (typeof name !== "string") return undefined;
    const cached = this.#converted?.get(name);
    if (cached !== undefined) return cached;
    const field = this.#type.fields?.get(name);
    const json = own(this.#json, field?.key ?? name);
    if (json === undefined || (json === null && field)) return undefined;
    const value = fromJson(json, field?.type ?? memberType(this.#type, 1), budget);
    this.#converted ??= new Map();
    this.#converted.set(name, value);
    return value;
  }

  keys(budget: Budget): readonly string[] {
    if (this.#keys) return this.#keys;
    if (Object.values(this.#json).includes(UNKNOWN)) failUnknown(budget);
    this.#keys = Object.keys(this.#json).filter(
      (key) => this.#json[key] !== undefined && !(this.#json[key] === null && this.#type.fields?.has(key)),
    );
    budget.spend(this.#keys.length);
    return this.#keys;
  }
}

class OpenMap extends JsonMap {
  readonly #absent: readonly Value[];

  constructor(fields: JsonObject, absent: readonly string[]) {
    super(fields, types.dyn);
    this.#absent = absent;
  }

  override get(name: Value, budget: Budget): Value | undefined {
    if (this.#absent.includes(name)) return undefined;
    return super.get(name, budget) ?? failUnknown(budget);
  }

  override keys(budget: Budget): never {
    return failUnknown(budget);
  }
}

/** To bind an object that has these fields, and may have any others but the `absent` ones. */
export function openMap(fields: JsonObject, absent: readonly string[] = []): CelMap {
  return new OpenMap(fields, absent);
}

/** To bind a list that has these items in any order, and may have any others. */
export function openList(items: readonly unknown[]): Opaque {
  const budget = new Budget(Number.POSITIVE_INFINITY);
  return new OpenList(items.filter((item) => item !== UNKNOWN).map((item) => fromJson(item, types.dyn, budget)));
}

export function fromJson(json: unknown, type: CelType, budget: Budget): Value {
  if (json === UNKNOWN) failUnknown(budget);
  if (json instanceof Opaque || json instanceof CelMap) return json;
  if (type.read && json !== undefined && json !== null) return type.read(json, budget);
  if (type.name === "optional_type")
    return new Optional(json === undefined ? undefined : fromJson(json, parameterOf(type), budget));
  if (typeof json === "string") return fromString(json, type, budget);
  if (typeof json === "number") return isDouble(json, type) ? json : BigInt(json);
  if (typeof json === "boolean" || typeof json === "bigint") return json;
  if (json === undefined || json === null) return null;
  if (!Array.isArray(json)) return new JsonMap(json as JsonObject, type);
  budget.spend(json.length / 2);
  return json.map((item) => fromJson(item, memberType(type, 0), budget));
}

function isDouble(json: number, type: CelType): boolean {
  return type === types.double || type === types.claim || !Number.isInteger(json) || Math.abs(json) >= INT_LIMIT;
}

function fromString(text: string, type: CelType, budget: Budget): Value {
  if (type !== types.bytes && type !== types.duration && type !== types.timestamp) return text;
  budget.spend(5 + text.length / 10);
  if (type === types.bytes) return decodeBase64(text);
  if (type === types.duration) return parseDuration(text);
  return parseTimestamp(text.includes("T") ? text : `${text}T00:00:00Z`);
}

function decodeBase64(text: string): Uint8Array {
  try {
    return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  } catch {
    return fail("bytes must be written in base64");
  }
}

export function toJson(value: Value, budget: Budget): unknown {
  budget.spend(1 + textLength(value) / 10);
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint) return Number(value.identity);
  if (isList(value)) return value.map((item) => toJson(item, budget));
  if (!(value instanceof CelMap)) return fail(`a result cannot be of type ${typeNameOf(value)}`);
  const json: JsonObject = {};
  for (const key of value.keys(budget))
    setOwn(json, String(toJson(key, budget)), toJson(value.get(key, budget) ?? null, budget));
  return json;
}
