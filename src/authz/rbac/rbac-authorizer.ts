// The RBAC authorizer.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/rbac.go.
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import type { UserInfo } from "../../model/users.ts";
import { type HeldRules, type LocalAuthorizer, NO_OPINION, type Verdict } from "../authorizer.ts";
import type { RbacEvidence } from "../evidence.ts";
import type { Grant } from "./grants.ts";
import type { RbacIndex } from "./rbac-index.ts";
import { ruleAllows } from "./rule-matching.ts";

/** Allows what one rule of one of the caller's bindings matches. It never denies. */
export class RbacAuthorizer implements LocalAuthorizer {
  readonly #index: RbacIndex;

  constructor(index: RbacIndex) {
    this.#index = index;
  }

  authorize({ user, action: attributes }: AccessRequest): Verdict {
    // A URL is in no namespace, so only a ClusterRoleBinding can grant it.
    const namespace = attributes.path === undefined ? attributes.namespace : "";
    const because = this.#index.findGrant(user, namespace, (grant) => this.#findRule(grant, attributes));
    return because ? { decision: "allow", because } : NO_OPINION;
  }

  rulesFor(user: UserInfo, namespace: string): HeldRules {
    const { rules, missingRoles } = this.#index.rulesFor(user, namespace);
    const problems = missingRoles.map(
      ({ kind, name }) => `a binding names the missing ${kind} ${JSON.stringify(name)}`,
    );
    return { rules, incomplete: false, problems };
  }

  #findRule({ binding, subject, role }: Grant, attributes: Attributes): RbacEvidence | undefined {
    const effective = this.#index.effectiveRules(role);
    const rule = effective?.rules.find((candidate) => ruleAllows(candidate, attributes));
    return rule && { by: "rbac", binding, subject, role, rule, aggregatedFrom: effective?.origins?.get(rule) };
  }
}
