// TokenReview and SelfSubjectReview: whose token this is, and who the caller is.
// Upstream: k8s.io/kubernetes/pkg/registry/authentication.

import type { TokenAuthenticator } from "../../authn/authenticator.ts";
import { timestamp } from "../../base/clock.ts";
import { badRequest } from "../../model/status.ts";
import type { SelfSubjectReview, TokenReview } from "../../model/types/authentication.ts";
import { userJson } from "../../model/users.ts";
import { admitUnstored } from "../admission.ts";
import type { CreateHandler, Registry } from "../request-context.ts";

export function tokenReviews(
  registry: Registry,
  tokens: TokenAuthenticator,
  apiAudiences: readonly string[],
): CreateHandler<TokenReview> {
  return {
    async create(ctx, sent) {
      const review = await admitUnstored(registry, ctx, sent);
      const { token, audiences } = review.spec ?? {};
      if (!token) throw badRequest("spec.token is required");
      const result = await tokens.authenticateToken(
        token,
        audiences?.length ? audiences : apiAudiences,
        ctx.caller.warn,
        undefined,
        ctx.caller.annotate,
      );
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
    async create(ctx, sent) {
      const { apiVersion, kind } = await admitUnstored(registry, ctx, sent);
      const metadata = { creationTimestamp: timestamp(registry.clock.now()) };
      return { apiVersion, kind, metadata, status: { userInfo: userJson(ctx.caller.user) } };
    },
  };
}
