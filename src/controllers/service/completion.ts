// Completes the Services that an earlier release stored without IP families, cluster IPs and node ports.
// kube-controller-manager panics on one that has no family.
import { equalJson } from "../../base/json.ts";
import { isIncomplete } from "../../kinds/core/service/allocator.ts";
import { prepareService } from "../../kinds/core/service/prepare.ts";
import { defaultService } from "../../kinds/core/service/service.ts";
import { SERVICES, type Service } from "../../model/types/service.ts";
import type { Registry } from "../../registry/request-context.ts";
import type { Allocator } from "../../registry/strategy.ts";
import { commitAllocation } from "../../registry/write/allocation.ts";
import { keyOf, parseKey } from "../../store/encoding.ts";
import type { ControllerContext } from "../controllers.ts";

/**
 * It writes to the store itself, since neither validation nor admission may keep a Service incomplete. It needs no
 * lease, because the leader may be a replica of that release.
 */
export function serviceCompletion(
  { store, log, anyReplica }: ControllerContext,
  registry: Registry,
  allocate: Allocator<Service>,
): void {
  const services = anyReplica.queue(async (key, quotaKey) => {
    const where = parseKey(key);
    const { namespace, name } = where;
    const [old, prepared] = [store.get(SERVICES, namespace, name), store.get(SERVICES, namespace, name)];
    if (!old || !prepared) return;
    defaultService(prepared);
    // The usual default, SingleStack, would drop a second address.
    if (old.spec.clusterIPs?.[1] ?? old.spec.ipFamilies?.[1]) prepared.spec.ipFamilyPolicy ??= "PreferDualStack";
    prepareService(prepared, old);
    const warn = (problem: string): void => log.warn("a Service stays incomplete", { namespace, name, problem });
    const allocation = allocate({ ...old, spec: prepared.spec }, old, { dryRun: false, warn });
    if (equalJson(allocation.object.spec, old.spec)) return allocation.end();
    const expected = Number(old.metadata.resourceVersion);
    const commit = async (): Promise<boolean> =>
      allocation.isStillFree() &&
      (await store.commit(where, expected, allocation.object, quotaKey, true)) !== undefined;
    const stored = commitAllocation(registry, { where, expected, quotaKey }, allocation, commit);
    if (!(await stored.finally(() => allocation.end()))) services.add(key);
  });
  store.follow(SERVICES, ({ namespace, name, after }) => {
    if (after && isIncomplete(after.spec)) services.add(keyOf(SERVICES, namespace, name));
  });
}
