// Authenticate, impersonate, authorize.

import type { Authenticator, Credentials } from "../../authn/authenticator.ts";
import { type Impersonation, impersonationOf } from "../../authn/impersonation.ts";
import type { Authorizer, Remarks, Verdict } from "../../authz/authorizer.ts";
import { equalJson } from "../../base/json.ts";
import { RequestWebhookCache } from "../../base/request-webhook-cache.ts";
import { type Annotate, NO_AUDIT } from "../../model/annotate.ts";
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import { notAuthorized } from "../../model/forbidden.ts";
import type { RequestInfo } from "../../model/request-info.ts";
import { StatusError, unauthorized } from "../../model/status.ts";
import type { UserInfo } from "../../model/users.ts";
import type { Caller } from "../../registry/request-context.ts";
import type { Store } from "../../store/store.ts";
import type { HttpRequest } from "../transport/http.ts";

export interface Gate {
  readonly store: Pick<Store, "catchUp">;
  readonly authenticator: Authenticator;
  readonly authorizer: Authorizer;
  readonly onDecision?: (decision: Decision) => void;
}

/** A check of a caller's own access. One request may repeat it. What a review asks about somebody is not one. */
export interface Decision extends Pick<AccessRequest, "user" | "action"> {
  readonly verdict: Verdict;
}

/** How far a request got. The gate fills it in as it goes, so it also tells of a request that is refused. */
export interface AuthOutcome {
  /** Who the credential names. */
  user?: UserInfo;
  /** Set once every part of the impersonation is allowed. */
  impersonatedUser?: UserInfo;
  /** The latest verdict on the request, or the one that refused a part of its impersonation. */
  verdict?: Verdict;
  /** The question that ended the request: its own, a part of its impersonation, or the create of an update. */
  refused?: AccessRequest;
}

/** An authenticated request. */
interface Entry {
  readonly gate: Gate;
  readonly credentials: Credentials & { readonly recall: RequestWebhookCache };
  readonly authenticated: UserInfo;
  readonly impersonation: Impersonation | undefined;
  readonly passage: AuthOutcome;
}

type Refuse = (question: AccessRequest, remarks: Remarks) => StatusError;

const NO_VALUES: readonly string[] = [];
const NO_NEEDS: readonly Attributes[] = [];

/** Resolves to the caller, or throws the 401, the 403, or the 500 of a failed authorizer. */
export async function authenticateAndAuthorize(
  gate: Gate,
  request: HttpRequest,
  { attributes: action, path }: RequestInfo,
  warn: (text: string) => void,
  annotate: Annotate,
  passage: AuthOutcome = {},
): Promise<Caller> {
  const credentials = credentialsOf(request, path, warn, annotate);
  const { recall } = credentials;
  const authenticated = await authenticate(gate, credentials);
  passage.user = authenticated;
  const impersonation = impersonationOf(request.headers);
  const entry = { gate, credentials, authenticated, impersonation, passage };
  await authorize(entry, action, refusalOrFailure);
  if (recall.waits > 0) await recheck(entry, action, refusalOrFailure);
  const user = impersonation?.user ?? authenticated;
  const confirm = (asked: Attributes, refuse: Refuse): Promise<void> => {
    recall.forgetOld();
    return recheck(entry, asked, refuse);
  };
  return {
    user,
    async may(other) {
      const verdict = await gate.authorizer.authorize({ user, action: other, webhookCache: recall });
      gate.onDecision?.({ user, action: other, verdict });
      return verdict.decision === "allow";
    },
    warn,
    annotate,
    confirm: () => confirm(action, refusalOrFailure),
    confirmCreate: () => confirm({ ...action, verb: "create" }, plainRefusal),
  };
}

/** Who the credential names, if it is good. This lets nobody in. */
export function senderOf(gate: Gate, request: HttpRequest, path: string): Promise<UserInfo | undefined> {
  return authenticate(
    gate,
    credentialsOf(request, path, () => {}, NO_AUDIT),
  ).catch(() => undefined);
}

function credentialsOf(
  { headers, certificates }: HttpRequest,
  path: string,
  warn: (text: string) => void,
  annotate: Annotate,
): Entry["credentials"] {
  return {
    header: (name) => headers.get(name) ?? NO_VALUES,
    headerNames: () => headers.keys(),
    certificates,
    path,
    recall: new RequestWebhookCache(),
    warn,
    annotate,
  };
}

/** Ends only with a check during which no other server was waited for, so that nothing it saw is out of date. */
async function recheck(entry: Entry, action: Attributes, refuse: Refuse): Promise<void> {
  const { gate, credentials, authenticated } = entry;
  let waits: number;
  do {
    waits = credentials.recall.waits;
    // With one of two credentials withdrawn, the other could name somebody else.
    if (!equalJson(await authenticate(gate, credentials), authenticated)) throw unauthorized();
    await authorize(entry, action, refuse);
  } while (credentials.recall.waits !== waits);
}

async function authenticate({ store, authenticator }: Gate, credentials: Credentials): Promise<UserInfo> {
  await store.catchUp();
  const result = await authenticator.authenticate(credentials);
  if (result.outcome !== "accepted") throw unauthorized();
  return result.user;
}

async function authorize(entry: Entry, action: Attributes, refuse: Refuse): Promise<void> {
  const { gate, credentials, authenticated, impersonation, passage } = entry;
  const { recall } = credentials;
  for (const need of impersonation?.needs ?? NO_NEEDS) {
    const question = { user: authenticated, action: need, recall };
    const verdict = await gate.authorizer.authorize(question);
    gate.onDecision?.({ user: authenticated, action: need, verdict });
    if (verdict.decision === "allow") continue;
    passage.refused = question;
    passage.verdict = verdict;
    throw plainRefusal(question, verdict);
  }
  passage.impersonatedUser = impersonation?.user;
  const question = { user: impersonation?.user ?? authenticated, action, recall };
  const verdict = await gate.authorizer.authorize(question);
  passage.verdict = verdict;
  gate.onDecision?.({ user: question.user, action, verdict });
  if (verdict.decision === "allow") return;
  passage.refused = question;
  throw refuse(question, verdict);
}

/** After an authorizer has failed, nobody knows whether the request is forbidden, and a client may try again. */
function refusalOrFailure(question: AccessRequest, { reason, error }: Remarks): StatusError {
  return error === undefined ? notAuthorized(question, reason) : new StatusError(500, undefined, error);
}

function plainRefusal(question: AccessRequest, { reason, error }: Remarks): StatusError {
  return notAuthorized(question, reason ?? error);
}
