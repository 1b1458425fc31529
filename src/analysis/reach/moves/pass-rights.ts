// Moves in which one held identity gives another the rights that it has itself, which takes neither `bind` nor
// `escalate`. No right is new, but two that one request needs, such as `create` and `bind`, then lie with one identity.
// The check that allows this is upstream's k8s.io/kubernetes/pkg/registry/rbac/validation.ConfirmNoEscalation.
import type { ObjectName } from "../../../authz/evidence.ts";
import { coverageCost, uncoveredRules } from "../../../authz/rbac/coverage.ts";
import { MAX_COVERAGE_COST } from "../../../authz/rbac/escalation-check.ts";
import { firstOf } from "../../../base/collections.ts";
import { CERTIFICATES_GROUP, SIGNING_REQUESTS } from "../../../model/types/certificates.ts";
import { SECRETS, SERVICE_ACCOUNTS } from "../../../model/types/core.ts";
import { PODS } from "../../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES, type Role } from "../../../model/types/rbac.ts";
import { ANONYMOUS } from "../../../model/users.ts";
import { nameOf, roleOf } from "../../shared/access-model.ts";
import { objectText } from "../../shared/rule-text.ts";
import { type BoundRules, type HeldIdentity, rights, rightsTest } from "../held-permissions.ts";
import {
  check,
  identityGain,
  isNotNode,
  type Move,
  mayCreate,
  type SearchState,
  UPDATE_VERBS,
  WRITE_VERBS,
} from "../move.ts";
import { WORKLOADS } from "../pods/pods.ts";
import type { Need } from "../steps.ts";
import { bindingsIn, resourceOf, roleRefTo } from "./bind.ts";
import { mayReplaceRole } from "./escalate.ts";
import { attemptCreate, attemptUpdate } from "./writes.ts";

const KIND = "pass-rights";
const NOBODY = identityGain({ kind: "User", name: ANONYMOUS });
const TAKES_ANONYMOUS = "the API server takes anonymous requests, as it does by default";
const ROLE_KINDS = [ROLES, CLUSTER_ROLES];
const BINDING_KINDS = [ROLE_BINDINGS, CLUSTER_ROLE_BINDINGS];

export const RBAC_WRITES = rights(WRITE_VERBS, ...ROLE_KINDS, ...BINDING_KINDS);
const escalates = rightsTest(rights(["escalate"], ...ROLE_KINDS));

/** The pairs of rights that one request may need from its sender, each pair in both orders. */
const JOINT_RIGHTS = [
  [rights(["bind"], ...ROLE_KINDS), rights(WRITE_VERBS, ...BINDING_KINDS)],
  [rights(["escalate"], ...ROLE_KINDS), rights(WRITE_VERBS, ...ROLE_KINDS)],
  [rights(["approve"], `signers.${CERTIFICATES_GROUP}`), rights(UPDATE_VERBS, `${SIGNING_REQUESTS}/approval`)],
  [rights(["create"], `${SIGNING_REQUESTS}/nodeclient`), rights(["create"], SIGNING_REQUESTS)],
  [rights(["impersonate"], "groups"), rights(["impersonate"], "users", SERVICE_ACCOUNTS)],
  ...[SECRETS, SERVICE_ACCOUNTS, PODS, SIGNING_REQUESTS, ...WORKLOADS, ...ROLE_KINDS, ...BINDING_KINDS].map(
    (resource) => [rights(["create"], resource), rights(UPDATE_VERBS, resource)],
  ),
]
  .map((pair) => pair.map(rightsTest))
  .flatMap((pair) => [pair, pair.toReversed()]);

/** A role that some of the held identities have, and not all. */
type Unshared = BoundRules & { readonly role: ObjectName };

/** The namespace is where the passed rights hold, and "" is the whole cluster. */
export function* passRights(state: SearchState, namespace: string): Iterable<Move> {
  const { permissions } = state;
  const bindings = { resource: bindingsIn(namespace), namespace };
  // A node escapes NodeRestriction by giving its rights to the one user for whom it needs no credential.
  const asNode =
    permissions.nodes.length > 0 && attemptCreate(state, KIND, { ...bindings, by: (each) => !isNotNode(each) });
  if (asNode) yield { kind: KIND, needs: asNode, gain: NOBODY, auxiliary: true, assumes: TAKES_ANONYMOUS };
  // A single identity can only want a role in order to write more into it.
  if (permissions.identities.length === 1 && permissions.namespacesWhere(escalates).size === 0) return;
  const creates = mayCreate(permissions, bindings) !== undefined;
  let unpassed = false;
  for (const held of unsharedRoles(state, namespace)) {
    const request = { ...bindings, by: holderTest(held), fields: roleRefTo(held.role) };
    const needs = creates && attemptCreate(state, KIND, request);
    if (needs) yield passed(namespace, held.role, needs, held.role);
    else yield* writeIntoBoundRole(state, namespace, held);
    unpassed ||= !needs;
  }
  if (unpassed || !creates) yield* joinBindings(state, namespace);
}

function unsharedRoles({ permissions, gains }: SearchState, namespace: string): Unshared[] {
  return [...new Set(["", namespace])]
    .flatMap((scope) => permissions.boundRulesIn(scope))
    .filter(
      (bound): bound is Unshared =>
        bound.role !== undefined &&
        bound.rules.length > 0 &&
        bound.identities.length < permissions.identities.length &&
        gains.stepOf({ kind: "rights", namespace, role: bound.role }) === undefined,
    );
}

/** Adds every held identity to a binding that exists. Its author must have all the rights of that binding's role. */
function* joinBindings(state: SearchState, namespace: string): Iterable<Move> {
  const { cluster, permissions, gains } = state;
  const resource = bindingsIn(namespace);
  if (permissions.names(check(UPDATE_VERBS, resource, namespace)).length === 0) return;
  for (const binding of cluster.objectsIn(resource, namespace)) {
    const role = roleOf(binding);
    const rules = cluster.model.rbac.effectiveRules(role)?.rules;
    if (!rules || gains.stepOf({ kind: "rights", namespace, role }) !== undefined) continue;
    const by = (identity: HeldIdentity): boolean => {
      const held = permissions.boundTo(identity, ["", namespace]).flatMap((bound) => bound.rules);
      // A role that is too large to compare counts as covered, since a way in doubt stays open.
      return coverageCost(held, rules) > MAX_COVERAGE_COST || !firstOf(uncoveredRules(held, rules), (rule) => rule);
    };
    const needs = attemptUpdate(state, KIND, nameOf(binding), { resource, by, fields: roleRefTo(role) });
    if (needs) yield passed(namespace, role, needs, nameOf(binding));
  }
}

/**
 * Writes the rules of a held role into one that another identity is bound to. The search gives gained rights to every
 * identity, so this is done only where one that really gets them can use them.
 */
function* writeIntoBoundRole(state: SearchState, namespace: string, held: Unshared): Iterable<Move> {
  const { permissions } = state;
  const by = holderTest(held);
  const writable = ROLE_KINDS.filter((resource) => {
    const writing = check(WRITE_VERBS, resource, resource === ROLES ? namespace : "");
    if (!permissions.names(writing).some((name) => permissions.may([{ ...writing, name }], by))) return false;
    // The author of a ClusterRole must have its rules in the whole cluster.
    return resource === ROLES ? namespace !== "" : permissions.boundRulesIn("").includes(held);
  });
  if (writable.length === 0) return;
  for (const target of permissions.boundRulesIn(namespace)) {
    const { role } = target;
    if (!role || target === held || !writable.includes(resourceOf(role))) continue;
    const selectors = (state.cluster.model.find(role)?.object as Role | undefined)?.aggregationRule
      ?.clusterRoleSelectors;
    // Its author must have every rule that stays in a role, so what the role gave before is lost.
    const lost = selectors ? undefined : role;
    const receiver = target.identities.find((each) => !by(each) && isOfUse(state, held, each, lost));
    const needs = receiver && (selectors ? selectors.length > 0 && mayAggregate(state, by) : mayWrite(state, role, by));
    if (needs) return yield { ...passed(namespace, held.role, needs, role), uses: target.step ?? receiver.since };
  }
}

/** Whether the receiver could do more with a role than the identities that have it. */
function isOfUse(state: SearchState, held: Unshared, receiver: HeldIdentity, lost: ObjectName | undefined): boolean {
  const isFree = (identity: HeldIdentity): boolean => isNotNode(identity) && !identity.impersonated;
  if (state.closed.length > 0 || (isFree(receiver) && !held.identities.some(isFree))) return true;
  const wanted = JOINT_RIGHTS.flatMap(([first, second]) => (first?.(held.rules) && second) || []);
  if (wanted.length === 0) return false;
  const kept = state.permissions
    .boundTo(receiver)
    .filter(({ role }) => !lost || !role || objectText(role) !== objectText(lost));
  return wanted.some((test) => kept.some(({ rules }) => test(rules)));
}

/** Writes some ClusterRole, with the labels that an aggregating role selects. */
function mayAggregate(state: SearchState, by: (identity: HeldIdentity) => boolean): Need[] | undefined {
  const { cluster, permissions } = state;
  return (
    attemptCreate(state, KIND, { resource: CLUSTER_ROLES, namespace: "", by }) ??
    firstOf(permissions.names(check(UPDATE_VERBS, CLUSTER_ROLES, "")), (name) =>
      firstOf(cluster.objectsIn(CLUSTER_ROLES, ""), (source) =>
        source.aggregationRule || (name !== undefined && name !== source.metadata.name)
          ? undefined
          : mayWrite(state, nameOf(source), by),
      ),
    )
  );
}

/** A binding may name a role that does not exist yet. */
function mayWrite(state: SearchState, role: ObjectName, by: (identity: HeldIdentity) => boolean): Need[] | undefined {
  const request = { resource: resourceOf(role), by };
  const create = (): Need[] | undefined =>
    attemptCreate(state, KIND, { ...request, namespace: role.namespace, name: role.name });
  if (!state.cluster.model.find(role)) return create();
  return attemptUpdate(state, KIND, role, request) ?? mayReplaceRole(state, KIND, role, create);
}

function holderTest({ identities }: BoundRules): (identity: HeldIdentity) => boolean {
  const holders = new Set(identities);
  return (identity) => holders.has(identity);
}

function passed(namespace: string, role: ObjectName, needs: readonly Need[], through: ObjectName): Move {
  return { kind: KIND, needs, through, auxiliary: true, gain: { kind: "rights", namespace, role } };
}
