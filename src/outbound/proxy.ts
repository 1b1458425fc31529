// Which proxy a request goes through, and the agent that takes it there. The agents load only when one is needed.
// Upstream: golang.org/x/net/http/httpproxy/proxy.go.
import type { Agent } from "node:http";
import { BlockList, isIP } from "node:net";
import { domainToASCII } from "node:url";
import type { Endpoint } from "./endpoint.ts";
import { systemTrust } from "./trust.ts";

const PROXY_PROTOCOLS = ["http:", "https:", "socks5:", "socks5h:"];

/** The endpoint's own proxy, else the environment's. No error quotes a proxy's URL, which may hold a password. */
export function findProxy({ server, proxyUrl }: Endpoint, env: NodeJS.ProcessEnv = process.env): URL | undefined {
  if (proxyUrl) return requireProxyUrl(proxyUrl, "proxy-url");
  const url = new URL(server);
  const variable = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const given = (env[variable] || env[variable.toLowerCase()])?.trim();
  if (!given || isLoopback(url)) return undefined;
  const exemptions = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",");
  if (exemptions.some((entry) => isExempt(url, entry.trim()))) return undefined;
  return requireProxyUrl(given.includes("://") ? given : `http://${given}`, variable);
}

export function parseProxyUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.hostname && PROXY_PROTOCOLS.includes(url.protocol) ? url : undefined;
}

function requireProxyUrl(text: string, source: string): URL {
  const url = parseProxyUrl(text);
  if (!url) throw new Error(`${source} must be an http://, https:// or socks5:// URL`);
  return url;
}

/** Without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

/** It goes by the URL alone, since whoever owns another name can point it anywhere. */
export function isLoopback(url: URL): boolean {
  const host = hostOf(url);
  return host === "localhost" || isInSubnet(host, "127.0.0.0", 8) || isInSubnet(host, "::1");
}

/** An entry of NO_PROXY is `*`, a subnet, or an address or a domain with an optional port. A malformed one exempts nothing. */
function isExempt(url: URL, entry: string): boolean {
  if (entry === "*") return true;
  const host = hostOf(url);
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInSubnet(host, network, Number(bits));
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d*)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const name = bracketed ?? plain ?? entry;
  if (isIP(name) || isIP(host)) return isInSubnet(host, name);
  const domain = domainToASCII(name.replace(/^\*?\./, ""));
  // A leading dot leaves the domain itself out.
  return domain !== "" && (host.endsWith(`.${domain}`) || (host === domain && !/^\*?\./.test(name)));
}

/** False for anything but addresses. Without `bits`, the subnet is the one address. */
function isInSubnet(address: string, network: string, bits?: number): boolean {
  const width = isIP(network) === 4 ? 32 : 128;
  if (!isIP(address) || !isIP(network) || (bits ?? width) > width) return false;
  // BlockList would find every IPv4 address in a wide IPv6 subnet.
  if (isIP(address) === 4 && width === 128 && (bits ?? width) < 96) return false;
  const family = (ip: string): "ipv4" | "ipv6" => (isIP(ip) === 4 ? "ipv4" : "ipv6");
  const subnet = new BlockList();
  subnet.addSubnet(network, bits ?? width, family(network));
  return subnet.check(address, family(address));
}

/** An agent for one request, whose signal also ends the connection to an HTTP proxy that does not answer. */
export async function createProxyAgent(proxy: URL, endpoint: Endpoint, signal: AbortSignal): Promise<Agent> {
  if (proxy.protocol.startsWith("socks")) {
    const { SocksProxyAgent } = await import("socks-proxy-agent");
    // Go leaves the look-up of the server's name to the proxy.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"));
  }
  // kubectl verifies an https proxy as it does the server. The system's roots count too, as they do for curl.
  const tls = proxy.protocol === "https:" && {
    secureContext: systemTrust(endpoint),
    rejectUnauthorized: !(endpoint.unsafeUnverified && endpoint.server.startsWith("https:")),
  };
  if (endpoint.server.startsWith("http:"))
    return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, { ...tls, signal });
  return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, { ...tls, signal });
}
