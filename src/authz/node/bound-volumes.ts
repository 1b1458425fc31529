// PersistentVolumes that name a claim, and the Secrets that a node needs to mount them.
import { SECRETS } from "../../model/types/core.ts";
import { SOURCES_WITH_SECRET_REF, type SourceWithSecretRef } from "../../model/types/pod.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolume,
  type PersistentVolumeSpec,
  type SecretReference,
} from "../../model/types/storage.ts";
import type { Target } from "./edges.ts";

export interface BoundVolume {
  readonly name: string;
  readonly claim: Target;
  readonly secrets: readonly Target[];
}

/** Their Secret is never looked for beside the claim. Nor is that of a CSI volume. */
const SOURCES_THAT_GIVE_A_NAMESPACE: readonly SourceWithSecretRef[] = ["cinder", "storageos"];

/** Only the volume's `claimRef` binds: a claim's `volumeName` is written by whoever made the claim. */
export function boundVolume(name: string, volume: PersistentVolume | undefined): BoundVolume | undefined {
  const spec = volume?.spec;
  if (!spec?.claimRef?.namespace || !spec.claimRef.name) return undefined;
  const claim = { resource: PERSISTENT_VOLUME_CLAIMS, namespace: spec.claimRef.namespace, name: spec.claimRef.name };
  return { name, claim, secrets: nodeSecrets(spec, claim.namespace).flatMap(secretTarget) };
}

/** The Secrets of a CSI driver's controller are not among them. */
function nodeSecrets(spec: PersistentVolumeSpec, claimNamespace: string): (SecretReference | undefined)[] {
  const { csi, azureFile } = spec;
  const orBesideClaim = ({ namespace, name }: SecretReference): SecretReference => ({
    namespace: namespace || claimNamespace,
    name,
  });
  return [
    csi?.nodePublishSecretRef,
    csi?.nodeStageSecretRef,
    csi?.nodeExpandSecretRef,
    orBesideClaim({ namespace: azureFile?.secretNamespace, name: azureFile?.secretName }),
    ...SOURCES_WITH_SECRET_REF.map((source) => {
      const reference = spec[source]?.secretRef;
      return SOURCES_THAT_GIVE_A_NAMESPACE.includes(source) ? reference : reference && orBesideClaim(reference);
    }),
  ];
}

function secretTarget(reference: SecretReference | undefined): Target[] {
  const { namespace, name } = reference ?? {};
  return namespace && name ? [{ resource: SECRETS, namespace, name }] : [];
}
