// Adds the projected `kube-api-access-` volume, with the token, the CA and the namespace, to a pod.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/serviceaccount/admission.go.
import { randomSuffix } from "../../../base/random-suffix.ts";
import { ROOT_CA_CONFIG_MAP } from "../../../model/types/core.ts";
import type { PodSpec, Volume } from "../../../model/types/pod.ts";

const MOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
const VOLUME_PREFIX = "kube-api-access-";
/** The odd lifetime marks an automounted token, which the issuer may extend. */
export const AUTOMOUNT_EXPIRATION_SECONDS = 3607;

/**
 * Mounts the token in each container that has no mount at its path. An existing `kube-api-access-` volume is reused.
 */
export function mountToken(spec: PodSpec): void {
  const unmounted = [...(spec.initContainers ?? []), ...(spec.containers ?? [])].filter(
    ({ volumeMounts }) => !volumeMounts?.some(({ mountPath }) => mountPath === MOUNT_PATH),
  );
  if (unmounted.length === 0) return;
  const { name } = spec.volumes?.find((volume) => volume.name?.startsWith(VOLUME_PREFIX)) ?? addTokenVolume(spec);
  for (const container of unmounted)
    container.volumeMounts = [...(container.volumeMounts ?? []), { name, readOnly: true, mountPath: MOUNT_PATH }];
}

function addTokenVolume(spec: PodSpec): Volume {
  const namespaceFile = { path: "namespace", fieldRef: { apiVersion: "v1", fieldPath: "metadata.namespace" } };
  const sources = [
    { serviceAccountToken: { expirationSeconds: AUTOMOUNT_EXPIRATION_SECONDS, path: "token" } },
    { configMap: { name: ROOT_CA_CONFIG_MAP, items: [{ key: "ca.crt", path: "ca.crt" }] } },
    { downwardAPI: { items: [namespaceFile] } },
  ];
  const volume = { name: VOLUME_PREFIX + randomSuffix(), projected: { sources, defaultMode: 0o644 } };
  spec.volumes = [...(spec.volumes ?? []), volume];
  return volume;
}
