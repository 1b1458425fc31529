// What an authorizer is asked, and what it answers.
// Upstream: k8s.io/apiserver/pkg/authorization/authorizer/interfaces.go.

import type { Awaitable } from "../base/async.ts";
import type { AccessRequest } from "../model/attributes.ts";
import { EVERYTHING, type PolicyRule } from "../model/types/rbac.ts";
import type { UserInfo } from "../model/users.ts";
import type { Evidence } from "./evidence.ts";

/** What webhooks add to a verdict. */
export interface Remarks {
  /** The reason that a webhook gave, which is meant for the caller. */
  readonly reason?: string | undefined;
  /** An authorizer failed, so the refusal may not be what the policy says. An allow never has one. */
  readonly error?: string | undefined;
}

/** "No opinion" is not "deny": it lets the next authorizer answer. Only an allow lets a request through. */
export type Verdict = Remarks &
  (
    | { readonly decision: "allow"; readonly because: Evidence }
    | { readonly decision: "deny"; readonly because: Evidence }
    | { readonly decision: "no-opinion" }
  );

export const NO_OPINION: Verdict = { decision: "no-opinion" };

export interface HeldRules {
  readonly rules: readonly PolicyRule[];
  /** The user may hold more than this. */
  readonly incomplete: boolean;
  readonly problems: readonly string[];
}

export const NO_RULES: HeldRules = { rules: [], incomplete: false, problems: [] };

export interface Authorizer {
  authorize(request: AccessRequest): Awaitable<Verdict>;
  /** Absent where an authorizer cannot list what it allows. */
  rulesFor?(user: UserInfo, namespace: string): HeldRules;
}

/** Decides from this process's indexes, without waiting. */
export interface LocalAuthorizer extends Authorizer {
  authorize(request: AccessRequest): Verdict;
}

export async function allows(authorizer: Authorizer, request: AccessRequest): Promise<boolean> {
  return (await authorizer.authorize(request)).decision === "allow";
}

const ALLOWED: Verdict = { decision: "allow", because: { by: "always-allow" } };

export const alwaysAllow: LocalAuthorizer = {
  authorize: (): Verdict => ALLOWED,
  rulesFor: (): HeldRules => ({ ...NO_RULES, rules: EVERYTHING }),
};

/** Despite its name it has no opinion, as in Kubernetes: a later mode can still allow. */
export const alwaysDeny: LocalAuthorizer = {
  authorize: (): Verdict => NO_OPINION,
  rulesFor: (): HeldRules => NO_RULES,
};
