// The rules of Ingresses, NetworkPolicies and PodDisruptionBudgets.
import { inDefault, seeCreates, seePatches } from "./support/controllers.mjs";

const NETWORKING = "networking.k8s.io/v1";
const backend = (port = { number: 80 }) => ({ service: { name: "web", port } });
const ingress = (spec) => inDefault(NETWORKING, "Ingress", spec);
const route = (path, pathType) => ingress({ rules: [{ http: { paths: [{ path, pathType, backend: backend() }] } }] });
const policy = (rule) => inDefault(NETWORKING, "NetworkPolicy", { egress: [rule] });
const block = (cidr, ...except) => policy({ to: [{ ipBlock: { cidr, except } }] });
const budget = (spec) => inDefault("policy/v1", "PodDisruptionBudget", spec);
const classed = ingress({ ingressClassName: "a", defaultBackend: backend() });
const OTHER_CLASS = { annotations: { "kubernetes.io/ingress.class": "b" } };

const HOSTS = ["*.example.com", "*", "a.*.com", "192.0.2.1", "A.example.com", "a.com:80"];
const PATHS = ["/a..", "/a/..", "/a//b", "/a%2Fb", "a", ""];

export default async function (t) {
  await seeCreates(t, {
    ...Object.fromEntries(HOSTS.map((host) => [`the host ${host}`, ingress({ rules: [{ host }] })])),
    ...Object.fromEntries(PATHS.map((path) => [`the prefix ${path}`, route(path, "Prefix")])),
    ...Object.fromEntries(PATHS.map((path) => [`the pattern ${path}`, route(path, "ImplementationSpecific")])),
    "no rules": ingress({}),
    "a port by name": ingress({ defaultBackend: backend({ name: "http" }) }),
    "a port by name and number": ingress({ defaultBackend: backend({ name: "http", number: 80 }) }),
    "two classes": { ...classed, metadata: { ...classed.metadata, ...OTHER_CLASS } },
    "a hole in a block": block("10.0.0.0/8", "10.1.0.0/16"),
    "a hole as large as its block": block("10.0.0.0/8", "10.0.0.0/8"),
    "a hole beside its block": block("10.0.0.0/8", "11.1.0.0/16"),
    "a hole of another family": block("::/0", "10.1.0.0/16"),
    "a block with host bits": block("10.0.0.1/8"),
    "a block with a selector": policy({ to: [{ ipBlock: { cidr: "10.0.0.0/8" }, podSelector: {} }] }),
    "an empty peer": policy({ to: [{}] }),
    "a range of ports": policy({ ports: [{ port: 80, endPort: 80 }] }),
    "a range that descends": policy({ ports: [{ port: 80, endPort: 79 }] }),
    "a range from a name": policy({ ports: [{ port: "http", endPort: 80 }] }),
    "a budget of all": budget({ minAvailable: "100%" }),
    "a budget of more than all": budget({ minAvailable: "101%" }),
    "a budget with both bounds": budget({ minAvailable: 0, maxUnavailable: 0 }),
  });
  await seePatches(t, classed, {
    "a second class later": { metadata: OTHER_CLASS },
    "an address": { status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } } },
    "an address as a host": { status: { loadBalancer: { ingress: [{ hostname: "192.0.2.1" }] } } },
  });
}
