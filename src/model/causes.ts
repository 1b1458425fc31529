// The causes of a 422. Clients match on `reason` and `field`, and on the words before the colon.
// Upstream: k8s.io/apimachinery/pkg/util/validation/field/errors.go.
import type { StatusCause } from "./status.ts";

export type Causes = Iterable<StatusCause>;

/** For the small checks that run many times in each write, where a generator would cost more than the check. */
export const NO_CAUSES: readonly StatusCause[] = [];

export function required(field: string, why?: string): StatusCause {
  return { reason: "FieldValueRequired", field, message: why ? `Required value: ${why}` : "Required value" };
}

/** The value is quoted to the caller: pass undefined for one that may be secret. */
export function invalidValue(field: string, value: unknown, why: string): StatusCause {
  const shown = value === undefined ? "" : `${quoteValue(value)}: `;
  return { reason: "FieldValueInvalid", field, message: `Invalid value: ${shown}${why}` };
}

export function immutable(field: string): StatusCause {
  return invalidValue(field, undefined, "field is immutable");
}

export function forbiddenField(field: string, why: string): StatusCause {
  return { reason: "FieldValueForbidden", field, message: `Forbidden: ${why}` };
}

export function notSupported(field: string, value: unknown, supported: readonly string[]): StatusCause {
  const message = `Unsupported value: ${quoteValue(value)}: use one of ${supported.map(quoteValue).join(", ")}`;
  return { reason: "FieldValueNotSupported", field, message };
}

export function duplicate(field: string, value: unknown): StatusCause {
  return { reason: "FieldValueDuplicate", field, message: `Duplicate value: ${quoteValue(value)}` };
}

export function valueNotFound(field: string, value: unknown): StatusCause {
  return { reason: "FieldValueNotFound", field, message: `Not found: ${quoteValue(value)}` };
}

export function tooLong(field: string, maxBytes: number): StatusCause {
  return { reason: "FieldValueTooLong", field, message: `Too long: the limit is ${maxBytes} bytes` };
}

export function tooMany(field: string, why: string): StatusCause {
  return { reason: "FieldValueTooMany", field, message: `Too many: ${why}` };
}

function quoteValue(value: unknown): string {
  const text = JSON.stringify(value ?? "");
  return text.length > 300 ? `${text.slice(0, 300)}…` : text;
}
