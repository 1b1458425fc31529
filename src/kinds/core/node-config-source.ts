// Dynamic kubelet configuration: a Node names the ConfigMap that holds its kubelet's settings.

import { type Causes, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { dataKey, dnsLabel, dnsSubdomain } from "../../model/names.ts";
import type { Node, NodeConfigSource } from "../../model/types/core.ts";
import { requiredName } from "../checks.ts";

const NAME_RULES = [
  ["namespace", dnsLabel],
  ["name", dnsSubdomain],
  ["kubeletConfigKey", dataKey],
] as const;

/** Kubernetes checks these on update only. */
export function* configSourceCauses({ spec, status }: Node): Causes {
  if (spec?.configSource) yield* sourceCauses(spec.configSource, "spec.configSource", false);
  for (const stage of ["assigned", "active", "lastKnownGood"] as const) {
    const source = status?.config?.[stage];
    if (source) yield* sourceCauses(source, `status.config.${stage}`, true);
  }
}

/** The spec names a ConfigMap, and the status one version of it. */
function* sourceCauses({ configMap }: NodeConfigSource, field: string, namesVersion: boolean): Causes {
  if (!configMap) return yield invalidValue(field, undefined, "must have a configMap");
  for (const [part, rule] of NAME_RULES) {
    const [value, path] = [configMap[part], `${field}.configMap.${part}`];
    yield* requiredName(path, value, rule);
  }
  for (const part of ["uid", "resourceVersion"] as const) {
    const path = `${field}.configMap.${part}`;
    if (Boolean(configMap[part]) !== namesVersion)
      yield namesVersion ? required(path) : forbiddenField(path, "belongs in the status");
  }
}
