// Failures as the Kubernetes API reports them.
// Upstream: k8s.io/apimachinery/pkg/api/errors/errors.go.

export interface StatusCause {
  readonly reason?: string;
  readonly message?: string;
  readonly field?: string;
}

export interface StatusDetails {
  readonly name?: string;
  readonly group?: string;
  readonly kind?: string;
  readonly uid?: string;
  readonly causes?: readonly StatusCause[];
  readonly retryAfterSeconds?: number;
}

export interface Status {
  readonly kind: "Status";
  readonly apiVersion: "v1";
  readonly metadata: { readonly continue?: string };
  readonly status: "Success" | "Failure";
  readonly message?: string;
  readonly reason?: string;
  readonly details?: StatusDetails;
  readonly code?: number;
}

/** The message goes to the caller, so it must not reveal policy or secrets. */
export class StatusError extends Error {
  override readonly name = "StatusError";
  readonly code: number;
  readonly reason: string | undefined;
  readonly details: StatusDetails | undefined;

  constructor(code: number, reason: string | undefined, message: string, details?: StatusDetails) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }

  toStatus(): Status {
    const { message, reason, details, code } = this;
    return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", message, reason, details, code };
  }
}

export function hasReason(thrown: unknown, reason: string): thrown is StatusError {
  return thrown instanceof StatusError && thrown.reason === reason;
}

export function success(details?: StatusDetails, code?: number): Status {
  return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", details, code };
}

/** `resource` is a resource id, or for `invalid` a kind, followed by its group in the same way. */
export function detailsOf(resource: string, name: string): StatusDetails {
  const [kind, ...group] = resource.split(".");
  return { name: name || undefined, group: group.join(".") || undefined, kind };
}

function quoteObject(resource: string, name: string): string {
  return name === "" ? resource : `${resource} ${JSON.stringify(name)}`;
}

export function badRequest(message: string): StatusError {
  return new StatusError(400, "BadRequest", message);
}

export function unauthorized(): StatusError {
  return new StatusError(401, "Unauthorized", "Unauthorized");
}

export function forbidden(resource: string, name: string, why: string, causes?: readonly StatusCause[]): StatusError {
  const details = { ...detailsOf(resource, name), causes };
  return new StatusError(403, "Forbidden", `${quoteObject(resource, name)} is forbidden: ${why}`, details);
}

export function notFound(resource: string, name: string): StatusError {
  return new StatusError(404, "NotFound", `${quoteObject(resource, name)} not found`, detailsOf(resource, name));
}

export function noSuchPath(): StatusError {
  return new StatusError(404, "NotFound", "the server could not find the requested resource", {});
}

export function methodNotAllowed(message: string): StatusError {
  return new StatusError(405, "MethodNotAllowed", message);
}

export function notAcceptable(message: string): StatusError {
  return new StatusError(406, "NotAcceptable", message);
}

export function alreadyExists(resource: string, name: string): StatusError {
  return new StatusError(
    409,
    "AlreadyExists",
    `${quoteObject(resource, name)} already exists`,
    detailsOf(resource, name),
  );
}

export function conflict(resource: string, name: string, why: string): StatusError {
  return new StatusError(
    409,
    "Conflict",
    `cannot change ${quoteObject(resource, name)}: ${why}`,
    detailsOf(resource, name),
  );
}

export function expired(message: string): StatusError {
  return new StatusError(410, "Expired", message);
}

export function tooLarge(message: string): StatusError {
  return new StatusError(413, "RequestEntityTooLarge", message);
}

export function unsupportedMediaType(message: string): StatusError {
  return new StatusError(415, "UnsupportedMediaType", message);
}

/** `kind` is `Kind` in the core group, else `Kind.group`. */
export function invalid(kind: string, name: string, causes: readonly StatusCause[]): StatusError {
  const details = { ...detailsOf(kind, name), causes };
  return new StatusError(422, "Invalid", `${quoteObject(kind, name)} is invalid: ${formatCauses(causes)}`, details);
}

export function formatCauses(causes: readonly StatusCause[]): string {
  return causes.map(({ field, message }) => `${field}: ${message}`).join("; ");
}

export function internalError(message: string): StatusError {
  return new StatusError(500, "InternalError", message);
}

export function unavailable(message: string): StatusError {
  return new StatusError(503, "ServiceUnavailable", message);
}
