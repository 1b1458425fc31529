// Where a webhook is reached, and as whom.
import type { ServiceReference, WebhookClientConfig } from "../../model/types/admission.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";

/** What to show to the webhook at `HOST:PORT`. */
export type CredentialsFor = (target: string) => Pick<Endpoint, "cert" | "key" | "token">;

/** From `NAMESPACE/NAME` to the `HOST:PORT` that is dialled in place of that service's cluster DNS name. */
export type ServiceAddresses = ReadonlyMap<string, string>;

export interface WebhookEndpoint extends Endpoint {
  /** The Host header. */
  readonly host: string;
}

const HTTPS_PORT = 443;

export function endpointOf(
  { url, service, caBundle }: WebhookClientConfig,
  timeoutSeconds: number,
  serviceAddresses: ServiceAddresses | undefined,
  credentialsFor: CredentialsFor | undefined,
): WebhookEndpoint {
  const named = new URL(service ? serviceUrl(service) : (url ?? ""));
  const override = service && serviceAddresses?.get(`${service.namespace}/${service.name}`);
  return {
    server: `https://${override ?? named.host}${named.pathname}?timeout=${timeoutSeconds}s`,
    host: named.host,
    serverName: service && named.hostname,
    ca: caBundle ? Buffer.from(caBundle, "base64").toString() : undefined,
    ...credentialsFor?.(`${named.hostname}:${named.port || HTTPS_PORT}`),
  };
}

/** The names are encoded, so that none can end the host and turn the call, with its credentials, to another. */
function serviceUrl({ namespace, name, port = HTTPS_PORT, path = "" }: ServiceReference): string {
  return `https://${encodeURIComponent(name)}.${encodeURIComponent(namespace)}.svc:${port}${path}`;
}
