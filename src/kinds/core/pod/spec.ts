// The validation of a pod spec, in a pod or in a template.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { type Causes, forbiddenField, invalidValue, required, valueNotFound } from "../../../model/causes.ts";
import { dnsLabel, dnsSubdomain, qualifiedName } from "../../../model/names.ts";
import type { Container, PodSpec } from "../../../model/types/pod.ts";
import { labelCauses, nameCause } from "../../../registry/metadata.ts";
import { givenFields, validateExactlyOne, validateRequiredName, validateUniqueName } from "../../checks.ts";
import { descendingPath, validateVolumes } from "./volumes.ts";

const CONTAINER_LISTS = ["containers", "initContainers", "ephemeralContainers"] as const;

/** `pvcTemplates` are the volumes that a StatefulSet adds to its pods. */
export function* validatePodSpec(spec: PodSpec, field: string, pvcTemplates: readonly string[] = []): Causes {
  const volumes = new Set<string>();
  if (spec.volumes) yield* validateVolumes(spec.volumes, volumes, `${field}.volumes`);
  for (const name of pvcTemplates) volumes.add(name);
  yield* validateContainers(spec, volumes, field);
  for (const key of ["nodeName", "serviceAccountName"] as const) {
    if (spec[key]) yield* nameCause(`${field}.${key}`, spec[key], dnsSubdomain);
  }
  if (spec.resourceClaims) yield* validateResourceClaims(spec.resourceClaims, `${field}.resourceClaims`);
  if (spec.nodeSelector) yield* labelCauses(spec.nodeSelector, `${field}.nodeSelector`);
  const gates = new Set<string>();
  for (const [index, { name }] of (spec.schedulingGates ?? []).entries())
    yield* validateUniqueName(`${field}.schedulingGates[${index}]`, name, gates, qualifiedName);
  const { activeDeadlineSeconds: deadline = 1 } = spec;
  if (deadline < 1 || deadline >= 2 ** 31)
    yield invalidValue(`${field}.activeDeadlineSeconds`, deadline, "must be between 1 and 2^31 - 1");
}

export function* forbidEphemeralContainers({ ephemeralContainers }: PodSpec, field: string): Causes {
  if (ephemeralContainers?.length)
    yield forbiddenField(`${field}.ephemeralContainers`, "can only be added to a pod, through its subresource");
}

function* validateContainers(spec: PodSpec, volumes: ReadonlySet<string>, field: string): Causes {
  if (!spec.containers?.length) yield required(`${field}.containers`);
  const names = new Set<string>();
  for (const list of CONTAINER_LISTS) {
    for (const [index, container] of (spec[list] ?? []).entries()) {
      const at = `${field}.${list}[${index}]`;
      yield* validateUniqueName(`${at}.name`, container.name, names, dnsLabel);
      if (!container.image) yield required(`${at}.image`);
      yield* validateMounts(container, volumes, at);
      if (container.env || container.envFrom) yield* validateEnvironment(container, at);
    }
  }
}

function* validateMounts(
  { volumeMounts = [], volumeDevices = [] }: Container,
  volumes: ReadonlySet<string>,
  at: string,
): Causes {
  const paths = new Set<string>();
  for (const [index, mount] of volumeMounts.entries()) {
    const field = `${at}.volumeMounts[${index}]`;
    if (!volumes.has(mount.name ?? "")) yield valueNotFound(`${field}.name`, mount.name);
    yield* validateUniqueName(`${field}.mountPath`, mount.mountPath, paths);
    for (const key of ["subPath", "subPathExpr"] as const)
      if (mount[key]) yield* nameCause(`${field}.${key}`, mount[key], descendingPath);
  }
  for (const [index, { name = "" }] of volumeDevices.entries())
    if (!volumes.has(name)) yield valueNotFound(`${at}.volumeDevices[${index}].name`, name);
}

function* validateEnvironment({ env = [], envFrom = [] }: Container, at: string): Causes {
  for (const [index, { name, valueFrom }] of env.entries()) {
    const field = `${at}.env[${index}]`;
    if (!name) yield required(`${field}.name`);
    if (!valueFrom) continue;
    yield* validateExactlyOne(`${field}.valueFrom`, givenFields(valueFrom), "source");
    for (const key of ["secretKeyRef", "configMapKeyRef"] as const)
      if (valueFrom[key]) yield* nameCause(`${field}.valueFrom.${key}.name`, valueFrom[key].name ?? "", dnsSubdomain);
  }
  for (const [index, source] of envFrom.entries()) {
    const field = `${at}.envFrom[${index}]`;
    const given = (["configMapRef", "secretRef"] as const).filter((key) => source[key]);
    yield* validateExactlyOne(field, given, "source");
    for (const key of given) yield* validateRequiredName(`${field}.${key}.name`, source[key]?.name, dnsSubdomain);
  }
}

function* validateResourceClaims(claims: NonNullable<PodSpec["resourceClaims"]>, field: string): Causes {
  const names = new Set<string>();
  for (const [index, claim] of claims.entries()) {
    const at = `${field}[${index}]`;
    yield* validateUniqueName(`${at}.name`, claim.name, names, dnsLabel);
    const given = (["resourceClaimName", "resourceClaimTemplateName"] as const).filter((key) => key in claim);
    yield* validateExactlyOne(at, given, "claim or template");
    for (const key of given) yield* nameCause(`${at}.${key}`, claim[key] ?? "", dnsSubdomain);
  }
}
