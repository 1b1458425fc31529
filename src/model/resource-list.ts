// Exact arithmetic on lists of resources, and what a pod asks for as a whole.
// Upstream: k8s.io/apiserver/pkg/quota/v1/resources.go and k8s.io/component-helpers/resource.
import { qualifiedName } from "./names.ts";
import type { StringMap } from "./objects.ts";
import { formatQuantity, parseQuantity } from "./quantity.ts";
import type { Container, PodSpec } from "./types/pod.ts";

export interface Quantity {
  readonly billionths: bigint;
  /** Whether it is written with `Ki`, `Mi` and so on. */
  readonly binary: boolean;
}

export type ResourceList = Map<string, Quantity>;
export type ReadonlyResourceList = ReadonlyMap<string, Quantity>;

export const BILLION = 1_000_000_000n;
export const ZERO: Quantity = { billionths: 0n, binary: false };
/** Far beyond any resource. A larger exponent counts as this one, so that `1e999999999` costs nothing to add. */
const MAX_EXPONENT = 60;

/** The text is a decoded quantity. */
export function toQuantity(text: string): Quantity {
  const { digits, exponent } = parseQuantity(text) ?? { digits: 0n, exponent: 0 };
  const scale = Math.min(Math.max(exponent + 9, 0), MAX_EXPONENT);
  return { billionths: digits * 10n ** BigInt(scale), binary: text.endsWith("i") };
}

export function countOf(count: number): Quantity {
  return { billionths: BigInt(count) * BILLION, binary: false };
}

export function showQuantity({ billionths, binary }: Quantity): string {
  return formatQuantity({ digits: billionths, exponent: -9 }, binary);
}

/** A sum is written in the style of its first part that is not zero. */
export function plus(a: Quantity = ZERO, b: Quantity = ZERO): Quantity {
  return { billionths: a.billionths + b.billionths, binary: a.billionths === 0n ? b.binary : a.binary };
}

export function minus(a: Quantity = ZERO, b: Quantity = ZERO): Quantity {
  return plus(a, { ...b, billionths: -b.billionths });
}

export function larger(a: Quantity = ZERO, b: Quantity = ZERO): Quantity {
  return b.billionths > a.billionths ? b : a;
}

export function smaller(a: Quantity = ZERO, b: Quantity = ZERO): Quantity {
  return b.billionths < a.billionths ? b : a;
}

export function toResourceList(texts: StringMap | undefined): ResourceList {
  return new Map(Object.entries(texts ?? {}).map(([name, text]) => [name, toQuantity(text)]));
}

export function showResourceList(list: ReadonlyResourceList): StringMap {
  return Object.fromEntries(Array.from(list, ([name, quantity]) => [name, showQuantity(quantity)]));
}

/** Combines each entry of `other` into `list`, which it returns. */
export function mergeInto(list: ResourceList, other: ReadonlyResourceList, combine: typeof plus): ResourceList {
  for (const [name, quantity] of other) list.set(name, combine(list.get(name), quantity));
  return list;
}

/** A resource that a device plug-in or an administrator brings, such as `example.com/gpu`. */
export function isExtendedResource(name: string): boolean {
  if (!name.includes("/") || name.includes("kubernetes.io/") || name.startsWith("requests.")) return false;
  return qualifiedName(`requests.${name}`) === undefined;
}

/** The resources that a pod may state for itself, in place of its containers' sum. */
export function isPodLevelResource(name: string): boolean {
  return name === "cpu" || name === "memory" || name.startsWith("hugepages-");
}

/**
 * The most that a pod's containers request, or are limited to, at any one time. Init containers run one after another,
 * each beside the sidecars that were started before it. The overhead is not included.
 */
export function podResources(
  spec: PodSpec,
  part: "requests" | "limits",
  read = (container: Container): ResourceList => toResourceList(container.resources?.[part]),
): ResourceList {
  const total: ResourceList = new Map();
  const peak: ResourceList = new Map();
  for (const container of spec.initContainers ?? []) {
    const own = read(container);
    if (container.restartPolicy === "Always") mergeInto(total, own, plus);
    else for (const [name, quantity] of own) peak.set(name, larger(peak.get(name), plus(quantity, total.get(name))));
  }
  for (const container of spec.containers ?? []) mergeInto(total, read(container), plus);
  mergeInto(total, peak, larger);
  for (const [name, quantity] of toResourceList(spec.resources?.[part]))
    if (isPodLevelResource(name)) total.set(name, quantity);
  return total;
}
