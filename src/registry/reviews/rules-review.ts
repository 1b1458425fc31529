import type { Authorizer } from "../../authz/authorizer.ts";
import type { KubeObject } from "../../model/objects.ts";
import { badRequest } from "../../model/status.ts";
import { admitUnstored } from "../admission.ts";
import type { CreateHandler } from "../create-handler.ts";
import type { Registry } from "../request-context.ts";

interface RulesReview extends KubeObject {
  spec?: { namespace?: string };
}

/** SelfSubjectRulesReview: what the caller holds in one namespace, as far as the authorizers can list it. */
export function selfRulesReviews(registry: Registry, authorizer: Required<Authorizer>): CreateHandler<RulesReview> {
  return {
    async create(ctx, sent) {
      const { apiVersion, kind, spec } = await admitUnstored(registry, ctx, sent);
      if (!spec?.namespace) throw badRequest("spec.namespace is required");
      const { rules, incomplete, problems } = authorizer.rulesFor(ctx.caller.user, spec.namespace);
      const status = {
        resourceRules: rules.filter((rule) => rule.resources?.length),
        nonResourceRules: rules.filter((rule) => rule.nonResourceURLs?.length),
        incomplete,
        evaluationError: problems.join("; ") || undefined,
      };
      return { apiVersion, kind, metadata: {}, spec: {}, status };
    },
  };
}
