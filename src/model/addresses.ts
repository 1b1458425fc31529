// IP addresses and CIDRs as the API's older fields read them: a leading zero is decimal, an IPv4-mapped address is
// IPv4, and there are no zones.
// Upstream: k8s.io/utils/net/parse.go.
import ipaddr from "ipaddr.js";

export type IpFamily = "IPv4" | "IPv6";

export interface IpAddress {
  readonly family: IpFamily;
  readonly bits: bigint;
}

/** `bits` is the address as it was written, which may lie after the first of its range. */
export interface Cidr extends IpAddress {
  readonly prefix: number;
}

const WIDTHS: Readonly<Record<IpFamily, number>> = { IPv4: 32, IPv6: 128 };
const MAX_LENGTH = 100;
/** The library also reads octal, hexadecimal and short forms of IPv4, which Kubernetes does not. */
const SHAPE = /^(?:(?:[\da-f:]*:)?\d+\.\d+\.\d+\.\d+|[\da-f]*:[\da-f:]+)$/i;
const LEADING_ZEROS = /(?<![\da-f])0+(?=[\da-f])/gi;

export function parseIp(text: string): IpAddress | undefined {
  if (text.length > MAX_LENGTH || !SHAPE.test(text)) return undefined;
  const plain = text.replace(LEADING_ZEROS, "");
  if (!ipaddr.isValid(plain)) return undefined;
  // The library would take `::1.2.3.4` for an IPv4-mapped address.
  const address = ipaddr.process(plain.replace(/^::(?=\d+\.)/, "0::"));
  const bits = address.toByteArray().reduce((high, byte) => (high << 8n) | BigInt(byte), 0n);
  return { family: address.kind() === "ipv4" ? "IPv4" : "IPv6", bits };
}

export function parseCidr(text: string): Cidr | undefined {
  const [, written = "", digits] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const address = parseIp(written);
  if (!address) return undefined;
  const prefix = Number(digits);
  if (address.family === "IPv6" || !written.includes(":"))
    return prefix <= WIDTHS[address.family] ? { ...address, prefix } : undefined;
  // The prefix of an IPv4-mapped address counts all of its 128 bits.
  if (prefix < 96) return { family: "IPv6", bits: (0xffffn << 32n) | address.bits, prefix };
  return prefix <= 128 ? { ...address, prefix: prefix - 96 } : undefined;
}

/** The canonical form, which for IPv6 is that of RFC 5952. */
export function formatIp({ family, bits }: IpAddress): string {
  const length = WIDTHS[family] / 8;
  const bytes = Array.from({ length }, (_, index) => Number((bits >> BigInt(8 * (length - 1 - index))) & 0xffn));
  return ipaddr.fromByteArray(bytes).toString();
}

/** The first and the last address of a range. */
export function cidrBounds({ family, bits, prefix }: Cidr): [first: bigint, last: bigint] {
  const hostMask = (1n << BigInt(WIDTHS[family] - prefix)) - 1n;
  return [bits & ~hostMask, bits | hostMask];
}

export function cidrContains(range: Cidr, { family, bits }: IpAddress): boolean {
  const [first, last] = cidrBounds(range);
  return family === range.family && bits >= first && bits <= last;
}
