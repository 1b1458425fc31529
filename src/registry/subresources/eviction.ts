import { timestamp } from "../../model/clock.ts";
import { withCondition } from "../../model/conditions.ts";
import { cloneJson } from "../../model/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import { badRequest, notFound, success } from "../../model/status.ts";
import { PODS, type Pod } from "../../model/types/pod.ts";
import type { Registry } from "../call.ts";
import type { CreateHandler } from "../create-handler.ts";
import { deleteAdmitted } from "../delete.ts";
import { checkDeleteOptions, type DeleteOptions, isDryRun } from "../options.ts";
import { admitted, checkPreconditions, OVERTAKEN, untilCommitted } from "../write.ts";
import { spendBudget } from "./disruption-budget.ts";

interface Eviction extends KubeObject {
  deleteOptions?: DeleteOptions;
}

export function evictions(registry: Registry): CreateHandler<Eviction> {
  return {
    create(asked, sent) {
      const call = { ...asked, dryRun: isDryRun(sent.deleteOptions?.dryRun, "DeleteOptions") || asked.dryRun };
      let paidFor: string | undefined;
      return untilCommitted(call, async () => {
        const pod = registry.store.get(PODS, call.namespace, call.name);
        const { metadata, deleteOptions = {} } = await admitted(registry, call, cloneJson(sent), { parent: pod });
        if (metadata.name !== call.name) throw badRequest("the Eviction must have the name of the pod in the URL");
        if (!pod) throw notFound(PODS, call.name);
        checkDeleteOptions(deleteOptions);
        checkPreconditions(call, pod, deleteOptions.preconditions);
        if (paidFor !== pod.metadata.uid && (await spendBudget(registry, call, pod))) paidFor = pod.metadata.uid;
        const deleted = await deleteAdmitted(registry, call, pod, disrupted(pod, registry.clock.now()), deleteOptions);
        return deleted === OVERTAKEN ? deleted : success(undefined, 201);
      });
    },
  };
}

function disrupted(stored: Pod, now: number): Pod {
  const pod = cloneJson(stored);
  const condition = {
    type: "DisruptionTarget",
    status: "True",
    reason: "EvictionByEvictionAPI",
    message: "evicted through the eviction subresource",
    lastProbeTime: null,
  };
  pod.status = { ...pod.status, conditions: withCondition(pod.status?.conditions, condition, timestamp(now)) };
  return pod;
}
