// The Pod Security Standards as a table of checks. The admission plug-in and `reach` both judge pods by it.
// Upstream: k8s.io/pod-security-admission/policy.
import { own } from "../../../base/json.ts";
import type { Container, Pod, PodSpec, SecurityContext } from "../../../model/types/pod.ts";

export const LEVELS = ["privileged", "baseline", "restricted"] as const;
export type Level = (typeof LEVELS)[number];

export interface Violation {
  /** The check's name in upstream's words, which people search logs for. */
  readonly reason: string;
  /** What in the pod breaks it. */
  readonly details: readonly string[];
}

interface Check {
  readonly level: Exclude<Level, "privileged">;
  readonly reason: string;
  /** The first minor version of the standards that has it. */
  readonly since?: number;
  /** A restricted check covers this baseline one, so that one fault is told once. */
  readonly replaces?: string;
  find(spec: PodSpec, minor: number, annotations: Readonly<Record<string, string>>): string[];
}

const DEFAULT_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
    " ",
  );
const CONFINING_PROFILES = ["RuntimeDefault", "Localhost"];
const RESTRICTED_VOLUME_FIELDS =
  "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret".split(" ");
/** Each with the first minor version that allows it. */
const SELINUX_TYPES = { container_t: 0, container_init_t: 0, container_kvm_t: 0, container_engine_t: 31 };
const SAFE_SYSCTLS = {
  "kernel.shm_rmid_forced": 0,
  "net.ipv4.ip_local_port_range": 0,
  "net.ipv4.ip_unprivileged_port_start": 0,
  "net.ipv4.ping_group_range": 0,
  "net.ipv4.tcp_syncookies": 0,
  "net.ipv4.ip_local_reserved_ports": 27,
  "net.ipv4.tcp_fin_timeout": 29,
  "net.ipv4.tcp_keepalive_intvl": 29,
  "net.ipv4.tcp_keepalive_probes": 29,
  "net.ipv4.tcp_keepalive_time": 29,
  "net.ipv4.tcp_rmem": 32,
  "net.ipv4.tcp_wmem": 32,
  "net.ipv4.tcp_notsent_lowat": 37,
  "net.ipv4.tcp_slow_start_after_idle": 37,
};

const CHECKS: readonly Check[] = [
  {
    level: "baseline",
    reason: "forbidden AppArmor profile",
    find: (spec, _, annotations) => [
      ...inContexts(
        spec,
        ({ appArmorProfile }) =>
          appArmorProfile && !isConfining(appArmorProfile) && `sets appArmorProfile.type to ${appArmorProfile.type}`,
      ),
      ...Object.entries(annotations)
        .filter(
          ([key, value]) =>
            key.startsWith("container.apparmor.security.beta.kubernetes.io/") &&
            !/^(?:$|runtime\/default$|localhost\/)/.test(value),
        )
        .map(([key]) => `the annotation ${key}`),
    ],
  },
  {
    level: "baseline",
    reason: "non-default capabilities",
    find: (spec) => inContainers(spec, (container) => addsBeyond(container, DEFAULT_CAPABILITIES)),
  },
  {
    level: "baseline",
    reason: "host namespaces",
    find: (spec) =>
      (["hostNetwork", "hostPID", "hostIPC"] as const).flatMap((field) => (spec[field] ? `${field}=true` : [])),
  },
  {
    level: "baseline",
    reason: "hostPath volumes",
    find: ({ volumes = [] }) => volumes.flatMap(({ name, hostPath }) => (hostPath ? `volume "${name}"` : [])),
  },
  {
    level: "baseline",
    reason: "hostPort",
    find: (spec) => inContainers(spec, ({ ports }) => ports?.some(({ hostPort }) => hostPort) && "uses a hostPort"),
  },
  {
    level: "baseline",
    reason: "probe or lifecycle host",
    since: 34,
    find: (spec) =>
      inContainers(spec, ({ livenessProbe, readinessProbe, startupProbe, lifecycle }) => {
        const handlers = [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop];
        return handlers.some((handler) => handler?.httpGet?.host || handler?.tcpSocket?.host) && "names a host";
      }),
  },
  {
    level: "baseline",
    reason: "privileged",
    find: (spec) => inContainers(spec, ({ securityContext }) => securityContext?.privileged && "sets privileged=true"),
  },
  {
    level: "baseline",
    reason: "procMount",
    find: (spec, minor) => (isInUserNamespace(spec, minor) ? [] : findUnmaskedProc(spec)),
  },
  {
    level: "baseline",
    reason: "seLinuxOptions",
    find: (spec, minor) =>
      inContexts(spec, ({ seLinuxOptions: { type, user, role } = {} }) => {
        if (user || role) return "sets an SELinux user or role";
        return type && !isListed(SELINUX_TYPES, type, minor) && `sets the SELinux type ${type}`;
      }),
  },
  {
    level: "baseline",
    reason: "seccompProfile",
    find: (spec, minor, annotations) =>
      minor < 19 ? findSeccompAnnotations(spec, annotations) : findUnconfinedSeccomp(spec),
  },
  {
    level: "baseline",
    reason: "forbidden sysctls",
    find: (spec, minor) =>
      (spec.securityContext?.sysctls ?? []).flatMap(({ name = "" }) =>
        isListed(SAFE_SYSCTLS, name, minor) ? [] : name,
      ),
  },
  {
    level: "baseline",
    reason: "hostProcess",
    find: (spec) => inContexts(spec, ({ windowsOptions }) => windowsOptions?.hostProcess && "sets hostProcess=true"),
  },
  {
    level: "restricted",
    reason: "allowPrivilegeEscalation != false",
    since: 8,
    find: onLinux((spec) =>
      inContainers(
        spec,
        ({ securityContext }) =>
          securityContext?.allowPrivilegeEscalation !== false && "must set allowPrivilegeEscalation=false",
      ),
    ),
  },
  {
    level: "restricted",
    reason: "unrestricted capabilities",
    since: 22,
    replaces: "non-default capabilities",
    find: onLinux((spec) => [
      ...inContainers(
        spec,
        ({ securityContext }) => !securityContext?.capabilities?.drop?.includes("ALL") && "must drop ALL",
      ),
      ...inContainers(spec, (container) => addsBeyond(container, ["NET_BIND_SERVICE"])),
    ]),
  },
  { level: "restricted", reason: "procMount", since: 35, replaces: "procMount", find: findUnmaskedProc },
  {
    level: "restricted",
    reason: "restricted volume types",
    replaces: "hostPath volumes",
    find: ({ volumes = [] }) =>
      volumes.flatMap((volume) => {
        const source = Object.entries(volume).find(
          ([field, value]) => value && !RESTRICTED_VOLUME_FIELDS.includes(field),
        );
        return source ? `volume "${volume.name}" is a ${source[0]} volume` : [];
      }),
  },
  {
    level: "restricted",
    reason: "runAsNonRoot != true",
    find: (spec, minor) => {
      if (isInUserNamespace(spec, minor)) return [];
      const explicit = inContexts(spec, ({ runAsNonRoot }) => runAsNonRoot === false && "sets runAsNonRoot=false");
      return explicit.length > 0 ? explicit : findUnset(spec, "runAsNonRoot");
    },
  },
  {
    level: "restricted",
    reason: "runAsUser=0",
    since: 23,
    find: (spec, minor) =>
      isInUserNamespace(spec, minor) ? [] : inContexts(spec, ({ runAsUser }) => runAsUser === 0 && "sets runAsUser=0"),
  },
  {
    level: "restricted",
    reason: "seccompProfile",
    since: 19,
    replaces: "seccompProfile",
    find: onLinux((spec) => {
      const explicit = findUnconfinedSeccomp(spec);
      return explicit.length > 0 ? explicit : findUnset(spec, "seccompProfile");
    }),
  },
];

/** `minor` is that of the standards' version, such as 34 for v1.34. A pod's template works as the pod does. */
export function findViolations({ metadata, spec = {} }: Partial<Pod>, level: Level, minor: number): Violation[] {
  if (level === "privileged") return [];
  const checks = CHECKS.filter(
    (check) => (check.since ?? 0) <= minor && (level === "restricted" || check.level === level),
  );
  const replaced = new Set(checks.map(({ replaces }) => replaces));
  return checks
    .filter((check) => check.level === "restricted" || !replaced.has(check.reason))
    .map(({ reason, find }) => ({ reason, details: find(spec, minor, metadata?.annotations ?? {}) }))
    .filter(({ details }) => details.length > 0);
}

type Fault = string | false | undefined;

function containersOf({ initContainers, containers, ephemeralContainers }: PodSpec): Container[] {
  return [...(initContainers ?? []), ...(containers ?? []), ...(ephemeralContainers ?? [])];
}

function inContainers(spec: PodSpec, findFault: (container: Container) => Fault): string[] {
  return containersOf(spec).flatMap((container) => {
    const fault = findFault(container);
    return fault ? `container "${container.name}" ${fault}` : [];
  });
}

/** Looks at the pod's own security context, and at each container's. */
function inContexts(spec: PodSpec, findFault: (context: SecurityContext) => Fault): string[] {
  const fault = findFault(spec.securityContext ?? {});
  return [
    ...(fault ? [`the pod ${fault}`] : []),
    ...inContainers(spec, ({ securityContext = {} }) => findFault(securityContext)),
  ];
}

/** From v1.25, a Windows pod is spared the checks of fields that it may not set. */
function onLinux(find: (spec: PodSpec) => string[]): Check["find"] {
  return (spec, minor) => (minor >= 25 && spec.os?.name === "windows" ? [] : find(spec));
}

function isInUserNamespace(spec: PodSpec, minor: number): boolean {
  return minor >= 35 && spec.hostUsers === false;
}

function isListed(table: Readonly<Record<string, number>>, name: string, minor: number): boolean {
  return (own(table, name) ?? Number.POSITIVE_INFINITY) <= minor;
}

function isConfining({ type = "" }: { type?: string }): boolean {
  return CONFINING_PROFILES.includes(type);
}

function addsBeyond({ securityContext }: Container, allowed: readonly string[]): Fault {
  const added = securityContext?.capabilities?.add?.filter((capability) => !allowed.includes(capability)) ?? [];
  return added.length > 0 && `adds ${added.join(", ")}`;
}

function findUnmaskedProc(spec: PodSpec): string[] {
  return inContainers(
    spec,
    ({ securityContext: { procMount = "Default" } = {} }) =>
      procMount !== "Default" && `sets procMount to ${procMount}`,
  );
}

function findUnconfinedSeccomp(spec: PodSpec): string[] {
  return inContexts(
    spec,
    ({ seccompProfile }) =>
      seccompProfile && !isConfining(seccompProfile) && `sets seccompProfile.type to ${seccompProfile.type}`,
  );
}

function findSeccompAnnotations(spec: PodSpec, annotations: Readonly<Record<string, string>>): string[] {
  const keys = [
    "seccomp.security.alpha.kubernetes.io/pod",
    ...containersOf(spec).map(({ name }) => `container.seccomp.security.alpha.kubernetes.io/${name}`),
  ];
  return keys
    .filter((key) => !/^(?:(?:runtime|docker)\/default$|localhost\/)/.test(own(annotations, key) ?? "runtime/default"))
    .map((key) => `the annotation ${key}`);
}

/** The containers that neither set the field nor inherit it from the pod. */
function findUnset(spec: PodSpec, field: "runAsNonRoot" | "seccompProfile"): string[] {
  if (spec.securityContext?.[field]) return [];
  return inContainers(spec, ({ securityContext }) => !securityContext?.[field] && `or the pod must set ${field}`);
}
