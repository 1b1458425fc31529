// Makes the pools of cluster IPs and node ports from the server's ranges. The low end of each is used last, so that it
// stays free for Services that name their address or port.
// Upstream: k8s.io/kubernetes/pkg/registry/core/service/ipallocator and portallocator.
import { type Cidr, cidrBounds, cidrContains, formatIp, type IpFamily, parseIp } from "../../../model/addresses.ts";
import { type Band, Pool } from "./pool.ts";

export interface ServiceRanges {
  /** The first range gives the primary IP family. */
  readonly serviceClusterIpRange?: readonly Cidr[];
  readonly serviceNodePortRange?: readonly [first: number, last: number];
}

/** Upstream's default, 10.0.0.0/24. It has room for only 253 Services, so it overflows into the rest of 10.0.0.0/16. */
const DEFAULT_RANGE: Cidr = { family: "IPv4", bits: 10n << 24n, prefix: 24 };
const OVERFLOW_PREFIX = 16;
const DEFAULT_NODE_PORTS = [30_000, 32_767] as const;
const MIN_STATIC_SIZE = 16;

/** The address of the Service default/kubernetes. */
export function firstServiceIp({ serviceClusterIpRange: [range = DEFAULT_RANGE] = [] }: ServiceRanges): string {
  return formatIp({ family: range.family, bits: cidrBounds(range)[0] + 1n });
}

export function isOutsideDefaultRange(text: unknown): boolean {
  const address = typeof text === "string" ? parseIp(text) : undefined;
  return address !== undefined && !cidrContains({ ...DEFAULT_RANGE, prefix: OVERFLOW_PREFIX }, address);
}

export function buildIpPools({ serviceClusterIpRange }: ServiceRanges): Map<IpFamily, Pool> {
  if (!serviceClusterIpRange) return new Map([["IPv4", buildIpPool(DEFAULT_RANGE, true, OVERFLOW_PREFIX)]]);
  return new Map(serviceClusterIpRange.map((range, index) => [range.family, buildIpPool(range, index === 0)]));
}

function buildIpPool(range: Cidr, isPrimary: boolean, outerPrefix = range.prefix): Pool {
  const { family } = range;
  const [network, innerEnd] = cidrBounds(range);
  const [, outerEnd] = cidrBounds({ ...range, prefix: outerPrefix });
  const broadcast = family === "IPv4" ? 1n : 0n;
  const [first, last] = [network + 1n, outerEnd - broadcast];
  const dynamic = first + staticSize(innerEnd - network + 1n, 16, 256);
  const reserved = isPrimary ? 1n : 0n;
  const bands: Band[] = [
    [dynamic > first ? dynamic : first + reserved, innerEnd - broadcast],
    [innerEnd - broadcast + 1n, last],
    [first + reserved, dynamic - 1n],
  ];
  return new Pool(`${formatIp({ family, bits: network })}/${outerPrefix}`, [first, last], bands);
}

export function buildPortPool({ serviceNodePortRange = DEFAULT_NODE_PORTS }: ServiceRanges): Pool {
  const [first, last] = serviceNodePortRange.map(BigInt) as [bigint, bigint];
  const dynamic = first + staticSize(last - first + 1n, 32, 128);
  const bands: Band[] = [
    [dynamic, last],
    [first, dynamic - 1n],
  ];
  return new Pool(`${first}-${last}`, [first, last], bands);
}

/** One part in `parts` of the range, within bounds. A small range has no static band. */
function staticSize(size: bigint, parts: number, max: number): bigint {
  if (size <= MIN_STATIC_SIZE) return 0n;
  return BigInt(Math.min(Math.max(Math.floor(Number(size) / parts), MIN_STATIC_SIZE), max));
}
