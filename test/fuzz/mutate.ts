// Valid inputs with a few edits each. An edit is a number that seeds its choices, so shrinking drops whole edits.
import fc from "fast-check";
import { cloneJson, isJsonObject, setOwn } from "../../src/base/json.ts";

export const KEYS = ["__proto__", "constructor", "prototype", "toString", "length", "then", "a", "b", "", "$patch"];
const WORDS = [
  ...KEYS,
  ...["*", "*/*", "/", "..", "a/b", "a.b", "a:b", "%", " ", "\0", "\n", "é", "😀", "A", "a".repeat(300), "0", "-1"],
  ...["default", "kube-system", "node-a", "v1", "true", "1e999", "1Gi", "50%", "10.0.0.1", "::1/0", "0s", "1h"],
  ...["2020-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "0000-01-01T00:00:00Z", "system:serviceaccount:default:a"],
];
const NUMBERS = [0, 1, -1, 2, 80, 65_536, 2 ** 31 - 1, 2 ** 31, 2 ** 53, -(2 ** 63), 0.5, 1e308];
const ODD = [null, true, false, {}, [], [null], [{}], [[]], [""], JSON.parse('{"__proto__":{"polluted":true}}')];
const SCALARS = {
  boolean: [true, false],
  int32: NUMBERS.slice(0, 7),
  int64: NUMBERS.slice(0, 10),
  double: NUMBERS,
  bytes: WORDS.map((word) => Buffer.from(word).toString("base64")),
  time: WORDS.filter((word) => word.endsWith("Z")),
  microTime: ["2020-01-01T00:00:00.000001Z", "9999-12-31T23:59:59.999999Z"],
  quantity: ["0", "1", "-1", "100m", "1Gi", "1e9", "9E", "1n", 5],
  intOrString: [0, 1, -1, "50%", "a", ""],
  json: [...ODD, ...NUMBERS, "a"],
};

/** Picks from a list, or a whole number below a bound. */
export function dice(seed) {
  let state = seed;
  const below = (bound) => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return (Math.imul(mixed ^ (mixed >>> 13), 0x85ebca6b) >>> 8) % Math.max(bound, 1);
  };
  return (choices) => (Array.isArray(choices) ? choices[below(choices.length)] : below(choices));
}

export const rolls = fc.noShrink(fc.noBias(fc.integer()));
export const oneOf = (choices) => fc.noBias(fc.constantFrom(...choices));

/** One of the seeds, after up to `most` calls of `edit(value, roll, seed)`. */
export function mutants(seeds, edit, most = 4) {
  return fc
    .tuple(Array.isArray(seeds) ? oneOf(seeds) : seeds, fc.array(rolls, { maxLength: most }))
    .map(([seed, edits]) => edits.reduce((value, each) => edit(value, dice(each), seed), seed));
}

/** Cuts, repeats and inserts at the borders of words. `marks` are what the syntax gives a meaning. */
export function textEdit(marks) {
  return (text, roll) => {
    const parts = text.match(/\w+|[^\w]/gu) ?? [];
    const [at, length] = [roll(parts.length + 1), roll([0, 1, 1, 1, 2, 6])];
    const cut = parts.slice(at, at + length).join("");
    const added = roll(["", roll(marks), roll(marks), roll(WORDS), roll(parts) ?? "", cut.repeat(roll([2, 3, 50]))]);
    return parts.toSpliced(at, length, added).join("");
  };
}

export function byteEdit(bytes, roll) {
  const [at, length] = [roll(bytes.length), roll([1, 1, 1, 1, 0, 8])];
  const added = roll([[roll(256)], [bytes[at] ^ (1 << roll(8))], [roll([0, 0x7f, 0x80, 0xff])], []]);
  return Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + length)]);
}

/** Removes, repeats, replaces or adds one member. With a schema, nearly all new values are of the field's type. */
export function jsonEdit(value, roll, _seed = undefined, schema = undefined) {
  const copy = cloneJson(value);
  const all = [...containersIn(copy, schema)];
  if (all.length === 0) return copy;
  const words = [...new Set(all.flatMap(([each]) => Object.values(each).filter((item) => typeof item === "string")))];
  const [parent, shape] = roll(all);
  const fresh = (key) => valueFor(roll(12) === 0 ? undefined : memberSchema(shape, key), roll, words);
  const key = roll(Object.keys(parent));
  const action = key === undefined ? "add" : roll(["add", "add", "replace", "replace", "remove"]);
  if (action === "replace") setOwn(parent, key, fresh(key));
  else if (action === "remove" && Array.isArray(parent)) parent.splice(Number(key), 1);
  else if (action === "remove") delete parent[key];
  else if (Array.isArray(parent)) parent.push(roll([fresh(0), cloneJson(parent[key] ?? null)]));
  else {
    const name = roll(shape?.fields?.size && roll(12) > 0 ? [...shape.fields.keys()] : KEYS);
    setOwn(parent, name, fresh(name));
  }
  return copy;
}

/** Each list and object in a value, with its schema. */
export function* containersIn(value, schema) {
  if (!isJsonObject(value) && !Array.isArray(value)) return;
  yield [value, schema];
  for (const [key, member] of Object.entries(value)) yield* containersIn(member, memberSchema(schema, key));
}

function memberSchema(schema, key) {
  return schema?.fields?.get(key)?.schema ?? schema?.items ?? schema?.values;
}

function valueFor(schema, roll, words, depth = 0) {
  const word = () => roll(roll(2) === 0 && words.length > 0 ? words : WORDS);
  const some = (make) => Array.from({ length: depth > 3 ? 0 : roll([0, 1, 1, 2, 3]) }, make);
  const inner = (each) => valueFor(each, roll, words, depth + 1);
  const field = ({ name, schema: each }) => [name, inner(each)];
  switch (schema?.type) {
    case undefined:
      return cloneJson(roll([word(), word(), roll(NUMBERS), roll(ODD)]));
    case "string":
      return word();
    case "list":
      return some(() => inner(schema.items));
    case "map":
      return Object.fromEntries(some(() => [word(), inner(schema.values)]));
    case "choice":
      return inner(roll([...schema.fields.values()]).schema);
    case "struct":
      return schema.fields.size === 0 ? {} : Object.fromEntries(some(() => field(roll([...schema.fields.values()]))));
    default:
      return cloneJson(roll(SCALARS[schema.type]));
  }
}
