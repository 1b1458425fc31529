import { ANONYMOUS, UNAUTHENTICATED } from "../model/users.ts";
import type { Authentication, Authenticator } from "./authenticator.ts";
import { firstAccepted } from "./first-accepted.ts";

const AS_ANONYMOUS: Authentication = { outcome: "accepted", user: { username: ANONYMOUS, groups: [UNAUTHENTICATED] } };
const NO_CREDENTIALS: Authentication = { outcome: "failed", reason: "the request has no credentials" };

/** Accepts or fails, and never passes. A credential that fails does not fall back to anonymous access. */
export function requestChain(
  authenticators: readonly Authenticator[],
  { anonymous }: { readonly anonymous: boolean },
): Authenticator {
  const allPassed = anonymous ? AS_ANONYMOUS : NO_CREDENTIALS;
  return {
    authenticate: (credentials) =>
      firstAccepted(authenticators, (member) => member.authenticate(credentials), allPassed),
  };
}
