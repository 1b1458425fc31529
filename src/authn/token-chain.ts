import type { Awaitable } from "../base/async.ts";
import type { Authentication, TokenAuthenticator } from "./authenticator.ts";
import { firstAccepted } from "./first-accepted.ts";

export const UNKNOWN_TOKEN: Authentication = { outcome: "failed", reason: "invalid bearer token" };
const NO_TOKEN: Authentication = { outcome: "failed", reason: "the token is empty or starts with a space" };

/** Accepts or fails, and never passes. As in a header, trailing white space and any second word are dropped. */
export function tokenChain(authenticators: readonly TokenAuthenticator[]): TokenAuthenticator {
  return {
    authenticateToken(text, audiences, warn, webhookCache, annotate): Awaitable<Authentication> {
      const [token] = text.trimEnd().split(" ", 1);
      if (!token) return NO_TOKEN;
      return firstAccepted(
        authenticators,
        (member) => member.authenticateToken(token, audiences, warn, webhookCache, annotate),
        UNKNOWN_TOKEN,
      );
    },
  };
}
