// Validates a Service's cluster IPs and IP families against each other, and against what they were.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { parseIp } from "../../../model/addresses.ts";
import { type Causes, duplicate, invalidValue, required } from "../../../model/causes.ts";
import { isHeadless, type ServiceSpec } from "../../../model/types/service.ts";
import { validateEnum } from "../../checks.ts";
import { ipAddress } from "../../rules.ts";

const POLICY = "spec.ipFamilyPolicy";
const LISTS = ["clusterIPs", "ipFamilies"] as const;

export function* validateClusterIps(spec: ServiceSpec): Causes {
  const { clusterIP, clusterIPs = [], ipFamilies = [], ipFamilyPolicy } = spec;
  if (clusterIP && clusterIPs.length === 0) yield required("spec.clusterIPs");
  else if (clusterIP !== clusterIPs[0]) yield invalidValue("spec.clusterIPs", clusterIPs, "must start with clusterIP");
  for (const [index, family] of ipFamilies.entries()) {
    yield* validateEnum(`spec.ipFamilies[${index}]`, family, ["IPv4", "IPv6"]);
    if (index > 0 && family === ipFamilies[0]) yield duplicate(`spec.ipFamilies[${index}]`, family);
  }
  for (const list of LISTS) {
    const { length } = spec[list] ?? [];
    if (length > 2) yield invalidValue(`spec.${list}`, undefined, "may only hold up to 2 values");
    else if (length === 2 && ipFamilyPolicy === "SingleStack")
      yield invalidValue(POLICY, ipFamilyPolicy, `must be RequireDualStack or PreferDualStack for two ${list}`);
  }
  if (isHeadless(spec)) {
    if (clusterIPs.length > 1) yield invalidValue("spec.clusterIPs", clusterIPs, "'None' must be the only value");
    return;
  }
  for (const [index, text] of clusterIPs.entries()) {
    const [field, wanted, found] = [`spec.clusterIPs[${index}]`, ipFamilies[index], parseIp(text)?.family];
    yield* ipAddress(text, field);
    if (wanted && found && wanted !== found) yield invalidValue(field, text, `must be ${wanted}, as ipFamilies says`);
  }
}

/** A second address and family can be added, or given up with the policy SingleStack. None can be replaced. */
export function* validateClusterIpsUpdate(spec: ServiceSpec, old: ServiceSpec): Causes {
  for (const list of LISTS) {
    const [now, before] = [spec[list] ?? [], old[list] ?? []];
    if (now.length > 0 && now.length < before.length && spec.ipFamilyPolicy !== "SingleStack")
      yield invalidValue(POLICY, spec.ipFamilyPolicy, `must be SingleStack to release the second of ${list}`);
    if (isHeadless(spec) && isHeadless(old)) continue;
    for (const [index, value] of now.slice(0, before.length).entries())
      if (value !== before[index]) yield invalidValue(`spec.${list}[${index}]`, now, "may not change once set");
  }
}
