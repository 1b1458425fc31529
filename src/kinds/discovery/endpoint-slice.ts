// The strategy of EndpointSlices.
// Upstream: k8s.io/kubernetes/pkg/registry/discovery/endpointslice.
import { parseIp } from "../../model/addresses.ts";
import { type Causes, duplicate, required } from "../../model/causes.ts";
import { dnsLabel, dnsSubdomain, labelValue, type NameRule, qualifiedName } from "../../model/names.ts";
import type { EndpointPort, EndpointSlice } from "../../model/types/service.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateEnum, validateImmutable } from "../checks.ts";
import { reachableIp } from "../core/endpoints.ts";
import { buildDefaulter, TCP_PORT } from "../defaults.ts";
import { all, each, format, maxItems, needed, optional, type Rule, struct, uniqueBy } from "../rules.ts";

const MAX_ENDPOINTS = 1000;
const MAX_ADDRESSES = 100;
const MAX_PORTS = 20_000;
const MAX_HINTS = 8;

function ipOf(family: string): NameRule {
  return (text) => reachableIp(text) ?? (parseIp(text)?.family === family ? undefined : `must be an ${family} address`);
}

const domainName: NameRule = (text) => {
  const name = text.replace(/\.$/, "");
  const labels = name.split(".");
  if (labels.length < 2) return "must be a domain with at least two segments separated by dots";
  return dnsSubdomain(name) ?? labels.map(dnsLabel).find(Boolean);
};

const hints = struct<object>("discovery/v1.EndpointHints", {
  forZones: all<{ name?: string }[]>(
    maxItems(MAX_HINTS),
    uniqueBy("name"),
    each(struct<object>("discovery/v1.ForZone", { name: optional(format(labelValue)) })),
  ),
  forNodes: all<{ name?: string }[]>(
    maxItems(MAX_HINTS),
    uniqueBy("name"),
    each(struct<object>("discovery/v1.ForNode", { name: format(dnsSubdomain) })),
  ),
});

function endpointsOf(address: NameRule): Rule<readonly object[]> {
  const endpoint = struct<object>("discovery/v1.Endpoint", {
    addresses: needed(all<string[]>(maxItems(MAX_ADDRESSES), each(format(address)))),
    hostname: format(dnsLabel),
    nodeName: format(dnsSubdomain),
    hints,
  });
  return all(maxItems(MAX_ENDPOINTS), each(endpoint));
}

const ENDPOINTS_BY_TYPE = new Map([
  ["IPv4", endpointsOf(ipOf("IPv4"))],
  ["IPv6", endpointsOf(ipOf("IPv6"))],
  ["FQDN", endpointsOf(domainName)],
]);

const ports = all<EndpointPort[]>(
  maxItems(MAX_PORTS),
  uniqueBy("name"),
  each(
    struct<EndpointPort>("discovery/v1.EndpointPort", {
      name: format((name) => (name ? dnsLabel(name) : undefined)),
      appProtocol: format(qualifiedName),
    }),
  ),
  (all, field) => (all.filter(({ name }) => !name).length > 1 ? [duplicate(`${field}.name`, "")] : []),
);

export const endpointSliceStrategy: Strategy<EndpointSlice> = {
  defaults: buildDefaulter({ ports: { ...TCP_PORT, name: "" } }),
  *validate(slice, old): Causes {
    const { addressType = "" } = slice;
    if (!addressType) yield required("addressType");
    else yield* validateEnum("addressType", addressType, [...ENDPOINTS_BY_TYPE.keys()]);
    yield* ENDPOINTS_BY_TYPE.get(addressType)?.(slice.endpoints ?? [], "endpoints") ?? [];
    yield* ports(slice.ports ?? [], "ports");
    yield* validateImmutable(slice, old, "addressType");
  },
};
