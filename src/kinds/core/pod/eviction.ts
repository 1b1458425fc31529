// A pod's eviction subresource: a delete that a PodDisruptionBudget can refuse.
// Upstream: k8s.io/kubernetes/pkg/registry/core/pod/storage/eviction.go.
import { timestamp } from "../../../base/clock.ts";
import { cloneJson } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { badRequest, notFound, success } from "../../../model/status.ts";
import { withCondition } from "../../../model/types/core.ts";
import { PODS, type Pod } from "../../../model/types/pod.ts";
import { admitUnstored } from "../../../registry/admission.ts";
import { checkDeleteOptions, type DeleteOptions, isDryRun } from "../../../registry/options.ts";
import type { CreateHandler, Registry } from "../../../registry/request-context.ts";
import { deleteAdmitted } from "../../../registry/verbs/delete.ts";
import { LazyObject } from "../../../registry/write/lazy.ts";
import { CONFLICT, checkPreconditions, withStored } from "../../../registry/write/steps.ts";
import { spendBudget } from "../../policy/disruption-budget.ts";

interface Eviction extends KubeObject {
  deleteOptions?: DeleteOptions;
}

export function evictions(registry: Registry): CreateHandler<Eviction> {
  return {
    create(asked, sent) {
      const ctx = { ...asked, dryRun: isDryRun(sent.deleteOptions?.dryRun, "DeleteOptions") || asked.dryRun };
      let budgetSpentOn: string | undefined;
      return withStored(registry, ctx, ctx.name, async (stored) => {
        const pod = stored?.value as Pod | undefined;
        const { metadata, deleteOptions = {} } = await admitUnstored(registry, ctx, cloneJson(sent), { parent: pod });
        if (metadata.name !== ctx.name) throw badRequest("the Eviction must have the name of the pod in the URL");
        if (!stored || !pod) throw notFound(PODS, ctx.name);
        checkDeleteOptions(deleteOptions);
        checkPreconditions(ctx, pod, deleteOptions.preconditions);
        if (budgetSpentOn !== pod.metadata.uid && (await spendBudget(registry, ctx, pod)))
          budgetSpentOn = pod.metadata.uid;
        const disrupted = LazyObject.of(markDisrupted(pod, registry.clock.now()), stored.weight);
        const deleted = await deleteAdmitted(registry, ctx, stored, deleteOptions, disrupted);
        return deleted === CONFLICT ? deleted : success(undefined, 201);
      });
    },
  };
}

function markDisrupted(stored: Pod, now: number): Pod {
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
