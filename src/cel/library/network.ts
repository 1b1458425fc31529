// `ip` and `cidr`. Zones, IPv4-mapped addresses and leading zeros are refused, since programs disagree about them.
// Upstream: k8s.io/apiserver/pkg/cel/library.
import { types } from "../types.ts";
import { type Overload, overload } from "./overload.ts";
import { ParsedType, withParsingCost } from "./parsed-type.ts";

interface Address {
  readonly width: 32 | 128;
  readonly bits: bigint;
}

interface Cidr extends Address {
  readonly prefix: number;
}

const MAX_ADDRESS_LENGTH = 45;
const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/;

function parseIpv4(text: string): bigint {
  return text.split(".").reduce((bits, part) => (bits << 8n) | BigInt(part), 0n);
}

function parseIpv6(text: string): bigint {
  const hex = (groups: string): string =>
    groups
      .split(":")
      .map((group) => (group.includes(".") ? parseIpv4(group).toString(16).padStart(8, "0") : group.padStart(4, "0")))
      .join("");
  const [head = "", tail = ""] = text.split("::").map(hex);
  return BigInt(`0x${head.padEnd(32 - tail.length, "0")}${tail}`);
}

/** The URL parser is strict about IPv6, but takes many spellings of IPv4. */
function familyOf(text: string): 4 | 6 | undefined {
  if (IPV4.test(text)) return 4;
  return /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`) ? 6 : undefined;
}

function parseAddress(text: string): Address | undefined {
  const family = text.length > MAX_ADDRESS_LENGTH ? undefined : familyOf(text);
  if (family !== 6) return family === 4 ? { width: 32, bits: parseIpv4(text) } : undefined;
  const bits = parseIpv6(text);
  return bits >> 32n === 0xffffn ? undefined : { width: 128, bits };
}

function parseCidr(text: string): Cidr | undefined {
  const [, written = "", prefix] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const address = parseAddress(written);
  return address && Number(prefix) <= address.width ? { ...address, prefix: Number(prefix) } : undefined;
}

function formatAddress({ width, bits }: Address): string {
  const groups = (count: number, size: number): bigint[] =>
    Array.from({ length: count }, (_, i) => BigInt.asUintN(size, bits >> BigInt((count - 1 - i) * size)));
  if (width === 32) return groups(4, 8).join(".");
  const hex = groups(8, 16).map((group) => group.toString(16));
  // The URL standard shortens an address as RFC 5952 asks.
  return new URL(`http://[${hex.join(":")}]`).hostname.slice(1, -1);
}

function masked(range: Cidr): Cidr {
  const hostBits = BigInt(range.width - range.prefix);
  return { ...range, bits: (range.bits >> hostBits) << hostBits };
}

function containsIp(range: Cidr, { width, bits }: Address): boolean {
  return range.width === width && (range.bits ^ bits) >> BigInt(width - range.prefix) === 0n;
}

function containsCidr(outer: Cidr, inner: Cidr): boolean {
  return outer.prefix <= inner.prefix && containsIp(outer, inner);
}

const { bool, int, string } = types;
const ip = new ParsedType<Address>({
  name: "net.IP",
  expected: "an IP address",
  parse: parseAddress,
  identity: ({ width, bits }) => [width, bits],
});
const cidr = new ParsedType<Cidr>({
  name: "net.CIDR",
  expected: "a CIDR range, such as 10.0.0.0/8",
  parse: parseCidr,
  identity: ({ width, bits, prefix }) => [width, bits, prefix],
});

function within(...written: string[]): (address: Address) => boolean {
  const ranges = written.map((text) => cidr.parse(text));
  return (address) => ranges.some((range) => containsIp(range, address));
}

const isUnspecified = within("0.0.0.0/32", "::/128");
const isLoopback = within("127.0.0.0/8", "::1/128");
const isLinkLocalUnicast = within("169.254.0.0/16", "fe80::/10");
const isMulticastOrBroadcast = within("224.0.0.0/4", "255.255.255.255/32", "ff00::/8");

export const NETWORK: Overload[] = [
  ...ip.constructors("ip", "isIP"),
  ...cidr.constructors("cidr", "isCIDR"),
  ...[
    overload("ip.isCanonical", [string], bool, ([text]) => formatAddress(ip.parse(text)) === text),
    overload("string", [ip.type], string, ([{ content }]) => formatAddress(content)),
    overload("string", [cidr.type], string, ([{ content }]) => `${formatAddress(content)}/${content.prefix}`),
    overload(".containsIP", [cidr.type, string], bool, ([range, text]) => containsIp(range.content, ip.parse(text))),
    overload(".containsCIDR", [cidr.type, string], bool, ([range, text]) =>
      containsCidr(range.content, cidr.parse(text)),
    ),
  ].map(withParsingCost),
  overload(".containsIP", [cidr.type, ip.type], bool, ([range, address]) => containsIp(range.content, address.content)),
  overload(".containsCIDR", [cidr.type, cidr.type], bool, ([outer, inner]) =>
    containsCidr(outer.content, inner.content),
  ),
  ip.getter("family", int, ({ width }) => (width === 32 ? 4n : 6n)),
  ip.getter("isUnspecified", bool, isUnspecified),
  ip.getter("isLoopback", bool, isLoopback),
  ip.getter("isLinkLocalUnicast", bool, isLinkLocalUnicast),
  ip.getter("isLinkLocalMulticast", bool, ({ width, bits }) =>
    width === 32 ? bits >> 8n === 0xe00000n : ((bits >> 112n) & 0xff0fn) === 0xff02n,
  ),
  ip.getter("isGlobalUnicast", bool, (address) =>
    [isUnspecified, isLoopback, isLinkLocalUnicast, isMulticastOrBroadcast].every((special) => !special(address)),
  ),
  cidr.getter("ip", ip.type, (range) => ip.wrap(range)),
  cidr.getter("masked", cidr.type, (range) => cidr.wrap(masked(range))),
  cidr.getter("prefixLength", int, ({ prefix }) => BigInt(prefix)),
];
