// The strategy of Nodes.
// Upstream: k8s.io/kubernetes/pkg/registry/core/node.

import { isIP } from "node:net";
import { type Causes, duplicate, forbiddenField, invalidValue, notSupported, required } from "../../model/causes.ts";
import type { FeatureGates } from "../../model/feature-gates.ts";
import { dataKey, dnsLabel, dnsSubdomain, labelValue, qualifiedName } from "../../model/names.ts";
import type { Node, NodeConfigSource, Taint } from "../../model/types/core.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateRequiredName, validateSetOnce } from "../checks.ts";

const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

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
    yield* validateTaints(node.spec?.taints ?? []);
    yield* validatePodCidrs(node.spec?.podCIDRs ?? []);
    yield* validateSetOnce(node, old, "spec.podCIDRs", "spec.providerID");
    if (old) yield* validateConfigSources(node);
  },
});

function* validateTaints(taints: readonly Taint[]): Causes {
  const seen = new Set<string>();
  for (const [index, { key = "", value = "", effect = "" }] of taints.entries()) {
    const [at, taint] = [`spec.taints[${index}]`, `${key}:${effect}`];
    yield* nameCause(`${at}.key`, key, qualifiedName);
    yield* nameCause(`${at}.value`, value, labelValue);
    if (!TAINT_EFFECTS.includes(effect)) yield notSupported(`${at}.effect`, effect, TAINT_EFFECTS);
    if (seen.has(taint)) yield duplicate(at, taint);
    seen.add(taint);
  }
}

function* validatePodCidrs(ranges: readonly string[]): Causes {
  const families = ranges.map(parseCidrFamily);
  for (const [index, range] of ranges.entries())
    if (!families[index]) yield invalidValue(`spec.podCIDRs[${index}]`, range, "must be a range such as 10.0.0.0/24");
  if (new Set(families).size < families.length)
    yield invalidValue("spec.podCIDRs", ranges, "can hold only one range of each IP family");
}

/** Returns 4 or 6, or 0 if the text is not a CIDR. */
function parseCidrFamily(range: string): number {
  const [, address = "", bits] = /^([^/]+)\/(\d{1,3})$/.exec(range) ?? [];
  const family = isIP(address);
  return Number(bits) <= (family === 4 ? 32 : 128) ? family : 0;
}

// Dynamic kubelet configuration: a Node names the ConfigMap that holds its kubelet's settings.

const NAME_RULES = [
  ["namespace", dnsLabel],
  ["name", dnsSubdomain],
  ["kubeletConfigKey", dataKey],
] as const;

/** Kubernetes checks these on update only. */
function* validateConfigSources({ spec, status }: Node): Causes {
  if (spec?.configSource) yield* validateConfigSource(spec.configSource, "spec.configSource", false);
  for (const stage of ["assigned", "active", "lastKnownGood"] as const) {
    const source = status?.config?.[stage];
    if (source) yield* validateConfigSource(source, `status.config.${stage}`, true);
  }
}

/** The spec names a ConfigMap, and the status one version of it. */
function* validateConfigSource({ configMap }: NodeConfigSource, field: string, namesVersion: boolean): Causes {
  if (!configMap) return yield invalidValue(field, undefined, "must have a configMap");
  for (const [part, rule] of NAME_RULES) {
    const [value, path] = [configMap[part], `${field}.configMap.${part}`];
    yield* validateRequiredName(path, value, rule);
  }
  for (const part of ["uid", "resourceVersion"] as const) {
    const path = `${field}.configMap.${part}`;
    if (Boolean(configMap[part]) !== namesVersion)
      yield namesVersion ? required(path) : forbiddenField(path, "belongs in the status");
  }
}
