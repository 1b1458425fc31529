// The security contexts of pods and containers, and what the host's namespaces and the operating system rule out.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { type Causes, forbiddenField, invalidValue, NO_CAUSES, required } from "../../../model/causes.ts";
import { dnsSubdomain, type NameRule } from "../../../model/names.ts";
import { containersOf, type PodSpec, type Profile, type SecurityContext } from "../../../model/types/pod.ts";
import { nameCause } from "../../../registry/metadata.ts";
import { all, between, each, format, oneOf, optional, type Rule, struct, uniqueBy } from "../../rules.ts";
import { descendingPath } from "./paths.ts";

const MAX_CREDENTIAL_SPEC_BYTES = 64 * 1024;
const NET_SYSCTL = /^net[./]/;
const IPC_SYSCTL = /^(?:kernel[./](?:sem|msg(?:max|mnb|mni)?|shm(?:all|max|mni|_rmid_forced)?)$|fs[./]mqueue[./])/;

/** The fields of either security context that a pod for each operating system cannot have. */
const FOREIGN_FIELDS: Readonly<Record<string, readonly string[]>> = {
  linux: ["windowsOptions"],
  windows: [
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "sysctls",
  ],
};
const NOT_ON_WINDOWS = ["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace", "resources"] as const;

const unixId = between(0, 2 ** 31 - 1);

function profile(name: string, localName: NameRule): Rule<Profile> {
  return struct<Profile>(name, {}, ({ type, localhostProfile }, field) => {
    const at = `${field}.localhostProfile`;
    if (localhostProfile === undefined) return type === "Localhost" ? [required(at)] : NO_CAUSES;
    if (type !== "Localhost") return [invalidValue(at, localhostProfile, "can only be set if the type is Localhost")];
    return nameCause(at, localhostProfile, localName);
  });
}

const appArmorName: NameRule = (name) =>
  name && name === name.trim() && Buffer.byteLength(name) <= 4095
    ? undefined
    : "must have 1 to 4095 bytes, with no white space at either end";

const NET_BIOS_NAME = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/;
const DNS_NAME = /^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?)*$/i;

const windowsUser: NameRule = (text) => {
  const [user = "", domain, ...rest] = text.split("\\").reverse();
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is refused.
  if (rest.length > 0 || /[\x00-\x08\x0a-\x1f\x7f]/.test(text)) return "must be USER or DOMAIN\\USER";
  if (domain !== undefined && (domain.length > 255 || !(NET_BIOS_NAME.test(domain) || DNS_NAME.test(domain))))
    return "the domain must be a NetBIOS or DNS name";
  if (Buffer.byteLength(user) > 104 || /^[. ]*$|["/:;|=,+*?<>@[\]]/.test(user))
    return 'the user must have 1 to 104 bytes, more than dots and spaces, and none of "/:;|=,+*?<>@[]';
  return undefined;
};

const SHARED = {
  runAsUser: unixId,
  runAsGroup: unixId,
  seccompProfile: profile("core/v1.SeccompProfile", descendingPath),
  appArmorProfile: profile("core/v1.AppArmorProfile", appArmorName),
  windowsOptions: struct<object>("core/v1.WindowsSecurityContextOptions", {
    gmsaCredentialSpecName: format(dnsSubdomain),
    gmsaCredentialSpec: (text: string, field) =>
      text && Buffer.byteLength(text) <= MAX_CREDENTIAL_SPEC_BYTES
        ? NO_CAUSES
        : [invalidValue(field, undefined, `must have 1 to ${MAX_CREDENTIAL_SPEC_BYTES} bytes`)],
    runAsUserName: format(windowsUser),
  }),
};

export const containerSecurityContext: Rule<SecurityContext> = struct<SecurityContext>(
  "core/v1.SecurityContext",
  SHARED,
  ({ allowPrivilegeEscalation, privileged, capabilities }, field) =>
    allowPrivilegeEscalation === false && (privileged || capabilities?.add?.includes("CAP_SYS_ADMIN"))
      ? [invalidValue(field, undefined, "allowPrivilegeEscalation cannot be false with privileged or CAP_SYS_ADMIN")]
      : NO_CAUSES,
);

const sysctlName: NameRule = (name) =>
  name.length <= 253 && name.split(/[./]/).every((part) => /^[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?$/.test(part))
    ? undefined
    : "must be lower-case words joined by '.' or '/', with at most 253 characters";

export const podSecurityContext: Rule<SecurityContext> = struct("core/v1.PodSecurityContext", {
  ...SHARED,
  fsGroup: unixId,
  supplementalGroups: each(unixId),
  sysctls: all(each(struct("core/v1.Sysctl", { name: format(sysctlName), value: optional() })), uniqueBy("name")),
  // MountOption needs the feature SELinuxMount, which is off.
  seLinuxChangePolicy: oneOf("Recursive"),
});

/** The rules that join the security contexts with the rest of the spec. */
export function* validateIsolation(spec: PodSpec, field: string): Causes {
  if (spec.hostPID && spec.shareProcessNamespace)
    yield invalidValue(`${field}.shareProcessNamespace`, true, "cannot be set beside hostPID");
  for (const [index, { name = "" }] of (spec.securityContext?.sysctls ?? []).entries()) {
    if ((spec.hostNetwork && NET_SYSCTL.test(name)) || (spec.hostIPC && IPC_SYSCTL.test(name)))
      yield invalidValue(`${field}.securityContext.sysctls[${index}].name`, name, "would change the host's namespace");
  }
  const ownsUsers = spec.hostUsers === false;
  for (const key of ownsUsers ? (["hostNetwork", "hostPID", "hostIPC"] as const) : [])
    if (spec[key]) yield forbiddenField(`${field}.${key}`, "cannot be set if hostUsers is false");
  let hasWindowsOptions = spec.securityContext?.windowsOptions !== undefined;
  for (const [{ securityContext, volumeDevices }, at] of containersOf(spec, field)) {
    if (ownsUsers && volumeDevices) yield forbiddenField(`${at}.volumeDevices`, "cannot be set if hostUsers is false");
    if (!ownsUsers && securityContext?.procMount === "Unmasked")
      yield invalidValue(`${at}.securityContext.procMount`, "Unmasked", "needs hostUsers to be false");
    hasWindowsOptions ||= securityContext?.windowsOptions !== undefined;
  }
  if (hasWindowsOptions) yield* validateHostProcess(spec, field);
  if (spec.os?.name === "linux" || spec.os?.name === "windows") yield* validateOs(spec, spec.os.name, field);
}

function* validateHostProcess(spec: PodSpec, field: string): Causes {
  const ofPod = spec.securityContext?.windowsOptions?.hostProcess;
  const settings = new Set<boolean>();
  for (const [{ securityContext }, at] of containersOf(spec, field)) {
    const own = securityContext?.windowsOptions?.hostProcess ?? ofPod ?? false;
    if (own !== (ofPod ?? own))
      yield invalidValue(`${at}.securityContext.windowsOptions.hostProcess`, own, "must be the same as the pod's");
    settings.add(own);
  }
  if (settings.size > 1) yield invalidValue(field, undefined, "either all containers are host processes, or none");
  if (settings.has(true) && !spec.hostNetwork)
    yield invalidValue(`${field}.hostNetwork`, false, "must be true if the containers are host processes");
}

function* validateOs(spec: PodSpec, os: string, field: string): Causes {
  const why = `cannot be set for a ${os} pod`;
  for (const key of os === "windows" ? NOT_ON_WINDOWS : [])
    if (spec[key] !== undefined) yield forbiddenField(`${field}.${key}`, why);
  for (const [{ securityContext = {} }, at] of [[spec, field] as const, ...containersOf(spec, field)]) {
    for (const key of FOREIGN_FIELDS[os] ?? [])
      if (key in securityContext) yield forbiddenField(`${at}.securityContext.${key}`, why);
  }
}
