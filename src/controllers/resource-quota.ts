// Keeps the status of each ResourceQuota: its limits, and what is used of them.
// Upstream: k8s.io/kubernetes/pkg/controller/resourcequota.
import type { QuotaLedger } from "../admission/plugins/resource-quota/ledger.ts";
import { cloneJson, equivalent, own } from "../base/json.ts";
import { type ResourceList, showQuantity, toQuantity } from "../model/resource-list.ts";
import { hasReason } from "../model/status.ts";
import { CRDS } from "../model/types/crd.ts";
import { RESOURCE_QUOTAS } from "../model/types/resource-policy.ts";
import type { ControllerContext } from "./controllers.ts";

export function resourceQuotaController(context: ControllerContext, ledger: QuotaLedger): void {
  const { store, catalog, clock, client, queue } = context;
  const quotas = queue(async (key, cause) => {
    const [namespace = "", name = ""] = key.split("/");
    const account = ledger.accountsIn(namespace)?.get(name);
    if (!account) return;
    const served = [...account.names.keys()].filter((resource) => catalog.stored(resource)?.type.namespaced);
    for (const resource of served) await ledger.count(namespace, resource);

    const deadline = ledger.nextDeadline(account);
    if (deadline < Infinity) quotas.addAfter(deadline - clock.now(), key);
    const { quota } = account;
    const counted: ResourceList = new Map(served.flatMap((resource) => [...(ledger.usedOf(account, resource) ?? [])]));
    // A name that nothing here counts keeps what another controller has written, and so does an equal amount's spelling.
    const used = Object.keys(quota.spec?.hard ?? {}).flatMap((each) => {
      const [recorded, found] = [own(quota.status?.used, each), counted.get(each)];
      if (recorded !== undefined && (!found || found.billionths === toQuantity(recorded).billionths))
        return [[each, recorded]];
      return found ? [[each, showQuantity(found)]] : [];
    });
    const status = { hard: quota.spec?.hard, used: Object.fromEntries(used) };
    if (equivalent(status, quota.status ?? {})) return;
    await client
      .onBehalfOf(cause)
      .update(RESOURCE_QUOTAS, cloneJson({ ...quota, status }), "status")
      .catch(ignoreConflict);
  });
  ledger.startCounting((namespace, name) => quotas.add(`${namespace}/${name}`));
  store.follow(CRDS, (change) => {
    for (const [namespace, name] of ledger.quotasOn(change.name)) quotas.add(`${namespace}/${name}`);
  });
}

/** The write that came between has queued the quota again. */
function ignoreConflict(thrown: unknown): void {
  if (!hasReason(thrown, "Conflict")) throw thrown;
}
