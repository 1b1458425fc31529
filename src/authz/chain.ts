import type { AccessRequest } from "../model/attributes.ts";
import type { Awaitable } from "../model/objects.ts";
import { MASTERS, type UserInfo } from "../model/users.ts";
import { type Authorizer, type HeldRules, NO_OPINION, type Verdict } from "./authorizer.ts";

const ALLOWED_AS_MASTER: Verdict = { decision: "allow", because: { by: "masters" } };
const UNLISTED: HeldRules = { rules: [], incomplete: true, problems: ["an authorizer cannot list its rules"] };

/**
 * Allows `system:masters`, and otherwise gives the first allow or deny of its members. It returns a promise only
 * once a member has. A member that throws or rejects ends the run with that error.
 */
export class AuthorizerChain implements Authorizer {
  readonly #authorizers: readonly Authorizer[];

  constructor(authorizers: readonly Authorizer[]) {
    this.#authorizers = authorizers;
  }

  authorize(request: AccessRequest): Awaitable<Verdict> {
    return request.user.groups.includes(MASTERS) ? ALLOWED_AS_MASTER : this.#askFrom(0, request);
  }

  rulesFor(user: UserInfo, namespace: string): HeldRules {
    const parts = this.#authorizers.map((member) => member.rulesFor?.(user, namespace) ?? UNLISTED);
    return {
      rules: parts.flatMap(({ rules }) => rules),
      incomplete: parts.some(({ incomplete }) => incomplete),
      problems: parts.flatMap(({ problems }) => problems),
    };
  }

  #askFrom(position: number, request: AccessRequest): Awaitable<Verdict> {
    const answer = this.#authorizers[position]?.authorize(request);
    if (answer === undefined) return NO_OPINION;
    if ("decision" in answer) return this.#concludeAt(position, request, answer);
    return answer.then((verdict) => this.#concludeAt(position, request, verdict));
  }

  #concludeAt(position: number, request: AccessRequest, verdict: Verdict): Awaitable<Verdict> {
    return verdict.decision === "no-opinion" ? this.#askFrom(position + 1, request) : verdict;
  }
}
