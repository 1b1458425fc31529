import { EVERYTHING } from "../model/types/rbac.ts";
import { type HeldRules, type LocalAuthorizer, NO_OPINION, NO_RULES, type Verdict } from "./authorizer.ts";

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
