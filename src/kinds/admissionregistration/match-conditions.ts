import type { Variables } from "../../admission/expressions.ts";
import { invalidValue, required } from "../../model/causes.ts";
import { qualifiedName } from "../../model/names.ts";
import type { StatusCause } from "../../model/status.ts";
import type { MatchCondition } from "../../model/types/admission.ts";
import { uniqueName } from "../checks.ts";

const MOST_CONDITIONS = 64;

/** Checks the match conditions of a webhook, or with its own `variables` of a policy. Only a condition loads CEL. */
export async function conditionCauses(
  conditions: readonly MatchCondition[] | undefined,
  field: string,
  variables?: Variables,
): Promise<StatusCause[]> {
  if (!conditions?.length) return [];
  if (conditions.length > MOST_CONDITIONS)
    return [{ reason: "FieldValueTooMany", field, message: `Too many: the limit is ${MOST_CONDITIONS} conditions` }];
  const { conditionProblem } = await import("../../admission/conditions.ts");
  const expressionCauses = (condition: MatchCondition, at: string): StatusCause[] => {
    if (!condition.expression.trim()) return [required(at)];
    const problem = conditionProblem(condition, variables);
    return problem ? [invalidValue(at, condition.expression, problem)] : [];
  };
  const names = new Set<string>();
  return conditions.flatMap((condition, i) => [
    ...expressionCauses(condition, `${field}[${i}].expression`),
    ...uniqueName(`${field}[${i}].name`, condition.name, names, qualifiedName),
  ]);
}
