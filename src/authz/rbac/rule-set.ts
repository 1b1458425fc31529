// The rules of one role, with an index by word for a large one, so that a decision does not read them all.
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { resourceWordsFor, ruleAllows } from "./rule-matching.ts";

/** Up to this many words, reading the rules is as quick as a look-up. */
const MAX_UNINDEXED_WORDS = 100;

export function countWords(rules: readonly PolicyRule[]): number {
  let words = 0;
  for (const { verbs, apiGroups, resources, resourceNames, nonResourceURLs } of rules) {
    for (const list of [verbs, apiGroups, resources, resourceNames, nonResourceURLs]) words += list?.length ?? 0;
  }
  return words;
}

function measure(rules: readonly PolicyRule[]): number {
  let bytes = 0;
  for (const { verbs, apiGroups, resources, resourceNames, nonResourceURLs } of rules) {
    for (const list of [verbs, apiGroups, resources, resourceNames, nonResourceURLs]) {
      if (list) bytes += list.reduce((sum, word) => sum + word.length + '"",'.length, '"resources":[],'.length);
    }
  }
  return bytes;
}

/** It never changes, so the same object stands for the same permissions. */
export class RuleSet {
  readonly rules: readonly PolicyRule[];
  /** Null for a small role. */
  #index: WordIndex | null | undefined;
  #bytes: number | undefined;

  constructor(rules: readonly PolicyRule[]) {
    this.rules = rules;
  }

  /** About the size of the rules as JSON. */
  get bytes(): number {
    this.#bytes ??= measure(this.rules);
    return this.#bytes;
  }

  /** Builds the index now, and not in the first decision, which could meet many large roles at once. */
  prepare(): RuleSet {
    if (this.#index !== undefined) return this;
    this.#index = countWords(this.rules) > MAX_UNINDEXED_WORDS ? new WordIndex(this.rules) : null;
    this.#bytes ??= measure(this.rules);
    return this;
  }

  /** The first rule that allows the request. With `forAnyName`, rules that list names do not count. */
  find(attributes: Attributes, forAnyName = false): PolicyRule | undefined {
    const index = this.prepare().#index;
    if (index && attributes.path === undefined) return this.rules[index.first(attributes, forAnyName)];
    return (index?.urlRules ?? this.rules).find(
      (rule) => ruleAllows(rule, attributes) && !(forAnyName && rule.resourceNames?.length),
    );
  }
}

/** The positions of the rules that list a word: one, a few, or one bit for each rule where that is smaller. */
type Positions = number | number[] | Uint32Array;
type Field = Map<string, Positions>;

/** A look-up takes a few steps for each 32 rules, however long their lists are. */
class WordIndex {
  readonly urlRules: readonly PolicyRule[];
  readonly #verbs: Field;
  readonly #groups: Field;
  readonly #resources: Field;
  readonly #names: Field;
  readonly #withoutNames: Uint32Array;
  /** Scratch space for `first`. */
  readonly #left: Uint32Array;
  readonly #listing: Uint32Array;

  constructor(rules: readonly PolicyRule[]) {
    const length = Math.ceil(rules.length / 32);
    this.urlRules = rules.filter((rule) => rule.nonResourceURLs?.length);
    this.#verbs = indexField(rules, "verbs", length);
    this.#groups = indexField(rules, "apiGroups", length);
    this.#resources = indexField(rules, "resources", length);
    this.#names = indexField(rules, "resourceNames", length);
    this.#withoutNames = new Uint32Array(length);
    for (const [at, rule] of rules.entries()) if (!rule.resourceNames?.length) setBits(this.#withoutNames, at);
    this.#left = new Uint32Array(length);
    this.#listing = new Uint32Array(length);
  }

  /** The position of the first rule that allows the request, or -1. */
  first(attributes: ResourceAttributes, forAnyName: boolean): number {
    this.#left.set(this.#withoutNames);
    if (!forAnyName) setBits(this.#left, this.#names.get(attributes.name));
    const isAllowed =
      this.#keep(this.#resources, resourceWordsFor(attributes)) &&
      this.#keep(this.#verbs, [attributes.verb, "*"]) &&
      this.#keep(this.#groups, [attributes.group, "*"]);
    if (!isAllowed) return -1;
    const at = this.#left.findIndex((bits) => bits !== 0);
    const bits = this.#left[at] as number;
    return at * 32 + 31 - Math.clz32(bits & -bits);
  }

  /** Keeps the rules that list one of the words, and returns whether any is left. */
  #keep(field: Field, words: readonly string[]): boolean {
    const [left, listing] = [this.#left, this.#listing.fill(0)];
    for (const word of words) setBits(listing, field.get(word));
    let any = 0;
    for (let at = 0; at < left.length; at++) {
      (left[at] as number) &= listing[at] as number;
      any |= left[at] as number;
    }
    return any !== 0;
  }
}

function indexField(rules: readonly PolicyRule[], name: keyof PolicyRule, length: number): Field {
  const field: Field = new Map();
  for (const [at, rule] of rules.entries()) {
    for (const word of rule[name] ?? []) {
      const known = field.get(word);
      if (known === undefined) field.set(word, at);
      else if (known instanceof Uint32Array) setBits(known, at);
      else if (typeof known === "number") field.set(word, known === at ? at : [known, at]);
      else if (known.push(at) > length + 32) field.set(word, setBits(new Uint32Array(length), known));
    }
  }
  return field;
}

function setBits(bits: Uint32Array, positions: Positions | undefined): Uint32Array {
  if (typeof positions === "number") (bits[positions >>> 5] as number) |= 1 << (positions & 31);
  else if (Array.isArray(positions)) for (const at of positions) setBits(bits, at);
  else if (positions) for (let at = 0; at < bits.length; at++) (bits[at] as number) |= positions[at] as number;
  return bits;
}
