// Authenticate, impersonate, authorize.

import type { Authenticator, Credentials } from "../authn/authenticator.ts";
import { type Impersonation, impersonationOf } from "../authn/impersonation.ts";
import { type Authorizer, allows, type Verdict } from "../authz/authorizer.ts";
import type { Annotate } from "../model/annotate.ts";
import type { Action } from "../model/attributes.ts";
import { equalJson } from "../model/json.ts";
import { Recall } from "../model/recall.ts";
import { refusal } from "../model/refusal.ts";
import { unauthorized } from "../model/status.ts";
import type { UserInfo } from "../model/users.ts";
import type { Caller } from "../registry/call.ts";
import type { Store } from "../store/store.ts";
import type { HttpRequest } from "./http.ts";
import type { Target } from "./target.ts";

export interface Gate {
  readonly store: Pick<Store, "catchUp">;
  readonly authenticator: Authenticator;
  readonly authorizer: Authorizer;
}

/** How far a request got. The gate fills it in as it goes, so it also tells of a request that is refused. */
export interface Passage {
  /** Who the credential names. */
  user?: UserInfo;
  /** Set once every part of the impersonation is allowed. */
  impersonatedUser?: UserInfo;
  /** The latest verdict on the request, or the one that refused a part of its impersonation. */
  verdict?: Verdict;
}

const NO_VALUES: readonly string[] = [];

/** Resolves to the caller, or throws the 401 or 403. */
export async function enter(
  gate: Gate,
  request: HttpRequest,
  { action, path }: Target,
  warn: (text: string) => void,
  annotate: Annotate,
  passage: Passage = {},
): Promise<Caller> {
  const { headers, certificates } = request;
  const recall = new Recall();
  const credentials = {
    header: (name: string) => headers.get(name) ?? NO_VALUES,
    headerNames: () => headers.keys(),
    certificates,
    path,
    recall,
    warn,
    annotate,
  };
  const authenticated = await authenticate(gate, credentials);
  passage.user = authenticated;
  const impersonation = impersonationOf(headers);
  await authorize(gate, recall, authenticated, impersonation, action, passage);
  const user = impersonation?.user ?? authenticated;
  return {
    user,
    may: (other) => allows(gate.authorizer, { user, action: other, recall }),
    warn,
    annotate,
    async confirm() {
      // With one of two credentials withdrawn, the other could name somebody else.
      if (!equalJson(await authenticate(gate, credentials), authenticated)) throw unauthorized();
      await authorize(gate, recall, authenticated, impersonation, action, passage);
    },
    confirmCreate: () => authorize(gate, recall, authenticated, impersonation, { ...action, verb: "create" }, passage),
  };
}

async function authenticate({ store, authenticator }: Gate, credentials: Credentials): Promise<UserInfo> {
  await store.catchUp();
  const result = await authenticator.authenticate(credentials);
  if (result.outcome !== "accepted") throw unauthorized();
  return result.user;
}

async function authorize(
  { authorizer }: Gate,
  recall: Recall,
  user: UserInfo,
  impersonation: Impersonation | undefined,
  action: Action,
  passage: Passage,
): Promise<void> {
  const questions = impersonation
    ? [...impersonation.needs.map((need) => ({ user, action: need })), { user: impersonation.user, action }]
    : [{ user, action }];
  for (const question of questions) {
    if (question.user === impersonation?.user) passage.impersonatedUser = question.user;
    passage.verdict = await authorizer.authorize({ ...question, recall });
    if (passage.verdict.decision !== "allow") throw refusal(question);
  }
}
