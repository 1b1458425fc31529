// What an object uses of a quota, under which names, and in which scopes.
// Upstream: k8s.io/kubernetes/pkg/quota/v1/evaluator/core.
import { SECOND } from "../../../base/clock.ts";
import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import {
  BILLION,
  countOf,
  isExtendedResource,
  larger,
  mergeInto,
  minus,
  plus,
  podResources,
  type ReadonlyResourceList,
  type ResourceList,
  toQuantity,
  toResourceList,
} from "../../../model/resource-list.ts";
import { matchesRequirement } from "../../../model/selectors.ts";
import { type Container, containerStatusesOf, PODS, type Pod } from "../../../model/types/pod.ts";
import type { ResourceQuota, ScopeRequirement } from "../../../model/types/resource-policy.ts";
import type { Service } from "../../../model/types/service.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolumeClaim,
  RESOURCE_CLAIMS,
  storageClassOf,
} from "../../../model/types/storage.ts";

export interface Usage {
  readonly amounts: ReadonlyResourceList;
  /** The scopes that the object is in, each with the values that a selector can match. */
  readonly scopes: Readonly<Record<string, readonly string[] | undefined>>;
  /** A pod whose node never confirms its deletion counts only as an object after this time. */
  readonly until?: number;
}

const ONE = countOf(1);
const COUNT = "count/";
/** These may be counted under their bare name too. */
const BARE_COUNTS = ["configmaps", "secrets", "replicationcontrollers", "resourcequotas", "services"];
const COMPUTE = ["cpu", "memory", "ephemeral-storage"];
const STORAGE_CLASS = ".storageclass.storage.k8s.io/";
const DEVICE_CLASS = ".deviceclass.resource.k8s.io/devices";
/** A request for all matching devices counts as the most that a claim can hold. */
const MAX_DEVICES = 32;
/** Events are never counted: they must be recorded most of all when something is refused. */
const UNCOUNTED = ["events", "events.events.k8s.io"];

const EVALUATORS = new Map<ResourceId, (object: never) => Usage>([
  [PODS, podUsage],
  ["services", serviceUsage],
  [PERSISTENT_VOLUME_CLAIMS, claimUsage],
  [RESOURCE_CLAIMS, deviceUsage],
]);

/** The resource whose objects use what a quota limits under this name, if any do. */
export function resourceLimitedBy(name: string): ResourceId | undefined {
  if (name.startsWith(COUNT))
    return UNCOUNTED.includes(name.slice(COUNT.length)) ? undefined : name.slice(COUNT.length);
  if (BARE_COUNTS.includes(name)) return name;
  if (name === "services.nodeports" || name === "services.loadbalancers") return "services";
  if (name.endsWith(DEVICE_CLASS)) return RESOURCE_CLAIMS;
  const inClass = name.split(STORAGE_CLASS).at(-1);
  if (inClass === "persistentvolumeclaims" || inClass === "requests.storage") return PERSISTENT_VOLUME_CLAIMS;
  if (name === "pods" || COMPUTE.includes(name.replace(/^(requests|limits)\./, ""))) return PODS;
  const isExtended = name.startsWith("requests.") && isExtendedResource(name.slice("requests.".length));
  return isExtended || /^(requests\.)?hugepages-/.test(name) ? PODS : undefined;
}

/** Whether the objects of a resource are only counted, so that none needs to be read. */
export function isOnlyCounted(resource: ResourceId): boolean {
  return !EVALUATORS.has(resource);
}

/** `read` is called only if the object's content matters. */
export function usageOf(resource: ResourceId, read: () => KubeObject): Usage {
  const usage = EVALUATORS.get(resource)?.(read() as never);
  // A negative request, which an earlier release may have stored, must not make room for others.
  const positive = [...(usage?.amounts ?? [])].filter(([, { billionths }]) => billionths > 0n);
  const amounts = new Map(positive).set(COUNT + resource, ONE);
  if (BARE_COUNTS.includes(resource)) amounts.set(resource, ONE);
  return { scopes: {}, ...usage, amounts };
}

/** What is left of a usage at this time. */
export function usageAt(usage: Usage, now: number): Usage {
  if (usage.until === undefined || now <= usage.until) return usage;
  return { scopes: usage.scopes, amounts: new Map([...usage.amounts].filter(([name]) => name.startsWith(COUNT))) };
}

/** What a write adds to a quota's usage under these names. What it gives back is left out. */
export function growthIn(
  quota: ResourceQuota,
  names: readonly string[],
  { before, after }: { readonly before: Usage | undefined; readonly after: Usage | undefined },
  now: number,
): ResourceList {
  const [from, to] = [before, after].map((usage) =>
    usage && isInScope(quota, usage) ? usageAt(usage, now).amounts : undefined,
  );
  const changes = names.map((name) => [name, minus(to?.get(name), from?.get(name))] as const);
  return new Map(changes.filter(([, { billionths }]) => billionths > 0n));
}

export function isInScope({ spec }: ResourceQuota, { scopes }: Usage): boolean {
  const holds = ({ scopeName: key = "", operator = "Exists", values }: ScopeRequirement): boolean => {
    const found = Object.hasOwn(scopes, key) ? scopes[key] : undefined;
    if (found?.length === 0) return matchesRequirement({ key, operator, values }, undefined);
    return (found ?? []).some((value) => matchesRequirement({ key, operator, values }, value));
  };
  const listed = (spec?.scopes ?? []).map((scopeName) => ({ scopeName }));
  return [...listed, ...(spec?.scopeSelector?.matchExpressions ?? [])].every(holds);
}

interface AffinityTerm {
  namespaces?: string[];
  namespaceSelector?: object;
}

interface PodAffinity {
  requiredDuringSchedulingIgnoredDuringExecution?: AffinityTerm[];
  preferredDuringSchedulingIgnoredDuringExecution?: { podAffinityTerm?: AffinityTerm }[];
}

function podUsage(pod: Pod): Usage {
  const { metadata, spec = {}, status } = pod;
  const scopes = {
    [spec.activeDeadlineSeconds === undefined ? "NotTerminating" : "Terminating"]: [""],
    [isBestEffort(pod) ? "BestEffort" : "NotBestEffort"]: [""],
    PriorityClass: spec.priorityClassName ? [spec.priorityClassName] : [],
    CrossNamespacePodAffinity: hasCrossNamespaceAffinity(pod) ? [""] : undefined,
  };
  const amounts: ResourceList = new Map();
  if (status?.phase === "Succeeded" || status?.phase === "Failed") return { amounts, scopes };
  amounts.set("pods", ONE);
  const overhead = toResourceList(spec.overhead);
  for (const [name, quantity] of mergeInto(heldResources(pod, "requests"), overhead, plus)) {
    const isNative = COMPUTE.includes(name) || name.startsWith("hugepages-");
    if (isNative) amounts.set(name, quantity);
    if (isNative || isExtendedResource(name)) amounts.set(`requests.${name}`, quantity);
  }
  for (const [name, quantity] of heldResources(pod, "limits"))
    if (COMPUTE.includes(name) && quantity.billionths !== 0n)
      amounts.set(`limits.${name}`, plus(quantity, overhead.get(name)));
  const { deletionTimestamp, deletionGracePeriodSeconds: grace = 0 } = metadata;
  return { amounts, scopes, until: deletionTimestamp ? Date.parse(deletionTimestamp) + grace * SECOND : undefined };
}

function isBestEffort({ spec = {} }: Pod): boolean {
  const lists = [podResources(spec, "requests"), podResources(spec, "limits")];
  return !lists.some((list) => list.get("cpu")?.billionths || list.get("memory")?.billionths);
}

/** While a container is being resized, it holds the larger of what it has and what it is to have. */
function heldResources({ spec = {}, status }: Pod, part: "requests" | "limits"): ResourceList {
  const reported = new Map(containerStatusesOf(status).map((each) => [each.name, each.resources]));
  const isInfeasible = status?.conditions?.some(
    (each) => each.type === "PodResizePending" && each.reason === "Infeasible",
  );
  return podResources(spec, part, ({ name, resources }: Container) => {
    const actual = reported.get(name);
    const wanted = toResourceList(actual && isInfeasible ? undefined : resources?.[part]);
    return mergeInto(wanted, toResourceList(actual?.[part]), larger);
  });
}

function hasCrossNamespaceAffinity({ spec }: Pod): boolean {
  const { podAffinity, podAntiAffinity } = (spec?.affinity ?? {}) as Record<string, PodAffinity | undefined>;
  const terms = [podAffinity, podAntiAffinity].flatMap((affinity) => [
    ...(affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((each) => each.podAffinityTerm),
  ]);
  return terms.some((term) => term?.namespaces?.length || term?.namespaceSelector);
}

function serviceUsage({ spec = {} }: Service): Usage {
  const { type, ports = [], allocateLoadBalancerNodePorts = true } = spec;
  const amounts: ResourceList = new Map();
  if (type === "LoadBalancer") amounts.set("services.loadbalancers", ONE);
  const withNodePort = ports.filter(({ nodePort }) => type === "NodePort" || allocateLoadBalancerNodePorts || nodePort);
  if (type === "LoadBalancer" || type === "NodePort") amounts.set("services.nodeports", countOf(withNodePort.length));
  return { amounts, scopes: {} };
}

function claimUsage(claim: PersistentVolumeClaim): Usage {
  const { spec, status } = claim;
  const size = larger(
    toQuantity(spec?.resources?.requests?.storage ?? "0"),
    toQuantity(status?.allocatedResources?.storage ?? "0"),
  );
  const bytes = { ...size, billionths: ((size.billionths + BILLION - 1n) / BILLION) * BILLION };
  const storageClass = storageClassOf(claim);
  const amounts: ResourceList = new Map();
  for (const prefix of storageClass ? ["", storageClass + STORAGE_CLASS] : [""])
    amounts.set(`${prefix}persistentvolumeclaims`, ONE).set(`${prefix}requests.storage`, bytes);
  const attributeClasses = [
    spec?.volumeAttributesClassName,
    status?.currentVolumeAttributesClassName,
    status?.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ];
  return { amounts, scopes: { VolumeAttributesClass: attributeClasses.flatMap((name) => name || []) } };
}

interface DeviceRequest {
  deviceClassName?: string;
  allocationMode?: string;
  count?: number;
}

interface ResourceClaim {
  spec?: { devices?: { requests?: { exactly?: DeviceRequest; firstAvailable?: DeviceRequest[] }[] | null } };
}

/** Any one of a request's alternatives may be chosen, so each class is charged for the largest of its own. */
function deviceUsage({ spec }: ResourceClaim): Usage {
  const amounts: ResourceList = new Map();
  for (const { exactly, firstAvailable = [] } of spec?.devices?.requests ?? []) {
    const most: ResourceList = new Map();
    for (const { deviceClassName = "", allocationMode, count = 1 } of exactly ? [exactly] : firstAvailable) {
      const name = deviceClassName + DEVICE_CLASS;
      most.set(name, larger(most.get(name), countOf(allocationMode === "All" ? MAX_DEVICES : count)));
    }
    mergeInto(amounts, most, plus);
  }
  return { amounts, scopes: {} };
}
