const MESSAGES = {
  401: "a valid bearer token for this service is required",
  403: "this request is not allowed",
  500: "the service could not tell what this request needs",
  503: "access cannot be checked at the moment",
};

/** Why a request is not let in. All of it may go to the caller: it says nothing of the token, the policy or the cluster. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  /** The HTTP status to answer with. */
  readonly status: 401 | 403 | 500 | 503;
  /** `www-authenticate` for a 401, and `retry-after` for a 503. */
  readonly headers: Readonly<Record<string, string>>;

  constructor(status: Refusal["status"], retryAfterSeconds = 1) {
    super(MESSAGES[status]);
    this.status = status;
    this.headers = {
      ...(status === 401 && { "www-authenticate": "Bearer" }),
      ...(status === 503 && { "retry-after": `${Math.max(1, Math.ceil(retryAfterSeconds))}` }),
    };
  }
}
