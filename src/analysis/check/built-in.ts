// Tells Kubernetes' own grants from those that somebody added. A name or a label proves nothing, since anybody can
// write one, so each is compared with a new cluster of the same version.
import type { Evidence, ObjectName, RbacEvidence } from "../../authz/evidence.ts";
import { uncoveredRules } from "../../authz/rbac/coverage.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { grouped, memoized } from "../../base/collections.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import { type AccessModel, newCluster } from "../shared/access-model.ts";
import { rulesOfGrant } from "../shared/paths.ts";
import { type Subject, subjectOf, subjectText } from "../shared/subjects.ts";
import type { Way } from "./rules.ts";

const defaultGrants = memoized(
  (fresh: AccessModel): ReadonlyMap<string, Grant> =>
    new Map(fresh.rbac.allGrants().map((grant) => [keyOf(grant.binding, grant.role, subjectOf(grant.subject)), grant])),
);

/** The grants that a new cluster has too, with a role that allows no more than it does there. */
const unchangedGrants = memoized((model: AccessModel): ReadonlySet<string> => {
  const fresh = newCluster(model.version);
  const isUnchanged = (grant: Grant): boolean =>
    [...uncoveredRules(rulesOfGrant(fresh, grant), rulesOfGrant(model, grant))].length === 0;
  return new Set([...defaultGrants(fresh)].flatMap(([key, grant]) => (isUnchanged(grant) ? key : [])));
});

export function isBuiltInGrant(model: AccessModel, binding: ObjectName, role: ObjectName, subject: Subject): boolean {
  return unchangedGrants(model).has(keyOf(binding, role, subject));
}

/** Whether a new cluster gives the same subject all that this rule does, by the same binding. */
export function isUnchangedRule(model: AccessModel, { binding, role, subject, rule }: RbacEvidence): boolean {
  const [fresh, key] = [newCluster(model.version), keyOf(binding, role, subjectOf(subject))];
  const grant = defaultGrants(fresh).get(key);
  return grant !== undefined && [...uncoveredRules(rulesOfGrant(fresh, grant), [rule])].length === 0;
}

/** The one ServiceAccount of the default bindings that is meant for pods. The others are the control plane's. */
const KUBE_DNS = "ServiceAccount kube-system/kube-dns";

const borrowersByAccount = memoized(({ model, podsByNamespace }: ClusterIndex) => {
  const grants = newCluster(model.version).rbac.allGrants();
  const builtIn = new Set(grants.map(({ subject }) => subjectText(subjectOf(subject))));
  const byAccount = grouped(podsByNamespace.get("kube-system") ?? [], ({ object: { namespace }, serviceAccount }) =>
    subjectText({ kind: "ServiceAccount", namespace, name: serviceAccount }),
  );
  return new Map([...byAccount].filter(([account]) => builtIn.has(account) && account !== KUBE_DNS));
});

/** The pods and workloads that run as one of Kubernetes' own controllers, and so have its rights without a binding. */
export function borrowersOf(cluster: ClusterIndex, subject: Subject): ObjectName[] {
  return (borrowersByAccount(cluster).get(subjectText(subject)) ?? []).map(({ object }) => object);
}

/** Whether all that the subject itself brings to the way is what Kubernetes gives it in every cluster. */
export function isBuiltInWay(model: AccessModel, { steps, paths }: Way): boolean {
  const isBuiltIn = (evidence: Evidence): boolean =>
    evidence.by === "rbac" && isBuiltInGrant(model, evidence.binding, evidence.role, subjectOf(evidence.subject));
  if (steps.length === 0) return paths.some(({ by }) => by === "masters") || paths.every(isBuiltIn);
  return steps.every(
    ({ after, needs }) =>
      // A step that builds on nothing and needs no permission starts in a pod that somebody runs as the subject.
      (after.length > 0 || needs.length > 0) &&
      needs.every(({ since, evidence }) => since !== undefined || evidence.by === "step" || isBuiltIn(evidence)),
  );
}

function keyOf(binding: ObjectName, role: ObjectName, subject: Subject): string {
  return JSON.stringify([binding.namespace, binding.name, role.kind, role.name, subjectText(subject)]);
}
