// The TokenReview and the SubjectAccessReview that the guard sends to the API server.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject } from "../../base/json.ts";
import { ANONYMOUS, UNAUTHENTICATED, type UserInfo } from "../../model/users.ts";
import { ExchangeError } from "../../outbound/endpoint.ts";
import { KubevouchError } from "../error.ts";
import { Refusal } from "./access.ts";
import { type GuardContext, RemoteApi } from "./remote.ts";

/** Resolves to undefined for a token that is refused. */
export type Authenticate = (token: string) => Promise<UserInfo | undefined>;
export type Authorize = (spec: JsonObject) => Promise<boolean>;

export function tokenReviews(context: GuardContext): Authenticate {
  const review = createReviewer(context, "authentication.k8s.io", "TokenReview", readTokenStatus);
  const { audiences, report } = context;
  return async (token) => {
    const accepted = await review({ token, ...(audiences.length > 0 && { audiences }) });
    if (!accepted || isAnonymous(accepted.user)) return undefined;
    if (audiences.length === 0 || accepted.audiences.some((each) => audiences.includes(each))) return accepted.user;
    // Such an answer says only that the token is good for the API server itself.
    if (accepted.audiences.length === 0)
      report(new KubevouchError("invalid-configuration", "a token was refused, since the server ignores audiences"));
    return undefined;
  };
}

export function accessReviews(context: GuardContext): Authorize {
  const review = createReviewer(context, "authorization.k8s.io", "SubjectAccessReview", readAccessStatus);
  return async (spec) => {
    const allowed = await review(spec);
    if (allowed !== undefined) return allowed;
    context.report(new KubevouchError("unavailable", "an authorizer of the API server failed, and no other decided"));
    throw new Refusal(503);
  };
}

function createReviewer<T>(
  context: GuardContext,
  group: string,
  kind: string,
  read: (status: JsonObject) => T,
): (spec: JsonObject) => Promise<T> {
  const resource = `${kind.toLowerCase()}s`;
  const remote = new RemoteApi(context, `a ${kind}`, `create on ${resource}.${group}`);
  const path = `/apis/${group}/v1/${resource}`;
  return (spec) =>
    remote.ask({ method: "POST", path, body: { apiVersion: `${group}/v1`, kind, spec } }, (answer) =>
      isJsonObject(answer) && answer.kind === kind && isJsonObject(answer.status) ? read(answer.status) : malformed(),
    );
}

function readTokenStatus(status: JsonObject): { user: UserInfo; audiences: string[] } | undefined {
  if (!flag(status.authenticated)) return undefined;
  const { username, uid, groups, extra } = record(status.user);
  const extras = Object.entries(record(extra)).map(([key, values]) => [key, texts(values)]);
  const user = {
    username: text(username),
    ...(text(uid) !== "" && { uid: text(uid) }),
    groups: texts(groups),
    ...(extras.length > 0 && { extra: Object.fromEntries(extras) }),
  };
  return { user, audiences: texts(status.audiences) };
}

/** Undefined if the server could not decide. */
function readAccessStatus(status: JsonObject): boolean | undefined {
  const [allowed, denied] = [flag(status.allowed), flag(status.denied)];
  if (allowed && denied) malformed();
  return !allowed && text(status.evaluationError) !== "" ? undefined : allowed;
}

function isAnonymous({ username, groups }: UserInfo): boolean {
  return username === "" || username === ANONYMOUS || groups.includes(UNAUTHENTICATED);
}

function flag(value: unknown): boolean {
  return typeof (value ?? false) === "boolean" ? value === true : malformed();
}

function text(value: unknown): string {
  const given = value ?? "";
  return typeof given === "string" ? given : malformed();
}

function texts(value: unknown): string[] {
  const given = value ?? [];
  return Array.isArray(given) ? given.map(text) : malformed();
}

function record(value: unknown): JsonObject {
  const given = value ?? {};
  return isJsonObject(given) ? given : malformed();
}

function malformed(): never {
  throw new ExchangeError("the server's answer is not a well-formed review");
}
