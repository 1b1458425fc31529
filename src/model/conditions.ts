import type { Condition } from "./types/core.ts";

/** The list with this condition in place of the one of its type. Its time of transition moves only if its status does. */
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
