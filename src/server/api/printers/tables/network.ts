// The Table columns of Services, endpoints and the other networking kinds.
// Upstream: k8s.io/kubernetes/pkg/printers/internalversion/printers.go.
import type { KubeObject } from "../../../../model/objects.ts";
import {
  AGE,
  abridge,
  at,
  column,
  labelsText,
  list,
  NAME,
  NONE,
  selectorCell,
  type Tables,
  text,
  texts,
  UNSET,
  wide,
} from "../cells.ts";

export const NETWORK_TABLES: Tables = {
  services: [
    NAME,
    column("Type", "spec.type", "ClusterIP"),
    column("Cluster-IP", (service) => list(service, "spec.clusterIPs")[0] || text(service, "spec.clusterIP") || NONE),
    column("External-IP", externalAddresses),
    column("Port(s)", (service) => list(service, "spec.ports").map(servicePort).join(",") || NONE),
    AGE,
    ...wide(column("Selector", (service) => labelsText(at(service, "spec.selector")))),
  ],
  endpoints: [NAME, column("Endpoints", endpoints), AGE],
  "endpointslices.discovery.k8s.io": [
    NAME,
    column("AddressType", "addressType"),
    column(
      "Ports",
      (slice) => abridge(list(slice, "ports").map((each) => text(each, "port") || text(each, "name") || "*")) || UNSET,
    ),
    column(
      "Endpoints",
      (slice) => abridge(list(slice, "endpoints").flatMap((each) => list(each, "addresses"))) || UNSET,
    ),
    AGE,
  ],
  "ingresses.networking.k8s.io": [
    NAME,
    column("Class", "spec.ingressClassName", NONE),
    column("Hosts", (ingress) => abridge(texts(ingress, "spec.rules", "host").filter(Boolean)) || "*"),
    column("Address", (ingress) => balancerAddresses(ingress).join(",")),
    column("Ports", (ingress) => (list(ingress, "spec.tls").length > 0 ? "80, 443" : "80")),
    AGE,
  ],
  "ingressclasses.networking.k8s.io": [
    NAME,
    column("Controller", "spec.controller"),
    column("Parameters", classParameters),
    AGE,
  ],
  "networkpolicies.networking.k8s.io": [
    NAME,
    column("Pod-Selector", (policy) => selectorCell(at(policy, "spec.podSelector"))),
    AGE,
  ],
  "servicecidrs.networking.k8s.io": [NAME, column("CIDRs", (range) => list(range, "spec.cidrs").join(",")), AGE],
};

function externalAddresses(service: KubeObject): string {
  const [type, external] = [text(service, "spec.type"), list(service, "spec.externalIPs")];
  if (type === "ExternalName") return text(service, "spec.externalName");
  if (type === "LoadBalancer") return [...balancerAddresses(service), ...external].join(",") || "<pending>";
  return external.join(",") || NONE;
}

function balancerAddresses(object: KubeObject): string[] {
  const addresses = list(object, "status.loadBalancer.ingress").map(
    (each) => text(each, "ip") || text(each, "hostname"),
  );
  return [...new Set(addresses.filter(Boolean))].sort();
}

function servicePort(port: unknown): string {
  const nodePort = text(port, "nodePort");
  return `${text(port, "port")}${nodePort && `:${nodePort}`}/${text(port, "protocol") || "TCP"}`;
}

/** Every address with every port. Only the first pairs are made, since there can be millions. */
function endpoints(object: KubeObject): string {
  const subsets = list(object, "subsets").map((subset) => {
    const ports = texts(subset, "ports", "port");
    return { addresses: texts(subset, "addresses", "ip"), ports: ports.length > 0 ? ports : [""] };
  });
  if (subsets.length === 0) return NONE;
  const first = subsets.flatMap(({ addresses, ports }) =>
    ports.slice(0, 3).flatMap((port) => addresses.slice(0, 3).map((ip) => hostAndPort(ip, port))),
  );
  return abridge(
    first,
    subsets.reduce((sum, { addresses, ports }) => sum + addresses.length * ports.length, 0),
  );
}

function hostAndPort(ip: string, port: string): string {
  if (!port) return ip;
  return ip.includes(":") ? `[${ip}]:${port}` : `${ip}:${port}`;
}

function classParameters(ingressClass: KubeObject): string {
  const [kind, group, name] = ["kind", "apiGroup", "name"].map((field) =>
    text(ingressClass, `spec.parameters.${field}`),
  );
  return kind ? `${kind}${group && `.${group}`}/${name}` : NONE;
}
