import type { Authorizer } from "../../authz/authorizer.ts";
import type { KubeObject } from "../../model/objects.ts";
import { badRequest } from "../../model/status.ts";
import type { CreateHandler } from "../create-handler.ts";
import type { Registry } from "../request-context.ts";
import { admitted } from "../write.ts";

interface RulesReview extends KubeObject {
  spec?: { namespace?: string };
}

/** SelfSubjectRulesReview: what the caller holds in one namespace, as far as the authorizers can list it. */
export function selfRulesReviews(registry: Registry, authorizer: Required<Authorizer>): CreateHandler<RulesReview> {
  return {
    async create(call, sent) {
      const { apiVersion, kind, spec } = await admitted(registry, call, sent);
      if (!spec?.namespace) throw badRequest("spec.namespace is required");
      const { rules, incomplete, problems } = authorizer.rulesFor(call.caller.user, spec.namespace);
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
