// What `can-i` asks the live cluster itself, whose authorizers may know more than its roles show.
// Upstream: k8s.io/kubectl/pkg/cmd/auth/cani.go.
import { buildReviewSpec, encodeReviewSpec } from "../../../authz/webhook/review-spec.ts";
import { isJsonObject, type JsonObject } from "../../../base/json.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { AccessRequest } from "../../../model/attributes.ts";
import { StatusError } from "../../../model/status.ts";
import type { UserInfo } from "../../../model/users.ts";
import { ExchangeError } from "../../../outbound/endpoint.ts";
import { requestJson } from "../../../outbound/request.ts";
import { type ClusterFlags, chosenContext } from "../../questions/source-cluster.ts";

export interface ClusterVerdict {
  readonly allowed: boolean;
  readonly reason?: string;
  /** Set where it allows not the verb that was asked, but the other one that opens the same exec. */
  readonly verb?: string;
}

export async function whoAmI(flags: ClusterFlags): Promise<UserInfo> {
  const { userInfo } = (await createReview(flags, "authentication.k8s.io/v1", "SelfSubjectReview")) ?? {};
  if (!isJsonObject(userInfo) || typeof userInfo.username !== "string")
    throw new UsageError("the cluster does not say who you are; name the user with --as");
  return { ...userInfo, groups: Array.isArray(userInfo.groups) ? userInfo.groups : [] } as unknown as UserInfo;
}

/** Undefined if the caller may not create the review, or if an authorizer failed and so might have allowed it. */
export async function askCluster(
  flags: ClusterFlags,
  request: AccessRequest,
  { isCaller }: { readonly isCaller: boolean },
): Promise<ClusterVerdict | undefined> {
  const { resourceAttributes, nonResourceAttributes, ...subject } = encodeReviewSpec(buildReviewSpec(request), "v1");
  const spec = { resourceAttributes, nonResourceAttributes, ...(!isCaller && subject) };
  const kind = isCaller ? "SelfSubjectAccessReview" : "SubjectAccessReview";
  const { allowed, denied, reason, evaluationError } =
    (await createReview(flags, "authorization.k8s.io/v1", kind, spec)) ?? {};
  if (typeof allowed !== "boolean" || (!allowed && !denied && evaluationError)) return undefined;
  return { allowed, ...(typeof reason === "string" && reason && { reason }) };
}

/** Resolves to the review's status, or to undefined if the cluster refuses the review or has no such kind. */
async function createReview(
  flags: ClusterFlags,
  apiVersion: string,
  kind: string,
  spec?: JsonObject,
): Promise<JsonObject | undefined> {
  const { endpoint } = await chosenContext(flags);
  const path = `/apis/${apiVersion}/${kind.toLowerCase()}s`;
  try {
    const review = await requestJson(endpoint, { method: "POST", path, body: { apiVersion, kind, spec } });
    return isJsonObject(review) && isJsonObject(review.status) ? review.status : undefined;
  } catch (thrown) {
    if (thrown instanceof StatusError && [403, 404, 405].includes(thrown.code)) return undefined;
    if (!(thrown instanceof StatusError || thrown instanceof ExchangeError)) throw thrown;
    throw new UsageError(`cannot create a ${kind} at ${endpoint.server}: ${thrown.message}`);
  }
}
