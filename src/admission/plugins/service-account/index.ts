// The ServiceAccount admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/serviceaccount.
import { cloneJson } from "../../../base/json.ts";
import { podReferences } from "../../../model/pod-references.ts";
import { SECRETS, SERVICE_ACCOUNTS, type ServiceAccount } from "../../../model/types/core.ts";
import { isMirrorPod, PODS, type Pod, type PodSpec } from "../../../model/types/pod.ts";
import type { SharedReader } from "../../../store/cluster.ts";
import { type AdmissionPlugin, type AdmissionRequest, createsPod, newForbidden } from "../../plugin.ts";
import { checkMountableSecrets } from "./mountable-secrets.ts";
import { mountToken } from "./token-volume.ts";

/** Gives each new pod a ServiceAccount that exists, with its token and image pull secrets. It is idempotent. */
export function serviceAccountAdmission({ objects }: { objects: SharedReader }): AdmissionPlugin {
  return {
    mutate(request: AdmissionRequest): void {
      if (!createsPod(request)) return;
      const pod = request.object as Pod;
      if (isMirrorPod(pod)) checkMirrorPod(request, pod);
      else applyServiceAccount(request, pod, objects);
    },
    validate(request: AdmissionRequest): void {
      if (request.resource !== PODS) return;
      const pod = request.object as Pod;
      if (createsPod(request) && isMirrorPod(pod)) checkMirrorPod(request, pod);
      else if (createsPod(request))
        checkMountableSecrets(request, pod.spec ?? {}, requireServiceAccount(request, pod, objects));
      else if (addsEphemeralContainers(request)) checkEphemeralContainers(request, pod, objects);
    },
  };
}

function addsEphemeralContainers({ operation, resource, subresource }: AdmissionRequest): boolean {
  return resource === PODS && operation === "UPDATE" && subresource === "ephemeralcontainers";
}

function applyServiceAccount(request: AdmissionRequest, pod: Pod, objects: SharedReader): void {
  const name = pod.spec?.serviceAccountName || pod.spec?.serviceAccount || "default";
  const spec: PodSpec = Object.assign(pod.spec ?? {}, { serviceAccountName: name, serviceAccount: name });
  pod.spec = spec;
  const serviceAccount = requireServiceAccount(request, pod, objects);
  if (spec.automountServiceAccountToken ?? serviceAccount.automountServiceAccountToken ?? true) mountToken(spec);
  if (!spec.imagePullSecrets?.length && serviceAccount.imagePullSecrets?.length)
    spec.imagePullSecrets = cloneJson(serviceAccount.imagePullSecrets);
  checkMountableSecrets(request, spec, serviceAccount);
}

function requireServiceAccount(request: AdmissionRequest, pod: Pod, objects: SharedReader): ServiceAccount {
  const name = pod.spec?.serviceAccountName;
  if (!name) throw newForbidden(request, "the pod has no service account");
  const serviceAccount = objects.get(SERVICE_ACCOUNTS, request.namespace, name);
  if (serviceAccount) return serviceAccount;
  throw newForbidden(request, `serviceaccount ${JSON.stringify(name)} not found in namespace ${request.namespace}`);
}

function checkEphemeralContainers(request: AdmissionRequest, pod: Pod, objects: SharedReader): void {
  const ephemeralContainers = pod.spec?.ephemeralContainers;
  checkMountableSecrets(request, { ephemeralContainers }, requireServiceAccount(request, pod, objects));
}

/** A mirror pod only reflects what a kubelet runs from a file, so it gets no credentials and may ask for none. */
function checkMirrorPod(request: AdmissionRequest, pod: Pod): void {
  const { serviceAccountName, serviceAccount, volumes = [] } = pod.spec ?? {};
  if (serviceAccountName || serviceAccount) throw newForbidden(request, "a mirror pod may not name a service account");
  if ([...podReferences(pod)].some(({ resource }) => resource === SECRETS))
    throw newForbidden(request, "a mirror pod may not refer to a Secret");
  if (volumes.some(({ projected }) => projected?.sources?.some((source) => source.serviceAccountToken)))
    throw newForbidden(request, "a mirror pod may not project a service account token");
}
