import { ANONYMOUS, UNAUTHENTICATED } from "../model/users.ts";
import type { Authentication, Authenticator } from "./authenticator.ts";
import { firstAccepted } from "./first-accepted.ts";

/** Whether a request needs no credentials, or else the only paths, matched exactly, at which it needs none. */
export type AnonymousAccess = boolean | readonly string[];

const AS_ANONYMOUS: Authentication = { outcome: "accepted", user: { username: ANONYMOUS, groups: [UNAUTHENTICATED] } };
const NO_CREDENTIALS: Authentication = { outcome: "failed", reason: "the request has no credentials" };

/** Accepts or fails, and never passes. A credential that fails does not fall back to anonymous access. */
export function requestChain(
  authenticators: readonly Authenticator[],
  { anonymous }: { readonly anonymous: AnonymousAccess },
): Authenticator {
  return {
    authenticate(credentials) {
      const open = typeof anonymous === "boolean" ? anonymous : anonymous.includes(credentials.path);
      const allPassed = open ? AS_ANONYMOUS : NO_CREDENTIALS;
      return firstAccepted(authenticators, (member) => member.authenticate(credentials), allPassed);
    },
  };
}
