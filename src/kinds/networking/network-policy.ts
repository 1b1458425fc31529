// The strategy of NetworkPolicies.
// Upstream: k8s.io/kubernetes/pkg/apis/networking/validation/validation.go.
import { cidrContains, parseCidr } from "../../model/addresses.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import { validateLabelSelector } from "../../model/selector-validation.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { givenFields } from "../checks.ts";
import { buildDefaulter, unlessGiven } from "../defaults.ts";
import { all, each, maxItems, oneOf, portNumber, portNumberOrName, struct } from "../rules.ts";

const NO_CIDR = "must be a valid CIDR value, such as 10.9.8.0/24 or 2001:db8::/64";

const TCP_PORT = unlessGiven({ protocol: "TCP" });

const port = struct<{ port?: number | string; endPort?: number }>(
  "networking/v1.NetworkPolicyPort",
  { port: portNumberOrName, endPort: portNumber },
  function* ({ port, endPort }, field) {
    if (endPort !== undefined && (typeof port !== "number" || endPort < port))
      yield invalidValue(`${field}.endPort`, endPort, "needs a numeric `port` that is not greater");
  },
);

const peer = struct(
  "networking/v1.NetworkPolicyPeer",
  { podSelector: validateLabelSelector, namespaceSelector: validateLabelSelector, ipBlock: validateIpBlock },
  function* (peer: { ipBlock?: object }, field) {
    const { length } = givenFields(peer);
    if (length === 0) yield required(field, "must specify a peer");
    if (length > 1 && peer.ipBlock) yield forbiddenField(field, "may not specify both ipBlock and another peer");
  },
);

const policySpec = struct("networking/v1.NetworkPolicySpec", {
  podSelector: validateLabelSelector,
  ingress: each(struct("networking/v1.NetworkPolicyIngressRule", { ports: each(port), from: each(peer) })),
  egress: each(struct("networking/v1.NetworkPolicyEgressRule", { ports: each(port), to: each(peer) })),
  policyTypes: all(maxItems(2), each(oneOf("Ingress", "Egress"))),
});

export const networkPolicyStrategy: Strategy<KubeObject & { spec?: object }> = {
  defaults: buildDefaulter({
    spec: {
      ingress: { ports: TCP_PORT },
      egress: { ports: TCP_PORT },
      policyTypes: ({ egress }) => (egress ? ["Ingress", "Egress"] : ["Ingress"]),
    },
  }),
  validate: ({ spec }) => policySpec(spec ?? {}, "spec"),
};

function* validateIpBlock({ cidr, except = [] }: { cidr?: string; except?: string[] }, field: string): Causes {
  if (!cidr) return yield required(`${field}.cidr`);
  const block = parseCidr(cidr);
  if (!block) return yield invalidValue(`${field}.cidr`, cidr, NO_CIDR);
  for (const [index, text] of except.entries()) {
    const [at, hole] = [`${field}.except[${index}]`, parseCidr(text)];
    if (!hole) yield invalidValue(at, text, NO_CIDR);
    else if (!cidrContains(block, hole) || hole.prefix <= block.prefix)
      yield invalidValue(at, text, "must be a strict subset of `cidr`");
  }
}
