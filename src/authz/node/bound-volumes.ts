// PersistentVolumes that name a PVC, and the Secrets that a node needs to mount them.
// Upstream: k8s.io/kubernetes/pkg/api/persistentvolume/util.go.
import { SECRETS } from "../../model/types/core.ts";
import { SOURCES_WITH_SECRET_REF, type SourceWithSecretRef } from "../../model/types/pod.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolume,
  type PersistentVolumeSpec,
  type SecretReference,
} from "../../model/types/storage.ts";
import type { Vertex } from "./edges.ts";

export interface BoundVolume {
  readonly name: string;
  readonly pvc: Vertex;
  readonly secrets: readonly Vertex[];
}

/** Their Secret's namespace never defaults to the PVC's. Nor does that of a CSI volume. */
const SOURCES_WITH_EXPLICIT_NAMESPACE: readonly SourceWithSecretRef[] = ["cinder", "storageos"];

/** Only the volume's `claimRef` binds: a PVC's `volumeName` is written by whoever made the PVC. */
export function parseBoundVolume(name: string, volume: PersistentVolume | undefined): BoundVolume | undefined {
  const spec = volume?.spec;
  if (!spec?.claimRef?.namespace || !spec.claimRef.name) return undefined;
  const claim = { resource: PERSISTENT_VOLUME_CLAIMS, namespace: spec.claimRef.namespace, name: spec.claimRef.name };
  return { name, pvc: claim, secrets: nodeSecrets(spec, claim.namespace).flatMap(secretVertex) };
}

/** The Secrets of a CSI driver's controller are not among them. */
function nodeSecrets(spec: PersistentVolumeSpec, pvcNamespace: string): (SecretReference | undefined)[] {
  const { csi, azureFile } = spec;
  const defaultToPvcNamespace = ({ namespace, name }: SecretReference): SecretReference => ({
    namespace: namespace || pvcNamespace,
    name,
  });
  return [
    csi?.nodePublishSecretRef,
    csi?.nodeStageSecretRef,
    csi?.nodeExpandSecretRef,
    defaultToPvcNamespace({ namespace: azureFile?.secretNamespace, name: azureFile?.secretName }),
    ...SOURCES_WITH_SECRET_REF.map((source) => {
      const reference = spec[source]?.secretRef;
      return SOURCES_WITH_EXPLICIT_NAMESPACE.includes(source)
        ? reference
        : reference && defaultToPvcNamespace(reference);
    }),
  ];
}

function secretVertex(reference: SecretReference | undefined): Vertex[] {
  const { namespace, name } = reference ?? {};
  return namespace && name ? [{ resource: SECRETS, namespace, name }] : [];
}
