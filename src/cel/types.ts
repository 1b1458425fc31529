// The static types of expressions, which also say how a JSON binding is read.
// Upstream: k8s.io/apiserver/pkg/cel/types.go.
import type { Budget } from "./budget.ts";
import type { CelMap, Duration, Optional, Timestamp, Uint, Value } from "./values.ts";

export interface CelType<T = Value> {
  readonly name: string;
  readonly parameters: readonly CelType[];
  /** The fields of an object type, by their escaped names. */
  readonly fields?: ReadonlyMap<string, Field>;
  /** Replaces the default conversion from JSON. It is never called for null. */
  readonly read?: (json: unknown, budget: Budget) => Value;
  /** Never set. It lets TypeScript infer the argument types of the library's functions. */
  readonly value?: T;
}

interface Field {
  readonly key: string;
  readonly type: CelType;
}

const RESERVED_WORDS = new Set(
  "true false null in as break const continue else for function if import let loop package namespace return var void while".split(
    " ",
  ),
);
const ESCAPES: Record<string, string> = { __: "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__" };

export function namedType<T>(name: string, ...parameters: CelType[]): CelType<T> {
  return { name, parameters };
}

/** The ways to write a field in an expression. */
export function escapedNames(key: string): string[] {
  return RESERVED_WORDS.has(key) ? [key, `__${key}__`] : [key.replace(/__|[./-]/g, (found) => ESCAPES[found] ?? found)];
}

/** Field names are checked, and spelled with Kubernetes' escapes (`a__dash__b`). A null field is an absent one. */
function object(name: string, members: Readonly<Record<string, CelType>>): CelType {
  const fields = Object.entries(members).flatMap(([key, type]) =>
    escapedNames(key).map((escaped): [string, Field] => [escaped, { key, type }]),
  );
  return { name, parameters: [], fields: new Map(fields) };
}

export const types = {
  /** Any JSON. Whole numbers are `int`. */
  dyn: namedType<Value>("dyn"),
  /** A JWT's claim: any JSON, in which every number is a `double`. A macro needs `dyn()` around it. */
  claim: namedType<Value>("any"),
  null: namedType<null>("null_type"),
  bool: namedType<boolean>("bool"),
  int: namedType<bigint>("int"),
  uint: namedType<Uint>("uint"),
  double: namedType<number>("double"),
  string: namedType<string>("string"),
  /** Bound as base64. */
  bytes: namedType<Uint8Array>("bytes"),
  /** Bound as text such as `1h30m`. */
  duration: namedType<Duration>("google.protobuf.Duration"),
  /** Bound as an RFC 3339 date, with or without a time. */
  timestamp: namedType<Timestamp>("google.protobuf.Timestamp"),
  list: (item: CelType): CelType<readonly Value[]> => namedType("list", item),
  map: (key: CelType, value: CelType): CelType<CelMap> => namedType("map", key, value),
  /** Bound as the bare value, or as undefined for none. */
  optional: (value: CelType): CelType<Optional> => namedType("optional_type", value),
  object,
};

/** The item type of `[]` and the like, which takes on whatever type it meets. */
export const UNDECIDED: CelType = namedType("_");

export function parameterOf(type: CelType, index = 0): CelType {
  return type.parameters[index] ?? types.dyn;
}

export function isDynamic({ name }: CelType): boolean {
  return name === "dyn" || name === "any" || name === UNDECIDED.name;
}

export function formatType({ name, parameters }: CelType): string {
  if (name === UNDECIDED.name) return "dyn";
  return parameters.length === 0 ? name : `${name}(${parameters.map(formatType).join(", ")})`;
}
