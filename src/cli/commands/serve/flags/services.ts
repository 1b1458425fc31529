// The flags of `kubevouch serve` for the addresses of Services.
// Upstream: k8s.io/kubernetes/cmd/kube-apiserver/app/options/validation.go.
import { InvalidArgumentError } from "commander";
import { type Cidr, cidrBounds, formatIp, parseCidr, parseIp } from "../../../../model/addresses.ts";
import { commaList, type FlagGroups } from "../../../shared/flag-values.ts";

const MIN_ADDRESSES = 8n;

export const SERVICE_FLAGS: FlagGroups = {
  Services: [
    [
      "--service-cluster-ip-range <cidrs>",
      "where cluster IPs come from: one range, or one of each IP family; without it, 10.0.0.0/16",
      parseClusterIpRanges,
    ],
    [
      "--service-node-port-range <first-last>",
      "where node ports come from; without it, 30000-32767",
      parseNodePortRange,
    ],
    [
      "--advertise-address <ip>",
      "where pods reach this server, in the endpoints of the Service default/kubernetes; without it, the bind address",
      parseAdvertiseAddress,
    ],
  ],
};

function parseClusterIpRanges(text: string): Cidr[] {
  const ranges = commaList(text).map((written) => {
    const range = parseCidr(written);
    if (!range) throw new InvalidArgumentError("Give a range such as 10.96.0.0/12 or fd00:10:96::/112.");
    const [first, last] = cidrBounds(range);
    if (last - first + 1n < MIN_ADDRESSES)
      throw new InvalidArgumentError(`Give a range of at least ${MIN_ADDRESSES} addresses.`);
    return range;
  });
  if (ranges.length === 0 || new Set(ranges.map(({ family }) => family)).size < ranges.length)
    throw new InvalidArgumentError("Give one range, or one of IPv4 and one of IPv6.");
  return ranges;
}

/** Takes `PORT`, `FIRST-LAST` and `FIRST+OFFSET`. */
function parseNodePortRange(text: string): [first: number, last: number] {
  const [, start, sign, end = start] = /^(\d+)(?:([-+])(\d+))?$/.exec(text.trim()) ?? [];
  const first = Number(start);
  const last = Number(end) + (sign === "+" ? first : 0);
  if (first >= 1 && first <= last && last <= 65535) return [first, last];
  throw new InvalidArgumentError("Give a range of ports from 1 to 65535, such as 30000-32767.");
}

function parseAdvertiseAddress(text: string): string {
  const address = parseIp(text);
  if (!address) throw new InvalidArgumentError("Give an IP address, such as 192.0.2.10.");
  return formatIp(address);
}
