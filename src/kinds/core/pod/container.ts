// What makes a container valid, by itself and within its pod.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import {
  type Causes,
  duplicate,
  forbiddenField,
  invalidValue,
  NO_CAUSES,
  required,
  valueNotFound,
} from "../../../model/causes.ts";
import { dnsLabel, portName } from "../../../model/names.ts";
import {
  CONTAINER_LISTS,
  type Container,
  type PodSpec,
  type Volume,
  type VolumeMount,
} from "../../../model/types/pod.ts";
import {
  all,
  atLeast,
  each,
  exactlyOne,
  forbidden,
  format,
  needed,
  nonNegative,
  oneOf,
  optional,
  portNumber,
  portNumberOrName,
  type Rule,
  struct,
  type Table,
  unchecked,
  uniqueBy,
} from "../../rules.ts";
import { envFromSource, envVar } from "./environment.ts";
import { descendingPath, noParentSteps } from "./paths.ts";
import { COMPUTE_RESOURCES, containerResources, validateClaimUse } from "./resources.ts";
import { containerSecurityContext } from "./security.ts";

const headerName = format((name) => (/^[-A-Za-z0-9]+$/.test(name) ? undefined : "must be letters, digits and '-'"));

const ACTIONS = {
  exec: struct("core/v1.ExecAction", { command: needed() }),
  httpGet: struct("core/v1.HTTPGetAction", {
    port: portNumberOrName,
    httpHeaders: each(struct("core/v1.HTTPHeader", { name: headerName, value: optional() })),
  }),
  tcpSocket: struct("core/v1.TCPSocketAction", { port: portNumberOrName }),
};

function probe(particular: Table<object>): Rule<object> {
  const table = {
    ...ACTIONS,
    grpc: struct("core/v1.GRPCAction", { port: portNumber }),
    initialDelaySeconds: nonNegative,
    timeoutSeconds: nonNegative,
    periodSeconds: nonNegative,
    successThreshold: nonNegative,
    failureThreshold: nonNegative,
    ...particular,
  };
  return struct("core/v1.Probe", table, exactlyOne("handler", ...Object.keys(ACTIONS), "grpc"));
}

/** A probe whose failure ends the container. */
const fatalProbe = probe({
  successThreshold: (count: number, field) => (count === 1 ? NO_CAUSES : [invalidValue(field, count, "must be 1")]),
  terminationGracePeriodSeconds: atLeast(1),
});

const hook = struct("core/v1.LifecycleHandler", ACTIONS, exactlyOne("handler", ...Object.keys(ACTIONS), "sleep"));

const port = struct<{ name?: string }>("core/v1.ContainerPort", {
  name: format(portName),
  containerPort: (number: number, field) => (number === 0 ? [required(field)] : portNumber(number, field)),
  hostPort: portNumber,
});

const volumeMount = struct<VolumeMount>(
  "core/v1.VolumeMount",
  {
    subPath: format(descendingPath),
    subPathExpr: format(descendingPath),
    recursiveReadOnly: oneOf("Disabled", "IfPossible", "Enabled"),
  },
  (mount, field) => (mount.subPathExpr || mount.recursiveReadOnly ? validateMountOptions(mount, field) : NO_CAUSES),
);

function* validateMountOptions(mount: VolumeMount, field: string): Causes {
  const { subPath, subPathExpr, readOnly, recursiveReadOnly = "Disabled", mountPropagation = "None" } = mount;
  if (subPath && subPathExpr) yield invalidValue(`${field}.subPathExpr`, subPathExpr, "cannot be given beside subPath");
  if (recursiveReadOnly !== "Disabled" && (!readOnly || mountPropagation !== "None"))
    yield forbiddenField(`${field}.recursiveReadOnly`, "needs readOnly, and no mountPropagation other than None");
}

/** The unchecked fields belong to features that are off, and are dropped. A sidecar keeps its `restartPolicy`. */
const CONTAINER: Table<Container> = {
  name: format(dnsLabel),
  image: needed(),
  ports: all(each(port), uniqueBy("name")),
  env: each(envVar),
  envFrom: each(envFromSource),
  resources: containerResources,
  resizePolicy: all(
    each(
      struct("core/v1.ContainerResizePolicy", {
        resourceName: oneOf(...COMPUTE_RESOURCES),
        restartPolicy: oneOf("NotRequired", "RestartContainer"),
      }),
    ),
    uniqueBy("resourceName"),
  ),
  restartPolicy: unchecked,
  restartPolicyRules: unchecked,
  volumeMounts: all(each(volumeMount), uniqueBy("mountPath")),
  volumeDevices: all<readonly object[]>(
    each(struct("core/v1.VolumeDevice", { devicePath: format(noParentSteps) })),
    uniqueBy("name"),
    uniqueBy("devicePath"),
  ),
  livenessProbe: fatalProbe,
  startupProbe: fatalProbe,
  readinessProbe: probe({ terminationGracePeriodSeconds: forbidden("cannot be set for a readiness probe") }),
  lifecycle: struct("core/v1.Lifecycle", { postStart: hook, preStop: hook, stopSignal: unchecked }),
  securityContext: containerSecurityContext,
};

export const container: Rule<Container> = struct("core/v1.Container", CONTAINER);

export const initContainer: Rule<Container> = struct<Container>(
  "core/v1.Container",
  CONTAINER,
  function* (init, field) {
    if (init.restartPolicy === "Always") return;
    for (const key of ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] as const)
      if (init[key]) yield forbiddenField(`${field}.${key}`, "needs restartPolicy Always in an init container");
  },
);

export const ephemeralContainer: Rule<Container> = struct("core/v1.EphemeralContainer", CONTAINER);

/** What containers must agree on with each other and with the pod. `pvcTemplates` are a StatefulSet's volumes. */
export function* validateContainersInPod(spec: PodSpec, field: string, pvcTemplates: readonly string[]): Causes {
  const volumes = new Map<string | undefined, Volume>();
  for (const volume of spec.volumes ?? []) volumes.set(volume.name, volume);
  for (const name of pvcTemplates) volumes.set(name, { persistentVolumeClaim: {} });
  const claims = new Set(spec.resourceClaims?.map(({ name }) => name));
  const [names, hostPorts] = [new Set<string | undefined>(), new Set<string>()];
  for (const list of CONTAINER_LISTS) {
    for (const [index, container] of (spec[list] ?? []).entries()) {
      const [at, { name, ports, resources }] = [`${field}.${list}[${index}]`, container];
      if (name && names.has(name)) yield duplicate(`${at}.name`, name);
      names.add(name);
      if (container.volumeMounts) yield* validateMounts(container, volumes, at);
      if (container.volumeDevices) yield* validateDevices(container, volumes, at);
      if (resources?.claims) yield* validateClaimUse(resources.claims, claims, `${at}.resources.claims`);
      if (container.lifecycle || container.resizePolicy) yield* validateLifetime(container, spec, at);
      // Init containers run one at a time, so each has the host's ports to itself.
      if (ports && list === "containers") yield* validateHostPorts(ports, hostPorts, spec.hostNetwork, at);
      else if (ports) yield* validateHostPorts(ports, new Set(), false, at);
    }
  }
}

type Volumes = ReadonlyMap<string | undefined, Volume>;

function* validateMounts({ volumeMounts = [], securityContext }: Container, volumes: Volumes, at: string): Causes {
  for (const [index, { name, mountPropagation }] of volumeMounts.entries()) {
    if (name && !volumes.has(name)) yield valueNotFound(`${at}.volumeMounts[${index}].name`, name);
    if (mountPropagation === "Bidirectional" && !securityContext?.privileged)
      yield forbiddenField(
        `${at}.volumeMounts[${index}].mountPropagation`,
        "Bidirectional needs a privileged container",
      );
  }
}

function* validateDevices({ volumeDevices = [], volumeMounts }: Container, volumes: Volumes, at: string): Causes {
  const mounted = new Set(volumeMounts?.map(({ name }) => name));
  const mountPaths = new Set(volumeMounts?.map(({ mountPath }) => mountPath));
  for (const [index, { name, devicePath }] of volumeDevices.entries()) {
    const [field, volume] = [`${at}.volumeDevices[${index}]`, volumes.get(name)];
    if (!volume) yield valueNotFound(`${field}.name`, name);
    else if (!volume.persistentVolumeClaim && !volume.ephemeral)
      yield invalidValue(`${field}.name`, name, "must name a persistentVolumeClaim or an ephemeral volume");
    if (mounted.has(name)) yield invalidValue(`${field}.name`, name, "is also in volumeMounts");
    if (mountPaths.has(devicePath)) yield invalidValue(`${field}.devicePath`, devicePath, "is also in volumeMounts");
  }
}

function* validateLifetime({ lifecycle, resizePolicy = [] }: Container, spec: PodSpec, at: string): Causes {
  const { terminationGracePeriodSeconds: grace = 0 } = spec;
  for (const key of ["postStart", "preStop"] as const) {
    const seconds = lifecycle?.[key]?.sleep?.seconds;
    if (seconds !== undefined && (seconds < 0 || seconds > grace))
      yield invalidValue(
        `${at}.lifecycle.${key}.sleep`,
        seconds,
        "must be between 0 and terminationGracePeriodSeconds",
      );
  }
  for (const [index, { restartPolicy }] of resizePolicy.entries()) {
    if (spec.restartPolicy === "Never" && restartPolicy === "RestartContainer")
      yield invalidValue(
        `${at}.resizePolicy[${index}]`,
        restartPolicy,
        "must be NotRequired if the pod never restarts",
      );
  }
}

/** Adds each port of the host to `taken`. */
function* validateHostPorts(
  ports: NonNullable<Container["ports"]>,
  taken: Set<string>,
  hostNetwork: boolean | undefined,
  at: string,
): Causes {
  for (const [index, { hostPort, containerPort, protocol, hostIP = "" }] of ports.entries()) {
    if (!hostPort) continue;
    const [field, key] = [`${at}.ports[${index}].hostPort`, `${protocol}/${hostIP}/${hostPort}`];
    if (taken.has(key)) yield duplicate(field, key);
    taken.add(key);
    if (hostNetwork && hostPort !== containerPort)
      yield invalidValue(field, hostPort, "must match `containerPort` when `hostNetwork` is true");
  }
}
