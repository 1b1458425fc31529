import type { PodSpec } from "../../../model/types/pod.ts";
import { amountOf } from "../../amount.ts";

export const COMPUTE = ["cpu", "memory"] as const;

export function qosClassOf(spec: PodSpec): string {
  const all = hasPodLevelResources(spec)
    ? [spec.resources]
    : [...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(({ resources }) => resources);
  if (!all.some((each) => each?.requests || each?.limits)) return "BestEffort";
  const pairs = all.flatMap((each) =>
    each?.requests || each?.limits
      ? COMPUTE.map((name) => ({ request: amountOf(each.requests?.[name]), limit: amountOf(each.limits?.[name]) }))
      : { request: 0, limit: 0 },
  );
  if (pairs.every(({ request, limit }) => request <= 0 && limit <= 0)) return "BestEffort";
  return pairs.every(({ request, limit }) => limit > 0 && request === limit) ? "Guaranteed" : "Burstable";
}

export function hasPodLevelResources({ resources }: PodSpec): boolean {
  return COMPUTE.some((name) => resources?.requests?.[name] ?? resources?.limits?.[name]);
}
