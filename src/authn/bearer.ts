import type { Awaitable } from "../base/async.ts";
import {
  type Authentication,
  type Authenticator,
  type Credentials,
  PASSED,
  type TokenAuthenticator,
} from "./authenticator.ts";
import { UNKNOWN_TOKEN } from "./token-chain.ts";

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
        credentials.recall,
        credentials.annotate,
      );
      return answer instanceof Promise ? answer.then(failIfPassed) : failIfPassed(answer);
    },
  };
}

function failIfPassed(answer: Authentication): Authentication {
  return answer.outcome === "passed" ? UNKNOWN_TOKEN : answer;
}
