// The strategy of LimitRanges.
// Upstream: k8s.io/kubernetes/pkg/registry/core/limitrange.
import { type Causes, duplicate, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { type NameRule, qualifiedName } from "../../model/names.ts";
import { BILLION, isExtendedResource, showQuantity, toResourceList } from "../../model/resource-list.ts";
import type { LimitRange, LimitRangeItem } from "../../model/types/resource-policy.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { cannotBeOvercommitted } from "./pod/resources.ts";
import { resourceName } from "./resource-quota.ts";

const TYPES = ["Pod", "Container", "PersistentVolumeClaim"];
/** None may be greater than a later one. */
const ASCENDING = ["min", "defaultRequest", "default", "max"] as const;

export const limitRangeStrategy: Strategy<LimitRange> = {
  defaults({ spec }) {
    for (const limit of spec?.limits ?? []) {
      if (limit.type !== "Container") continue;
      if (limit.max) limit.default = { ...limit.max, ...limit.default };
      if (limit.min || limit.default)
        limit.defaultRequest = { ...limit.min, ...limit.default, ...limit.defaultRequest };
    }
  },

  *validate({ spec }): Causes {
    const types = new Set<string>();
    for (const [index, item] of (spec?.limits ?? []).entries()) {
      const [field, type = ""] = [`spec.limits[${index}]`, item.type];
      yield* nameCause(`${field}.type`, type, limitType);
      if (types.has(type)) yield duplicate(`${field}.type`, type);
      types.add(type);
      yield* validateNames(item, field);
      yield* validateAmounts(item, field);
    }
  },
};

const limitType: NameRule = (type) =>
  qualifiedName(type) ??
  (type.includes("/") || TYPES.includes(type) ? undefined : `must be one of ${TYPES.join(", ")}`);

const containerResource: NameRule = (name) =>
  qualifiedName(name) ??
  (/^(cpu|memory|ephemeral-storage|hugepages-.*)$|kubernetes\.io\//.test(name) || isExtendedResource(name)
    ? undefined
    : "must be a resource that a container can ask for");

function* validateNames(item: LimitRangeItem, field: string): Causes {
  const rule = item.type === "Pod" || item.type === "Container" ? containerResource : resourceName;
  for (const part of [...ASCENDING, "maxLimitRequestRatio"] as const) {
    const names = Object.keys(item[part] ?? {});
    if (item.type === "Pod" && part.startsWith("default") && names.length > 0)
      yield forbiddenField(`${field}.${part}`, "may not be specified when `type` is 'Pod'");
    for (const name of names) yield* nameCause(`${field}.${part}[${name}]`, name, rule);
  }
  if (item.type === "PersistentVolumeClaim" && (item.min?.storage ?? item.max?.storage) === undefined)
    yield required(`${field}.limits`, "give a minimum or a maximum of storage");
}

function* validateAmounts(item: LimitRangeItem, field: string): Causes {
  const lists = ASCENDING.map((part) => ({ part, amounts: toResourceList(item[part]) }));
  for (const [index, { part, amounts }] of lists.entries())
    for (const [name, amount] of amounts)
      for (const later of lists.slice(index + 1)) {
        const bound = later.amounts.get(name)?.billionths ?? amount.billionths;
        const fault = (why: string): Causes => [invalidValue(`${field}.${part}[${name}]`, showQuantity(amount), why)];
        if (amount.billionths > bound) yield* fault(`is greater than ${later.part}`);
        else if (
          part === "defaultRequest" &&
          later.part === "default" &&
          amount.billionths < bound &&
          cannotBeOvercommitted(name)
        )
          yield* fault("must equal default, as this resource cannot be overcommitted");
      }
  const [min, max] = [toResourceList(item.min), toResourceList(item.max)];
  for (const [name, ratio] of toResourceList(item.maxLimitRequestRatio)) {
    const [at, low, high] = [`${field}.maxLimitRequestRatio[${name}]`, min.get(name), max.get(name)];
    if (ratio.billionths < BILLION) yield invalidValue(at, showQuantity(ratio), "must be at least 1");
    if (low && high && ratio.billionths * low.billionths > high.billionths * BILLION)
      yield invalidValue(at, showQuantity(ratio), "is greater than max divided by min");
  }
}
