// Which faults keep an object out of the questions. A workload with a wrong probe or port will be mended and run with
// the same access, so to leave it out would make a "no" false. One that is a fragment, such as a patch, or that
// misnames what it runs as or reads, has no access that could be stated.
import type { StatusCause } from "../../model/status.ts";

/** A path, in which `[]` is any index, and the reasons that count there. Without reasons, all do. */
type Fault = readonly [path: string, ...reasons: string[]];

const CONTAINER = "(containers|initContainers|ephemeralContainers)[]";
const POD_FAULTS: readonly Fault[] = [
  ["containers", "Required"],
  ["ephemeralContainers", "Forbidden"],
  ["(serviceAccountName|nodeName|nodeSelector)"],
  [`${CONTAINER}.name`],
  [`${CONTAINER}.image`, "Required"],
  [`${CONTAINER}.(volumeMounts|volumeDevices)[].name`, "NotFound"],
  [`${CONTAINER}.env[].valueFrom.(secretKeyRef|configMapKeyRef).name`],
  [`${CONTAINER}.envFrom[].(secretRef|configMapRef).name`],
  [`${CONTAINER}.(env[].valueFrom|envFrom[]).\\w+`, "Forbidden"],
  ["volumes[].name"],
  ["volumes[].(projected.sources[].)?\\w+", "Forbidden"],
  ["volumes[].projected.sources[].serviceAccountToken.\\w+"],
  ["volumes[].(secret.secretName|azureFile.secretName|configMap.name|persistentVolumeClaim.claimName)"],
  ["volumes[].(csi.driver|csi.nodePublishSecretRef.name|projected.sources[].(secret|configMap).name)", "Required"],
  ["resourceClaims[].(name|resourceClaimName|resourceClaimTemplateName)"],
];

function workloadFaults(template: string, ...own: readonly Fault[]): Fault[] {
  return [...own, ...POD_FAULTS.map(([path, ...reasons]): Fault => [`${template}spec.${path}`, ...reasons])];
}

const CONTROLLER_FAULTS = workloadFaults(
  "spec.template.",
  ["spec.selector", "Required"],
  ["spec.template.metadata.labels"],
);

const FAULTS: Readonly<Record<string, readonly Fault[]>> = {
  Pod: workloadFaults(""),
  ReplicationController: CONTROLLER_FAULTS,
  ReplicaSet: CONTROLLER_FAULTS,
  Deployment: CONTROLLER_FAULTS,
  DaemonSet: CONTROLLER_FAULTS,
  StatefulSet: CONTROLLER_FAULTS,
  // A Job needs no selector, so the missing restart policy may be all that tells a patch from a whole one.
  Job: [...CONTROLLER_FAULTS, ["spec.template.spec.restartPolicy", "NotSupported"]],
  CronJob: workloadFaults(
    "spec.jobTemplate.spec.template.",
    ["spec.schedule", "Required"],
    ["spec.jobTemplate.spec.template.spec.restartPolicy", "NotSupported"],
  ),
  PersistentVolumeClaim: [["spec.(accessModes|resources.*)", "Required"]],
  PersistentVolume: [
    ["spec(.accessModes|.capacity.*|.csi.driver|.csi.volumeHandle)?", "Required"],
    ["spec.csi.\\w+SecretRef.(name|namespace)"],
  ],
};

const patterns = new Map<string, RegExp>();

/** Of a kind that is not listed here, such as a role, every fault bears on access. */
export function disqualifies(kind: string, { field = "", reason = "" }: StatusCause): boolean {
  const faults = FAULTS[kind];
  if (!faults) return true;
  if (!patterns.has(kind)) patterns.set(kind, new RegExp(`^(${faults.map(toPattern).join("|")})$`));
  return (patterns.get(kind) as RegExp).test(`${field} ${reason}`);
}

function toPattern([path, ...reasons]: Fault): string {
  const place = path.replaceAll("[]", "\\[\\d+\\]").replace(/\.(?!\*)/g, "\\.");
  return `${place} FieldValue(${reasons.join("|") || "\\w+"})`;
}
