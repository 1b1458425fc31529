// Turns a YAML document's events into JSON, with bounds on what aliases can make of a small text. Where Kubernetes
// would see another structure than js-yaml did, the text is refused.
// Upstream: sigs.k8s.io/yaml/yaml.go, and go.yaml.in/yaml/v2/decode.go.
import type { AliasEvent, Event, MappingEvent, ScalarEvent, SequenceEvent } from "js-yaml";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject, setOwn } from "../base/json.ts";
import { type Decoded, describePath, MAX_DEPTH, noteField, type Path } from "./decoded.ts";
import { jsYaml, lineCounter, type Structure, syntaxError } from "./yaml-events.ts";
import { binaryScalar, fitsTag, isPortableKey, plainScalar } from "./yaml-scalars.ts";

const TAG = "tag:yaml.org,2002:";
const TYPED_TAGS = new Map(["int", "float", "bool", "null"].map((name) => [TAG + name, name]));
/** Roughly in bytes of JSON: aliases may add as much as a request may hold. */
const ALIAS_BUDGET = 3 * 2 ** 20;
const NODE_COST = 8;
/** A merge within a merge copies its keys once more, and needs no alias for that. */
const MAX_MERGED_KEYS = ALIAS_BUDGET / NODE_COST;
const AT_LINE_START = /(?<=(?:^|\n)[ \t?:-]*)/y;
/** Line breaks with the blanks around them. */
const GAP = /((?<![ \t])[ \t]*[\n\x85\u2028\u2029][ \t\n\x85\u2028\u2029]*)/;
/** Unlike other line breaks, these stay as they are in a string. */
const SEPARATOR = /[\u2028\u2029]/;

type NodeEvent = AliasEvent | MappingEvent | ScalarEvent | SequenceEvent;

/** Is told where the root and each entry of a list start. The path is valid only during the call. */
export type OnStart = (path: Readonly<Path>, line: number) => void;

export function yamlValue(structure: Structure, onStart?: OnStart): Decoded {
  const reader = new EventReader(structure, onStart);
  return { value: reader.root(), duplicateFields: reader.duplicates };
}

class EventReader {
  readonly duplicates: string[] = [];
  readonly #yaml = jsYaml();
  readonly #ids = this.#yaml.EVENT_ID;
  readonly #events: readonly Event[];
  readonly #text: string;
  readonly #source: string;
  readonly #hasSeparators: boolean;
  readonly #onStart: OnStart | undefined;
  readonly #lineAt: (offset: number) => number;
  readonly #path: Path = [];
  /** An anchor has no value until its node ends, so that nothing can contain itself. */
  readonly #anchors = new Map<string, { value?: unknown }>();
  readonly #tagPrefixes = new Map([["!!", TAG]]);
  #next = 0;
  #flowDepth = 0;
  #budget = ALIAS_BUDGET;
  #mergedKeys = 0;

  constructor({ events, text, source }: Structure, onStart: OnStart | undefined) {
    this.#events = events;
    this.#text = text;
    this.#source = source;
    this.#hasSeparators = source !== text;
    this.#onStart = onStart;
    this.#lineAt = lineCounter(source);
  }

  root(): unknown {
    const document = this.#events[this.#next++];
    if (document?.type !== this.#ids.DOCUMENT) return null;
    for (const each of document.directives) if (each.kind === "tag") this.#tagPrefixes.set(each.handle, each.prefix);
    const event = this.#take() as NodeEvent;
    this.#onStart?.(this.#path, this.#lineAt(startOf(event)));
    return this.#read(event);
  }

  /** Undefined at the end of a list or map. */
  #take(): NodeEvent | undefined {
    const event = this.#events[this.#next++];
    return event?.type === this.#ids.POP ? undefined : (event as NodeEvent | undefined);
  }

  #read(event: NodeEvent): unknown {
    if (event.type === this.#ids.ALIAS) return this.#alias(event);
    if (event.anchorStart < 0) return this.#content(event);
    const anchor: { value?: unknown } = {};
    this.#anchors.set(this.#anchorName(event), anchor);
    anchor.value = this.#content(event);
    return anchor.value;
  }

  #content(event: Exclude<NodeEvent, AliasEvent>): unknown {
    const tag = this.#tag(event);
    if (event.type === this.#ids.SCALAR) return this.#scalar(event, tag);
    this.#checkDepth(this.#path.length);
    const step = event.style === this.#yaml.COLLECTION_STYLE.FLOW ? 1 : 0;
    this.#flowDepth += step;
    const value = event.type === this.#ids.MAPPING ? this.#map() : this.#list();
    this.#flowDepth -= step;
    return value;
  }

  /** Kubernetes ends a name at any other character, and reads the rest as content. */
  #anchorName({ anchorStart, anchorEnd }: NodeEvent): string {
    const name = this.#text.slice(anchorStart, anchorEnd);
    if (/^[\w-]+$/.test(name)) return name;
    throw syntaxError("an anchor's name with more than letters, digits, - and _", this.#source, anchorStart);
  }

  /** The full name, or "" for none. */
  #tag({ tagStart, tagEnd }: Exclude<NodeEvent, AliasEvent>): string {
    if (tagStart < 0) return "";
    // Kubernetes takes a comma or a bracket for a part of the tag.
    if (/[^ \t\n]/.test(this.#text.charAt(tagEnd)))
      throw syntaxError("a tag with no space after it", this.#source, tagEnd);
    const written = this.#text.slice(tagStart, tagEnd);
    if (written === "!") return written;
    const name = written.startsWith("!<")
      ? written.slice(2, -1)
      : written.replace(/^!(?:[\w-]*!)?/, (handle) => this.#tagPrefixes.get(handle) ?? handle);
    // No tag that has a meaning needs an escape, so one can only serve to disguise it.
    if (name === "" || name.includes("%")) throw syntaxError("an empty or escaped tag", this.#source, tagStart);
    return name;
  }

  #scalar(event: ScalarEvent, tag: string): unknown {
    const text = this.#scalarText(event);
    const isPlain = event.style === this.#yaml.SCALAR_STYLE.PLAIN;
    if (isPlain && this.#flowDepth > 0) this.#checkPlainInBrackets(event, text);
    if (tag === "" && !isPlain) return text;
    if (tag === `${TAG}binary`) return binaryScalar(text) ?? this.#refuse("is not base64");
    const type = TYPED_TAGS.get(tag);
    if (tag !== "" && !type) return text;
    const value = plainScalar(text);
    if (Number.isNaN(value)) this.#refuse("is not a finite number");
    if (type && !fitsTag(value, type)) this.#refuse("does not fit its tag");
    return value;
  }

  /** To Kubernetes, `[a:]` holds the string "a:", and `[?a]` a map. To YAML 1.2 it is the other way round. */
  #checkPlainInBrackets({ valueStart, valueEnd }: ScalarEvent, text: string): void {
    if (valueStart < 0) return;
    if (/^:|\?/.test(text) || /^[ \t\n]*:[,[\]{}]/.test(this.#text.slice(valueEnd)))
      throw syntaxError("a text between brackets that needs quotes for its ? or :", this.#source, valueStart);
  }

  #scalarText(event: ScalarEvent): string {
    const { valueStart, valueEnd, style } = event;
    if (event.fast) return this.#text.slice(valueStart, valueEnd);
    const { getScalarValue, SCALAR_STYLE, CHOMPING_MODE } = this.#yaml;
    let text = getScalarValue(this.#text, event);
    if (style === SCALAR_STYLE.DOUBLE_QUOTED && /\p{Surrogate}/u.test(text))
      this.#refuse("holds half of a surrogate pair");
    const isBlock = style === SCALAR_STYLE.LITERAL_BLOCK || style === SCALAR_STYLE.FOLDED_BLOCK;
    // js-yaml supplies the line break that a block at the very end lacks.
    if (isBlock && event.chomping !== CHOMPING_MODE.STRIP && this.#text[valueEnd - 1] !== "\n")
      text = text.replace(/\n$/, "");
    const written = this.#hasSeparators ? this.#source.slice(valueStart, valueEnd) : "";
    return SEPARATOR.test(written) ? this.#withSeparators(event, written, text) : text;
  }

  /** Puts U+2028 and U+2029 back into a string that was read with "\n" in their place. */
  #withSeparators(event: ScalarEvent, written: string, text: string): string {
    const { getScalarValue, SCALAR_STYLE } = this.#yaml;
    const breaksOf = (part: string): string => part.replace(/[^\n\x85\u2028\u2029]+/g, "").replaceAll("\x85", "\n");
    if (event.style === SCALAR_STYLE.LITERAL_BLOCK) {
      const breaks = breaksOf(written);
      let count = 0;
      return text.replaceAll("\n", () => breaks.charAt(count++));
    }
    const parts = written.split(GAP);
    const hasEscapedGap = event.style === SCALAR_STYLE.DOUBLE_QUOTED && parts.some((part) => part.endsWith("\\"));
    if (event.style === SCALAR_STYLE.FOLDED_BLOCK || hasEscapedGap)
      this.#refuse("holds U+2028 or U+2029 where lines are folded: write it as an escape");
    const read = (part: string): string => getScalarValue(part, { ...event, valueStart: 0, valueEnd: part.length });
    return parts.map((part, i) => (i % 2 === 0 ? read(part) : breaksOf(part).replace(/^\n/, "") || " ")).join("");
  }

  #list(): unknown[] {
    const list: unknown[] = [];
    for (let event = this.#take(); event; event = this.#take()) {
      this.#path.push(list.length);
      this.#onStart?.(this.#path, this.#lineAt(startOf(event)));
      list.push(this.#read(event));
      this.#path.pop();
    }
    // An array that was grown has room for 17 items. A copy has none to spare.
    return list.slice();
  }

  #map(): JsonObject {
    const map: JsonObject = {};
    /** Kept from the first merge on. Until then, these are the keys that the map has. */
    let written: Set<string> | undefined;
    let nonStrings: Set<string> | undefined;
    for (let event = this.#take(); event; event = this.#take()) {
      if (this.#flowDepth === 0) this.#checkKeyStartsLine(event);
      const key = this.#read(event);
      if (key === "<<" && this.#isMergeKey(event)) {
        written ??= new Set(Object.keys(map));
        this.#merge(map, this.#take() as NodeEvent);
        continue;
      }
      const name = typeof key === "string" ? key : this.#keyName(key, event);
      if (written ? written.has(name) : Object.hasOwn(map, name)) {
        // Of `1` and `"1"`, Kubernetes keeps one by chance.
        if ((name !== key) !== Boolean(nonStrings?.has(name))) this.#refuse("has a key with and without quotes");
        noteField(this.duplicates, this.#path, name);
      }
      written?.add(name);
      if (name !== key) nonStrings = (nonStrings ?? new Set<string>()).add(name);
      this.#path.push(name);
      setOwn(map, name, this.#read(this.#take() as NodeEvent));
      this.#path.pop();
    }
    return map;
  }

  /** js-yaml also takes a key in the middle of a line, as in `a: &x b: c` and `- [a]b: c`. */
  #checkKeyStartsLine(event: NodeEvent): void {
    if (event.type !== this.#ids.SCALAR || !event.fast) return;
    const quote = event.style === this.#yaml.SCALAR_STYLE.PLAIN ? 0 : 1;
    let start = event.anchorStart < 0 ? event.valueStart - quote : event.anchorStart - 1;
    if (event.tagStart >= 0) start = Math.min(start, event.tagStart);
    AT_LINE_START.lastIndex = start;
    if (!AT_LINE_START.test(this.#text)) throw syntaxError("a key in the middle of a line", this.#source, start);
  }

  #keyName(key: unknown, event: NodeEvent): string {
    if (typeof key === "object") this.#refuse("has a key that is null, a list or a map");
    const text = event.type === this.#ids.SCALAR && event.tagStart < 0 ? this.#scalarText(event) : "";
    if (typeof key === "number" && !isPortableKey(key, text)) this.#refuse("has a number as a key: quote it");
    return String(key);
  }

  #isMergeKey(event: NodeEvent): boolean {
    if (event.type !== this.#ids.SCALAR || this.#scalarText(event) !== "<<") return false;
    const tag = this.#tag(event);
    return tag === "" ? event.style === this.#yaml.SCALAR_STYLE.PLAIN : tag === "!" || tag === `${TAG}merge`;
  }

  /** The first of several merged maps wins. As upstream reads it, a merge also overrides the keys above it. */
  #merge(map: JsonObject, event: NodeEvent): void {
    const merged = this.#read(event);
    for (const source of event.type === this.#ids.SEQUENCE ? (merged as unknown[]).toReversed() : [merged]) {
      if (!isJsonObject(source)) this.#refuse("merges something that is not a map");
      const keys = Object.keys(source);
      this.#mergedKeys += keys.length;
      if (this.#mergedKeys > MAX_MERGED_KEYS) this.#refuse(`merges more than ${MAX_MERGED_KEYS} keys in all`);
      for (const key of keys) setOwn(map, key, source[key]);
    }
  }

  #alias(event: AliasEvent): unknown {
    const value = this.#anchors.get(this.#anchorName(event))?.value;
    if (value === undefined) this.#refuse("is an alias of no anchor that ends before it");
    return this.#copy(value, this.#path.length);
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
    if (this.#budget < 0) this.#refuse("makes aliases expand to more than 3 MiB");
  }

  #checkDepth(depth: number): void {
    if (depth >= MAX_DEPTH) this.#refuse(`is nested more than ${MAX_DEPTH} deep`);
  }

  /** The position is that of the last node read that has one. */
  #refuse(problem: string): never {
    const event = this.#events.findLast((each, i) => i < this.#next && "anchorStart" in each && startOf(each) >= 0);
    throw syntaxError(`${describePath(this.#path)} ${problem}`, this.#source, event ? startOf(event as NodeEvent) : 0);
  }
}

/** An offset in the node's first line, or -1 for a node that is not written at all. */
function startOf(event: NodeEvent): number {
  if (event.anchorStart >= 0) return event.anchorStart;
  return "start" in event ? event.start : "valueStart" in event ? event.valueStart : -1;
}
