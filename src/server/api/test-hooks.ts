// The hooks by which a test server observes requests and changes decisions. No flag of `serve` sets any of these.
import type { AdmissionPlugin } from "../../admission/plugin.ts";
import type { RouteHook } from "../../admission/plugins/admission-webhooks/hook-index.ts";
import type { Authorizer, Verdict } from "../../authz/authorizer.ts";
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import type { StatusError } from "../../model/status.ts";
import type { UserInfo } from "../../model/users.ts";
import type { App } from "../transport/http.ts";

/** A check of a caller's own access. One request may repeat it. What a review asks about somebody is not one. */
export interface Decision extends Pick<AccessRequest, "user" | "action"> {
  readonly verdict: Verdict;
  /** Set for a check that the server makes on the way, such as `bind`. No URL spelled its attributes. */
  readonly isInsideWrite?: boolean;
}

/** A request that was answered with an error. */
export interface Failure {
  readonly attributes: Attributes;
  /** Whom the request ran as. Undefined if it was not authenticated. */
  readonly user: UserInfo | undefined;
  /** What the authorizer did not allow, if that is what ended the request. */
  readonly refused: AccessRequest | undefined;
  readonly error: StatusError;
}

/** The listeners run within the request, and must neither throw nor change what they are shown. */
export interface TestHooks {
  /** The result decides everywhere: for requests, reviews and admission. */
  readonly wrapAuthorizer?: (authorizer: Required<Authorizer>) => Required<Authorizer>;
  readonly wrapAdmission?: (chain: Required<AdmissionPlugin>) => Required<AdmissionPlugin>;
  readonly wrapApp?: (app: App) => App;
  readonly routeWebhook?: RouteHook;
  readonly onDecision?: (decision: Decision) => void;
  readonly onFailure?: (failure: Failure) => void;
}
