// YAML of very many tokens. The `yaml` package would need over 2 GB for the densest 3 MiB, so js-yaml finds the
// structure instead, and what the nodes mean is decided as for any other YAML.
import {
  EVENT_ID,
  type Event,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  YAMLException,
} from "js-yaml-5";
import * as yaml from "yaml";
import { badRequest } from "../../../model/status.ts";
import type { Decoded } from "../../../wire/decoded.ts";
import { MAX_WRITTEN_DEPTH } from "../../../wire/yaml.ts";
import { yamlValue } from "../../../wire/yaml-value.ts";

const FIRST_CONTENT = /(?<=^\ufeff?|[\r\n])[ \t]*[^ \t\r\n#%\ufeff]/;
/** Sought from the first content on, where `---` starts the document and does not end it. */
const BOUNDARY = /(?:(?<=[\r\n])---|(?<=^|[\r\n])\.\.\.)(?![^ \t\r\n])/;
const NEEDS_RESPACING = /[\r\n] *[\]}]|\t/;
const LEXER_MARKS = [yaml.CST.DOCUMENT, yaml.CST.FLOW_END, yaml.CST.SCALAR];

/** Reads the first document, as `parseYaml` does. */
export function parseLongYaml(whole: string): Decoded {
  const text = respaced(firstDocument(whole));
  return yamlValue(new Composer(text).root(), yaml);
}

function firstDocument(text: string): string {
  const start = Math.max(0, text.search(FIRST_CONTENT));
  const length = text.slice(start).search(BOUNDARY);
  return length < 0 ? text : text.slice(0, start + length);
}

/** js-yaml sees bad indentation in a bracket that closes right below its key, and in a tab between brackets. */
function respaced(text: string): string {
  // A text that holds the lexer's marks itself is not valid, and must not become so by losing them.
  if (!NEEDS_RESPACING.test(text) || LEXER_MARKS.some((mark) => text.includes(mark))) return text;
  const parts: string[] = [];
  let isInLine = false;
  let depth = 0;
  for (const lexeme of new yaml.Lexer().lex(text)) {
    if (LEXER_MARKS.includes(lexeme)) continue;
    if (lexeme === "[" || lexeme === "{") depth++;
    if ((lexeme === "]" || lexeme === "}") && depth-- > 0 && !isInLine) parts.push(" ");
    parts.push(isInLine && /^[ \t]+$/.test(lexeme) ? " ".repeat(lexeme.length) : lexeme);
    if (!/^ *$/.test(lexeme)) isInLine = !lexeme.endsWith("\n");
  }
  return parts.join("");
}

function eventsOf(text: string): Event[] {
  try {
    return parseEvents(text, { maxDepth: MAX_WRITTEN_DEPTH });
  } catch (thrown) {
    if (!(thrown instanceof YAMLException)) throw thrown;
    // The library's messages can quote the text, which may hold a token.
    const problem = thrown.reason.startsWith("nesting") ? `nested more than ${MAX_WRITTEN_DEPTH} deep` : "bad syntax";
    const { line = 0, column = 0 } = thrown.mark ?? {};
    throw badRequest(`not valid YAML: ${problem} at line ${line + 1}, column ${column + 1}`);
  }
}

class Composer {
  readonly #text: string;
  /** The next is last, so that each is freed as its node is made. */
  readonly #events: Event[];
  readonly #tags = new yaml.Document().directives as NonNullable<yaml.Document["directives"]>;

  constructor(text: string) {
    this.#text = text;
    this.#events = eventsOf(text).reverse();
  }

  root(): yaml.ParsedNode | null {
    const document = this.#events.pop();
    if (document?.type !== EVENT_ID.DOCUMENT) return null;
    for (const each of document.directives) if (each.kind === "tag") this.#tags.tags[each.handle] = each.prefix;
    return this.#node() as yaml.ParsedNode;
  }

  /** Undefined at the end of a list or map. */
  #node(): yaml.Node | undefined {
    const event = this.#events.pop();
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return undefined;
    const anchor = this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return new yaml.Alias(anchor);
    const node =
      event.type === EVENT_ID.SCALAR
        ? this.#scalar(event)
        : event.type === EVENT_ID.MAPPING
          ? this.#map()
          : this.#list();
    if (anchor) node.anchor = anchor;
    return node;
  }

  #scalar(event: ScalarEvent): yaml.Scalar {
    const scalar = new yaml.Scalar(null);
    scalar.source = getScalarValue(this.#text, event);
    scalar.type = event.style === SCALAR_STYLE.PLAIN ? "PLAIN" : "QUOTE_DOUBLE";
    const tag = this.#text.slice(event.tagStart, event.tagEnd);
    if (tag) scalar.tag = this.#tags.tagName(tag, () => {}) ?? tag;
    return scalar;
  }

  #list(): yaml.YAMLSeq {
    const list = new yaml.YAMLSeq();
    for (let item = this.#node(); item; item = this.#node()) list.items.push(item);
    // An array that was grown has room for 17 items. A copy has none to spare.
    list.items = list.items.slice();
    return list;
  }

  #map(): yaml.YAMLMap {
    const map = new yaml.YAMLMap();
    for (let key = this.#node(); key; key = this.#node()) map.items.push(new yaml.Pair(key, this.#node()));
    map.items = map.items.slice();
    return map;
  }
}
