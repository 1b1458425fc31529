// The strategies of Ingresses and IngressClasses.
// Upstream: k8s.io/kubernetes/pkg/apis/networking/validation/validation.go.
import { own } from "../../base/json.ts";
import { parseIp } from "../../model/addresses.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  domainPrefixedPath,
  type NameRule,
  pathSegment,
  portName,
} from "../../model/names.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { specOrStatus } from "../apps/pod-controller.ts";
import { validateImmutable } from "../checks.ts";
import { buildDefaulter, unlessGiven } from "../defaults.ts";
import { each, exactlyOne, format, ipAddress, needed, oneOf, portNumber, struct, unchecked } from "../rules.ts";

interface IngressSpec {
  ingressClassName?: string;
  defaultBackend?: object;
  rules?: object[];
}

interface Ingress extends KubeObject {
  spec?: IngressSpec;
  status?: { loadBalancer?: { ingress?: object[] } };
}

const CLASS_ANNOTATION = "kubernetes.io/ingress.class";
/** What a proxy might resolve before it matches, so that the rule would not mean what it says. */
const AMBIGUOUS_PATH = /\/\/|\/\.\.?(?:\/|$)|%2f/i;

const hostOrWildcard: NameRule = (host) =>
  dnsSubdomain(host.replace(/^\*\./, "a.")) && "must be a DNS name in lower case, which may start with '*.'";

const notAnAddress: NameRule = (host) => parseIp(host) && "must be a DNS name, not an IP address";

const REFERENCE = { apiGroup: format(dnsSubdomain), kind: format(pathSegment), name: format(pathSegment) };

const servicePort = struct(
  "networking/v1.ServiceBackendPort",
  { name: format(portName), number: portNumber },
  exactlyOne("name or number", "name", "number"),
);

const backend = struct(
  "networking/v1.IngressBackend",
  {
    service: struct("networking/v1.IngressServiceBackend", { name: format(dns1035Label), port: needed(servicePort) }),
    resource: struct("core/v1.TypedLocalObjectReference", REFERENCE),
  },
  exactlyOne("service or resource", "service", "resource"),
);

const httpPath = struct("networking/v1.HTTPIngressPath", { backend }, validatePath);

const ingressSpec = struct<IngressSpec>(
  "networking/v1.IngressSpec",
  {
    ingressClassName: format(dnsSubdomain),
    defaultBackend: backend,
    tls: each(
      struct("networking/v1.IngressTLS", { hosts: each(format(hostOrWildcard)), secretName: format(dnsSubdomain) }),
    ),
    rules: each(
      struct("networking/v1.IngressRule", {
        host: format((host) => notAnAddress(host) ?? hostOrWildcard(host)),
        http: struct("networking/v1.HTTPIngressRuleValue", { paths: each(httpPath) }),
      }),
    ),
  },
  function* ({ defaultBackend, rules }, field) {
    if (!defaultBackend && !rules?.length)
      yield invalidValue(field, undefined, "either `defaultBackend` or `rules` must be specified");
  },
);

const loadBalancerAddresses = each(
  struct("networking/v1.IngressLoadBalancerIngress", {
    ip: ipAddress,
    hostname: format((host) => notAnAddress(host) ?? dnsSubdomain(host)),
    ports: unchecked,
  }),
);

export const ingressStrategy: Strategy<Ingress> = {
  validate: specOrStatus<Ingress>(validateIngress, ({ status }) =>
    loadBalancerAddresses(status?.loadBalancer?.ingress ?? [], "status.loadBalancer.ingress"),
  ),
};

/** Controllers add the annotation to Ingresses that exist, so only a new one must agree with it. */
function* validateIngress({ metadata, spec = {} }: Ingress, old: Ingress | undefined): Causes {
  yield* ingressSpec(spec, "spec");
  const annotated = own(metadata.annotations, CLASS_ANNOTATION);
  if (!old && annotated !== undefined && annotated !== (spec.ingressClassName ?? annotated))
    yield invalidValue(
      `annotations.${CLASS_ANNOTATION}`,
      annotated,
      "must match `ingressClassName` when both are specified",
    );
}

function* validatePath({ path = "", pathType }: { path?: string; pathType?: string }, field: string): Causes {
  const isLiteral = pathType === "Exact" || pathType === "Prefix";
  if ((isLiteral || path) && !path.startsWith("/"))
    yield invalidValue(`${field}.path`, path, "must be an absolute path");
  const [ambiguous] = (isLiteral && AMBIGUOUS_PATH.exec(path)) || [];
  if (ambiguous) yield invalidValue(`${field}.path`, path, `must not contain '${ambiguous}'`);
}

const classParameters = struct<{ scope?: string; namespace?: string }>(
  "networking/v1.IngressClassParametersReference",
  { ...REFERENCE, scope: oneOf("Cluster", "Namespace"), namespace: format(dnsLabel) },
  function* ({ scope, namespace }, field) {
    if (scope === "Namespace" && namespace === undefined)
      yield required(`${field}.namespace`, "the scope is Namespace");
    if (scope === "Cluster" && namespace !== undefined)
      yield forbiddenField(`${field}.namespace`, "the scope is Cluster");
  },
);

const classSpec = struct("networking/v1.IngressClassSpec", {
  controller: needed(format(domainPrefixedPath(250))),
  parameters: classParameters,
});

export const ingressClassStrategy: Strategy<KubeObject & { spec?: object }> = {
  defaults: buildDefaulter({ spec: { parameters: unlessGiven({ scope: "Cluster" }) } }),
  *validate(ingressClass, old): Causes {
    yield* classSpec(ingressClass.spec ?? {}, "spec");
    yield* validateImmutable(ingressClass, old, "spec.controller");
  },
};
