// Changes one place of an object. It follows the kind's schema, so the result decodes and only validation can refuse it.
import { parseApiVersion } from "../../../../src/model/objects.ts";
import { schemaOf } from "../../../../src/model/schema.ts";
import { ANY, KEYS, VALUES } from "./vocabulary.mjs";

/** The rest of the metadata is the server's own, or is checked in one way for all kinds. */
const METADATA = ["name", "labels", "annotations"];
const MAX_DEPTH = 5;

export const isPlainObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

export class Mutator {
  /** The values that the seeds have for each field of each struct. */
  #donors = new Map();

  constructor(seeds) {
    for (const { field, value } of seeds.flatMap(placesOf))
      if (value !== undefined) this.#donors.set(field, [...(this.#donors.get(field) ?? []), value]);
  }

  /** Changes a place whose path `within` accepts, and says how. */
  mutate(object, random, within) {
    let places = placesOf(object).filter(({ path }) => within(path));
    // A pod spec has so many places that a workload's own would seldom be drawn.
    if (object.kind !== "Pod" && random.next() < 0.7) places = narrow(places, ({ inPodSpec }) => !inPodSpec);
    const present = random.next() < 0.55;
    places = narrow(places, ({ value }) => (value !== undefined) === present);
    const field = random.one([...new Set(places.map((place) => place.field))]);
    const place = random.one(places.filter((each) => each.field === field));
    const value = place.value === undefined ? this.#invent(place, random, 0) : this.#vary(place, random);
    if (value === undefined) delete place.parent[place.name];
    else place.parent[place.name] = value;
    return `${place.path.join(".")} = ${JSON.stringify(value)}`;
  }

  #vary(place, random) {
    const { schema, value, name } = place;
    const roll = random.next();
    if (roll < 0.2) return undefined;
    if (schema.type === "struct") return roll < 0.45 ? {} : this.#invent(place, random, 0);
    if (schema.type === "map") {
      const key = roll < 0.45 ? (random.one(Object.keys(value)) ?? "a") : pickWord(KEYS, place, "string", random);
      return {
        ...value,
        [key]: this.#invent({ schema: schema.values, name: key, field: `${place.field}{}` }, random, 1),
      };
    }
    if (schema.type === "list") {
      if (roll < 0.3 || value.length === 0) return [];
      if (roll < 0.45) return [...value, structuredClone(random.one(value))];
      if (roll < 0.55) return value.toSpliced(Math.floor(random.next() * value.length), 1);
      const donated = roll < 0.75 ? random.one(random.one(this.#donors.get(place.field) ?? [[]])) : undefined;
      return [...value, structuredClone(donated) ?? this.#invent({ schema: schema.items, name }, random, 1)];
    }
    if (typeof value === "string" && schema.type === "string" && roll < 0.35) return random.one(TYPOS)(value);
    if (typeof value === "number" && roll < 0.35) return value + random.one([-1, 1]);
    return pickWord(VALUES, place, schema.type, random);
  }

  #invent(place, random, depth) {
    const { schema, field, name } = place;
    const donors = this.#donors.get(field);
    if (donors && random.next() < (depth === 0 ? 0.4 : 0.7)) return structuredClone(random.one(donors));
    const inner = (rest) => this.#invent(rest, random, depth + 1);
    if (schema.type === "list")
      return Array.from({ length: random.one([1, 1, 2]) }, () => inner({ schema: schema.items, name }));
    if (schema.type === "map") {
      const key = pickWord(KEYS, place, "string", random);
      return { [key]: inner({ schema: schema.values, name: key }) };
    }
    if (schema.type !== "struct") return pickWord(VALUES, place, schema.type, random, depth > 0);
    const fields = fieldsOf(schema);
    const chance = Math.min(0.5, 1.6 / fields.length);
    const chosen = fields.filter(({ omitEmpty }) => depth < MAX_DEPTH && random.next() < (omitEmpty ? chance : 0.92));
    return Object.fromEntries(chosen.map((each) => [each.name, inner({ ...each, field: fieldId(schema, each.name) })]));
  }
}

const TYPOS = [
  (text) => text.toUpperCase(),
  (text) => text.toLowerCase(),
  (text) => text.slice(1),
  (text) => text.slice(0, -1),
  (text) => `${text} `,
  (text) => ` ${text}`,
  (text) => `${text}-`,
  (text) => `${text}.`,
  (text) => `${text}/..`,
  (text) => `/${text}`,
  (text) => `${text}x`,
];

/** Mostly a word that is meant for this field, and otherwise any of its type. */
function pickWord(table, { field, name }, type, random, preferPlain = false) {
  const fits = (word) => type === "intOrString" || typeof word === typeof ANY[type]?.[0];
  const meant = type === "quantity" ? [] : (table.get(field) ?? table.get(name) ?? []).filter(fits);
  const words = meant.length > 0 && random.next() < 0.85 ? meant : (ANY[type] ?? [undefined]);
  // The lists start with valid words, which give a struct that is made up a chance to be valid.
  return random.one(preferPlain && random.next() < 0.7 ? words.slice(0, 2) : words);
}

function narrow(places, test) {
  const some = places.filter(test);
  return some.length > 0 ? some : places;
}

const fieldId = (schema, name) => `${schema.name.split(".").at(-1)}.${name}`;

function fieldsOf(schema) {
  const wanted = schema.name === "meta/v1.ObjectMeta" ? METADATA : undefined;
  const isTypeMeta = ({ name }) => schema.fields.has("metadata") && (name === "kind" || name === "apiVersion");
  return [...schema.fields.values()].filter((field) => (wanted ? wanted.includes(field.name) : !isTypeMeta(field)));
}

/** Every field of every struct in the object, whether it is set or not. */
function placesOf(object) {
  const places = [];
  const visit = (parent, schema, path, inPodSpec) => {
    if (schema.type === "list" && Array.isArray(parent))
      for (const [index, item] of parent.entries()) visit(item, schema.items, [...path, index], inPodSpec);
    if (schema.type !== "struct" || !isPlainObject(parent)) return;
    const inside = inPodSpec || schema.name === "core/v1.PodSpec";
    for (const { name, schema: own } of fieldsOf(schema)) {
      const place = { parent, name, schema: own, value: parent[name], path: [...path, name], inPodSpec: inside };
      places.push({ ...place, field: fieldId(schema, name) });
      visit(place.value, own, place.path, inside);
    }
  };
  visit(object, schemaOf({ ...parseApiVersion(object.apiVersion), kind: object.kind }), [], false);
  return places;
}
