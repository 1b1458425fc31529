// The limits on what a `messageExpression` returns, in admission policies and CRD validation rules.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/policy/validating/validator.go.

const MAX_MESSAGE_BYTES = 5 * 1024;

/** The result of a `messageExpression`, unless it is not one line of text or is too long. */
export function usableMessage(result: unknown): string | undefined {
  const text = typeof result === "string" ? result.trim() : "";
  return text && !/[\n\r]/.test(text) && new TextEncoder().encode(text).length <= MAX_MESSAGE_BYTES ? text : undefined;
}
