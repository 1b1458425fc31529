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

const REFUSALS = new Map<number, KubevouchErrorCode>([
  [401, "unauthenticated"],
  [403, "forbidden"],
  [404, "not-found"],
  [400, "rejected"],
  [422, "rejected"],
]);

/** Whatever was thrown, as the library's own error, after a few words on what failed. */
export function failure(what: string, thrown: unknown): KubevouchError {
  return new KubevouchError(codeOf(thrown), `${what}: ${messageOf(thrown)}`);
}

function codeOf(thrown: unknown): KubevouchErrorCode {
  if (thrown instanceof KubevouchError) return thrown.code;
  if (thrown instanceof UsageError) return "invalid-configuration";
  return (thrown instanceof StatusError ? REFUSALS.get(thrown.code) : undefined) ?? "unavailable";
}
