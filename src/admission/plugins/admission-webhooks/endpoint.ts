// Resolves a webhook's `clientConfig` to the address to dial and the credentials to present.
// Upstream: k8s.io/apiserver/pkg/util/webhook/client.go.
import { posix } from "node:path";
import type { ServiceReference, WebhookClientConfig } from "../../../model/types/admission.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";

/** Returns the credentials to present to the webhook at `HOST:PORT`. */
export type CredentialsFor = (hostPort: string) => Pick<Endpoint, "cert" | "key" | "token">;

/** From `NAMESPACE/NAME` to the `HOST:PORT` that is dialled in place of that service's cluster DNS name. */
export type ServiceAddresses = ReadonlyMap<string, string>;

export interface WebhookEndpoint extends Endpoint {
  /** The Host header. */
  readonly host: string;
}

const HTTPS_PORT = 443;

export function resolveEndpoint(
  { url, service, caBundle }: WebhookClientConfig,
  timeoutSeconds: number,
  serviceAddresses: ServiceAddresses | undefined,
  credentialsFor: CredentialsFor | undefined,
): WebhookEndpoint {
  const configured = new URL(service ? serviceUrl(service) : (url ?? ""));
  const override = service && serviceAddresses?.get(`${service.namespace}/${service.name}`);
  return {
    server: `https://${override ?? configured.host}${cleanPath(configured.pathname)}?timeout=${timeoutSeconds}s`,
    host: configured.host,
    serverName: service && configured.hostname,
    ca: caBundle ? Buffer.from(caBundle, "base64").toString() : undefined,
    ...credentialsFor?.(`${configured.hostname}:${configured.port || HTTPS_PORT}`),
  };
}

/** As upstream does, drops doubled and final slashes. envtest writes `//validate`, which a Go server only redirects. */
function cleanPath(pathname: string): string {
  return posix.resolve("/", pathname.replace(/%2f/gi, "/"));
}

/** The names are encoded, so that a crafted one cannot redirect the call and its credentials to another host. */
function serviceUrl({ namespace, name, port = HTTPS_PORT, path = "" }: ServiceReference): string {
  return `https://${encodeURIComponent(name)}.${encodeURIComponent(namespace)}.svc:${port}${path}`;
}
