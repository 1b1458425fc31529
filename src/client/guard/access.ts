// The access that a service requires for a request, and the Refusal of a request that it does not let in.
import type { JsonObject } from "../../base/json.ts";
import type { UserInfo } from "../../model/users.ts";
import { checkKeys, failConfiguration } from "../error.ts";

/** A permission on a resource, which need not exist in the cluster, or on a path, or just any good token. */
export type Access =
  | {
      readonly verb: string;
      readonly resource: string;
      readonly group?: string | undefined;
      readonly version?: string | undefined;
      readonly subresource?: string | undefined;
      /** Without it, the caller needs the permission in all namespaces. */
      readonly namespace?: string | undefined;
      /** Without it, the caller needs the permission for all names. */
      readonly name?: string | undefined;
    }
  | { readonly verb: string; readonly path: string }
  | "authenticated";

/** A function is called once the token is accepted. If it returns nothing the answer is 403, and if it throws, 500. */
export type AccessOf<R> = Access | ((request: R, user: UserInfo) => Access | undefined | Promise<Access | undefined>);

const RESOURCE_KEYS = ["verb", "resource", "group", "version", "subresource", "namespace", "name"];
/** Attributes come from callers, who must not be able to make a review so large that it fails. */
const MAX_ATTRIBUTE_LENGTH = 16 * 1024;
/** RBAC compares text, so `/public/../admin` passes as `/public/*`. A handler may then resolve it. */
const PARENT_SEGMENT = /(?:[/\\]|%2f|%5c)(?:\.|%2e){2}(?:$|[/\\?#;]|%2f|%5c)/i;
/** The default roles let every user read these, so a service's own routes there would be open to any good token. */
const DISCOVERY = /^\/(?:apis?|openapi)(?:\/|$)/;

/** The attributes of a SubjectAccessReview's spec. Undefined if no review is needed. */
export function buildReviewAttributes(access: Access): JsonObject | undefined {
  if (access === "authenticated") return undefined;
  if (typeof access !== "object" || access === null)
    failConfiguration('the access must be an object or "authenticated"');
  return "path" in access
    ? { nonResourceAttributes: validateAttributes(access, ["verb", "path"], "path") }
    : { resourceAttributes: validateAttributes(access, RESOURCE_KEYS, "resource") };
}

function validateAttributes(
  access: Readonly<Record<string, unknown>>,
  keys: readonly string[],
  requiredKey: string,
): JsonObject {
  checkKeys(`an access with a ${requiredKey}`, access, keys);
  const attributes: Record<string, string> = {};
  for (const key of keys) {
    const value = access[key] ?? "";
    if (typeof value !== "string" || value.length > MAX_ATTRIBUTE_LENGTH)
      failConfiguration(`the access's ${key} must be a string of at most ${MAX_ATTRIBUTE_LENGTH} characters`);
    if (value !== "") attributes[key] = value;
    else if (key === "verb" || key === requiredKey) failConfiguration(`the access needs a ${key}`);
  }
  if (PARENT_SEGMENT.test(attributes.path ?? "")) failConfiguration("the access's path must have no .. segment");
  if (DISCOVERY.test(attributes.path ?? ""))
    failConfiguration(
      "the access's path is under /api, /apis or /openapi, which every user may read: put a prefix before it",
    );
  return attributes;
}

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
