// What a write to a pod's status may hold.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { parseIp } from "../../../model/addresses.ts";
import { type Causes, forbiddenField, invalidValue } from "../../../model/causes.ts";
import { dnsSubdomain, qualifiedName } from "../../../model/names.ts";
import type { Pod } from "../../../model/types/pod.ts";
import { nameCause } from "../../../registry/metadata.ts";
import { validateImmutable, validateUniqueName } from "../../checks.ts";
import { nonNegative } from "../../rules.ts";

type Status = NonNullable<Pod["status"]>;

export function* validatePodStatus(pod: Pod, old: Pod | undefined): Causes {
  const { status = {} } = pod;
  yield* validateImmutable(pod, old, "status.qosClass");
  if (status.nominatedNodeName) yield* nameCause("status.nominatedNodeName", status.nominatedNodeName, dnsSubdomain);
  yield* nonNegative(status.observedGeneration ?? 0, "status.observedGeneration");
  for (const [index, { type = "", observedGeneration = 0 }] of (status.conditions ?? []).entries()) {
    yield* nameCause(`status.conditions[${index}].type`, type, qualifiedName);
    yield* nonNegative(observedGeneration, `status.conditions[${index}].observedGeneration`);
  }
  yield* validateAddresses(status);
  yield* validateClaimStatuses(pod);
  if (old) yield* validateTerminatedStay(status, old);
}

/** Older kubelets write only `podIP`, so it wins where the two fields disagree. */
export function alignPodIps(status: Status): void {
  const first = status.podIPs?.[0]?.ip;
  if (!status.podIP) status.podIP = first;
  else if (status.podIP !== first) status.podIPs = [{ ip: status.podIP }];
}

function* validateAddresses(status: Status): Causes {
  for (const list of ["podIPs", "hostIPs"] as const) {
    const families = new Set<unknown>();
    for (const [index, { ip = "" }] of (status[list] ?? []).entries()) {
      const [at, family] = [`status.${list}[${index}]`, parseIp(ip)?.family];
      if (!family) yield invalidValue(at, ip, "must be an IP address");
      else if (families.has(family)) yield invalidValue(at, ip, "only one address of each family can be given");
      families.add(family);
    }
  }
  const { hostIP, hostIPs } = status;
  if (hostIPs?.[0] && hostIPs[0].ip !== hostIP)
    yield invalidValue("status.hostIPs[0].ip", hostIPs[0].ip, "must be equal to `hostIP`");
}

/** These names become edges of the node graph. */
function* validateClaimStatuses({ spec, status }: Pod): Causes {
  const [claims, seen] = [new Set(spec?.resourceClaims?.map(({ name }) => name)), new Set<string>()];
  for (const [index, { name, resourceClaimName }] of (status?.resourceClaimStatuses ?? []).entries()) {
    const at = `status.resourceClaimStatuses[${index}]`;
    yield* validateUniqueName(`${at}.name`, name, seen);
    if (!claims.has(name)) yield invalidValue(`${at}.name`, name, "must name an entry of spec.resourceClaims");
    if (resourceClaimName !== undefined) yield* nameCause(`${at}.resourceClaimName`, resourceClaimName, dnsSubdomain);
  }
}

/** A container that has ended and will not be restarted cannot be reported as anything else. */
function* validateTerminatedStay(status: Status, { spec = {}, status: old = {} }: Pod): Causes {
  const sidecars = new Set(
    spec.initContainers?.filter((init) => init.restartPolicy === "Always").map(({ name }) => name),
  );
  for (const list of ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"] as const) {
    const policy = list === "ephemeralContainerStatuses" ? "Never" : spec.restartPolicy;
    if (policy === "Always") continue;
    const ended = new Set<string | undefined>();
    for (const { name, state } of old[list] ?? []) {
      const restarts = sidecars.has(name) || (policy === "OnFailure" && state?.terminated?.exitCode !== 0);
      if (state?.terminated && !restarts) ended.add(name);
    }
    for (const [index, { name, state }] of (status[list] ?? []).entries()) {
      if (ended.has(name) && !state?.terminated)
        yield forbiddenField(`status.${list}[${index}].state`, "a container that will not restart stays terminated");
    }
  }
}
