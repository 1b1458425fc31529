// Classifies etcd's errors by their gRPC status.
// Upstream: k8s.io/apiserver/pkg/storage/etcd3/errors.go, and etcd's api/v3rpc/rpctypes/error.go.
import { type ServiceError, status } from "@grpc/grpc-js";
import { StatusError, tooLarge } from "../../model/status.ts";

/** etcd gives several errors one code, and its own client tells them apart by their fixed descriptions. */
function hasStatus(thrown: unknown, code: status, description = ""): boolean {
  const error = thrown as Partial<ServiceError> | undefined;
  return error?.code === code && error.details?.includes(description) === true;
}

export function isCompacted(thrown: unknown): boolean {
  return hasStatus(thrown, status.OUT_OF_RANGE, "required revision has been compacted");
}

export function isFutureRevision(thrown: unknown): boolean {
  return hasStatus(thrown, status.OUT_OF_RANGE, "required revision is a future revision");
}

export function isUnknownLease(thrown: unknown): boolean {
  return hasStatus(thrown, status.NOT_FOUND);
}

/** The write that uses up the quota gets this error too, although it is stored. */
export function isFull(thrown: unknown): boolean {
  return hasStatus(thrown, status.RESOURCE_EXHAUSTED, "database space exceeded");
}

function isTooLarge(thrown: unknown): boolean {
  return (
    hasStatus(thrown, status.INVALID_ARGUMENT, "request is too large") ||
    hasStatus(thrown, status.RESOURCE_EXHAUSTED, "message larger than max")
  );
}

const DEFINITE_CODES = [status.OUT_OF_RANGE, status.NOT_FOUND, status.INVALID_ARGUMENT, status.RESOURCE_EXHAUSTED];

/** Whether etcd itself has answered, so that another member would say the same. */
export function isDefiniteError(thrown: unknown): boolean {
  return DEFINITE_CODES.some((code) => hasStatus(thrown, code));
}

/** The Status for the client whose write failed. */
export function writeFailure(thrown: unknown): StatusError {
  if (thrown instanceof StatusError) return thrown;
  if (isTooLarge(thrown)) return tooLarge("the object is larger than etcd's --max-request-bytes");
  return new StatusError(504, "Timeout", "etcd did not confirm the write, which may or may not have been stored");
}
