// Where a test server's admission and conversion webhooks are called: on loopback, or nowhere.
import { isIPv4 } from "node:net";
import type { Hook, RouteHook } from "../admission/plugins/admission-webhooks/hook-index.ts";
import { isJsonObject } from "../base/json.ts";
import { UsageError } from "../base/usage-error.ts";
import type { TestServerOptions } from "./types.ts";

type Route = false | { readonly port: number; readonly ca: string };

export function webhookRouter(webhooks: TestServerOptions["webhooks"] = {}, ownCa: string): RouteHook {
  // Without its conversion webhook an object loses fields, so one that can be called still is.
  if (webhooks === false)
    return (hook) => (hook.converts && isOnLoopback(hook.clientConfig.url ?? "") ? hook : undefined);
  if (!isJsonObject(webhooks)) throw new UsageError('webhooks is false, or such as { "NAMESPACE/SERVICE": 8443 }');
  const routes = new Map(Object.entries(webhooks).map(([key, value]) => [key, routeOf(key, value, ownCa)]));
  return (hook) => {
    const { service, url = "" } = hook.clientConfig;
    const key = service ? `${service.namespace}/${service.name}` : hook.name;
    const route = routes.get(hook.name) ?? routes.get(key);
    if (route !== undefined) return route ? pointedAt(hook, route) : undefined;
    if (!service && isOnLoopback(url)) return hook;
    const advice = `give it webhooks: { ${JSON.stringify(key)}: PORT }, or false in place of the port`;
    return { ...hook, unreachable: `a test server dials only loopback: ${advice}` };
  };
}

function routeOf(key: string, value: unknown, ownCa: string): Route {
  if (value === false) return false;
  const { port, ca } = isJsonObject(value) ? value : { port: value, ca: ownCa };
  const isPort = typeof port === "number" && Number.isInteger(port) && port > 0 && port < 2 ** 16;
  if (isPort && typeof ca === "string" && ca.includes("-----BEGIN CERTIFICATE-----")) return { port, ca };
  throw new UsageError(`webhooks[${JSON.stringify(key)}] must be false, a port, or { port, ca } with a CA in PEM form`);
}

function pointedAt(hook: Hook, { port, ca }: Exclude<Route, false>): Hook {
  const { service, url = "" } = hook.clientConfig;
  const target = new URL(`https://127.0.0.1:${port}`);
  target.pathname = service?.path ?? (URL.canParse(url) ? new URL(url).pathname : "");
  return { ...hook, clientConfig: { url: target.href, caBundle: Buffer.from(ca).toString("base64") } };
}

function isOnLoopback(url: string): boolean {
  const host = URL.canParse(url) ? new URL(url).hostname : "";
  return host === "localhost" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));
}
