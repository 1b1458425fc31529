// The client library's error, and the option checks that throw it.
import { messageOf, UsageError } from "../base/usage-error.ts";
import { StatusError } from "../model/status.ts";

/** A code keeps its meaning. Later versions may add others. */
export type KubevouchErrorCode =
  | "invalid-configuration"
  | "unauthenticated"
  | "forbidden"
  | "not-found"
  | "rejected"
  | "unavailable"
  | "token-request-unsupported"
  | "secret-token-missing";

/** Match on `code`, since the message may change. It holds no token, and no `cause` that could. */
export class KubevouchError extends Error {
  override readonly name = "KubevouchError";
  readonly code: KubevouchErrorCode;

  constructor(code: KubevouchErrorCode, message: string) {
    // A proxy or a credential plug-in may quote the request in its complaint.
    super(message.replace(/\beyJ[\w-]*\.[\w.-]+|(?<=\bBearer )\S+/g, "[redacted]"));
    this.code = code;
  }
}

const CODES_BY_STATUS = new Map<number, KubevouchErrorCode>([
  [401, "unauthenticated"],
  [403, "forbidden"],
  [404, "not-found"],
  [400, "rejected"],
  [422, "rejected"],
]);

/** Converts any error to the library's own, with `what` before its message. */
export function wrapError(what: string, thrown: unknown): KubevouchError {
  return new KubevouchError(codeOf(thrown), `${what}: ${messageOf(thrown)}`);
}

function codeOf(thrown: unknown): KubevouchErrorCode {
  if (thrown instanceof KubevouchError) return thrown.code;
  if (thrown instanceof UsageError) return "invalid-configuration";
  return (thrown instanceof StatusError ? CODES_BY_STATUS.get(thrown.code) : undefined) ?? "unavailable";
}

export function failConfiguration(message: string): never {
  throw new KubevouchError("invalid-configuration", message);
}

export function isListOfNames(value: unknown): value is string[] {
  return Array.isArray(value) && value.length > 0 && value.every((each) => typeof each === "string" && each !== "");
}

/** A JavaScript caller is not type-checked, and a misspelt key would be ignored silently. */
export function checkKeys(what: string, value: unknown, known: readonly string[]): void {
  if (typeof value !== "object" || value === null) failConfiguration(`${what} must be an object`);
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined)
    failConfiguration(`${what} cannot have ${JSON.stringify(unknown)}, only ${known.join(", ")}`);
}
