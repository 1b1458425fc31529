// Keeps the allocation of cluster IPs and node ports from refusing the Services among the manifests at start.
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { isOutsideDefaultRange } from "../../kinds/core/service/ranges.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { Manifest } from "../../sources/manifests/objects.ts";

/** Undefined for any other kind. Nothing in it has been decoded yet. */
function serviceSpecOf({ apiVersion, kind, spec }: KubeObject & { spec?: unknown }): JsonObject | undefined {
  return apiVersion === "v1" && kind === "Service" && isJsonObject(spec) ? spec : undefined;
}

/** Otherwise a Service could now and then be given the address or port that a later one names. */
export function namedValuesFirst(manifests: readonly Manifest[]): Manifest[] {
  const rank = ({ object }: Manifest): number => {
    const { clusterIP, clusterIPs, healthCheckNodePort, ports } = serviceSpecOf(object) ?? {};
    if (healthCheckNodePort || [ports].flat().some((port) => isJsonObject(port) && port.nodePort)) return 0;
    return clusterIP || clusterIPs ? 1 : 2;
  };
  return manifests.toSorted((a, b) => rank(a) - rank(b));
}

/** A Service that was written for another cluster's ranges must not stop a server that was told of no range. */
export function withoutForeignIps(object: KubeObject, warn: (message: string) => void): KubeObject {
  const { clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy, ...rest } = serviceSpecOf(object) ?? {};
  const ips = [clusterIP, clusterIPs].flat();
  const isHeadless = ips.includes("None");
  // A headless Service without a selector may have any family.
  const needsIpv6 =
    (!isHeadless || rest.selector) && (ipFamilyPolicy === "RequireDualStack" || [ipFamilies].flat().includes("IPv6"));
  if (!needsIpv6 && !ips.some(isOutsideDefaultRange)) return object;
  warn(
    "a Service's cluster IPs and families are passed over: give --service-cluster-ip-range the ranges that it needs",
  );
  return { ...object, spec: isHeadless ? { ...rest, clusterIP: "None" } : rest } as KubeObject;
}
