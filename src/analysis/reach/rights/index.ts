// The dangerous rights that a search ends up holding and does not follow, so that its answer has no silent gap.
//
// - table.ts classifies every built-in right, and risks.ts says what the dangerous ones allow.
// - granted.ts finds those in a role's rules, and conditions.ts drops those that this cluster makes harmless.
import type { Evidence, ObjectName } from "../../../authz/evidence.ts";
import { append, distinct, firstOf } from "../../../base/collections.ts";
import { MASTERS, nodeNameOf, parseServiceAccountUsername } from "../../../model/users.ts";
import { coversEverything } from "../../shared/paths.ts";
import { REQUEST_VERBS } from "../../shared/question.ts";
import { isNamespaced } from "../../shared/resource-names.ts";
import { objectText } from "../../shared/rule-text.ts";
import type { Subject } from "../../shared/subjects.ts";
import type { BoundRules, HeldIdentity } from "../held-permissions.ts";
import { hostsOf } from "../hosts.ts";
import { check, type SearchState, UPDATE_VERBS } from "../move.ts";
import type { IndexedPod } from "../pods/pods.ts";
import type { RightsGain } from "../steps.ts";
import { CONDITIONS, hasCloudRole, podsSharingHost } from "./conditions.ts";
import { dangerousRightsOf, type GrantedRight, splitResource } from "./granted.ts";
import { RISKS, type RiskKind } from "./risks.ts";

/** One thing that the subject can do, and of which the search cannot tell where it leads. It is printed as JSON. */
export interface NotFollowed {
  readonly kind: RiskKind;
  /** What it allows, to follow "It can". */
  readonly allows: string;
  /** Empty where holding the `objects` is enough. */
  readonly rights: readonly HeldRight[];
  /** What it is about, such as the pods that mount a ConfigMap, or the accounts that have a cloud role. */
  readonly objects: readonly ObjectName[];
}

export interface HeldRight extends Omit<GrantedRight, "risk"> {
  /** The first identity that has it. */
  readonly as: Subject;
  /** "" is the whole cluster. */
  readonly namespace: string;
  /** With `by: "gain"`, one of the answer's steps gained it. */
  readonly evidence: Evidence | { readonly by: "gain"; readonly gain: RightsGain };
}

const STREAMS = ["pods/exec", "pods/attach", "pods/portforward"];

/**
 * Only what a binding or a step gives is listed, which leaves out what the Node authorizer gives every node. A search
 * that ends at cluster-admin has nothing left to list. `ownPods` are those in which the search started.
 */
export function findNotFollowed(state: SearchState, ownPods: readonly IndexedPod[] = []): NotFollowed[] {
  const everywhere = state.permissions.boundRulesIn("");
  const { identities } = state.permissions;
  const isWhole = ({ constrained }: HeldIdentity): boolean => !constrained;
  const isAdmin =
    everywhere.some((bound) => coversEverything(bound.rules) && bound.identities.some(isWhole)) ||
    identities.some((identity) => isWhole(identity) && identity.user.groups.includes(MASTERS));
  if (isAdmin) return [];
  const rights = new Map<RiskKind, HeldRight[]>();
  const objects = new Map<RiskKind, ObjectName[]>([
    ["node-machine", [...state.gains.nodes.keys()].map((name) => ({ kind: "Node", namespace: "", name }))],
    ["cloud-role", accountsWithCloudRoles(state, identities, ownPods)],
    ["shared-host", podsSharingHost(state, ownPods)],
  ]);
  for (const { risk, right, affected } of heldRights(state)) {
    append(rights, risk, right);
    for (const object of affected) append(objects, risk, object);
  }
  return (Object.keys(RISKS) as RiskKind[])
    .map((kind) => ({
      kind,
      allows: RISKS[kind],
      rights: rights.get(kind) ?? [],
      objects: distinct(objects.get(kind) ?? [], objectText),
    }))
    .filter((each) => each.rights.length + each.objects.length > 0);
}

/** Each right once. One that is held in the whole cluster is not listed again for a namespace. */
function* heldRights(state: SearchState): Iterable<{ risk: RiskKind; right: HeldRight; affected: ObjectName[] }> {
  const { permissions } = state;
  const seen = new Set<string>();
  for (const namespace of [...permissions.namespacesWhere((rules) => dangerousRightsOf(rules).length > 0)].sort()) {
    for (const bound of permissions.boundRulesIn(namespace)) {
      for (const granted of dangerousRightsOf(bound.rules)) {
        const { risk, resource, names } = granted;
        const limit = JSON.stringify(names ?? []);
        const keyOf = (verb: string, place = namespace, only = limit): string =>
          `${risk} ${verb} ${resource} ${place} ${only}`;
        const isNew = (verb: string): boolean =>
          !["", namespace].some(
            (place) => seen.has(keyOf(verb, place, "[]")) || (names && seen.has(keyOf(verb, place))),
          );
        const right = holderOf(state, bound, namespace, { ...granted, verbs: granted.verbs.filter(isNew) });
        if (!right) continue;
        for (const verb of right.verbs) seen.add(keyOf(verb));
        const condition = CONDITIONS[risk];
        const affected = condition ? condition(state, granted, namespace) : [];
        if (affected) yield { risk, right, affected };
      }
    }
  }
}

/** Asks the authorizers which of the verbs one of the binding's identities can really use. */
function holderOf(
  state: SearchState,
  bound: BoundRules,
  namespace: string,
  right: GrantedRight,
): HeldRight | undefined {
  const { resource, names } = right;
  if (right.verbs.length === 0 || !holdsIn(state, resource, namespace)) return undefined;
  return firstOf(bound.identities, (identity) => {
    const allowed = right.verbs.flatMap((verb) => {
      const evidence = firstOf(names ?? [undefined], (name) =>
        evidenceFor(state, identity, { verb, resource, namespace, name }),
      );
      return evidence ? { verb, evidence } : [];
    });
    const [first] = allowed;
    if (!first) return undefined;
    const gain: RightsGain = { kind: "rights", namespace, role: bound.role };
    const evidence = first.evidence.by === "step" ? ({ by: "gain", gain } as const) : first.evidence;
    return { as: identity.holder, verbs: allowed.map(({ verb }) => verb), resource, namespace, names, evidence };
  });
}

/** A RoleBinding gives nothing on what is outside namespaces, except on its own Namespace. */
function holdsIn({ cluster }: SearchState, resource: string, namespace: string): boolean {
  if (namespace === "") return true;
  const { plural, group } = splitResource(resource);
  // `bind` on a ClusterRole is asked about in the namespace of the new binding.
  if (plural === "namespaces" || plural === "clusterroles") return true;
  return !resource.startsWith("/") && isNamespaced(cluster.model.types, group, plural) !== false;
}

interface Request {
  readonly verb: string;
  readonly resource: string;
  readonly namespace: string;
  readonly name?: string;
}

function evidenceFor(
  state: SearchState,
  identity: HeldIdentity,
  request: Request,
): Evidence | { by: "step" } | undefined {
  const { verb, resource, namespace, name } = request;
  // Under a constrained impersonation, what is only checked along with a request cannot be used alone.
  const isRequest = REQUEST_VERBS.includes(verb) && !resource.startsWith("/") && !resource.endsWith("/nodeclient");
  if (identity.constrained && !isRequest) return undefined;
  if (resource.startsWith("/")) {
    const verdict = state.cluster.model.decide({ user: identity.user, action: { verb, path: resource } });
    return verdict.decision === "allow" ? verdict.because : { by: "step" };
  }
  if (!canBeSent(state, request)) return undefined;
  // A POST has no name, so a `create` that is limited to names works only as part of an apply or a PUT.
  const isNamedCreate = verb === "create" && name && !resource.includes("/");
  const verbs = isNamedCreate ? [[verb], UPDATE_VERBS] : [[verb]];
  const checks = verbs.map((each) => check(each, resource, namespace, name));
  const evidence = state.permissions.mayAs(identity, checks)?.find(({ action }) => action.verb === verb)?.evidence;
  return evidence?.by === "node-rule" || evidence?.by === "node-tie" ? undefined : evidence;
}

/** Whether this version has a request that is authorized by just these attributes. */
function canBeSent({ cluster: { model } }: SearchState, { verb, resource, namespace, name }: Request): boolean {
  if (verb === "deletecollection" && name) return false;
  if (verb.startsWith("impersonate:")) return model.hasFeature("ConstrainedImpersonation");
  if (verb === "get" && STREAMS.includes(resource))
    return !model.hasFeature("AuthorizePodWebsocketUpgradeCreatePermission");
  if (namespace !== "" && resource.startsWith("clusterroles.")) return verb === "bind";
  if (namespace !== "" && splitResource(resource).plural === "namespaces")
    return verb !== "create" && (name ?? namespace) === namespace;
  return true;
}

/** A pod, and so its node, gets a token with the cloud's audience even where it gets none for the API server. */
function accountsWithCloudRoles(
  { cluster }: SearchState,
  identities: readonly HeldIdentity[],
  ownPods: readonly IndexedPod[],
): ObjectName[] {
  const accounts = identities.flatMap(({ user, impersonated }) =>
    impersonated ? [] : (parseServiceAccountUsername(user.username) ?? []),
  );
  const nodes = identities.flatMap(({ user }) => nodeNameOf(user) ?? []);
  const pods = [...ownPods, ...Array.from(hostsOf(cluster).podsOn(nodes), ([pod]) => pod)];
  for (const { object, serviceAccount } of pods) accounts.push({ namespace: object.namespace, name: serviceAccount });
  return accounts
    .filter(({ namespace, name }) => hasCloudRole(cluster.serviceAccount(namespace, name)))
    .map((account) => ({ kind: "ServiceAccount", ...account }));
}
