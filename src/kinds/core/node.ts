import { isIP } from "node:net";
import { type Causes, duplicate, invalidValue, notSupported } from "../../model/causes.ts";
import type { FeatureGates } from "../../model/feature-gates.ts";
import { labelValue, qualifiedName } from "../../model/names.ts";
import type { Node, Taint } from "../../model/types/core.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { setOnceCauses } from "../checks.ts";
import { configSourceCauses } from "./node-config-source.ts";

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

export const nodeStrategy = (gates: FeatureGates): Strategy<Node> => ({
  keepsStatusOnCreate: true,

  defaults({ spec, status }) {
    if (status?.capacity) status.allocatable ??= { ...status.capacity };
    // Older clients know only podCIDR, so it wins where the two disagree.
    if (spec?.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0]) spec.podCIDRs = [spec.podCIDR];
    if (spec?.podCIDRs) spec.podCIDR = spec.podCIDRs[0];
  },

  prepare({ spec }, old) {
    if (!gates.DynamicKubeletConfig && !old?.spec?.configSource) delete spec?.configSource;
  },

  *validate(node, old): Causes {
    yield* taintCauses(node.spec?.taints ?? []);
    yield* rangeCauses(node.spec?.podCIDRs ?? []);
    yield* setOnceCauses(node, old, "spec.podCIDRs", "spec.providerID");
    if (old) yield* configSourceCauses(node);
  },
});

function* taintCauses(taints: readonly Taint[]): Causes {
  const seen = new Set<string>();
  for (const [index, { key = "", value = "", effect = "" }] of taints.entries()) {
    const [at, taint] = [`spec.taints[${index}]`, `${key}:${effect}`];
    yield* nameCause(`${at}.key`, key, qualifiedName);
    yield* nameCause(`${at}.value`, value, labelValue);
    if (!EFFECTS.includes(effect)) yield notSupported(`${at}.effect`, effect, EFFECTS);
    if (seen.has(taint)) yield duplicate(at, taint);
    seen.add(taint);
  }
}

function* rangeCauses(ranges: readonly string[]): Causes {
  const families = ranges.map(familyOf);
  for (const [index, range] of ranges.entries())
    if (!families[index]) yield invalidValue(`spec.podCIDRs[${index}]`, range, "must be a range such as 10.0.0.0/24");
  if (new Set(families).size < families.length)
    yield invalidValue("spec.podCIDRs", ranges, "can hold only one range of each IP family");
}

/** 4, 6, or 0 for what is no range. */
function familyOf(range: string): number {
  const [, address = "", bits] = /^([^/]+)\/(\d{1,3})$/.exec(range) ?? [];
  const family = isIP(address);
  return Number(bits) <= (family === 4 ? 32 : 128) ? family : 0;
}
