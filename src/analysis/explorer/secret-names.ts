// Where the sources name a Secret. Manifests seldom declare the Secrets that they rely on.
import type { ObjectName } from "../../authz/evidence.ts";
import { distinct, memoized } from "../../base/collections.ts";
import type { KubeObject } from "../../model/objects.ts";
import { podReferences } from "../../model/pod-references.ts";
import { SECRETS, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { SOURCES_WITH_SECRET_REF } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, type PolicyRule, ROLE_BINDINGS, ROLES } from "../../model/types/rbac.ts";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, type SecretReference } from "../../model/types/storage.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import type { IndexedPod } from "../reach/pods/pods.ts";
import { type AccessModel, nameOf } from "../shared/access-model.ts";

export interface Mention {
  readonly secret: ObjectName;
  /** The object in which the name is written. */
  readonly by: ObjectName;
}

/** Those that the pod names, those that its volumes need, and the pull Secrets that its ServiceAccount will give it. */
export function secretsOfPod(cluster: ClusterIndex, { pod, object, serviceAccount, isStored }: IndexedPod): Mention[] {
  const { namespace } = object;
  const references = podReferences(pod);
  const own = references.filter(({ resource }) => resource === SECRETS);
  const pvcs = references.flatMap(({ resource, name }) =>
    resource === PERSISTENT_VOLUME_CLAIMS ? `${namespace}/${name}` : [],
  );
  if (object.kind === "StatefulSet") pvcs.push(...pvcsOfStatefulSet(cluster, object));
  const volumes = pvcs.flatMap((pvc) => cluster.volumesByPvc.get(pvc) ?? []);
  const inherits = !isStored && !pod.spec?.imagePullSecrets?.length;
  const inherited = inherits ? cluster.serviceAccount(namespace, serviceAccount)?.imagePullSecrets : undefined;
  return [
    ...mentions(object, own),
    ...volumes.flatMap(({ name, secrets }) => mentions({ kind: "PersistentVolume", namespace: "", name }, secrets)),
    ...mentions({ kind: "ServiceAccount", namespace, name: serviceAccount }, inherited),
  ];
}

/** Its controller names each PVC for a template, the StatefulSet and a pod's ordinal. */
function pvcsOfStatefulSet({ model, volumesByPvc }: ClusterIndex, set: ObjectName): string[] {
  const { spec } = (model.find(set)?.object ?? {}) as { spec?: { volumeClaimTemplates?: KubeObject[] } };
  const stems = spec?.volumeClaimTemplates?.map(({ metadata }) => `${set.namespace}/${metadata.name}-${set.name}-`);
  return stems ? [...volumesByPvc.keys()].filter((pvc) => stems.includes(pvc.replace(/\d+$/, ""))) : [];
}

/** By ServiceAccounts, PersistentVolumes and roles. */
export const mentionsBesidesPods = memoized((model: AccessModel): Mention[] =>
  distinct([
    ...model
      .all(SERVICE_ACCOUNTS)
      .flatMap((each) => mentions(nameOf(each), [...(each.secrets ?? []), ...(each.imagePullSecrets ?? [])])),
    ...byVolumes(model),
    ...model.all(ROLES).flatMap((role) => mentions(nameOf(role), namedIn(role.rules))),
    ...byClusterRoles(model),
  ]),
);

function byVolumes(model: AccessModel): Mention[] {
  return model.all(PERSISTENT_VOLUMES).flatMap((volume) => {
    const { spec = {} } = volume;
    const references = [
      ...SOURCES_WITH_SECRET_REF.map((source) => spec[source]?.secretRef),
      ...Object.entries(spec.csi ?? {}).flatMap(([field, value]) =>
        field.endsWith("SecretRef") ? (value as SecretReference) : [],
      ),
      { namespace: spec.azureFile?.secretNamespace, name: spec.azureFile?.secretName },
    ];
    return mentions(nameOf(volume), references, spec.claimRef?.namespace);
  });
}

/** A name that is granted cluster-wide is most likely meant in the namespace of the account that gets it. */
function byClusterRoles(model: AccessModel): Mention[] {
  return [...model.all(ROLE_BINDINGS), ...model.all(CLUSTER_ROLE_BINDINGS)].flatMap(
    ({ metadata, roleRef, subjects }) => {
      if (roleRef?.kind !== "ClusterRole") return [];
      const role = { kind: "ClusterRole", namespace: "", name: roleRef.name ?? "" };
      const named = namedIn(model.rbac.effectiveRules(role)?.rules);
      const places = metadata.namespace ? [metadata] : (subjects ?? []);
      return places.flatMap(({ namespace }) => mentions(role, named, namespace || "default"));
    },
  );
}

function namedIn(rules: readonly PolicyRule[] | null | undefined): SecretReference[] {
  const covers = (words: readonly string[] = [], word: string): boolean => words.includes(word) || words.includes("*");
  return (rules ?? [])
    .filter(({ apiGroups, resources }) => covers(apiGroups, "") && covers(resources, SECRETS))
    .flatMap(({ resourceNames = [] }) => resourceNames.map((name) => ({ name })));
}

/** `home` is the namespace of the references that name none. */
function mentions(
  by: ObjectName,
  references: readonly (SecretReference | undefined)[] = [],
  home = by.namespace,
): Mention[] {
  return references.flatMap((reference) => {
    const [namespace, name] = [reference?.namespace || home, reference?.name];
    return namespace && name ? [{ secret: { kind: "Secret", namespace, name }, by }] : [];
  });
}
