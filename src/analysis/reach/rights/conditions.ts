// The risks that depend on what the cluster holds, such as whether a stronger pod mounts a ConfigMap.
import type { ObjectName } from "../../../authz/evidence.ts";
import { resourceAttributesFor } from "../../../model/attributes.ts";
import { podReferences } from "../../../model/pod-references.ts";
import { CONFIG_MAPS, SECRETS, type ServiceAccount } from "../../../model/types/core.ts";
import { allContainers } from "../../../model/types/pod.ts";
import { CLOUD_ROLE_ANNOTATIONS } from "../../../sources/inventory/allow-list.ts";
import { subjectText } from "../../shared/subjects.ts";
import { rightsTest } from "../held-permissions.ts";
import { findHostAccess } from "../host-access.ts";
import { hostsOf } from "../hosts.ts";
import { READ_VERBS, type SearchState, serviceAccountGain } from "../move.ts";
import type { IndexedPod } from "../pods/pods.ts";
import type { GrantedRight } from "./granted.ts";
import type { RiskKind } from "./risks.ts";

/**
 * The objects that a right puts at risk where it is held, which may be none that can be named. Undefined if the risk
 * does not arise. The namespace "" is the whole cluster.
 */
type Condition = (state: SearchState, right: GrantedRight, namespace: string) => ObjectName[] | undefined;

/** What the control plane, its add-ons and joining nodes read, whether or not the sources show them. */
const SYSTEM_CONFIG_MAPS = new Map([
  [
    "kube-system",
    [
      ...["aws-auth", "coredns", "coredns-custom", "kube-dns", "node-local-dns", "kube-proxy", "kube-proxy-config"],
      ...["kubeadm-config", "kubelet-config", "extension-apiserver-authentication"],
    ],
  ],
  ["kube-public", ["cluster-info"]],
]);

const impersonatesUsers = rightsTest(
  ["users", "serviceaccounts"].map((resource) => ({ verbs: ["impersonate"], resource })),
);

export const CONDITIONS: Partial<Record<RiskKind, Condition>> = {
  "system-secrets": (_, { names }, namespace) => (!names && ["kube-system", ""].includes(namespace) ? [] : undefined),
  "system-config": (_, { resource, names }, namespace) => {
    const isSystem = ([place, known]: [string, string[]]): boolean =>
      [place, ""].includes(namespace) &&
      (resource === SECRETS
        ? place === "kube-system" && (names?.some((name) => name.startsWith("bootstrap-token-")) ?? true)
        : (names?.some((name) => known.includes(name)) ?? true));
    return [...SYSTEM_CONFIG_MAPS].some(isSystem) ? [] : undefined;
  },
  "mounted-config": (state, { resource, names }, namespace) =>
    strongerPods(state, namespace, ({ pod }) =>
      [...podReferences(pod)].some((used) => used.resource === resource && (names?.includes(used.name) ?? true)),
    ),
  "watched-config": (state, { names = [""] }, namespace) =>
    strongerPods(state, namespace, ({ object, serviceAccount }) => {
      const { user } = serviceAccountGain(state.cluster, object.namespace, serviceAccount);
      const mayRead = (verb: string, name: string): boolean => {
        const action = resourceAttributesFor(verb, CONFIG_MAPS, { namespace: object.namespace, name });
        return state.cluster.model.decide({ user, action }).decision === "allow";
      };
      return names.some((name) => READ_VERBS.some((verb) => mayRead(verb, name)));
    }),
  "shared-host": (state, { names }, namespace) => {
    const entered = podsIn(state, namespace).filter(
      ({ name = "", running }) => running && (names?.includes(name) ?? true),
    );
    return orUndefined(podsSharingHost(state, entered));
  },
  // Where the other half was there, the search has taken the step.
  "half-a-way": ({ permissions }, { resource }, namespace) => {
    const isFollowed =
      resource === "groups"
        ? permissions.namespacesWhere(impersonatesUsers).size > 0
        : permissions.boundRulesIn(namespace).some(({ step }) => step !== undefined);
    return isFollowed ? undefined : [];
  },
};

export function hasCloudRole(account: ServiceAccount | undefined): boolean {
  return CLOUD_ROLE_ANNOTATIONS.some((key) => account?.metadata.annotations?.[key]);
}

/** Those of the pods that have something of a node on which the search has not got root. */
export function podsSharingHost(state: SearchState, pods: readonly IndexedPod[]): ObjectName[] {
  return pods.filter((pod) => sharesHost(state, pod)).map(({ object }) => object);
}

function strongerPods(
  state: SearchState,
  namespace: string,
  isAffected: (pod: IndexedPod) => boolean,
): ObjectName[] | undefined {
  const found = podsIn(state, namespace).filter((pod) => isStronger(state, pod) && isAffected(pod));
  return orUndefined(found.map(({ object }) => object));
}

function podsIn({ cluster: { podsByNamespace } }: SearchState, namespace: string): readonly IndexedPod[] {
  return namespace === "" ? [...podsByNamespace.values()].flat() : (podsByNamespace.get(namespace) ?? []);
}

function orUndefined(objects: ObjectName[]): ObjectName[] | undefined {
  return objects.length > 0 ? objects : undefined;
}

/** Whether a pod has something that the search has not gained: an account with rights, a Secret, or its node. */
function isStronger(state: SearchState, target: IndexedPod): boolean {
  const { cluster, gains } = state;
  const {
    pod,
    object: { namespace },
    serviceAccount,
  } = target;
  const account = serviceAccountGain(cluster, namespace, serviceAccount);
  const named = [account.holder, { kind: "Group", name: `system:serviceaccounts:${namespace}` } as const];
  const hasRights =
    named.some((subject) => cluster.bindings.has(subjectText(subject))) ||
    hasCloudRole(cluster.serviceAccount(namespace, serviceAccount));
  return (
    (hasRights && gains.stepOf(account) === undefined) ||
    sharesHost(state, target) ||
    [...podReferences(pod)].some(
      ({ resource, name }) => resource === SECRETS && gains.stepOf({ kind: "secrets", namespace, name }) === undefined,
    )
  );
}

function sharesHost({ cluster, gains }: SearchState, target: IndexedPod): boolean {
  const { spec = {} } = target.pod;
  const isShared =
    spec.hostNetwork ||
    spec.hostIPC ||
    spec.volumes?.some(({ hostPath }) => hostPath) ||
    findHostAccess(cluster, { namespace: target.object.namespace, spec }, allContainers(target.pod.spec)).size > 0;
  return Boolean(isShared) && [...hostsOf(cluster).nodesOf(target)].some((node) => !gains.nodes.has(node));
}
