// What a service says that a request needs.
import type { JsonObject } from "../../base/json.ts";
import type { UserInfo } from "../../model/users.ts";
import { checkKeys, refuse } from "../option-checks.ts";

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
const LONGEST_ATTRIBUTE = 16 * 1024;
/** RBAC compares text, so `/public/../admin` passes as `/public/*`. A handler may then resolve it. */
const PARENT_SEGMENT = /(?:[/\\]|%2f|%5c)(?:\.|%2e){2}(?:$|[/\\?#;]|%2f|%5c)/i;
/** The default roles let every user read these, so a service's own routes there would be open to any good token. */
const DISCOVERY = /^\/(?:apis?|openapi)(?:\/|$)/;

/** The part of a SubjectAccessReview's spec that says what is asked for. Nothing if no review is needed. */
export function attributesOf(access: Access): JsonObject | undefined {
  if (access === "authenticated") return undefined;
  if (typeof access !== "object" || access === null) refuse('the access must be an object or "authenticated"');
  return "path" in access
    ? { nonResourceAttributes: checked(access, ["verb", "path"], "path") }
    : { resourceAttributes: checked(access, RESOURCE_KEYS, "resource") };
}

function checked(access: Readonly<Record<string, unknown>>, keys: readonly string[], target: string): JsonObject {
  checkKeys(`an access with a ${target}`, access, keys);
  const attributes: Record<string, string> = {};
  for (const key of keys) {
    const value = access[key] ?? "";
    if (typeof value !== "string" || value.length > LONGEST_ATTRIBUTE)
      refuse(`the access's ${key} must be a string of at most ${LONGEST_ATTRIBUTE} characters`);
    if (value !== "") attributes[key] = value;
    else if (key === "verb" || key === target) refuse(`the access needs a ${key}`);
  }
  if (PARENT_SEGMENT.test(attributes.path ?? "")) refuse("the access's path must have no .. segment");
  if (DISCOVERY.test(attributes.path ?? ""))
    refuse("the access's path is under /api, /apis or /openapi, which every user may read: put a prefix before it");
  return attributes;
}
