// The strategy of Endpoints, and the checks of addresses and ports that Services and EndpointSlices share with it.
// Upstream: k8s.io/kubernetes/pkg/registry/core/endpoint.
import { type Cidr, cidrContains, parseCidr, parseIp } from "../../model/addresses.ts";
import { type Causes, required } from "../../model/causes.ts";
import { dnsLabel, dnsSubdomain, type NameRule, qualifiedName } from "../../model/names.ts";
import type { EndpointPort, EndpointSubset, Endpoints } from "../../model/types/service.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { buildDefaulter, TCP_PORT } from "../defaults.ts";
import { all, each, format, portNumber, struct } from "../rules.ts";

/** Traffic that is sent to one of these would reach the node itself, or a cloud's metadata service. */
const SPECIAL_RANGES = {
  unspecified: ["0.0.0.0/32", "::/128"],
  "a loopback address": ["127.0.0.0/8", "::1/128"],
  "link-local": ["169.254.0.0/16", "fe80::/10"],
  "link-local multicast": ["224.0.0.0/24", ...Array.from("0123456789abcdef", (flags) => `ff${flags}2::/16`)],
};
let specialRanges: [what: string, range: Cidr][] | undefined;

export const reachableIp: NameRule = (text) => {
  const address = parseIp(text);
  if (!address) return "must be an IP address";
  specialRanges ??= Object.entries(SPECIAL_RANGES).flatMap(([what, ranges]) =>
    ranges.map((range): [string, Cidr] => [what, parseCidr(range) as Cidr]),
  );
  const special = specialRanges.find(([, range]) => cidrContains(range, address));
  return special && `may not be ${special[0]}`;
};

export function* validatePortNames(ports: readonly { name?: string }[], field: string): Causes {
  for (const [index, { name }] of ports.entries())
    if (!name && ports.length > 1) yield required(`${field}[${index}].name`, "each of several ports needs a name");
}

const addresses = each(
  struct<object>("core/v1.EndpointAddress", {
    ip: format(reachableIp),
    hostname: format(dnsLabel),
    nodeName: format(dnsSubdomain),
  }),
);

const port = struct<EndpointPort>("core/v1.EndpointPort", {
  name: format(dnsLabel),
  port: portNumber,
  appProtocol: format(qualifiedName),
});

const subsets = each(
  struct<EndpointSubset>(
    "core/v1.EndpointSubset",
    { addresses, notReadyAddresses: addresses, ports: all<EndpointPort[]>(each(port), validatePortNames) },
    (subset, field) =>
      subset.addresses || subset.notReadyAddresses ? [] : [required(field, "give addresses or notReadyAddresses")],
  ),
);

export const endpointsStrategy: Strategy<Endpoints> = {
  defaults: buildDefaulter({ subsets: { ports: TCP_PORT } }),
  validate: (endpoints) => subsets(endpoints.subsets ?? [], "subsets"),
};
