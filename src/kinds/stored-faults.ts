// Lets an object that was stored under laxer rules be updated, and so be finalized, while it gains no new fault.
// Upstream has an option for each rule that it has tightened: k8s.io/kubernetes/pkg/api/pod/util.go.
import { cloneJson } from "../base/json.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import type { StatusCause } from "../model/status.ts";
import type { Strategy } from "../registry/strategy.ts";
import { MAX_CAUSES } from "../registry/write/decode.ts";

/**
 * The kinds of which a released version stored objects that are now refused. A kind belongs here only if its `validate`
 * finds nothing wrong with a valid object that replaces itself, whatever the time and whatever else is stored.
 */
const ONCE_LAXER: ReadonlySet<string> = new Set([
  ..."pods podtemplates replicationcontrollers services endpoints limitranges resourcequotas".split(" "),
  ..."persistentvolumes persistentvolumeclaims storageclasses.storage.k8s.io".split(" "),
  ..."deployments.apps replicasets.apps daemonsets.apps statefulsets.apps jobs.batch cronjobs.batch".split(" "),
  ..."ingresses.networking.k8s.io ingressclasses.networking.k8s.io networkpolicies.networking.k8s.io".split(" "),
  ..."endpointslices.discovery.k8s.io poddisruptionbudgets.policy priorityclasses.scheduling.k8s.io".split(" "),
]);

/** The strategy, with a `validate` that passes over the faults that the stored object has too. */
export function toleratingStoredFaults(id: ResourceId, strategy: Strategy): Strategy {
  const { validate } = strategy;
  if (!validate || !ONCE_LAXER.has(id)) return strategy;
  return {
    ...strategy,
    validate(object, old, subresource, warn, mustBeQuick) {
      const causes = validate(object, old, subresource, warn, mustBeQuick);
      return old ? findNewFaults(causes, () => countFaults(strategy, old, subresource)) : causes;
    },
  };
}

/** The stored object is validated only once the new one has shown a fault. */
async function findNewFaults(
  causes: ReturnType<NonNullable<Strategy["validate"]>>,
  countStored: () => Promise<Map<string, number>>,
): Promise<StatusCause[]> {
  const fresh: StatusCause[] = [];
  let stored: Map<string, number> | undefined;
  for (const cause of await causes) {
    stored ??= await countStored();
    const key = faultKey(cause);
    const left = stored.get(key) ?? 0;
    if (left > 0) stored.set(key, left - 1);
    else if (fresh.push(cause) >= MAX_CAUSES) break;
  }
  return fresh;
}

/**
 * The object is compared with itself, so a forbidden change is never among its faults. Nor is the refusal of a whole
 * subresource, such as a mirror pod's resize, because only `status` is passed on. An update brings today's defaults,
 * which can uncover a fault, so the object is validated both with and without them.
 */
async function countFaults(strategy: Strategy, old: KubeObject, subresource: string): Promise<Map<string, number>> {
  const defaulted = cloneJson(old);
  strategy.defaults?.(defaulted);
  const most = new Map<string, number>();
  for (const object of [old, defaulted]) {
    const counts = new Map<string, number>();
    const causes = await strategy.validate?.(object, object, subresource === "status" ? subresource : "", () => {});
    for (const cause of causes ?? []) {
      const key = faultKey(cause);
      counts.set(key, (counts.get(key) ?? 0) + 1);
    }
    for (const [key, count] of counts) most.set(key, Math.max(count, most.get(key) ?? 0));
  }
  return most;
}

/** A fault stays the same when its item moves in a list. */
function faultKey({ field = "", message }: StatusCause): string {
  return `${field.replace(/\[\d+\]/g, "[]")} ${message}`;
}
