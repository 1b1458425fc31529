// Subjects are read from DER, never from their printed form, in which a name holding "\nO=" could pass for a group.
import { type Element, membersOf, oidOf, TAG } from "./der.ts";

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
  const attributes = membersOf(name)
    .flatMap((part) => membersOf(part, TAG.set))
    .map((attribute) => membersOf(attribute));
  const values = (oid: string): string[] =>
    attributes.filter(([type]) => oidOf(type) === oid).map(([, value]) => textOf(value));
  return {
    commonName: values(COMMON_NAME).at(-1) ?? "",
    organizations: values(ORGANIZATION),
    uids: values(KUBERNETES_UID),
  };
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
