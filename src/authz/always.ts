import { type LocalAuthorizer, NO_OPINION, type Verdict } from "./authorizer.ts";

const ALLOWED: Verdict = { decision: "allow", because: { by: "always-allow" } };

export const alwaysAllow: LocalAuthorizer = { authorize: (): Verdict => ALLOWED };

/** Despite its name it has no opinion, as in Kubernetes: a later mode can still allow. */
export const alwaysDeny: LocalAuthorizer = { authorize: (): Verdict => NO_OPINION };
