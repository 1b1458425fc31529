// Sends a SubjectAccessReview, and accepts only a well-formed answer.
import type { Clock } from "../../base/clock.ts";
import { isJsonObject } from "../../base/json.ts";
import { StatusError } from "../../model/status.ts";
import type { AccessReviewSpec } from "../../model/types/authorization.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";
import { requestJson } from "../../outbound/request.ts";
import { withRetries } from "../../outbound/retry.ts";
import { encodeReviewSpec, type ReviewVersion } from "./review-spec.ts";

export interface ReviewConnection {
  readonly endpoint: Endpoint;
  readonly version: ReviewVersion;
  /** For each try, in milliseconds. */
  readonly timeout: number;
}

export interface AccessReviewStatus {
  readonly allowed: boolean;
  readonly denied: boolean;
  readonly reason: string | undefined;
}

const KIND = "SubjectAccessReview";
/** Reasons are cached, and go into messages. */
const MAX_REASON_BYTES = 4096;

/** A failure's message quotes nothing of what the webhook sent. */
export async function sendReview(
  connection: ReviewConnection,
  spec: AccessReviewSpec,
  clock: Clock,
): Promise<AccessReviewStatus> {
  const { endpoint, version, timeout } = connection;
  const apiVersion = `authorization.k8s.io/${version}`;
  const body = {
    kind: KIND,
    apiVersion,
    metadata: {},
    spec: encodeReviewSpec(spec, version),
    status: { allowed: false },
  };
  const send = (): Promise<unknown> => requestJson(endpoint, { method: "POST", body, timeoutMs: timeout, clock });
  try {
    return parseStatus(await withRetries(clock, send), apiVersion);
  } catch (thrown) {
    throw thrown instanceof StatusError ? new Error(`it answered with code ${thrown.code}`) : thrown;
  }
}

function parseStatus(reply: unknown, apiVersion: string): AccessReviewStatus {
  if (!isJsonObject(reply) || (reply.kind || KIND) !== KIND || (reply.apiVersion || apiVersion) !== apiVersion)
    throw new Error(`its answer is not a ${KIND} of ${apiVersion}`);
  const status = reply.status ?? {};
  if (!isJsonObject(status)) throw new Error("the status of its answer is not an object");
  const [allowed, denied, reason] = [status.allowed ?? false, status.denied ?? false, status.reason ?? ""];
  if (typeof allowed !== "boolean" || typeof denied !== "boolean" || typeof reason !== "string")
    throw new Error("in its answer, allowed and denied must be booleans, and reason a string");
  return { allowed, denied, reason: Buffer.from(reason).toString("utf8", 0, MAX_REASON_BYTES) || undefined };
}
