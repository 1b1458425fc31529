// What the kinds of step have in common.
import type { ObjectName } from "../../authz/evidence.ts";
import { firstOf, memoized } from "../../base/collections.ts";
import { nodeNameOf } from "../../model/users.ts";
import { type Subject, userOf } from "../shared/subjects.ts";
import type { Gains } from "./gains.ts";
import type { Actor, Ask, HeldPermissions } from "./held-permissions.ts";
import type { Gain, IdentityGain, Need, StepKind } from "./steps.ts";
import type { Targets } from "./targets.ts";

export interface Position {
  readonly targets: Targets;
  readonly powers: HeldPermissions;
  readonly loot: Gains;
}

/** A step that can be taken from a position. It may gain nothing new. */
export interface Move {
  readonly kind: StepKind;
  readonly needs: readonly Need[];
  readonly gain: Gain;
  readonly through?: ObjectName;
  /** A step that it builds on, besides those behind its needs. */
  readonly uses?: number;
  /** It is left out of the answer unless another step builds on it. */
  readonly auxiliary?: boolean;
}

export type Way = Omit<Move, "gain">;

export const READ = ["get", "list", "watch"];
export const CHANGE = ["patch", "update"];

export function ask(verbs: readonly string[], resource: string, namespace: string, name?: string): Ask {
  return { verbs, resource, namespace, name };
}

/** NodeRestriction keeps a node from writing pods and from asking for tokens freely, whatever RBAC grants it. */
export function isNoNode({ user }: Actor): boolean {
  return nodeNameOf(user) === undefined;
}

export function identity(holder: Subject): IdentityGain {
  return { kind: "identity", holder, user: userOf(holder), impersonated: false };
}

const accountsOf = memoized((_: Targets) => new Map<string, IdentityGain>());

/** The same object each time, since a large cluster's searches ask for each account very often. */
export function account(targets: Targets, namespace: string, name: string): IdentityGain {
  const [known, key] = [accountsOf(targets), `${namespace}/${name}`];
  const gain = known.get(key) ?? identity({ kind: "ServiceAccount", namespace, name });
  known.set(key, gain);
  return gain;
}

interface Creation {
  readonly resource: string;
  readonly namespace: string;
  /** Absent where any name will do. */
  readonly name?: string;
  /** What the same request must also pass, given the name that its URL has. */
  readonly also?: (name: string) => Ask[];
  readonly by?: (actor: Actor) => boolean;
}

/** A POST has no name. A right to create that is limited to names counts in an apply, and for RBAC's kinds in a PUT. */
export function mayCreate(
  powers: HeldPermissions,
  { resource, namespace, name, also, by }: Creation,
): Need[] | undefined {
  const create = (named: string): Ask[] => [ask(["create"], resource, namespace, named), ...(also?.(named) ?? [])];
  const verbs = resource.endsWith(".rbac.authorization.k8s.io") ? CHANGE : ["patch"];
  const byName = (named: string | undefined): Need[] | undefined =>
    named ? powers.may([...create(named), ask(verbs, resource, namespace, named)], by) : undefined;
  return (
    powers.may(create(""), by) ??
    firstOf(name === undefined ? powers.names(ask(["create"], resource, namespace)) : [name], byName)
  );
}

/** A token of each of these accounts. One that is bound but does not exist has to be created first. */
export function* tokensOf(
  { targets, powers, loot }: Position,
  way: Way,
  namespace: string,
  names: readonly string[] = targets.accountsIn(namespace),
): Iterable<Move> {
  for (const name of names) {
    const gain = account(targets, namespace, name);
    if (loot.stepOf(gain) !== undefined) continue;
    const exists = targets.accountExists(namespace, name);
    const creation = exists ? [] : mayCreate(powers, { resource: "serviceaccounts", namespace, name });
    if (creation) yield { ...way, needs: [...creation, ...way.needs], gain };
  }
}
