// Subjects are read from DER, never from their printed form, in which a name holding "\nO=" could pass for a group.
import { type Element, encode, membersOf, oidOf, TAG } from "./der.ts";

export const COMMON_NAME = "2.5.4.3";
export const ORGANIZATION = "2.5.4.10";
const KUBERNETES_UID = "1.3.6.1.4.1.57683.2";

export interface Subject {
  /** The last one, or "". */
  readonly commonName: string;
  readonly organizations: string[];
  readonly uids: string[];
}

/** Throws if the name is malformed. */
export function parseSubject(name: Element | undefined): Subject {
  return {
    commonName: valuesOf(name, COMMON_NAME).at(-1) ?? "",
    organizations: valuesOf(name, ORGANIZATION),
    uids: valuesOf(name, KUBERNETES_UID),
  };
}

/** The last arc under 2.5.4 of C, ST, L, street, postal code, O, OU, CN and serial number, in the order of writing. */
const PLAIN_ATTRIBUTES = [6, 8, 7, 9, 17, 10, 11, 3, 5];
const SINGLE_ATTRIBUTES = [3, 5];

/**
 * The DER of a name that every reader takes the same way: of several common names only the one that counts, and no
 * attribute beyond the plain ones. So a requester cannot slip in a second name or a uid.
 */
export function plainSubject(name: Element | undefined): Buffer {
  const parts = PLAIN_ATTRIBUTES.flatMap((arc) => {
    const all = valuesOf(name, `2.5.4.${arc}`);
    const values = SINGLE_ATTRIBUTES.includes(arc) ? all.slice(-1).filter(Boolean) : all;
    const attributes = values.map((value) => encodeAttribute(arc, value)).sort(Buffer.compare);
    return attributes.length > 0 ? [encode(TAG.set, Buffer.concat(attributes))] : [];
  });
  return encode(TAG.sequence, ...parts);
}

function encodeAttribute(arc: number, value: string): Buffer {
  const type = /^[A-Za-z0-9 '()+,./:=?-]*$/.test(value) ? STRING.printable : STRING.utf8;
  return encode(TAG.sequence, encode(TAG.oid, Buffer.from([0x55, 4, arc])), encode(type, Buffer.from(value)));
}

function valuesOf(name: Element | undefined, oid: string): string[] {
  return membersOf(name)
    .flatMap((part) => membersOf(part, TAG.set))
    .map((attribute) => membersOf(attribute))
    .filter(([type]) => oidOf(type) === oid)
    .map(([, value]) => textOf(value));
}

const STRING = { utf8: 12, numeric: 18, printable: 19, teletex: 20, ia5: 22, bmp: 30 };

function textOf(value: Element | undefined): string {
  switch (value?.tag) {
    case STRING.utf8:
      return decode("utf-8", value.content);
    case STRING.bmp:
      return decode("utf-16le", Buffer.from(value.content).swap16());
    case STRING.teletex:
      return value.content.toString("latin1");
    case STRING.numeric:
    case STRING.printable:
    case STRING.ia5:
      if (value.content.every((byte) => byte < 0x80)) return value.content.toString("latin1");
  }
  throw new Error("a name in the subject is not text");
}

/** A byte order mark is kept: dropping it would make two different names equal. */
function decode(encoding: string, bytes: Buffer): string {
  return new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
}
