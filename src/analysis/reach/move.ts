// What the files in moves/ share: the state that they read, the moves that they yield, and common checks.
import type { ObjectName } from "../../authz/evidence.ts";
import { firstOf, memoized } from "../../base/collections.ts";
import { nodeNameOf } from "../../model/users.ts";
import { type Subject, userOf } from "../shared/subjects.ts";
import type { ClusterIndex } from "./cluster-index.ts";
import type { Gains } from "./gains.ts";
import type { Check, HeldIdentity, HeldPermissions } from "./held-permissions.ts";
import type { ClosedWay, Gain, IdentityGain, Need, StepKind } from "./steps.ts";

/** All that a move generator may look at. Only the search itself changes it. */
export interface SearchState {
  readonly cluster: ClusterIndex;
  readonly permissions: HeldPermissions;
  readonly gains: Gains;
  /** Moves add to it what admission refused them. After a round, only its own refusals are kept. */
  readonly closed: ClosedWay[];
}

/** A step that is possible in some state. The search discards it if its gain is not new. */
export interface Move {
  readonly kind: StepKind;
  /** The permissions that it uses. */
  readonly needs: readonly Need[];
  readonly gain: Gain;
  /** The object that is entered, changed or used. */
  readonly through?: ObjectName;
  /** The id of an earlier step that it builds on, besides those that gained its `needs`. */
  readonly uses?: number;
  /** What it takes for granted, unless it consists of API requests alone. */
  readonly assumes?: string;
  /** It is left out of the answer unless another step builds on it. */
  readonly auxiliary?: boolean;
}

/** How a move is made, without what it gains. One technique often gains several things. */
export type Technique = Omit<Move, "gain">;

export const READ_VERBS = ["get", "list", "watch"];
export const UPDATE_VERBS = ["patch", "update"];
export const WRITE_VERBS = ["create", ...UPDATE_VERBS];

export function check(verbs: readonly string[], resource: string, namespace: string, name?: string): Check {
  return { verbs, resource, namespace, name };
}

/** NodeRestriction keeps a node from writing pods and from asking for tokens freely, whatever RBAC grants it. */
export function isNotNode({ user }: HeldIdentity): boolean {
  return nodeNameOf(user) === undefined;
}

export function identityGain(subject: Subject): IdentityGain {
  return { kind: "identity", holder: subject, user: userOf(subject), impersonated: false };
}

const serviceAccountGainCache = memoized((_: ClusterIndex) => new Map<string, IdentityGain>());

/** The gain of a ServiceAccount. It is cached, since the searches of a large cluster ask for each one very often. */
export function serviceAccountGain(cluster: ClusterIndex, namespace: string, name: string): IdentityGain {
  const [known, key] = [serviceAccountGainCache(cluster), `${namespace}/${name}`];
  const gain = known.get(key) ?? identityGain({ kind: "ServiceAccount", namespace, name });
  known.set(key, gain);
  return gain;
}

interface CreateRequest {
  readonly resource: string;
  readonly namespace: string;
  /** Absent where any name will do. */
  readonly name?: string;
  /** Further checks that the same request must pass, given the name in its URL. */
  readonly also?: (name: string) => Check[];
  /** Limits which identities may send the request. */
  readonly by?: (identity: HeldIdentity) => boolean;
}

/**
 * Checks whether an object can be created. A POST has no name, so a `create` that is limited by `resourceNames` works
 * only through server-side apply, or for RBAC's kinds through a PUT.
 */
export function mayCreate(
  permissions: HeldPermissions,
  { resource, namespace, name, also, by }: CreateRequest,
): Need[] | undefined {
  const create = (named: string): Check[] => [check(["create"], resource, namespace, named), ...(also?.(named) ?? [])];
  const verbs = resource.endsWith(".rbac.authorization.k8s.io") ? UPDATE_VERBS : ["patch"];
  const byName = (named: string | undefined): Need[] | undefined =>
    named ? permissions.may([...create(named), check(verbs, resource, namespace, named)], by) : undefined;
  return (
    permissions.may(create(""), by) ??
    firstOf(name === undefined ? permissions.names(check(["create"], resource, namespace)) : [name], byName)
  );
}

/**
 * Yields a move for the token of each ServiceAccount that is not held yet. One that is bound but does not exist has to
 * be created first.
 */
export function* gainTokens(
  { cluster, permissions, gains }: SearchState,
  technique: Technique,
  namespace: string,
  names: readonly string[] = cluster.serviceAccountsIn(namespace),
): Iterable<Move> {
  for (const name of names) {
    const gain = serviceAccountGain(cluster, namespace, name);
    if (gains.stepOf(gain) !== undefined) continue;
    const exists = cluster.serviceAccountExists(namespace, name);
    const creation = exists ? [] : mayCreate(permissions, { resource: "serviceaccounts", namespace, name });
    if (creation) yield { ...technique, needs: [...creation, ...technique.needs], gain };
  }
}
