// Whose token is this, and who am I?

import type { TokenAuthenticator } from "../../authn/authenticator.ts";
import { userJson } from "../../authn/user-json.ts";
import { timestamp } from "../../base/clock.ts";
import { badRequest } from "../../model/status.ts";
import type { SelfSubjectReview, TokenReview } from "../../model/types/authentication.ts";
import type { CreateHandler } from "../create-handler.ts";
import type { Registry } from "../request-context.ts";
import { admitted } from "../write.ts";

export function tokenReviews(
  registry: Registry,
  tokens: TokenAuthenticator,
  apiAudiences: readonly string[],
): CreateHandler<TokenReview> {
  return {
    async create(call, sent) {
      const review = await admitted(registry, call, sent);
      const { token, audiences } = review.spec ?? {};
      if (!token) throw badRequest("spec.token is required");
      const answer = tokens.authenticateToken(
        token,
        audiences?.length ? audiences : apiAudiences,
        call.caller.warn,
        undefined,
        call.caller.annotate,
      );
      const result = await answer;
      // Whoever asks may have lost the right to while a webhook or an issuer took its time.
      if (answer instanceof Promise) await call.caller.confirm();
      const status =
        result.outcome === "accepted"
          ? { authenticated: true, user: userJson(result.user), audiences: result.audiences }
          : { user: {}, error: result.outcome === "failed" ? result.reason : "no authenticator knows this token" };
      return { ...review, status };
    },
  };
}

export function selfSubjectReviews(registry: Registry): CreateHandler<SelfSubjectReview> {
  return {
    async create(call, sent) {
      const { apiVersion, kind } = await admitted(registry, call, sent);
      const metadata = { creationTimestamp: timestamp(registry.clock.now()) };
      return { apiVersion, kind, metadata, status: { userInfo: userJson(call.caller.user) } };
    },
  };
}
