// Sets up what the API server itself does for Services, whichever controllers are on.
// Upstream: k8s.io/kubernetes/pkg/controlplane/instance.go.
import { admissionChain } from "../../admission/chain.ts";
import type { Controllers } from "../../controllers/controllers.ts";
import { serviceCompletion } from "../../controllers/service/completion.ts";
import {
  type ApiServerAddress,
  kubernetesService,
  type PublishPort,
} from "../../controllers/service/kubernetes-service.ts";
import { reachableIp } from "../../kinds/core/endpoints.ts";
import { firstServiceIp } from "../../kinds/core/service/ranges.ts";
import { parseIp } from "../../model/addresses.ts";
import type { Service } from "../../model/types/service.ts";
import { LocalClient, type LocalIdentity } from "../../registry/local-client.ts";
import type { Registry } from "../../registry/request-context.ts";
import type { Allocator } from "../../registry/strategy.ts";
import type { ServerDeps } from "./server-deps.ts";

interface Parts {
  readonly controllers: Controllers;
  /** The server's own. */
  readonly identity: LocalIdentity;
  readonly registry: Registry;
  readonly allocateService: Allocator<Service>;
}

export function setUpServices(
  deps: ServerDeps,
  { controllers, identity, registry, allocateService }: Parts,
): PublishPort {
  // A webhook's pod may need default/kubernetes in order to start, so no admission stands in the way of that Service.
  const client = new LocalClient({ ...registry, admission: admissionChain([]) }, identity);
  const context = controllers.contextWith(client, "services");
  serviceCompletion(context, registry, allocateService);
  const clusterIp = firstServiceIp(deps.options);
  return kubernetesService(context, {
    clusterIp,
    endpoint: findEndpoint(deps, clusterIp),
    port: deps.options.securePort,
  });
}

function findEndpoint({ options, log }: ServerDeps, clusterIp: string): ApiServerAddress["endpoint"] {
  const ip = options.advertiseAddress ?? options.bindAddress;
  const family = parseIp(clusterIp)?.family;
  const problem = reachableIp(ip) ?? (parseIp(ip)?.family === family ? undefined : `must be ${family}`);
  if (family && !problem) return { ip, family };
  if (options.advertiseAddress)
    log.warn(`the Service default/kubernetes gets no endpoints: for that, --advertise-address ${problem}`);
  return undefined;
}
