import type { Condition } from "./types/core.ts";

/** Returns the list with this condition set. `lastTransitionTime` changes only if the status does. */
export function withCondition(
  conditions: readonly Condition[] | null | undefined,
  condition: Condition,
  now: string,
): Condition[] {
  const old = conditions?.find(({ type }) => type === condition.type);
  const unchangedSince = old?.status === condition.status ? old?.lastTransitionTime : undefined;
  const next = { ...condition, lastTransitionTime: unchangedSince ?? now };
  return old && conditions ? conditions.map((each) => (each === old ? next : each)) : [...(conditions ?? []), next];
}

export function isTrue(conditions: readonly Condition[] | null | undefined, type: string): boolean {
  return conditions?.some((condition) => condition.type === type && condition.status === "True") ?? false;
}
