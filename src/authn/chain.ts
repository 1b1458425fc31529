// The authenticator chains, for tokens and for requests, and the bearer header that leads from one to the other.
// Upstream: k8s.io/apiserver/pkg/authentication/request/union/union.go.
import type { Awaitable } from "../base/async.ts";
import { ANONYMOUS, AUTHENTICATED, UNAUTHENTICATED, type UserInfo } from "../model/users.ts";
import {
  type Authentication,
  type Authenticator,
  type Credentials,
  PASSED,
  type TokenAuthenticator,
} from "./authenticator.ts";

/**
 * Asks each member in turn. The first to accept wins, even after a failure, and its user joins `system:authenticated`.
 * Otherwise the failures are joined, and the result is `allPassed` if there were none.
 *
 * It returns a promise only if a member does. With an `async` loop a TokenReview takes 8% more CPU time.
 */
function firstAccepted<T>(
  members: readonly T[],
  ask: (member: T) => Awaitable<Authentication>,
  allPassed: Authentication,
): Awaitable<Authentication> {
  const reasons: string[] = [];
  const from = (index: number): Awaitable<Authentication> => {
    const member = members[index];
    if (member === undefined) return reasons.length > 0 ? { outcome: "failed", reason: reasons.join("; ") } : allPassed;
    const answer = ask(member);
    return answer instanceof Promise ? answer.then((settled) => weigh(settled, index)) : weigh(answer, index);
  };
  const weigh = (answer: Authentication, index: number): Awaitable<Authentication> => {
    if (answer.outcome === "accepted") return { ...answer, user: addAuthenticatedGroup(answer.user) };
    if (answer.outcome === "failed") reasons.push(answer.reason);
    return from(index + 1);
  };
  return from(0);
}

function addAuthenticatedGroup(user: UserInfo): UserInfo {
  const { username, groups } = user;
  if (username === ANONYMOUS || groups.includes(AUTHENTICATED) || groups.includes(UNAUTHENTICATED)) return user;
  return { ...user, groups: [...groups, AUTHENTICATED] };
}

/** Reads the first Authorization header. Without a bearer token it passes; a token that is not accepted fails. */
export function bearerAuthenticator(tokens: TokenAuthenticator, apiAudiences: readonly string[]): Authenticator {
  return {
    authenticate(credentials: Credentials): Awaitable<Authentication> {
      const [scheme, token] = credentials.header("authorization")[0]?.trim().split(" ", 2) ?? [];
      if (token === undefined || scheme?.toLowerCase() !== "bearer") return PASSED;
      if (token === "") {
        credentials.warn('the Authorization header was ignored: it has more than one space after "Bearer"');
        return PASSED;
      }
      const answer = tokens.authenticateToken(
        token,
        apiAudiences,
        (text) => credentials.warn(text),
        credentials.webhookCache,
        credentials.annotate,
      );
      return answer instanceof Promise ? answer.then(failIfPassed) : failIfPassed(answer);
    },
  };
}

function failIfPassed(answer: Authentication): Authentication {
  return answer.outcome === "passed" ? UNKNOWN_TOKEN : answer;
}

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

const UNKNOWN_TOKEN: Authentication = { outcome: "failed", reason: "invalid bearer token" };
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
