// A container's environment, and the downward API, which volumes also use.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { type Causes, invalidValue, NO_CAUSES, notSupported, required } from "../../../model/causes.ts";
import { dataKey, dnsSubdomain, type NameRule, qualifiedName } from "../../../model/names.ts";
import type { EnvVar } from "../../../model/types/pod.ts";
import { nameCause } from "../../../registry/metadata.ts";
import { exactlyOne, format, needed, oneOf, type Rule, struct, unchecked } from "../../rules.ts";

interface ResourceFieldRef {
  resource?: string;
  divisor?: string;
}

const IDENTITY_PATHS = ["metadata.name", "metadata.namespace", "metadata.uid"];
const ENV_PATHS = [
  ...IDENTITY_PATHS,
  "spec.nodeName",
  "spec.serviceAccountName",
  "status.hostIP",
  "status.hostIPs",
  "status.podIP",
  "status.podIPs",
];
const VOLUME_PATHS = [...IDENTITY_PATHS, "metadata.labels", "metadata.annotations"];
const RESOURCES = ["limits", "requests"].flatMap((side) =>
  ["cpu", "memory", "ephemeral-storage", "hugepages-<size>"].map((name) => `${side}.${name}`),
);
const CPU_DIVISORS = ["1m", "1"];
const BYTE_DIVISORS = ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

function fieldRef(paths: readonly string[]): Rule<object> {
  const fieldPath: Rule<string> = (path, field) => {
    // `spec.host` is the old name of `spec.nodeName`.
    if (paths.includes(path === "spec.host" ? "spec.nodeName" : path)) return NO_CAUSES;
    const [, map, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/s.exec(path) ?? [];
    if (map) return nameCause(field, map === "labels" ? key : key.toLowerCase(), qualifiedName);
    return [notSupported(field, path, [...paths, "metadata.labels['<key>']", "metadata.annotations['<key>']"])];
  };
  return struct("core/v1.ObjectFieldSelector", { apiVersion: oneOf("v1"), fieldPath });
}

function* validateResourceField({ resource, divisor = "0" }: ResourceFieldRef, field: string): Causes {
  if (!resource) return;
  if (!RESOURCES.includes(resource.replace(/(?<=\.hugepages-).*/s, "<size>")))
    return yield notSupported(`${field}.resource`, resource, RESOURCES);
  const divisors = resource.endsWith(".cpu") ? CPU_DIVISORS : BYTE_DIVISORS;
  if (divisor !== "0" && !divisors.includes(divisor))
    yield invalidValue(`${field}.divisor`, divisor, `must be one of ${divisors.join(", ")} for ${resource}`);
}

export const volumeFieldRef: Rule<object> = fieldRef(VOLUME_PATHS);

export const volumeResourceFieldRef: Rule<ResourceFieldRef> = struct(
  "core/v1.ResourceFieldSelector",
  { containerName: needed() },
  validateResourceField,
);

const variableName = format((name) =>
  /^[ -<>-~]+$/.test(name) ? undefined : "must be printable ASCII characters other than '='",
);
const KEY_REF = { name: needed(format(dnsSubdomain)), key: format(dataKey) };
const SOURCES = ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef"];
const oneSource = exactlyOne("source", ...SOURCES);

/** Upstream drops `fileKeyRef` while its feature is off, which leaves the variable without a source. */
const valueFrom = struct<Record<string, object>>(
  "core/v1.EnvVarSource",
  {
    fieldRef: fieldRef(ENV_PATHS),
    resourceFieldRef: struct("core/v1.ResourceFieldSelector", {}, validateResourceField),
    configMapKeyRef: struct("core/v1.ConfigMapKeySelector", KEY_REF),
    secretKeyRef: struct("core/v1.SecretKeySelector", KEY_REF),
    fileKeyRef: unchecked,
  },
  (source, field) =>
    source.fileKeyRef && !SOURCES.some((key) => source[key])
      ? [required(field, "give another source: fileKeyRef needs the feature EnvFiles, which is off in Kubernetes 1.34")]
      : oneSource(source, field),
);

export const envVar: Rule<EnvVar> = struct<EnvVar>(
  "core/v1.EnvVar",
  { name: variableName, valueFrom },
  (variable, field) =>
    variable.value && variable.valueFrom
      ? [invalidValue(`${field}.valueFrom`, undefined, "cannot be given beside a value")]
      : NO_CAUSES,
);

/** Upstream checks these names as it does a `generateName`, so they may end in a dash. */
const namePrefix: NameRule = (name) => dnsSubdomain(name.replace(/.-$/, "a"));

export const envFromSource: Rule<object> = struct(
  "core/v1.EnvFromSource",
  {
    prefix: variableName,
    configMapRef: struct("core/v1.ConfigMapEnvSource", { name: needed(format(namePrefix)) }),
    secretRef: struct("core/v1.SecretEnvSource", { name: needed(format(namePrefix)) }),
  },
  exactlyOne("source", "configMapRef", "secretRef"),
);
