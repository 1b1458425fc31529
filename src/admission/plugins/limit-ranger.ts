// The LimitRanger admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/limitranger.
import type { Awaitable } from "../../base/async.ts";
import { own } from "../../base/json.ts";
import type { StringMap } from "../../model/objects.ts";
import {
  BILLION,
  podResources,
  type Quantity,
  type ResourceList,
  showQuantity,
  toResourceList,
} from "../../model/resource-list.ts";
import { type Container, PODS, type Pod } from "../../model/types/pod.ts";
import { LIMIT_RANGES, type LimitRangeItem } from "../../model/types/resource-policy.ts";
import { PERSISTENT_VOLUME_CLAIMS, type PersistentVolumeClaim } from "../../model/types/storage.ts";
import type { Feed } from "../../store/cluster.ts";
import { type AdmissionPlugin, type AdmissionRequest, createsPod, newForbidden, whenLoaded } from "../plugin.ts";

/** A namespace's LimitRanges by name, and the number of their entries. */
interface Limits {
  readonly ranges: Map<string, readonly LimitRangeItem[]>;
  entries: number;
}

/** What an item of a LimitRange is held against. A claim has no limits. */
interface Subject {
  readonly requests: ResourceList;
  readonly limits?: ResourceList;
}

const ANNOTATION = "kubernetes.io/limit-ranger";
/** Every entry applies to every container, so their product is what one pod costs the server. */
const MAX_CHECKS = 50_000;
const MAX_FAULTS = 20;

/** Gives containers their namespace's default requests and limits, and holds pods and claims to its bounds. */
export function limitRanger(feed: Feed): AdmissionPlugin {
  const byNamespace = followLimits(feed);
  return {
    mutate(request: AdmissionRequest): void {
      const limits = createsPod(request) && byNamespace.get(request.namespace);
      if (limits) applyDefaults(request.object as Pod, rangesFor(request, limits));
    },
    validate(request: AdmissionRequest): Awaitable<void> {
      const limits = isLimited(request) && byNamespace.get(request.namespace);
      return limits ? whenLoaded(request, () => checkBounds(request, limits)) : undefined;
    },
  };
}

function followLimits(feed: Feed): ReadonlyMap<string, Limits> {
  const byNamespace = new Map<string, Limits>();
  feed.follow(LIMIT_RANGES, ({ namespace, name, after }) => {
    const limits: Limits = byNamespace.get(namespace) ?? { ranges: new Map(), entries: 0 };
    const items = after?.spec?.limits ?? [];
    limits.entries += countEntries(items) - countEntries(limits.ranges.get(name) ?? []);
    if (items.length > 0) limits.ranges.set(name, items);
    else limits.ranges.delete(name);
    if (limits.ranges.size > 0) byNamespace.set(namespace, limits);
    else byNamespace.delete(namespace);
  });
  return byNamespace;
}

function countEntries(items: readonly LimitRangeItem[]): number {
  const lists = items.flatMap(({ type, ...rest }) => Object.values(rest));
  return lists.reduce((sum, list) => sum + Object.keys(list ?? {}).length, items.length);
}

/** No other update of a pod can change its resources. */
function isLimited(request: AdmissionRequest): boolean {
  const { resource, subresource, operation } = request;
  if (resource === PODS) return createsPod(request) || subresource === "resize";
  return resource === PERSISTENT_VOLUME_CLAIMS && subresource === "" && operation !== "DELETE";
}

/** In the order of their names, so that every replica gives the same defaults. */
function rangesFor(request: AdmissionRequest, { ranges, entries }: Limits): (readonly LimitRangeItem[])[] {
  const containers = request.resource === PODS ? containersOf(request.object as Pod).length : 0;
  if (entries * Math.max(containers, 1) > MAX_CHECKS)
    throw newForbidden(request, `the namespace's LimitRanges would take over ${MAX_CHECKS} checks of this object`);
  return [...ranges].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, items]) => items);
}

function containersOf({ spec }: Pod): Container[] {
  return [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])];
}

function applyDefaults(pod: Pod, ranges: readonly (readonly LimitRangeItem[])[]): void {
  let note: string | undefined;
  for (const items of ranges) {
    const item = items.findLast(({ type }) => type === "Container");
    if (!item) continue;
    const notes = [
      ...(pod.spec?.containers ?? []).flatMap((container) => fillContainer(container, item, "container")),
      ...(pod.spec?.initContainers ?? []).flatMap((container) => fillContainer(container, item, "init container")),
    ];
    if (notes.length > 0) note = `LimitRanger plugin set: ${notes.join("; ")}`;
  }
  if (note) pod.metadata.annotations = { ...pod.metadata.annotations, [ANNOTATION]: note };
}

/** Returns what it has set, in the words of upstream's annotation. */
function fillContainer(container: Container, item: LimitRangeItem, role: string): string[] {
  const fill = (part: "requests" | "limits", noun: string, defaults: StringMap = {}): string[] => {
    const given = container.resources?.[part];
    const missing = Object.keys(defaults).filter((name) => own(given, name) === undefined);
    if (missing.length === 0) return [];
    // A copy for each range would cost the number of ranges times the container's own entries.
    const amounts = given ?? {};
    for (const name of missing) amounts[name] = defaults[name] as string;
    container.resources = { ...container.resources, [part]: amounts };
    return [`${missing.sort().join(", ")} ${noun} for ${role} ${container.name}`];
  };
  return [...fill("requests", "request", item.defaultRequest), ...fill("limits", "limit", item.default)];
}

function checkBounds(request: AdmissionRequest, limits: Limits): void {
  // An object that is being deleted must be able to lose its finalizers.
  if (request.oldObject?.metadata.deletionTimestamp) return;
  const faults = new Set<string>();
  for (const fault of findFaults(request, rangesFor(request, limits).flat()))
    if (faults.add(fault).size === MAX_FAULTS) break;
  if (faults.size > 0) throw newForbidden(request, [...faults].join("; "));
}

function* findFaults(request: AdmissionRequest, items: readonly LimitRangeItem[]): Iterable<string> {
  const subjects = subjectsOf(request);
  for (const item of items) for (const subject of subjects.get(item.type) ?? []) yield* checkItem(item, subject);
}

/** By the `type` of the items that apply. */
function subjectsOf({ resource, object }: AdmissionRequest): Map<string | undefined, Subject[]> {
  if (resource !== PODS) {
    const requests = toResourceList((object as PersistentVolumeClaim).spec?.resources?.requests);
    return new Map([["PersistentVolumeClaim", [{ requests }]]]);
  }
  const { spec = {} } = object as Pod;
  const containers = containersOf(object as Pod).map(({ resources }) => ({
    requests: toResourceList(resources?.requests),
    limits: toResourceList(resources?.limits),
  }));
  return new Map([
    ["Container", containers],
    ["Pod", [{ requests: podResources(spec, "requests"), limits: podResources(spec, "limits") }]],
  ]);
}

function* checkItem(item: LimitRangeItem, { requests, limits }: Subject): Iterable<string> {
  for (const [name, min] of toResourceList(item.min)) {
    const given = { request: requests.get(name), limit: limits?.get(name) };
    const fault = findBreach(given, "request", (quantity) => exactThousandths(quantity) < exactThousandths(min));
    if (fault) yield `minimum ${name} usage per ${item.type} is ${showQuantity(min)}, but ${fault}`;
  }
  for (const [name, max] of toResourceList(item.max)) {
    const given = { limit: limits?.get(name), request: requests.get(name) };
    const needed = limits ? "limit" : "request";
    const fault = findBreach(given, needed, (quantity) => exactThousandths(quantity) > exactThousandths(max));
    if (fault) yield `maximum ${name} usage per ${item.type} is ${showQuantity(max)}, but ${fault}`;
  }
  for (const [name, ratio] of toResourceList(limits && item.maxLimitRequestRatio)) {
    const fault = findRatioBreach(requests.get(name), limits?.get(name), ratio);
    if (fault) yield `${name} max limit to request ratio per ${item.type} is ${showQuantity(ratio)}, but ${fault}`;
  }
}

function findBreach(
  given: Record<"request" | "limit", Quantity | undefined>,
  needed: "request" | "limit",
  isBeyond: (quantity: Quantity) => boolean,
): string | undefined {
  if (!given[needed]) return `no ${needed} is specified`;
  for (const [noun, quantity] of Object.entries(given))
    if (quantity && isBeyond(quantity)) return `${noun} is ${showQuantity(quantity)}`;
  return undefined;
}

function findRatioBreach(
  request: Quantity | undefined,
  limit: Quantity | undefined,
  max: Quantity,
): string | undefined {
  if (!request?.billionths) return "no request is specified or request is 0";
  if (!limit?.billionths) return "no limit is specified or limit is 0";
  if (exactThousandths(limit) * 1000n <= exactThousandths(request) * exactThousandths(max)) return undefined;
  return `provided ratio is ${(Number(limit.billionths) / Number(request.billionths)).toFixed(6)}`;
}

/** Bounds are compared to a thousandth, rounded up. */
function exactThousandths({ billionths }: Quantity): bigint {
  const unit = BILLION / 1000n;
  return (billionths + unit - 1n) / unit;
}
