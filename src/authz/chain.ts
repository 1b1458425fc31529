// Asks the configured authorizers in order.
// Upstream: k8s.io/apiserver/pkg/authorization/union/union.go.
import type { Awaitable } from "../base/async.ts";
import type { AccessRequest } from "../model/attributes.ts";
import { MASTERS, type UserInfo } from "../model/users.ts";
import { type Authorizer, type HeldRules, NO_OPINION, type Remarks, type Verdict } from "./authorizer.ts";

const ALLOWED_AS_MASTER: Verdict = { decision: "allow", because: { by: "masters" } };
const CANNOT_LIST_RULES: HeldRules = { rules: [], incomplete: true, problems: ["an authorizer cannot list its rules"] };

/**
 * Allows `system:masters`, and otherwise gives the first allow or deny of its members. A member is asked only after
 * those before it have answered. If none decides, their reasons and errors are joined. A member that throws or rejects
 * ends the run with that error.
 *
 * It returns a promise only once a member has, so that the offline questions can call it synchronously. With an `async`
 * loop an access review takes 8% more CPU time.
 */
export class AuthorizerChain implements Authorizer {
  readonly #authorizers: readonly Authorizer[];

  constructor(authorizers: readonly Authorizer[]) {
    this.#authorizers = authorizers;
  }

  authorize(request: AccessRequest): Awaitable<Verdict> {
    return request.user.groups.includes(MASTERS) ? ALLOWED_AS_MASTER : this.#askFrom(0, request, NO_OPINION);
  }

  rulesFor(user: UserInfo, namespace: string): HeldRules {
    const parts = this.#authorizers.map((member) => member.rulesFor?.(user, namespace) ?? CANNOT_LIST_RULES);
    return {
      rules: parts.flatMap(({ rules }) => rules),
      incomplete: parts.some(({ incomplete }) => incomplete),
      problems: parts.flatMap(({ problems }) => problems),
    };
  }

  #askFrom(position: number, request: AccessRequest, soFar: Verdict): Awaitable<Verdict> {
    const answer = this.#authorizers[position]?.authorize(request);
    if (answer === undefined) return soFar;
    if ("decision" in answer) return this.#concludeAt(position, request, soFar, answer);
    return answer.then((verdict) => this.#concludeAt(position, request, soFar, verdict));
  }

  #concludeAt(position: number, request: AccessRequest, soFar: Verdict, verdict: Verdict): Awaitable<Verdict> {
    return verdict.decision === "no-opinion"
      ? this.#askFrom(position + 1, request, joinRemarks(soFar, verdict))
      : verdict;
  }
}

function joinRemarks(earlier: Verdict, later: Verdict): Verdict {
  if (earlier === NO_OPINION) return later;
  const both = (field: keyof Remarks): string | undefined =>
    [earlier[field], later[field]].filter(Boolean).join("; ") || undefined;
  return { decision: "no-opinion", reason: both("reason"), error: both("error") };
}
