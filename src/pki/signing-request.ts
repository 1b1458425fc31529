// What a PKCS#10 request asks for.
import { messageOf } from "../base/usage-error.ts";
import { parseExtensions } from "./certificate.ts";
import { ALTERNATIVE_NAMES } from "./constraints.ts";
import { contentOf, type Element, encode, membersOf, oidOf, soleElement, TAG } from "./der.ts";
import { pemBlocksOfField } from "./pem.ts";
import { isSignedBy } from "./signature.ts";
import { parseSubject, plainSubject } from "./subject.ts";

/** The tags of the alternative names that a certificate can get, in the order of writing. */
export const NAME_TAG = { dns: 0x82, email: 0x81, ip: 0x87, uri: 0x86 };

/** All that a certificate takes from a request. The rest is dropped here, before anything is checked. */
export interface Requested {
  /** In DER. `commonName` and `organizations` are read from these very bytes. */
  readonly subject: Buffer;
  readonly commonName: string;
  readonly organizations: readonly string[];
  readonly alternativeNames: readonly Element[];
  /** A SubjectPublicKeyInfo in DER. */
  readonly publicKey: Buffer;
  /** Whether the request's author held the private key. */
  hasGoodSignature(): boolean;
}

const ATTRIBUTES_TAG = 0xa0;
const EXTENSION_REQUEST = "1.2.840.113549.1.9.14";
/** Anybody who may join can send one, and a real one has a few thousand. */
const MOST_BYTES = 64 * 1024;

/** Reads a `spec.request`, of which only the first PEM block counts. Throws if it is malformed. */
export function parseSigningRequest(field: string | null | undefined): Requested {
  const [block] = pemBlocksOfField(field);
  if (block?.label !== "CERTIFICATE REQUEST") throw new Error("not a PEM block of type CERTIFICATE REQUEST");
  const der = Buffer.from(block.body, "base64");
  if (der.length > MOST_BYTES) throw new Error(`the certificate request has over ${MOST_BYTES} bytes`);
  try {
    return requestedBy(der);
  } catch (thrown) {
    throw new Error(`the certificate request is malformed: ${messageOf(thrown)}`);
  }
}

function requestedBy(der: Buffer): Requested {
  const [info, algorithm, signature] = membersOf(soleElement(der));
  const [, name, key, attributes] = membersOf(info);
  const subject = plainSubject(name);
  const { commonName, organizations } = parseSubject(soleElement(subject));
  const publicKey = encode(TAG.sequence, contentOf(key, TAG.sequence));
  const signed = encode(TAG.sequence, contentOf(info, TAG.sequence));
  return {
    subject,
    commonName,
    organizations,
    alternativeNames: alternativeNamesOf(attributes),
    publicKey,
    hasGoodSignature: () => isSignedBy(publicKey, signed, algorithm, signature),
  };
}

function alternativeNamesOf(attributes: Element | undefined): Element[] {
  const extensions = membersOf(attributes, ATTRIBUTES_TAG)
    .map((attribute) => membersOf(attribute))
    .filter(([type]) => oidOf(type) === EXTENSION_REQUEST)
    .flatMap(([, values]) => membersOf(values, TAG.set).slice(0, 1))
    .flatMap((list) => membersOf(list));
  const extension = parseExtensions(extensions).get(ALTERNATIVE_NAMES);
  const all = extension ? membersOf(soleElement(extension.value)) : [];
  const kept = Object.values(NAME_TAG).flatMap((tag) => all.filter((name) => name.tag === tag));
  if (!kept.every(isWellFormed)) throw new Error("an alternative name is neither an IP address nor printable ASCII");
  return kept;
}

/** A reader in C would end a name at a NUL, and so see another name than the approver did. */
function isWellFormed({ tag, content }: Element): boolean {
  if (tag === NAME_TAG.ip) return content.length === 4 || content.length === 16;
  return content.every((byte) => byte >= 0x20 && byte < 0x7f);
}
