// Reads the type information that a position-independent Go program for 64-bit Linux keeps for reflection.

export interface GoField {
  readonly name: string;
  readonly embedded: boolean;
  readonly type: GoType;
  readonly tags: ReadonlyMap<string, string>;
}

const KINDS: Readonly<Record<number, string>> = {
  1: "bool",
  5: "int32",
  6: "int64",
  8: "uint8",
  14: "float64",
  21: "map",
  22: "pointer",
  23: "slice",
  24: "string",
  25: "struct",
};
// Offsets in a type record. What is particular to its kind starts at BODY; its package follows that.
const [FLAGS, KIND, NAME, BODY] = [20, 23, 40, 48];
const BODY_SIZES: Readonly<Record<string, number>> = { struct: 32, slice: 8 };
const TYPE_SECTION = ".data.rel.ro";
const HAS_PACKAGE = 1;
const FIELD_SIZE = 24;
const [NAME_HAS_TAG, NAME_IS_EMBEDDED] = [2, 8];

/** The section in which all type records and their names lie. */
interface Section {
  readonly bytes: Buffer;
  readonly address: number;
}

export class GoType {
  readonly #section: Section;
  readonly #at: number;

  constructor(section: Section, at: number) {
    this.#section = section;
    this.#at = at;
  }

  get kind(): string {
    return KINDS[this.#section.bytes.readUInt8(this.#at + KIND) & 31] ?? "other";
  }

  /** `import/path.Name` for a named struct or slice, else "". */
  get name(): string {
    const { bytes } = this.#section;
    const size = BODY_SIZES[this.kind];
    if (!size || !(bytes.readUInt8(this.#at + FLAGS) & HAS_PACKAGE)) return "";
    const [short, path] = [NAME, BODY + size].map((at) => textAt(bytes, bytes.readUInt32LE(this.#at + at) + 1).text);
    return `${path}${short?.slice(short.indexOf("."))}`;
  }

  /** What a pointer points to, or what a slice or map holds. */
  get element(): GoType {
    return new GoType(this.#section, this.#follow(this.#at + BODY + (this.kind === "map" ? 8 : 0)));
  }

  get fields(): GoField[] {
    const first = this.#follow(this.#at + BODY + 8);
    const length = this.#section.bytes.readUInt32LE(this.#at + BODY + 16);
    return Array.from({ length }, (_, index) => this.#field(first + index * FIELD_SIZE));
  }

  #field(at: number): GoField {
    const { bytes } = this.#section;
    const flags = bytes.readUInt8(this.#follow(at));
    const { text: name, end } = textAt(bytes, this.#follow(at) + 1);
    const tag = flags & NAME_HAS_TAG ? textAt(bytes, end).text : "";
    const tags = new Map([...tag.matchAll(/(\w+):"([^"]*)"/g)].map(([, key = "", value = ""]) => [key, value]));
    const type = new GoType(this.#section, this.#follow(at + 8));
    return { name, embedded: (flags & NAME_IS_EMBEDDED) !== 0, type, tags };
  }

  #follow(pointer: number): number {
    return Number(this.#section.bytes.readBigUInt64LE(pointer)) - this.#section.address;
  }
}

/** The program's named structs, by `import/path.Name`. */
export function goStructs(program: Buffer): Map<string, GoType> {
  const section = typeSection(program);
  const structs = new Map<string, GoType>();
  for (let at = 0; at + 96 < section.bytes.length; at += 8) {
    if (!isNamedStruct(section, at)) continue;
    const type = new GoType(section, at);
    structs.set(type.name, type);
  }
  return structs;
}

/** Nothing lists the records, but the linker puts a named struct's fields directly after its package. */
function isNamedStruct({ bytes, address }: Section, at: number): boolean {
  return KINDS[bytes.readUInt8(at + KIND) & 31] === "struct" && bytes.readUInt32LE(at + BODY + 8) === address + at + 96;
}

function typeSection(program: Buffer): Section {
  if (program.toString("latin1", 0, 6) !== "\x7fELF\x02\x01") throw new Error("not a 64-bit Linux program");
  const word = (at: number): number => Number(program.readBigUInt64LE(at));
  const header = (index: number): number => word(40) + index * program.readUInt16LE(58);
  const names = word(header(program.readUInt16LE(62)) + 24);
  for (let index = 0; index < program.readUInt16LE(60); index++) {
    const [name, start] = [names + program.readUInt32LE(header(index)), word(header(index) + 24)];
    if (program.toString("latin1", name, program.indexOf(0, name)) !== TYPE_SECTION) continue;
    return { bytes: program.subarray(start, start + word(header(index) + 32)), address: word(header(index) + 16) };
  }
  throw new Error(`the program has no ${TYPE_SECTION} section`);
}

/** A text after its length, which is a varint of one or two bytes. */
function textAt(bytes: Buffer, at: number): { text: string; end: number } {
  const low = bytes.readUInt8(at);
  const [start, length] = low < 128 ? [at + 1, low] : [at + 2, low - 128 + bytes.readUInt8(at + 1) * 128];
  return { text: bytes.toString("utf8", start, start + length), end: start + length };
}
