import { StatusError } from "../../model/status.ts";

/** Kubernetes' clients wait for as long as `Retry-After` says, and send the request again. */
export function tooBusy(cause: string): StatusError {
  return new StatusError(429, "TooManyRequests", `${cause}: try again later`, { retryAfterSeconds: 1 });
}
