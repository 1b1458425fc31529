// Subjects are read from DER, never from their printed form, in which a name holding "\nO=" could pass for a group.
import type { AttributeValue, Name } from "@peculiar/asn1-x509";
import { asn1, contentOf, encodeDer } from "./asn1.ts";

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
export function parseSubject(name: Name): Subject {
  return {
    commonName: attributeValues(name, COMMON_NAME).at(-1) ?? "",
    organizations: attributeValues(name, ORGANIZATION),
    uids: attributeValues(name, KUBERNETES_UID),
  };
}

/** The last arc under 2.5.4 of C, ST, L, street, postal code, O, OU, CN and serial number, in the order of writing. */
const PLAIN_ATTRIBUTES = [6, 8, 7, 9, 17, 10, 11, 3, 5];
const SINGLE_ATTRIBUTES = [3, 5];
const PRINTABLE = /^[A-Za-z0-9 '()+,./:=?-]*$/;
const NUMERIC_STRING_TAG = 18;

/**
 * Rebuilds a name so that every reader takes it the same way: of several common names only the last stays, and only
 * the plain attributes. So a requester cannot slip in a second name or a uid.
 */
export function normalizeSubject(name: Name): Name {
  const { AttributeTypeAndValue, AttributeValue, Name, RelativeDistinguishedName } = asn1().x509;
  const parts = PLAIN_ATTRIBUTES.map((arc) => {
    const type = `2.5.4.${arc}`;
    const all = attributeValues(name, type);
    const attributes = (SINGLE_ATTRIBUTES.includes(arc) ? all.slice(-1).filter(Boolean) : all).map((text) => {
      const value = new AttributeValue(PRINTABLE.test(text) ? { printableString: text } : { utf8String: text });
      const attribute = new AttributeTypeAndValue({ type, value });
      return { attribute, der: encodeDer(attribute) };
    });
    // DER orders the members of a set by their bytes.
    return attributes.sort((a, b) => a.der.compare(b.der)).map(({ attribute }) => attribute);
  });
  return new Name(parts.filter((part) => part.length > 0).map((part) => new RelativeDistinguishedName(part)));
}

function attributeValues(name: Name, oid: string): string[] {
  return [...name]
    .flatMap((part) => [...part])
    .filter(({ type }) => type === oid)
    .map(({ value }) => attributeText(value));
}

/** A byte order mark is kept: dropping it would make two different names equal. */
function attributeText(value: AttributeValue): string {
  const unicode = value.utf8String ?? value.bmpString ?? value.teletexString;
  if (unicode !== undefined && !/\p{Surrogate}/u.test(unicode)) return unicode;
  const ascii = value.printableString ?? value.ia5String ?? numericString(value.anyValue);
  if (ascii !== undefined && /^\p{ASCII}*$/u.test(ascii)) return ascii;
  throw new Error("a name in the subject is not text");
}

/** The library's schema of a name lacks this type, which Go reads. */
function numericString(der: ArrayBuffer | undefined): string | undefined {
  if (!der || new Uint8Array(der)[0] !== NUMERIC_STRING_TAG) return undefined;
  return contentOf(der).toString("latin1");
}
