// What the caller is told of a rule that did not pass.
import { type Bindings, type Budget, CelCostError, CelError } from "../../cel/index.ts";
import { forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { usableMessage } from "../../model/computed-message.ts";
import type { StatusCause } from "../../model/status.ts";
import type { OpenApiSchema, SchemaRule } from "../../model/types/crd.ts";
import { NO_FIELD } from "../schema/value-validation.ts";
import type { CompiledRule } from "./compilation.ts";
import { resolveFieldPath } from "./field-path.ts";

/** The rule was false. */
export function failedRuleCause(
  rule: CompiledRule,
  schema: OpenApiSchema,
  at: string,
  bindings: Bindings,
  budget: Budget,
): StatusCause {
  const { reason, fieldPath = "", message, rule: text } = rule.source;
  const below = resolveFieldPath(fieldPath, schema) ?? "";
  const field = (at ? at + below : below.replace(/^\./, "")) || NO_FIELD;
  const why = computedMessage(rule, bindings, budget) ?? (message?.trim() || `failed rule: ${text.trim()}`);
  if (reason === "FieldValueForbidden") return forbiddenField(field, why);
  if (reason === "FieldValueRequired") return required(field, why);
  if (reason === "FieldValueDuplicate") return { reason, field, message: `Duplicate value: ${why}` };
  return invalidValue(field, typeof bindings.self === "object" ? undefined : bindings.self, why);
}

/** The rule had no value. */
export function brokenRuleCause({ rule, message }: SchemaRule, at: string, error: CelError): StatusCause {
  const rest = error instanceof CelCostError ? "; no further rule was run" : "";
  return invalidValue(
    at || NO_FIELD,
    undefined,
    `${error.message} evaluating rule: ${(message || rule).trim()}${rest}`,
  );
}

function computedMessage({ message }: CompiledRule, bindings: Bindings, budget: Budget): string | undefined {
  if (!message || message instanceof Error) return undefined;
  try {
    return usableMessage(message.evaluate(bindings, budget));
  } catch (thrown) {
    if (thrown instanceof CelError && !(thrown instanceof CelCostError)) return undefined;
    throw thrown;
  }
}
