import type { Awaitable } from "../base/async.ts";
import type { AccessRequest } from "../model/attributes.ts";
import { MASTERS, type UserInfo } from "../model/users.ts";
import { type Authorizer, type HeldRules, NO_OPINION, type Remarks, type Verdict } from "./authorizer.ts";

const ALLOWED_AS_MASTER: Verdict = { decision: "allow", because: { by: "masters" } };
const UNLISTED: HeldRules = { rules: [], incomplete: true, problems: ["an authorizer cannot list its rules"] };

/**
 * Allows `system:masters`, and otherwise gives the first allow or deny of its members. It returns a promise only
 * once a member has. A member is asked only after those before it have answered, so no verdict waits for another.
 * If none decides, their reasons and errors are joined. A member that throws or rejects ends the run with that error.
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
    const parts = this.#authorizers.map((member) => member.rulesFor?.(user, namespace) ?? UNLISTED);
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
    return verdict.decision === "no-opinion" ? this.#askFrom(position + 1, request, joined(soFar, verdict)) : verdict;
  }
}

function joined(earlier: Verdict, later: Verdict): Verdict {
  if (earlier === NO_OPINION) return later;
  const both = (field: keyof Remarks): string | undefined =>
    [earlier[field], later[field]].filter(Boolean).join("; ") || undefined;
  return { decision: "no-opinion", reason: both("reason"), error: both("error") };
}
