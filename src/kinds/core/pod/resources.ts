// The requests and limits of a container, and those of a whole pod.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { own } from "../../../base/json.ts";
import {
  type Causes,
  duplicate,
  forbiddenField,
  invalidValue,
  NO_CAUSES,
  required,
  valueNotFound,
} from "../../../model/causes.ts";
import { dnsLabel, type NameRule, qualifiedName } from "../../../model/names.ts";
import type { StringMap } from "../../../model/objects.ts";
import { canonicalQuantity } from "../../../model/quantity.ts";
import { isPodLevelResource, podResources, showResourceList } from "../../../model/resource-list.ts";
import { containerStatusesOf, type Pod, type PodSpec, type ResourceRequirements } from "../../../model/types/pod.ts";
import { nameCause } from "../../../registry/metadata.ts";
import { approximateQuantity } from "../../checks.ts";
import type { Rule } from "../../rules.ts";

type Side = "requests" | "limits";

export const COMPUTE_RESOURCES: readonly string[] = ["cpu", "memory"];
const HUGE_PAGES = "hugepages-";

const isHugePages = (name: string): boolean => name.startsWith(HUGE_PAGES);
const isExtended = (name: string): boolean => name.includes("/") && !name.includes("kubernetes.io/");

/** The request for such a resource must equal its limit. */
export function cannotBeOvercommitted(name: string): boolean {
  return isExtended(name) || isHugePages(name);
}

/** Upstream rounds each amount up to thousandths before it compares them. The margin absorbs a double's error. */
function thousandths(quantity: string | undefined): number {
  return Math.ceil(approximateQuantity(quantity) * 1000 - 1e-7) || 0;
}

/** A copy for comparison, in which `1Gi` and `1073741824` are the same. */
export function byAmount({ requests = {}, limits = {}, claims }: ResourceRequirements = {}): object {
  const amounts = (list: StringMap): object =>
    Object.fromEntries(Object.entries(list).map(([name, quantity]) => [name, thousandths(quantity)]));
  return { requests: amounts(requests), limits: amounts(limits), claims };
}

/** Those of the pod, of its containers and of their statuses, and its overhead. */
export function countAmounts({ spec = {}, status }: Pod): number {
  const size = (amounts: StringMap | undefined): number => (amounts ? Object.keys(amounts).length : 0);
  let count = size(spec.overhead);
  for (const holders of [[spec], spec.containers, spec.initContainers, containerStatusesOf(status)])
    for (const { resources } of holders ?? []) count += size(resources?.requests) + size(resources?.limits);
  return count;
}

const containerResourceName: NameRule = (name) => {
  if (COMPUTE_RESOURCES.includes(name) || name === "ephemeral-storage") return undefined;
  if (!name.includes("/") && !isHugePages(name))
    return "must be cpu, memory, ephemeral-storage, hugepages-<size> or a name with a domain";
  if (!isExtended(name)) return qualifiedName(name);
  // A quota names the resource with this prefix.
  if (name.startsWith("requests.")) return "must not start with 'requests.'";
  return qualifiedName(name) ?? qualifiedName(`requests.${name}`);
};

const podResourceName: NameRule = (name) =>
  isPodLevelResource(name) ? qualifiedName(name) : "must be cpu, memory or hugepages-<size> for a whole pod";

function amountProblem(name: string, quantity: string): string | undefined {
  if (quantity.startsWith("-")) return "must be greater than or equal to 0";
  if (isExtended(name) && thousandths(quantity) % 1000 !== 0) return "must be an integer";
  if (!isHugePages(name)) return undefined;
  const pageSize = thousandths(canonicalQuantity(name.slice(HUGE_PAGES.length))) / 1000;
  const isWhole =
    pageSize > 0 && Number.isInteger(pageSize) && Math.ceil(thousandths(quantity) / 1000) % pageSize === 0;
  return isWhole ? undefined : "must be a multiple of the size of a page";
}

function* validateAmounts({ requests, limits }: ResourceRequirements, field: string, nameRule: NameRule): Causes {
  let [hasHugePages, hasCompute] = [false, false];
  for (const [side, amounts = {}] of [
    ["limits", limits],
    ["requests", requests],
  ] as const) {
    for (const [name, quantity] of Object.entries(amounts)) {
      const [nameProblem, problem] = [nameRule(name), amountProblem(name, quantity)];
      if (nameProblem) yield invalidValue(`${field}.${side}[${name}]`, name, nameProblem);
      else if (problem) yield invalidValue(`${field}.${side}[${name}]`, quantity, problem);
      hasHugePages ||= isHugePages(name);
      hasCompute ||= COMPUTE_RESOURCES.includes(name);
    }
  }
  if (hasHugePages && !hasCompute) yield forbiddenField(field, "huge pages need a request or limit of cpu or memory");
  for (const [name, request] of Object.entries(requests ?? {})) {
    const [limit, mustEqual] = [own(limits, name), cannotBeOvercommitted(name)];
    if (limit === request) continue;
    if (limit === undefined) {
      if (mustEqual) yield required(`${field}.limits`, `${name} cannot be overcommitted, so it needs a limit`);
    } else if (mustEqual ? thousandths(request) !== thousandths(limit) : thousandths(request) > thousandths(limit)) {
      const relation = mustEqual ? "equal to" : "less than or equal to";
      yield invalidValue(`${field}.requests`, request, `must be ${relation} ${name} limit of ${limit}`);
    }
  }
}

export const containerResources: Rule<ResourceRequirements> = (resources, field) =>
  resources.requests || resources.limits ? validateAmounts(resources, field, containerResourceName) : NO_CAUSES;

export const overhead: Rule<StringMap> = (limits, field) => containerResources({ limits }, field);

/** A container takes a whole entry of the pod's `resourceClaims`, or single requests of it. */
export function* validateClaimUse(
  claims: NonNullable<ResourceRequirements["claims"]>,
  declared: ReadonlySet<string | undefined>,
  field: string,
): Causes {
  const taken = new Map<string, Set<string>>();
  for (const [index, { name, request = "" }] of claims.entries()) {
    const at = `${field}[${index}]`;
    if (!name) {
      yield required(at);
      continue;
    }
    if (!declared.has(name)) yield valueNotFound(at, name);
    if (request) yield* nameCause(`${at}.request`, request, dnsLabel);
    const requests = taken.get(name);
    if (requests && (!request || requests.has("") || requests.has(request))) yield duplicate(at, name);
    taken.set(name, (requests ?? new Set<string>()).add(request));
  }
}

/** What the containers need together, whatever the pod states for itself. */
function containerTotals({ containers, initContainers }: PodSpec, side: Side): [name: string, quantity: string][] {
  return Object.entries(showResourceList(podResources({ containers, initContainers }, side)));
}

export function* validatePodResources(spec: PodSpec, specField: string): Causes {
  const [{ resources = {} }, field] = [spec, `${specField}.resources`];
  if (resources.claims) yield forbiddenField(`${field}.claims`, "cannot be set for a whole pod");
  yield* validateAmounts(resources, field, podResourceName);
  for (const side of ["requests", "limits"] as const) {
    for (const [name, total] of containerTotals(spec, side)) {
      const quantity = own(resources[side], name);
      if (
        quantity !== undefined &&
        (side === "requests" || isHugePages(name)) &&
        thousandths(total) > thousandths(quantity)
      )
        yield invalidValue(`${field}.${side}[${name}]`, quantity, `must cover the ${side} of all containers`);
    }
  }
  for (const [index, container] of (spec.containers ?? []).entries()) {
    for (const [name, quantity] of Object.entries(container.resources?.limits ?? {})) {
      const [at, limit] = [`${specField}.containers[${index}].resources.limits[${name}]`, own(resources.limits, name)];
      if (limit !== undefined && thousandths(quantity) > thousandths(limit))
        yield invalidValue(at, quantity, `must be less than or equal to the pod's limit of ${limit}`);
    }
  }
}

/** A pod with limits of its own requests what its containers do, or else its limit. Huge pages are limited likewise. */
export function defaultPodResources(spec: PodSpec): void {
  const { resources } = spec;
  if (!resources?.limits && !resources?.requests) return;
  const sums = (side: Side, wanted: (name: string) => boolean): StringMap =>
    Object.fromEntries(containerTotals(spec, side).filter(([name]) => wanted(name)));
  const hugePages = sums("limits", (name) => isHugePages(name) && own(resources.requests, name) === undefined);
  const limits = { ...hugePages, ...resources.limits };
  if (Object.keys(limits).length === 0) return;
  resources.limits = limits;
  resources.requests = {
    ...limits,
    ...sums("requests", (name) => COMPUTE_RESOURCES.includes(name)),
    ...resources.requests,
  };
}
