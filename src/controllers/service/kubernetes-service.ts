// Keeps the Service default/kubernetes, through which pods find the API server, and its endpoints.
// Upstream: k8s.io/kubernetes/pkg/controlplane/controller/kubernetesservice.
import { equalJson } from "../../base/json.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { hasReason } from "../../model/status.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import { ENDPOINT_SLICES, ENDPOINTS, SERVICES, type Service } from "../../model/types/service.ts";
import type { ControllerContext } from "../controllers.ts";

export interface ApiServerAddress {
  readonly clusterIp: string;
  /** Where pods reach this server, if anywhere. */
  readonly endpoint: { readonly ip: string; readonly family: string } | undefined;
  /** 0 until the listener has chosen one. */
  readonly port: number;
}

/** Is told the port once the server listens, and resolves when it is published or an attempt has failed. */
export type PublishPort = (port: number) => Promise<void>;

const NAMESPACE = "default";
const NAME = "kubernetes";

export function kubernetesService(context: ControllerContext, address: ApiServerAddress): PublishPort {
  const { store, anyReplica } = context;
  let { port } = address;
  // Only once, so that replicas on different ports do not undo each other's work.
  let isPortChecked = false;
  const service = anyReplica.queue(async () => {
    if (port === 0) return;
    const stored = store.get(SERVICES, NAMESPACE, NAME);
    const wanted = buildService(port);
    const { ports } = wanted.spec;
    if (!stored) await create(context, wanted, address.clusterIp);
    else if (
      !isPortChecked &&
      stored.metadata.labels?.component === "apiserver" &&
      !equalJson(stored.spec.ports, ports)
    )
      await anyReplica.client.update(SERVICES, { ...stored, spec: { ...stored.spec, ports } });
    isPortChecked = true;
  });
  const followOwn = (resource: ResourceId, listener: () => void): void =>
    store.follow(resource, ({ namespace, name }) => {
      if (namespace === NAMESPACE && name === NAME) listener();
    });
  followOwn(SERVICES, () => service.add(NAME));
  store.follow(NAMESPACES, ({ name }) => {
    if (name === NAMESPACE) service.add(NAME);
  });

  // Among replicas the endpoint is the holder of the lease, which is the one that is known to be alive.
  let isListening = false;
  const endpoints = context.queue(async () => {
    if (address.endpoint && isListening) await publishEndpoint(context, address.endpoint, port);
  });
  if (address.endpoint)
    for (const resource of [ENDPOINTS, ENDPOINT_SLICES]) followOwn(resource, () => endpoints.add(NAME));

  return async (chosen) => {
    [port, isListening] = [chosen, true];
    for (const queue of [service, endpoints]) queue.add(NAME);
    await Promise.all([service.finished(NAME), endpoints.finished(NAME)]);
  };
}

function buildService(targetPort: number): Service {
  return {
    metadata: { namespace: NAMESPACE, name: NAME, labels: { component: "apiserver", provider: "kubernetes" } },
    spec: { ports: [{ name: "https", protocol: "TCP", port: 443, targetPort }], ipFamilyPolicy: "SingleStack" },
  };
}

/** If another Service has named the first address, any other is better than none. */
async function create({ store, anyReplica }: ControllerContext, service: Service, clusterIP: string): Promise<void> {
  try {
    await anyReplica.client.create(SERVICES, { ...service, spec: { ...service.spec, clusterIP } });
  } catch (thrown) {
    if (!hasReason(thrown, "Invalid")) throw thrown;
    if (!store.has(SERVICES, NAMESPACE, NAME)) await anyReplica.client.create(SERVICES, service);
  }
}

async function publishEndpoint(
  context: ControllerContext,
  { ip, family }: NonNullable<ApiServerAddress["endpoint"]>,
  port: number,
): Promise<void> {
  const ports = [{ name: "https", protocol: "TCP", port }];
  const subsets = [{ addresses: [{ ip }], ports }];
  await ensure(context, ENDPOINTS, { "endpointslice.kubernetes.io/skip-mirror": "true" }, { subsets });
  const endpoints = [{ addresses: [ip], conditions: { ready: true } }];
  const slice = context.store.get(ENDPOINT_SLICES, NAMESPACE, NAME);
  if (slice && slice.addressType !== family) await context.client.delete(ENDPOINT_SLICES, slice);
  await ensure(
    context,
    ENDPOINT_SLICES,
    { "kubernetes.io/service-name": NAME },
    { addressType: family, endpoints, ports },
  );
}

async function ensure<T extends KubeObject>(
  { store, client }: ControllerContext,
  resource: ResourceId<T>,
  labels: Record<string, string>,
  content: Partial<T>,
): Promise<void> {
  const stored = store.get(resource, NAMESPACE, NAME);
  const { metadata = { namespace: NAMESPACE, name: NAME } } = stored ?? {};
  const wanted = {
    ...stored,
    ...content,
    metadata: { ...metadata, labels: { ...stored?.metadata.labels, ...labels } },
  } as T;
  if (!stored) await client.create(resource, wanted);
  else if (!equalJson(stored, wanted)) await client.update(resource, wanted);
}
