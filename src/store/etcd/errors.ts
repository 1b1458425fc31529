// Classifies etcd's errors, which its client library gives only as text.
// Upstream: k8s.io/apiserver/pkg/storage/etcd3/errors.go.
import { messageOf } from "../../base/usage-error.ts";
import { internalError, StatusError, tooLarge } from "../../model/status.ts";

export function isCompacted(thrown: unknown): boolean {
  return messageOf(thrown).includes("required revision has been compacted");
}

export function isFutureRevision(thrown: unknown): boolean {
  return messageOf(thrown).includes("required revision is a future revision");
}

export function isUnknownLease(thrown: unknown): boolean {
  return messageOf(thrown).includes("requested lease not found");
}

function isTooLarge(thrown: unknown): boolean {
  return /request is too large|message larger than max/.test(messageOf(thrown));
}

function isFull(thrown: unknown): boolean {
  return messageOf(thrown).includes("database space exceeded");
}

/** Whether etcd itself has answered, so that another member would say the same. */
export function isDefiniteError(thrown: unknown): boolean {
  return [isCompacted, isFutureRevision, isUnknownLease, isTooLarge, isFull].some((is) => is(thrown));
}

/** The Status for the client whose write failed. */
export function writeFailure(thrown: unknown): StatusError {
  if (isTooLarge(thrown)) return tooLarge("the object is larger than etcd's --max-request-bytes");
  if (isFull(thrown)) return internalError("etcd has used up its space quota");
  return new StatusError(504, "Timeout", "etcd did not confirm the write, which may or may not have been stored");
}
