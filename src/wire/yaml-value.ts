// Turns a YAML document's nodes into JSON, with bounds on what aliases can make of a small text.
import type { Alias, ParsedNode, Scalar, YAMLMap, YAMLSeq } from "yaml";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject, setOwn } from "../base/json.ts";
import { badRequest, type StatusError } from "../model/status.ts";
import { type Decoded, describePath, MAX_DEPTH, noteField, type Path } from "./decoded.ts";
import { plainScalar } from "./yaml-scalars.ts";

const TAG = "tag:yaml.org,2002:";
const TYPED_TAGS = new Set(["int", "float", "bool", "null"].map((name) => TAG + name));
/** Roughly in bytes of JSON: aliases may add as much as a request may hold. */
const ALIAS_BUDGET = 3 * 2 ** 20;
const NODE_COST = 8;
/** A merge within a merge copies its keys once more, and needs no alias for that. */
const MAX_MERGED_KEYS = ALIAS_BUDGET / NODE_COST;

type Library = typeof import("yaml");

export function yamlValue(root: ParsedNode | null, yaml: Library): Decoded {
  const reader = new NodeReader(yaml);
  return { value: reader.read(root), duplicateFields: reader.duplicates };
}

class NodeReader {
  readonly duplicates: string[] = [];
  readonly #yaml: Library;
  readonly #path: Path = [];
  readonly #anchors = new Map<string, unknown>();
  #budget = ALIAS_BUDGET;
  #mergedKeys = 0;

  constructor(yaml: Library) {
    this.#yaml = yaml;
  }

  read(node: ParsedNode | null): unknown {
    if (node === null) return null;
    if (this.#yaml.isAlias(node)) return this.#alias(node);
    if (!node.anchor) return this.#content(node);
    // An anchor counts from the end of its node, so that nothing can contain itself.
    this.#anchors.delete(node.anchor);
    const value = this.#content(node);
    this.#anchors.set(node.anchor, value);
    return value;
  }

  #content(node: Scalar.Parsed | YAMLMap.Parsed | YAMLSeq.Parsed): unknown {
    if (this.#yaml.isScalar(node)) return this.#scalar(node);
    this.#checkDepth(this.#path.length);
    if (this.#yaml.isMap(node)) return this.#map(node);
    return node.items.map((item, index) => this.#child(index, item));
  }

  #child(step: string | number, node: ParsedNode | null): unknown {
    this.#path.push(step);
    const value = this.read(node);
    this.#path.pop();
    return value;
  }

  #scalar({ source, type, tag }: Scalar.Parsed): unknown {
    if (/\p{Surrogate}/u.test(source)) throw this.#refusal("holds half of a surrogate pair");
    if (tag === `${TAG}binary`) return Buffer.from(source, "base64").toString();
    if (tag ? !TYPED_TAGS.has(tag) : type !== "PLAIN") return source;
    const value = plainScalar(source);
    if (Number.isNaN(value)) throw this.#refusal("is not a finite number");
    if (tag && typeof value === "string") throw this.#refusal("does not fit its tag");
    return value;
  }

  #map(node: YAMLMap.Parsed): JsonObject {
    const map: JsonObject = {};
    const seen = new Set<string>();
    for (const { key: keyNode, value } of node.items) {
      const key = this.#key(keyNode);
      if (key === "<<" && this.#yaml.isScalar(keyNode) && keyNode.type === "PLAIN") {
        this.#merge(map, this.read(value));
        continue;
      }
      if (seen.has(key)) noteField(this.duplicates, this.#path, key);
      seen.add(key);
      setOwn(map, key, this.#child(key, value));
    }
    return map;
  }

  #key(node: ParsedNode | null): string {
    const key = this.read(node);
    if (typeof key === "object") throw this.#refusal("has a key that is null, a list or a map");
    return String(key);
  }

  /** The first of several merged maps wins. As upstream reads it, a merge also overrides the keys above it. */
  #merge(map: JsonObject, merged: unknown): void {
    for (const source of [merged].flat().reverse()) {
      if (!isJsonObject(source)) throw this.#refusal("merges something that is not a map");
      const keys = Object.keys(source);
      this.#mergedKeys += keys.length;
      if (this.#mergedKeys > MAX_MERGED_KEYS) throw this.#refusal(`merges more than ${MAX_MERGED_KEYS} keys in all`);
      for (const key of keys) setOwn(map, key, source[key]);
    }
  }

  #alias({ source }: Alias): unknown {
    if (!this.#anchors.has(source)) throw this.#refusal("is an alias of no anchor that ends before it");
    return this.#copy(this.#anchors.get(source), this.#path.length);
  }

  #copy(value: unknown, depth: number): unknown {
    this.#spend(NODE_COST + (typeof value === "string" ? value.length : 0));
    if (typeof value !== "object" || value === null) return value;
    this.#checkDepth(depth);
    if (Array.isArray(value)) return value.map((item) => this.#copy(item, depth + 1));
    const copy: JsonObject = {};
    for (const [key, member] of Object.entries(value)) {
      this.#spend(key.length);
      setOwn(copy, key, this.#copy(member, depth + 1));
    }
    return copy;
  }

  #spend(cost: number): void {
    this.#budget -= cost;
    if (this.#budget < 0) throw this.#refusal("makes aliases expand to more than 3 MiB");
  }

  #checkDepth(depth: number): void {
    if (depth >= MAX_DEPTH) throw this.#refusal(`is nested more than ${MAX_DEPTH} deep`);
  }

  #refusal(problem: string): StatusError {
    return badRequest(`not valid YAML: ${describePath(this.#path)} ${problem}`);
  }
}
