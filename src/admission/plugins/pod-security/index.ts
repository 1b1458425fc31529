// The PodSecurity admission plug-in: holds pods to the levels that their Namespace's labels choose.
// Upstream: k8s.io/pod-security-admission/admission.

import type { Awaitable } from "../../../base/async.ts";
import { grouped } from "../../../base/collections.ts";
import { equalJson, own, valueAt } from "../../../base/json.ts";
import { counted } from "../../../base/phrases.ts";
import { invalidValue } from "../../../model/causes.ts";
import { DEFAULT_KUBE_VERSION, minorOf } from "../../../model/kube-version.ts";
import type { KubeObject, StringMap } from "../../../model/objects.ts";
import { invalid, type StatusCause } from "../../../model/status.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import { PODS, type Pod, TEMPLATE_PATHS } from "../../../model/types/pod.ts";
import type { SharedReader } from "../../../store/cluster.ts";
import { parseKey } from "../../../store/encoding.ts";
import type { Store } from "../../../store/store.ts";
import { type AdmissionPlugin, type AdmissionRequest, newForbidden, whenLoaded } from "../../plugin.ts";
import {
  ENFORCE_LABEL,
  effectiveMinor,
  isVersion,
  LABEL_PREFIX,
  type LevelVersion,
  levelVersionOf,
  MODES,
  type Mode,
  parseLevel,
  UNRESTRICTED,
} from "./labels.ts";
import { findViolations, LEVELS, type Violation } from "./standards.ts";

type Policy = Readonly<Record<Mode, LevelVersion>>;

/** A PodSecurityConfiguration. */
export interface PodSecurityConfig {
  /** What holds where a Namespace has no label. */
  readonly defaults: Policy;
  readonly exemptions: Readonly<Record<"namespaces" | "usernames" | "runtimeClasses", readonly string[]>>;
}

interface PodSecurityDeps {
  readonly namespaces: SharedReader;
  readonly pods: Pick<Store, "keysOf" | "bytesOf" | "get">;
  readonly config?: PodSecurityConfig;
}

const DEFAULT_CONFIG: PodSecurityConfig = {
  defaults: { enforce: UNRESTRICTED, audit: UNRESTRICTED, warn: UNRESTRICTED },
  exemptions: { namespaces: [], usernames: [], runtimeClasses: [] },
};
const SERVER_MINOR = minorOf(DEFAULT_KUBE_VERSION);
const MAX_EXISTING_PODS_CHECKED = 3000;
/** A tenant's large pods must not keep an administrator waiting who tightens the level. */
const MAX_EXISTING_BYTES_CHECKED = 64 * 2 ** 20;
/** These cannot change what a pod runs. Any other subresource is checked. */
const IGNORED_POD_SUBRESOURCES = ["binding", "eviction", "status"];

export function podSecurity({ config = DEFAULT_CONFIG, ...readers }: PodSecurityDeps): AdmissionPlugin {
  const deps = { ...readers, config };
  return {
    validate(request: AdmissionRequest): Awaitable<void> {
      const { resource, subresource } = request;
      if (request.operation === "DELETE") return;
      // A template is only warned of and audited. Its pods are refused when they are made.
      const path = resource === PODS ? [] : TEMPLATE_PATHS.get(resource);
      if (resource === PODS ? IGNORED_POD_SUBRESOURCES.includes(subresource) : subresource !== "") return;
      if (resource === NAMESPACES) return validateNamespace(deps, request, request.object as KubeObject);
      if (!path) return;
      const check = (): void => validatePod(deps, request, (valueAt(request.object, path) ?? {}) as Partial<Pod>);
      return whenLoaded(request, check);
    },
  };
}

function validatePod(
  { namespaces, config }: Required<PodSecurityDeps>,
  request: AdmissionRequest,
  pod: Partial<Pod>,
): void {
  const exemption = findExemption(config, request, pod);
  if (exemption) {
    request.annotate(`${LABEL_PREFIX}exempt`, exemption);
    return;
  }
  const isPod = request.resource === PODS;
  const namespace = namespaces.get(NAMESPACES, "", request.namespace);
  // A pod that already runs must still take a new label or finalizer after its namespace is tightened.
  if (isPod && request.oldObject && equalJson(imagesOf(pod), imagesOf(request.oldObject as Pod))) return;
  const { enforce, audit, warn } = policyOf(namespace?.metadata.labels, config.defaults);
  const audited = describeViolations(pod, audit);
  if (audited) request.annotate(`${LABEL_PREFIX}audit-violations`, `would violate ${audited}`);
  if (isPod) {
    request.annotate(`${LABEL_PREFIX}enforce-policy`, levelText(enforce));
    const refused = describeViolations(pod, enforce);
    if (refused) throw newForbidden(request, `violates ${refused}`);
  }
  const warned = describeViolations(pod, warn);
  if (warned) request.warn(`would violate ${warned}`);
}

function findExemption(
  { exemptions }: PodSecurityConfig,
  { namespace, user }: AdmissionRequest,
  { spec }: Partial<Pod>,
): string | undefined {
  if (exemptions.namespaces.includes(namespace)) return "namespace";
  if (exemptions.usernames.includes(user.username)) return "user";
  return spec?.runtimeClassName && exemptions.runtimeClasses.includes(spec.runtimeClassName)
    ? "runtimeClass"
    : undefined;
}

/** An added ephemeral container shows here too. */
function imagesOf({ spec }: Partial<Pod>): string[][] {
  const lists = [spec?.initContainers, spec?.containers, spec?.ephemeralContainers];
  return lists.map((containers) => (containers ?? []).map(({ name, image }) => `${name}=${image}`));
}

/** Without a `warn` label, an `enforce` label also warns, so that the author of a workload hears of it. */
function policyOf(labels: StringMap | undefined, defaults: Policy): Policy {
  const enforce = levelVersionOf(labels, "enforce", defaults.enforce);
  const isLabelled = parseLevel(own(labels, ENFORCE_LABEL) ?? "") !== undefined;
  const followsEnforce =
    isLabelled && own(labels, `${LABEL_PREFIX}warn`) === undefined && isStricter(enforce, defaults.warn);
  return {
    enforce,
    audit: levelVersionOf(labels, "audit", defaults.audit),
    warn: levelVersionOf(labels, "warn", followsEnforce ? enforce : defaults.warn),
  };
}

function validateNamespace(
  { pods, config }: Required<PodSecurityDeps>,
  request: AdmissionRequest,
  { metadata }: KubeObject,
): Awaitable<void> {
  const { name = "", labels } = metadata;
  const oldLabels = request.oldObject?.metadata.labels;
  const causes = validateLabels(labels);
  // A Namespace that was stored with a bad label can still be changed in other ways.
  if (causes.length > 0 && !equalJson(causes, validateLabels(oldLabels))) throw invalid("Namespace", name, causes);
  const policy = policyOf(labels, config.defaults);
  const { enforce } = policy;
  const old = request.oldObject && policyOf(oldLabels, config.defaults).enforce;
  if (old && (enforce.level === "privileged" || (enforce.version === old.version && !isStricter(enforce, old)))) return;
  if (config.exemptions.namespaces.includes(name)) {
    if (MODES.some((mode) => policy[mode].level !== "privileged" && own(labels, LABEL_PREFIX + mode) !== undefined))
      request.warn(`namespace "${name}" is exempt from Pod Security, so its labels have no effect`);
  } else if (old) return warnOfExistingPods({ pods, config }, request, name, enforce);
}

function validateLabels(labels: StringMap | undefined): StatusCause[] {
  const check = (key: string, isValid: (text: string) => unknown, why: string): StatusCause[] => {
    const value = own(labels, key);
    return value === undefined || isValid(value) ? [] : [invalidValue(`metadata.labels[${key}]`, value, why)];
  };
  return MODES.flatMap((mode) => [
    ...check(LABEL_PREFIX + mode, parseLevel, `must be one of ${LEVELS.join(", ")}`),
    ...check(`${LABEL_PREFIX}${mode}-version`, isVersion, 'must be "latest" or such as "v1.34"'),
  ]);
}

/** The pods keep running. Those that break the new level in the same ways share one warning. */
async function warnOfExistingPods(
  { pods, config: { exemptions } }: Required<Omit<PodSecurityDeps, "namespaces">>,
  { pause, warn }: AdmissionRequest,
  namespace: string,
  enforce: LevelVersion,
): Promise<void> {
  const violators: { name: string; reasons: string }[] = [];
  let [checked, bytes] = [0, 0];
  // Each pod is read as it is by then. A list as of one revision would fail once a tenant's writes end the history.
  for (const [key] of pods.keysOf(PODS, namespace)) {
    if (checked === MAX_EXISTING_PODS_CHECKED || bytes > MAX_EXISTING_BYTES_CHECKED) {
      warn(`only the first ${checked} existing pods were checked against the new PodSecurity level`);
      break;
    }
    await pause?.();
    checked++;
    bytes += pods.bytesOf(key);
    const pod = pods.get(PODS, namespace, parseKey(key).name);
    if (!pod || exemptions.runtimeClasses.includes(pod.spec?.runtimeClassName ?? "")) continue;
    const reasons = violationsOf(pod, enforce)
      .map(({ reason }) => reason)
      .join(", ");
    if (reasons) violators.push({ name: pod.metadata.name ?? "", reasons });
  }
  if (violators.length > 0)
    warn(`existing pods in namespace "${namespace}" violate the new PodSecurity enforce level "${levelText(enforce)}"`);
  for (const [reasons, [first, ...others]] of grouped(violators, (each) => each.reasons))
    warn(`${first?.name}${others.length > 0 ? ` (and ${counted(others.length, "other pod")})` : ""}: ${reasons}`);
}

function violationsOf(pod: Partial<Pod>, standard: LevelVersion): Violation[] {
  return findViolations(pod, standard.level, effectiveMinor(standard, SERVER_MINOR));
}

/** Clients and tests match on `PodSecurity "LEVEL:VERSION"`. */
function describeViolations(pod: Partial<Pod>, standard: LevelVersion): string | undefined {
  const texts = violationsOf(pod, standard).map(({ reason, details }) => `${reason} (${details.join("; ")})`);
  return texts.length > 0 ? `PodSecurity "${levelText(standard)}": ${texts.join(", ")}` : undefined;
}

function levelText({ level, version }: LevelVersion): string {
  return `${level}:${version}`;
}

function isStricter(one: LevelVersion, other: LevelVersion): boolean {
  return LEVELS.indexOf(one.level) > LEVELS.indexOf(other.level);
}
