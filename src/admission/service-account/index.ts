import { cloneJson } from "../../base/json.ts";
import { podReferences } from "../../model/pod-references.ts";
import { SECRETS, SERVICE_ACCOUNTS, type ServiceAccount } from "../../model/types/core.ts";
import { isMirrorPod, PODS, type Pod, type PodSpec } from "../../model/types/pod.ts";
import type { SharedReader } from "../../store/cluster.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../plugin.ts";
import { refusal } from "../refusal.ts";
import { checkMountableSecrets } from "./mountable-secrets.ts";
import { mountToken } from "./token-volume.ts";

/** Gives each new pod an account that exists, with its token and pull secrets. Running it again changes nothing. */
export function serviceAccountAdmission({ objects }: { objects: SharedReader }): AdmissionPlugin {
  return {
    mutate(request: AdmissionRequest): void {
      if (!createsPod(request)) return;
      const pod = request.object as Pod;
      if (isMirrorPod(pod)) checkMirrorPod(request, pod);
      else equip(request, pod, objects);
    },
    validate(request: AdmissionRequest): void {
      const pod = request.object as Pod;
      if (createsPod(request) && isMirrorPod(pod)) checkMirrorPod(request, pod);
      else if (createsPod(request)) checkMountableSecrets(request, pod.spec ?? {}, accountOf(request, pod, objects));
      else if (addsEphemeralContainers(request)) checkEphemeralContainers(request, pod, objects);
    },
  };
}

function createsPod({ operation, resource, subresource }: AdmissionRequest): boolean {
  return resource === PODS && operation === "CREATE" && subresource === "";
}

function addsEphemeralContainers({ operation, resource, subresource }: AdmissionRequest): boolean {
  return resource === PODS && operation === "UPDATE" && subresource === "ephemeralcontainers";
}

function equip(request: AdmissionRequest, pod: Pod, objects: SharedReader): void {
  const name = pod.spec?.serviceAccountName || pod.spec?.serviceAccount || "default";
  const spec: PodSpec = Object.assign(pod.spec ?? {}, { serviceAccountName: name, serviceAccount: name });
  pod.spec = spec;
  const account = accountOf(request, pod, objects);
  if (spec.automountServiceAccountToken ?? account.automountServiceAccountToken ?? true) mountToken(spec);
  if (!spec.imagePullSecrets?.length && account.imagePullSecrets?.length)
    spec.imagePullSecrets = cloneJson(account.imagePullSecrets);
  checkMountableSecrets(request, spec, account);
}

function accountOf(request: AdmissionRequest, pod: Pod, objects: SharedReader): ServiceAccount {
  const name = pod.spec?.serviceAccountName;
  if (!name) throw refusal(request, "the pod has no service account");
  const account = objects.get(SERVICE_ACCOUNTS, request.namespace, name);
  if (account) return account;
  throw refusal(request, `serviceaccount ${JSON.stringify(name)} not found in namespace ${request.namespace}`);
}

function checkEphemeralContainers(request: AdmissionRequest, pod: Pod, objects: SharedReader): void {
  const ephemeralContainers = pod.spec?.ephemeralContainers;
  checkMountableSecrets(request, { ephemeralContainers }, accountOf(request, pod, objects));
}

/** A mirror pod only reflects what a kubelet runs from a file, so it gets no credentials and may ask for none. */
function checkMirrorPod(request: AdmissionRequest, pod: Pod): void {
  const { serviceAccountName, serviceAccount, volumes = [] } = pod.spec ?? {};
  if (serviceAccountName || serviceAccount) throw refusal(request, "a mirror pod may not name a service account");
  if ([...podReferences(pod)].some(({ resource }) => resource === SECRETS))
    throw refusal(request, "a mirror pod may not refer to a Secret");
  if (volumes.some(({ projected }) => projected?.sources?.some((source) => source.serviceAccountToken)))
    throw refusal(request, "a mirror pod may not project a service account token");
}
