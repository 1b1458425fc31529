// Moves of a node's credential: it gets the Secrets and the ServiceAccount tokens of the pods that it runs.
import { findPodAudiences } from "../../../admission/plugins/node-restriction/audiences.ts";
import { AUDIENCE_VERB } from "../../../admission/plugins/node-restriction/tokens.ts";
import type { ObjectName } from "../../../authz/evidence.ts";
import { firstOf } from "../../../base/collections.ts";
import { resourceAttributesFor } from "../../../model/attributes.ts";
import { SECRETS, SERVICE_ACCOUNTS } from "../../../model/types/core.ts";
import { CSI_DRIVERS, type CsiDriver } from "../../../model/types/storage.ts";
import { nodeNameOf } from "../../../model/users.ts";
import type { ObjectReader } from "../../../store/cluster.ts";
import type { HeldIdentity } from "../held-permissions.ts";
import { hostsOf } from "../hosts.ts";
import {
  check,
  gainTokens,
  type Move,
  mayCreate,
  type SearchState,
  serviceAccountGain,
  UPDATE_VERBS,
} from "../move.ts";
import { asksForApiToken, referencedSecrets, whenOnNode } from "../pods/contents.ts";
import type { IndexedPod } from "../pods/pods.ts";
import { attempt } from "../policies/attempt.ts";
import type { Need } from "../steps.ts";

export function* useNodes(state: SearchState): Iterable<Move> {
  if (state.permissions.nodes.length === 0) return;
  const nodes = new Map(state.permissions.nodes.toReversed().map((node) => [nodeNameOf(node.user) ?? "", node]));
  for (const [pod, name] of hostsOf(state.cluster).podsOn([...nodes.keys()].reverse())) {
    const node = nodes.get(name) as HeldIdentity;
    yield* podToken(state, node, pod);
    yield* podSecrets(state, node, pod);
  }
}

function* podSecrets(state: SearchState, node: HeldIdentity, pod: IndexedPod): Iterable<Move> {
  for (const gain of referencedSecrets(state.cluster, pod)) {
    if (state.gains.stepOf(gain) !== undefined) continue;
    const needs = mayAsNodeOf(state, node, pod, { kind: "Secret", namespace: gain.namespace, name: gain.name ?? "" });
    const technique = needs && whenOnNode(state, pod, { kind: "read-secret", needs, through: pod.object });
    if (technique) yield { ...technique, gain };
  }
}

function* podToken(state: SearchState, node: HeldIdentity, pod: IndexedPod): Iterable<Move> {
  const [{ namespace }, name] = [pod.object, pod.serviceAccount];
  if (state.gains.stepOf(serviceAccountGain(state.cluster, namespace, name)) !== undefined) return;
  const request = mayAsNodeOf(state, node, pod, { kind: "ServiceAccount", namespace, name });
  const audience = request && audienceNeeds(state, node, pod);
  if (!request || !audience) return;
  const technique = whenOnNode(state, pod, {
    kind: "node-token",
    needs: [...request, ...audience],
    through: pod.object,
  });
  if (technique) yield* gainTokens(state, technique, namespace, [name]);
}

/** Asks for a Secret or a token. The node graph has only the pods that exist, so the edge of one to come is made here. */
function mayAsNodeOf(state: SearchState, node: HeldIdentity, pod: IndexedPod, target: ObjectName): Need[] | undefined {
  const { namespace, name } = target;
  const [verb, resource, subresource] =
    target.kind === "Secret" ? ["get", SECRETS, ""] : ["create", SERVICE_ACCOUNTS, "token"];
  if (pod.name !== undefined && pod.pod.spec?.nodeName)
    return state.permissions.mayAs(node, [
      check([verb], subresource ? `${resource}/${subresource}` : resource, namespace, name),
    ]);
  const action = resourceAttributesFor(verb, resource, { group: "", subresource, namespace, name });
  const evidence = { by: "node-tie", node: nodeNameOf(node.user) ?? "", chain: [pod.object, target] } as const;
  return [{ as: node.holder, since: node.since, action, evidence }];
}

/**
 * From 1.33, NodeRestriction gives a token only for an audience that the pod or its CSI driver asks for, or that the
 * node is granted.
 */
function audienceNeeds(state: SearchState, node: HeldIdentity, target: IndexedPod): Need[] | undefined {
  const { cluster, permissions } = state;
  if (!cluster.model.hasFeature("ServiceAccountNodeAudienceRestriction") || asksForApiToken(cluster, target)) return [];
  const drivers: string[] = [];
  const objects = cluster.model.cluster;
  const noting: ObjectReader = {
    list: (resource, namespace) => objects.list(resource, namespace),
    get(resource, namespace, name) {
      if (resource === CSI_DRIVERS) drivers.push(name);
      return objects.get(resource, namespace, name);
    },
  };
  const { missing } = findPodAudiences(target.pod, noting);
  const granted = check([AUDIENCE_VERB], "", target.object.namespace, target.serviceAccount);
  // The server refuses the request if it cannot look up one of the pod's volumes.
  const accepted = missing.length > 0 && target.isStored ? [] : ["", ...cluster.audiences];
  return (
    firstOf(accepted, (audience) => permissions.mayAs(node, [{ ...granted, audience }])) ??
    firstOf(drivers, (name) => makeDriverAsk(state, name))
  );
}

/** Whoever writes a CSIDriver chooses the audiences that it asks for. */
function makeDriverAsk(state: SearchState, name: string): Need[] | undefined {
  const { permissions, cluster } = state;
  const resource = CSI_DRIVERS;
  const oldObject = cluster.model.cluster.get(resource, "", name);
  const object: Partial<CsiDriver> = { spec: { tokenRequests: [{}] } };
  return attempt(state, {
    kind: "node-token",
    authorize: (by) =>
      oldObject
        ? permissions.may([check(UPDATE_VERBS, resource, "", name)], by)
        : mayCreate(permissions, { resource, namespace: "", name, by }),
    variations: () => [
      [{ operation: oldObject ? "UPDATE" : "CREATE", resource, namespace: "", name, object, oldObject }],
    ],
  });
}
