const LONGEST_BYTES = 5 * 1024;

/** The result of a `messageExpression`, unless it is not one line of text or is too long. */
export function usableMessage(result: unknown): string | undefined {
  const text = typeof result === "string" ? result.trim() : "";
  return text && !/[\n\r]/.test(text) && new TextEncoder().encode(text).length <= LONGEST_BYTES ? text : undefined;
}
