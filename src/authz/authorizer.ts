import type { AccessRequest } from "../model/attributes.ts";
import type { Awaitable } from "../model/objects.ts";
import type { Evidence } from "./evidence.ts";

/** "No opinion" is not "deny": it lets the next authorizer answer. Only an allow lets a request through. */
export type Verdict =
  | { readonly decision: "allow"; readonly because: Evidence }
  | { readonly decision: "deny"; readonly because: Evidence }
  | { readonly decision: "no-opinion" };

export const NO_OPINION: Verdict = { decision: "no-opinion" };

export interface Authorizer {
  authorize(request: AccessRequest): Awaitable<Verdict>;
}

/** Decides from this process's indexes, without waiting. */
export interface LocalAuthorizer extends Authorizer {
  authorize(request: AccessRequest): Verdict;
}
