// Checks an eviction against the pod's PodDisruptionBudget. No controller here computes a budget's status.
// Upstream: k8s.io/kubernetes/pkg/registry/core/pod/storage/eviction.go.
import { timestamp } from "../../base/clock.ts";
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import { matchesLabels, requirementsOf } from "../../model/selectors.ts";
import { forbidden, internalError, StatusError } from "../../model/status.ts";
import { isConditionTrue } from "../../model/types/core.ts";
import type { Pod } from "../../model/types/pod.ts";
import { DISRUPTION_BUDGETS, type PodDisruptionBudget } from "../../model/types/policy.ts";
import type { Registry, RequestContext } from "../../registry/request-context.ts";
import { CONFLICT, commit, retryOnConflict } from "../../registry/write/steps.ts";
import { parseKey } from "../../store/encoding.ts";

const UNPROTECTED_PHASES = ["Pending", "Succeeded", "Failed"];
const MAX_DISRUPTED_PODS = 2000;

/** Takes one disruption from the pod's budget, or refuses. Resolves to false if the eviction costs none. */
export async function spendBudget(registry: Registry, ctx: RequestContext, pod: Pod): Promise<boolean> {
  if (pod.metadata.deletionTimestamp || UNPROTECTED_PHASES.includes(pod.status?.phase ?? "")) return false;
  const budgetCtx = { ...ctx, kind: registry.catalog.preferred(DISRUPTION_BUDGETS) };
  return retryOnConflict(ctx, async () => {
    const budget = await findBudget(registry, pod, ctx.caller.quotaKey);
    if (!budget || evictsFreely(budget, pod)) return false;
    return (
      (await commit(registry, budgetCtx, budget, decrementBudget(budget, ctx.name, registry.clock.now()))) || CONFLICT
    );
  });
}

async function findBudget(
  { store }: Registry,
  { metadata: { namespace = "", labels } }: Pod,
  quotaKey: string,
): Promise<PodDisruptionBudget | undefined> {
  let found: PodDisruptionBudget | undefined;
  for (const [key] of store.keysOf(DISRUPTION_BUDGETS, namespace)) {
    if (sliceIsOver()) await nextSlice(quotaKey);
    const budget = store.get(DISRUPTION_BUDGETS, namespace, parseKey(key).name);
    if (!budget?.spec?.selector || !matchesLabels(requirementsOf(budget.spec.selector), labels)) continue;
    if (found)
      throw internalError("this pod has more than one PodDisruptionBudget, and an eviction can honour only one");
    found = budget;
  }
  return found;
}

function evictsFreely(
  { spec, status: { currentHealthy = 0, desiredHealthy = 0 } = {} }: PodDisruptionBudget,
  pod: Pod,
): boolean {
  if (isConditionTrue(pod.status?.conditions, "Ready")) return false;
  return spec?.unhealthyPodEvictionPolicy === "AlwaysAllow" || (desiredHealthy > 0 && currentHealthy >= desiredHealthy);
}

function decrementBudget(budget: PodDisruptionBudget, pod: string, now: number): PodDisruptionBudget {
  const { name = "", generation = 0 } = budget.metadata;
  const { observedGeneration = 0, disruptionsAllowed = 0, disruptedPods = {} } = budget.status ?? {};
  if (observedGeneration < generation)
    throw overBudget(`the status of the disruption budget ${name} is not up to date`, 10);
  if (disruptionsAllowed < 0 || Object.keys(disruptedPods).length > MAX_DISRUPTED_PODS) {
    throw forbidden(
      DISRUPTION_BUDGETS,
      name,
      "its status is negative, or lists too many evictions that nobody has confirmed",
    );
  }
  if (disruptionsAllowed === 0) throw overBudget(`the disruption budget ${name} allows no further disruption now`);
  const status = {
    ...budget.status,
    disruptionsAllowed: disruptionsAllowed - 1,
    disruptedPods: { ...disruptedPods, [pod]: timestamp(now) },
  };
  return { ...budget, metadata: { ...budget.metadata }, status };
}

function overBudget(why: string, retryAfterSeconds?: number): StatusError {
  const details = { causes: [{ reason: "DisruptionBudget", message: why }], retryAfterSeconds };
  return new StatusError(
    429,
    "TooManyRequests",
    `Cannot evict pod as it would violate the pod's disruption budget: ${why}`,
    details,
  );
}
