// The PodSecurity admission plug-in: holds pods to the levels that their Namespace's labels choose.
// Upstream: k8s.io/pod-security-admission/admission.

import { grouped } from "../../../base/collections.ts";
import { equalJson, own, valueAt } from "../../../base/json.ts";
import { counted } from "../../../base/phrases.ts";
import { invalidValue } from "../../../model/causes.ts";
import { DEFAULT_KUBE_VERSION } from "../../../model/kube-version.ts";
import type { KubeObject, ResourceId, StringMap } from "../../../model/objects.ts";
import { invalid, type StatusCause } from "../../../model/status.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import { PODS, type Pod } from "../../../model/types/pod.ts";
import type { ObjectReader, SharedReader } from "../../../store/cluster.ts";
import { type AdmissionPlugin, type AdmissionRequest, newForbidden } from "../../plugin.ts";
import {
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
  readonly pods: Pick<ObjectReader, "list">;
  readonly config?: PodSecurityConfig;
}

const DEFAULT_CONFIG: PodSecurityConfig = {
  defaults: { enforce: UNRESTRICTED, audit: UNRESTRICTED, warn: UNRESTRICTED },
  exemptions: { namespaces: [], usernames: [], runtimeClasses: [] },
};
const SERVER_MINOR = Number(DEFAULT_KUBE_VERSION.split(".")[1]);
const MAX_EXISTING_PODS_CHECKED = 3000;
/** These cannot change what a pod runs. Any other subresource is checked. */
const IGNORED_POD_SUBRESOURCES = ["binding", "eviction", "status"];
const TEMPLATE = ["spec", "template"];
/** A template is only warned of and audited. Its pods are refused when they are made. */
const TEMPLATE_PATHS: ReadonlyMap<ResourceId, readonly string[]> = new Map([
  ["podtemplates", ["template"]],
  ["replicationcontrollers", TEMPLATE],
  ["daemonsets.apps", TEMPLATE],
  ["deployments.apps", TEMPLATE],
  ["replicasets.apps", TEMPLATE],
  ["statefulsets.apps", TEMPLATE],
  ["jobs.batch", TEMPLATE],
  ["cronjobs.batch", ["spec", "jobTemplate", ...TEMPLATE]],
]);

export function podSecurity({ config = DEFAULT_CONFIG, ...readers }: PodSecurityDeps): AdmissionPlugin {
  const deps = { ...readers, config };
  return {
    validate(request: AdmissionRequest): void {
      const { resource, subresource, object } = request;
      if (!object) return;
      if (resource === PODS) {
        if (!IGNORED_POD_SUBRESOURCES.includes(subresource)) validatePod(deps, request, object as Pod);
      } else if (subresource === "") {
        const path = TEMPLATE_PATHS.get(resource);
        if (path) validatePod(deps, request, (valueAt(object, path) ?? {}) as Partial<Pod>);
        else if (resource === NAMESPACES) validateNamespace(deps, request, object);
      }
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
  const isLabelled = parseLevel(own(labels, `${LABEL_PREFIX}enforce`) ?? "") !== undefined;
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
): void {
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
  } else if (old)
    for (const warning of checkExistingPods(pods.list(PODS, name), name, enforce, config)) request.warn(warning);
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
function* checkExistingPods(
  pods: Iterable<Pod>,
  namespace: string,
  enforce: LevelVersion,
  { exemptions }: PodSecurityConfig,
): Iterable<string> {
  const violators: { name: string; reasons: string }[] = [];
  let checked = 0;
  for (const pod of pods) {
    if (++checked > MAX_EXISTING_PODS_CHECKED) {
      yield `only the first ${MAX_EXISTING_PODS_CHECKED} existing pods were checked against the new PodSecurity level`;
      break;
    }
    if (exemptions.runtimeClasses.includes(pod.spec?.runtimeClassName ?? "")) continue;
    const reasons = violationsOf(pod, enforce)
      .map(({ reason }) => reason)
      .join(", ");
    if (reasons) violators.push({ name: pod.metadata.name ?? "", reasons });
  }
  if (violators.length > 0)
    yield `existing pods in namespace "${namespace}" violate the new PodSecurity enforce level "${levelText(enforce)}"`;
  for (const [reasons, [first, ...others]] of grouped(violators, (each) => each.reasons))
    yield `${first?.name}${others.length > 0 ? ` (and ${counted(others.length, "other pod")})` : ""}: ${reasons}`;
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
