// Finds the members of an object in stored JSON without building their values. For a dense object that takes a tenth
// of the time of a parse, and no memory. The text must be what `JSON.stringify` wrote: valid, and without spaces.

/** `"name":value` lies in [start, end), and the value in [value, end). */
export interface Member {
  /** As it is written, with any escapes. */
  readonly name: string;
  readonly start: number;
  readonly value: number;
  readonly end: number;
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

/** The members of the object that begins at `opening`. */
export function* membersOf(json: string, opening = 0): Iterable<Member> {
  for (let start = opening + 1; json.charCodeAt(start) === QUOTE; ) {
    const value = endOfString(json, start) + 1;
    const end = endOfValue(json, value);
    yield { name: json.slice(start + 1, value - 2), start, value, end };
    if (json.charCodeAt(end) !== COMMA) return;
    start = end + 1;
  }
}

/** The JSON of one member's value. It reads no further than that member. */
export function memberJson(json: string, name: string): string | undefined {
  for (const member of membersOf(json)) if (member.name === name) return json.slice(member.value, member.end);
  return undefined;
}

/** The JSON of the object without these members. */
export function withoutMembers(json: string, names: readonly string[]): string {
  const kept = Array.from(membersOf(json)).filter(({ name }) => !names.includes(name));
  return `{${kept.map(({ start, end }) => json.slice(start, end)).join(",")}}`;
}

/** Whether the JSON has more than about this many values, however deep. */
export function hasMoreValuesThan(max: number, json: string): boolean {
  let values = 0;
  for (let at = 0; at < json.length && values <= max; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at) - 1;
    else if (code === COMMA || code === OPEN_BRACE || code === OPEN_BRACKET) values++;
  }
  return values > max;
}

function endOfValue(json: string, start: number): number {
  let depth = 0;
  for (let at = start; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at) - 1;
    else if (code === OPEN_BRACE || code === OPEN_BRACKET) depth++;
    else if (code === CLOSE_BRACE || code === CLOSE_BRACKET ? depth-- === 0 : code === COMMA && depth === 0) return at;
  }
  return json.length;
}

function endOfString(json: string, opening: number): number {
  for (let at = json.indexOf('"', opening + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return json.length;
}
