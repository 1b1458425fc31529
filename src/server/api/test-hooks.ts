// Where a test server looks into the engine, or bends it. No flag of `serve` sets any of these.
import type { AdmissionPlugin } from "../../admission/plugin.ts";
import type { RouteHook } from "../../admission/webhooks/hook-index.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import type { Attributes } from "../../model/attributes.ts";
import type { StatusError } from "../../model/status.ts";
import type { AuthOutcome, Decision } from "./gate.ts";

/** A request that was answered with an error. */
export interface Failure {
  readonly action: Attributes;
  readonly passage: AuthOutcome;
  readonly error: StatusError;
}

/** The listeners run within the request, and must neither throw nor change what they are shown. */
export interface TestHooks {
  /** The result decides everywhere: for requests, reviews and admission. */
  readonly wrapAuthorizer?: (authorizer: Required<Authorizer>) => Required<Authorizer>;
  readonly wrapAdmission?: (chain: Required<AdmissionPlugin>) => Required<AdmissionPlugin>;
  readonly routeWebhook?: RouteHook;
  readonly onDecision?: (decision: Decision) => void;
  readonly onFailure?: (failure: Failure) => void;
}
