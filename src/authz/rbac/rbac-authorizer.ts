// The RBAC authorizer.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/rbac.go.
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import type { UserInfo } from "../../model/users.ts";
import { type HeldRules, type LocalAuthorizer, NO_OPINION, type Verdict } from "../authorizer.ts";
import type { RbacEvidence } from "../evidence.ts";
import type { Grant } from "./grants.ts";
import type { RbacIndex } from "./rbac-index.ts";
import { listRules } from "./rule-listing.ts";

/** Allows what one rule of one of the caller's bindings matches. It never denies. */
export class RbacAuthorizer implements LocalAuthorizer {
  readonly #index: RbacIndex;
  readonly #maxListedBytes: number;

  /** A server bounds what `rulesFor` lists. The questions do not, since they must leave out no grant. */
  constructor(index: RbacIndex, maxListedBytes = Infinity) {
    this.#index = index;
    this.#maxListedBytes = maxListedBytes;
  }

  authorize({ user, action: attributes }: AccessRequest): Verdict {
    // A URL is in no namespace, so only a ClusterRoleBinding can grant it.
    const namespace = attributes.path === undefined ? attributes.namespace : "";
    const because = this.#index.findGrantByRole(user, namespace, (grant) => this.#findRule(grant, attributes));
    return because ? { decision: "allow", because } : NO_OPINION;
  }

  rulesFor(user: UserInfo, namespace: string): HeldRules {
    return listRules(this.#index, user, namespace, this.#maxListedBytes);
  }

  #findRule({ binding, subject, role }: Grant, attributes: Attributes): RbacEvidence | undefined {
    const effective = this.#index.effectiveRules(role);
    const rule = effective?.find(attributes);
    return rule && { by: "rbac", binding, subject, role, rule, aggregatedFrom: effective?.origins?.get(rule) };
  }
}
