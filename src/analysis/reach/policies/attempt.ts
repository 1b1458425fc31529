// Whether the requests of a step get past the ValidatingAdmissionPolicies, once they are authorized. A way is closed
// only if every variation of it is surely refused, whoever of the held identities sends it. In doubt it stays open.
//
// In this folder, enforced.ts lists the policies, request.ts has what is known of a write, judge.ts puts the one to the
// other, and evasions.ts has what an attacker can do about a refusal.
import { distinct, firstOf } from "../../../base/collections.ts";
import type { HeldIdentity } from "../held-permissions.ts";
import { check, type SearchState, UPDATE_VERBS } from "../move.ts";
import type { ClosedWay, Need, StepKind } from "../steps.ts";
import { type EnforcedPolicy, enforcedPolicies } from "./enforced.ts";
import { evade } from "./evasions.ts";
import { judgeOf, type Sender } from "./judge.ts";
import { ANYBODY, controllersOf, senderOf } from "./senders.ts";
import type { Write } from "./write.ts";

export type { Write };

export interface Attempt {
  readonly kind: StepKind;
  /** Finds the permissions, among the identities that pass the filter. */
  authorize(eligible: (identity: HeldIdentity) => boolean): Need[] | undefined;
  /** The different ways to get the same gain. One is enough, and all of its requests must be admitted. */
  variations(): Iterable<readonly Write[]>;
}

const VERBS: Readonly<Record<Write["operation"], readonly string[]>> = {
  CREATE: ["create"],
  UPDATE: UPDATE_VERBS,
  DELETE: ["delete", "deletecollection"],
  CONNECT: ["create", "get"],
};

/**
 * The permissions with which an attempt is both authorized and admitted, those for getting around a policy included.
 * One that is authorized and surely refused is recorded in `state.closed`.
 */
export function attempt(state: SearchState, { kind, authorize, variations }: Attempt): Need[] | undefined {
  const { model } = state.cluster;
  const authorized = authorize(() => true);
  if (!authorized || enforcedPolicies(model).length === 0) return authorized;
  const judge = judgeOf(model);
  const refused: (readonly Write[])[] = [];
  const plainly = new Trial(state, authorize, false);
  for (const writes of variations()) {
    const needs = writes.some((write) => judge.concerned(write).policies.length > 0)
      ? plainly.send(writes)
      : authorized;
    if (needs) return needs;
    refused.push(writes);
  }
  if (refused.length === 0) return authorized;
  const evading = new Trial(state, authorize, true);
  const needs = firstOf(refused, (writes) => evading.send(writes));
  if (!needs) for (const closed of evading.refusals.values()) state.closed.push({ kind, ...closed });
  return needs;
}

/** Tries the variations of one attempt. */
class Trial {
  readonly refusals = new Map<string, Omit<ClosedWay, "kind">>();
  readonly #state: SearchState;
  readonly #authorize: Attempt["authorize"];
  readonly #evades: boolean;

  constructor(state: SearchState, authorize: Attempt["authorize"], evades: boolean) {
    this.#state = state;
    this.#authorize = authorize;
    this.#evades = evades;
  }

  send(writes: readonly Write[]): Need[] | undefined {
    const forControllers = allOf(
      writes.filter(({ byController }) => byController),
      (write) => firstOf(controllersOf(this.#state, write, writes), (sender) => this.#admit(write, sender)),
    );
    const own = writes.filter(({ byController }) => !byController);
    const needs = forControllers && (this.#sendAsOne(own) ?? (own.length > 1 ? this.#sendAsSeveral(own) : undefined));
    return needs && distinctNeeds([...forControllers, ...needs]);
  }

  #sendAsOne(writes: readonly Write[]): Need[] | undefined {
    const further = new Map<HeldIdentity, Need[] | undefined>();
    const needs = this.#authorize((identity) => {
      if (!further.has(identity))
        further.set(
          identity,
          allOf(writes, (write) => this.#admitAs(write, identity)),
        );
      return further.get(identity) !== undefined;
    });
    if (!needs) return undefined;
    // A step that asks about no identity must still not pass a policy that refuses everybody.
    const forAnybody = further.size === 0 ? allOf(writes, (write) => this.#admit(write, ANYBODY)) : [];
    const senders = [...further].filter(([{ holder, since }]) =>
      needs.some((need) => need.as === holder && need.since === since),
    );
    return forAnybody && [...forAnybody, ...senders.flatMap(([, used]) => used ?? []), ...needs];
  }

  /** Each request of a step can come from another identity, for which the policies make an exception. */
  #sendAsSeveral(writes: readonly Write[]): Need[] | undefined {
    const { permissions } = this.#state;
    const further = allOf(writes, (write) => {
      const anybody = this.#admit(write, ANYBODY);
      const wanted = check(VERBS[write.operation], write.resource, write.namespace, write.name);
      const names = write.name ? [write.name] : permissions.names(wanted);
      const checks = names.map((name) => ({ ...wanted, name }));
      if (!anybody || checks.every((each) => !permissions.may([each]))) return anybody;
      return firstOf(checks, (each) =>
        firstOf(permissions.candidates(each), (identity) => {
          const own = permissions.mayAs(identity, [each]);
          const used = own && this.#admitAs(write, identity);
          return used && [...used, ...own];
        }),
      );
    });
    const needs = further && this.#authorize(() => true);
    return needs && [...further, ...needs];
  }

  #admitAs(write: Write, identity: HeldIdentity): Need[] | undefined {
    const used: Need[] = [];
    const evasions = this.#admit(write, senderOf(this.#state, identity, used));
    return evasions && [...evasions, ...used];
  }

  /** The permissions that getting around the policies takes, which are none if no policy refuses. */
  #admit(write: Write, sender: Sender): Need[] | undefined {
    const judge = judgeOf(this.#state.cluster.model);
    return allOf(judge.concerned(write).policies, (enforced) => {
      if (!judge.refuses(enforced, write, sender)) return [];
      const evasion = this.#evades ? evade(this.#state, enforced, write, sender) : undefined;
      if (this.#evades && !evasion) this.#noteRefusal(enforced, write);
      return evasion;
    });
  }

  #noteRefusal({ policy, binding }: EnforcedPolicy, { namespace }: Write): void {
    const names = { name: policy.metadata.name ?? "", binding: binding.metadata.name ?? "" };
    this.refusals.set(`${namespace}/${names.binding}`, {
      namespace,
      by: { kind: "ValidatingAdmissionPolicy", ...names },
    });
  }
}

/** The permissions for all the values together. Undefined if those for one are not held. */
function allOf<T>(values: readonly T[], needsOf: (value: T) => Need[] | undefined): Need[] | undefined {
  const all: Need[] = [];
  for (const value of values) {
    const needs = needsOf(value);
    if (!needs) return undefined;
    all.push(...needs);
  }
  return all;
}

function distinctNeeds(needs: Need[]): Need[] {
  return needs.length < 2 ? needs : distinct(needs, ({ as, action }) => JSON.stringify([as, action]));
}
