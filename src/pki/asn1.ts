// Strict DER on top of the @peculiar/asn1-* packages. They are slow to load, so that waits for the first use.
import { createRequire } from "node:module";
import type * as Csr from "@peculiar/asn1-csr";
import type * as Schema from "@peculiar/asn1-schema";
import type * as X509 from "@peculiar/asn1-x509";

/** An element as the library's BER reader gives it, before a schema is applied. */
type Element = ReturnType<typeof Schema.AsnSerializer.toASN>;

const NULL = Buffer.of(0x05, 0);
const EXPLICIT_FALSE = Buffer.of(0x01, 1, 0);

let library: ReturnType<typeof loadLibrary> | undefined;

/** The library, and the two schemas that it lacks. */
export function asn1(): ReturnType<typeof loadLibrary> {
  library ??= loadLibrary();
  return library;
}

function loadLibrary() {
  const schema = createRequire(import.meta.url)("@peculiar/asn1-schema") as typeof Schema;
  const x509 = createRequire(import.meta.url)("@peculiar/asn1-x509") as typeof X509;
  const { AsnArray, AsnProp, AsnPropTypes, AsnSequenceType, AsnIntegerArrayBufferConverter } = schema;

  /** A SEQUENCE whose members stay encoded. A NULL is null. */
  const RawSequence: new (members?: (ArrayBuffer | null)[]) => (ArrayBuffer | null)[] =
    class extends AsnArray<ArrayBuffer | null> {};
  AsnSequenceType({ itemType: AsnPropTypes.Any })(RawSequence);

  /** An Ecdsa-Sig-Value of RFC 3279. */
  const EcdsaSignature: new () => { r: ArrayBuffer; s: ArrayBuffer } = class {
    r = new ArrayBuffer(0);
    s = new ArrayBuffer(0);
  };
  for (const field of ["r", "s"])
    AsnProp({ type: AsnPropTypes.Integer, converter: AsnIntegerArrayBufferConverter })(EcdsaSignature.prototype, field);

  return { schema, x509, RawSequence, EcdsaSignature };
}

export function asn1Csr(): typeof Csr {
  return createRequire(import.meta.url)("@peculiar/asn1-csr") as typeof Csr;
}

/**
 * Throws unless the bytes are exactly the DER of the value that is returned. The library alone reads BER, and passes
 * over trailing bytes, surplus members, wrong tags and invalid UTF-8, so two readers could disagree on one input.
 */
export function parseDer<T>(input: ArrayBuffer | Uint8Array | null | undefined, type: new () => T): T {
  const { AsnConvert } = asn1().schema;
  const bytes = input instanceof Uint8Array ? input : new Uint8Array(input ?? new ArrayBuffer(0));
  try {
    const value = AsnConvert.parse(bytes, type);
    const der = encodeDer(value);
    if (der.equals(bytes) || der.equals(withoutExplicitDefaults(bytes))) return value;
  } catch {
    // The library throws errors of many types, whose messages may quote the input.
  }
  throw new Error("an element is not the DER of its type");
}

export function encodeDer(value: unknown): Buffer {
  return Buffer.from(asn1().schema.AsnConvert.serialize(value));
}

/** Encodes an IA5String, without the library, which a server's first start would otherwise have to load. */
export function encodeText(ascii: string): Buffer {
  const length: number[] = [];
  for (let rest = ascii.length; rest > 0; rest >>= 8) length.unshift(rest & 0xff);
  const head = ascii.length < 0x80 ? [ascii.length] : [0x80 | length.length, ...length];
  return Buffer.concat([Buffer.of(0x16, ...head), Buffer.from(ascii)]);
}

/** Encodes a SEQUENCE of members that are already encoded. */
export function encodeSequence(members: readonly (ArrayBuffer | Uint8Array | null)[]): Buffer {
  const { RawSequence } = asn1();
  const sequence = new RawSequence();
  for (const member of members) sequence.push(member instanceof Uint8Array ? Uint8Array.from(member).buffer : member);
  return encodeDer(sequence);
}

/** The bytes of an element after its tag and length. It is for a part of what `parseDer` has accepted. */
export function contentOf(der: ArrayBuffer | Uint8Array): Buffer {
  const { valueBeforeDecodeView: whole, lenBlock } = readElement(new Uint8Array(der));
  return Buffer.from(whole.subarray(whole.length - lenBlock.length));
}

/** The members of a SEQUENCE, each still encoded. */
export function membersOf(der: Uint8Array | undefined): Buffer[] {
  return [...parseDer(der, asn1().RawSequence)].map((member) => (member ? Buffer.from(member) : NULL));
}

function readElement(bytes: Uint8Array): Element {
  return asn1().schema.AsnAnyConverter.toASN(Uint8Array.from(bytes).buffer) as Element;
}

/** DER leaves out `critical FALSE` and `cA FALSE`. Some authorities write them, and Go accepts that. */
function withoutExplicitDefaults(bytes: Uint8Array): Uint8Array {
  const root = readElement(bytes);
  if (!Buffer.from(root.toBER()).equals(bytes)) return bytes;
  dropExplicitFalse(root);
  return new Uint8Array(root.toBER());
}

function dropExplicitFalse({ idBlock, lenBlock, valueBlock }: Element): void {
  if (!idBlock.isConstructed) return;
  const members = (valueBlock as unknown as { value: Element[] }).value;
  const index = members.findIndex((member) => member.valueBeforeDecodeView[0] === EXPLICIT_FALSE[0]);
  if (members[index] && EXPLICIT_FALSE.equals(members[index].valueBeforeDecodeView)) members.splice(index, 1);
  // The element may now be short enough for a length of one byte.
  lenBlock.longFormUsed = false;
  for (const member of members) dropExplicitFalse(member);
}
