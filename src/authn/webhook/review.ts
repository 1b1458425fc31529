// One TokenReview sent to another server, whose answer is untrusted.
import { type Clock, SECOND } from "../../base/clock.ts";
import type { JsonObject } from "../../base/json.ts";
import { isJsonObject } from "../../base/json.ts";
import type { UserInfo } from "../../model/users.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";
import { requestJson } from "../../outbound/request.ts";
import { withRetries } from "../../outbound/retry.ts";

export interface TokenWebhook {
  readonly endpoint: Endpoint;
  readonly version: string;
}

export interface ReviewStatus {
  /** Absent unless the token is authenticated. */
  readonly user: UserInfo | undefined;
  readonly audiences: readonly string[];
  readonly error: string;
}

const TIMEOUT_MS = 30 * SECOND;
const MAX_ANSWER_BYTES = 2 ** 20;

/** Throws if no well-formed answer comes. */
export async function sendTokenReview(
  { endpoint, version }: TokenWebhook,
  spec: { readonly token: string; readonly audiences: readonly string[] },
  clock: Clock,
): Promise<ReviewStatus> {
  const body = { apiVersion: `authentication.k8s.io/${version}`, kind: "TokenReview", metadata: {}, spec };
  const answer = await withRetries(clock, () =>
    requestJson(endpoint, { method: "POST", body, timeoutMs: TIMEOUT_MS, maxAnswerBytes: MAX_ANSWER_BYTES, clock }),
  );
  if (!isJsonObject(answer) || (answer.kind ?? body.kind) !== body.kind) throw malformed("kind");
  return parseStatus(object(answer.status, "status"));
}

function parseStatus(status: JsonObject): ReviewStatus {
  const authenticated = status.authenticated ?? false;
  if (typeof authenticated !== "boolean") throw malformed("status.authenticated");
  return {
    user: authenticated ? parseUser(object(status.user, "status.user")) : undefined,
    audiences: texts(status.audiences, "status.audiences"),
    error: text(status.error, "status.error"),
  };
}

function parseUser(user: JsonObject): UserInfo {
  const uid = text(user.uid, "status.user.uid");
  const extra = Object.entries(object(user.extra, "status.user.extra")).map(
    ([key, values]) => [key, texts(values, "status.user.extra")] as const,
  );
  return {
    username: text(user.username, "status.user.username"),
    ...(uid && { uid }),
    groups: texts(user.groups, "status.user.groups"),
    ...(extra.length > 0 && { extra: Object.fromEntries(extra) }),
  };
}

function object(given: unknown, field: string): JsonObject {
  const value = given ?? {};
  if (!isJsonObject(value)) throw malformed(field);
  return value;
}

function text(given: unknown, field: string): string {
  const value = given ?? "";
  if (typeof value !== "string") throw malformed(field);
  return value;
}

function texts(given: unknown, field: string): string[] {
  const value = given ?? [];
  if (!Array.isArray(value)) throw malformed(field);
  return value.map((item) => text(item, field));
}

function malformed(field: string): Error {
  return new Error(`the answer is no TokenReview: its ${field} is malformed`);
}
