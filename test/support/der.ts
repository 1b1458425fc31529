// Takes DER apart and puts it together, so that tests can make encodings that no library would write.

export const TAG = { boolean: 0x01, integer: 0x02, bits: 0x03, octets: 0x04, oid: 0x06, sequence: 0x30, set: 0x31 };

export interface Element {
  readonly tag: number;
  readonly content: Buffer;
}

/** The elements that lie side by side in these bytes. Throws unless they fill them exactly. */
function elementsOf(bytes: Buffer): Element[] {
  const elements: Element[] = [];
  for (let offset = 0; offset < bytes.length; ) {
    const tag = bytes.readUInt8(offset);
    const first = bytes[offset + 1] ?? 0;
    const lengthBytes = first < 0x80 ? 0 : first - 0x80;
    if ((tag & 0x1f) === 0x1f || first === 0x80 || lengthBytes > 4) throw new Error("an element is not in DER form");
    const start = offset + 2 + lengthBytes;
    if (start > bytes.length) throw new Error("an element is cut short");
    const end = start + (lengthBytes === 0 ? first : bytes.readUIntBE(offset + 2, lengthBytes));
    if (end > bytes.length) throw new Error("an element is cut short");
    elements.push({ tag, content: bytes.subarray(start, end) });
    offset = end;
  }
  return elements;
}

export function encode(tag: number, ...parts: readonly Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  const digits: number[] = [];
  for (let left = content.length; left > 0; left >>>= 8) digits.unshift(left & 0xff);
  const length = content.length < 0x80 ? [content.length] : [0x80 + digits.length, ...digits];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

export function contentOf(element: Element | undefined, tag: number): Buffer {
  if (element?.tag !== tag) throw new Error("an element is missing or has the wrong type");
  return element.content;
}

export function membersOf(element: Element | undefined, tag: number = TAG.sequence): Element[] {
  return elementsOf(contentOf(element, tag));
}

export function soleElement(bytes: Buffer): Element {
  const [element, ...rest] = elementsOf(bytes);
  if (!element || rest.length > 0) throw new Error("exactly one element was expected");
  return element;
}
