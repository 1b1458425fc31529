// Where a pod may run: affinity, tolerations and topology spread constraints.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { own } from "../../../base/json.ts";
import { type Causes, duplicate, forbiddenField, invalidValue, NO_CAUSES, required } from "../../../model/causes.ts";
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from "../../../model/names.ts";
import { validateLabelSelector } from "../../../model/selector-validation.ts";
import type { Pod, PodSelectingTerm, SpreadConstraint, Toleration } from "../../../model/types/pod.ts";
import { nameCause } from "../../../registry/metadata.ts";
import { all, atLeast, between, each, format, oneOf, type Rule, struct, unchecked } from "../../rules.ts";

interface NodeRequirement {
  operator?: string;
  values?: string[];
}

const labelKey = format(qualifiedName);
const weight = between(1, 100);

function* validateValueCount({ operator, values = [] }: NodeRequirement, field: string): Causes {
  const at = `${field}.values`;
  if ((operator === "In" || operator === "NotIn") && values.length === 0)
    yield required(at, `${operator} needs at least one value`);
  if ((operator === "Exists" || operator === "DoesNotExist") && values.length > 0)
    yield forbiddenField(at, `${operator} takes no values`);
  if ((operator === "Gt" || operator === "Lt") && values.length !== 1)
    yield required(at, `${operator} needs exactly one value`);
}

const fieldRequirement = struct<NodeRequirement>(
  "core/v1.NodeSelectorRequirement",
  { key: oneOf("metadata.name"), operator: oneOf("In", "NotIn"), values: each(format(dnsSubdomain)) },
  ({ values }, field) => (values?.length === 1 ? NO_CAUSES : [required(`${field}.values`, "give exactly one value")]),
);

function nodeSelectorTerm(values: Rule<readonly string[]>): Rule<object> {
  return struct("core/v1.NodeSelectorTerm", {
    matchExpressions: each(struct("core/v1.NodeSelectorRequirement", { key: labelKey, values }, validateValueCount)),
    matchFields: each(fieldRequirement),
  });
}

/** A key of `matchLabelKeys` is in a pod's selector once, since `mergeLabelKeys` has put it there. */
function* validateLabelKeys(term: PodSelectingTerm, field: string): Causes {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys } = term;
  for (const list of ["matchLabelKeys", "mismatchLabelKeys"] as const)
    if (term[list] && !labelSelector) yield forbiddenField(`${field}.${list}`, "needs a labelSelector");
  if (matchLabelKeys.length === 0) return;
  const [selected, repeated] = [new Set(Object.keys(labelSelector?.matchLabels ?? {})), new Set<string>()];
  for (const { key = "" } of labelSelector?.matchExpressions ?? []) (selected.has(key) ? repeated : selected).add(key);
  const mismatched = new Set(mismatchLabelKeys);
  for (const [index, key] of matchLabelKeys.entries()) {
    const at = `${field}.matchLabelKeys[${index}]`;
    if (repeated.has(key)) yield invalidValue(at, key, "is also in labelSelector");
    if (mismatched.has(key)) yield invalidValue(at, key, "is also in mismatchLabelKeys");
  }
}

const podAffinityTerm = struct<PodSelectingTerm>(
  "core/v1.PodAffinityTerm",
  {
    labelSelector: validateLabelSelector,
    namespaceSelector: validateLabelSelector,
    namespaces: each(format(dnsLabel)),
    topologyKey: labelKey,
    matchLabelKeys: each(labelKey),
    mismatchLabelKeys: each(labelKey),
  },
  validateLabelKeys,
);

const POD_AFFINITY = {
  requiredDuringSchedulingIgnoredDuringExecution: each(podAffinityTerm),
  preferredDuringSchedulingIgnoredDuringExecution: each(
    struct("core/v1.WeightedPodAffinityTerm", { weight, podAffinityTerm }),
  ),
};

export const affinity: Rule<object> = struct("core/v1.Affinity", {
  nodeAffinity: struct("core/v1.NodeAffinity", {
    requiredDuringSchedulingIgnoredDuringExecution: struct("core/v1.NodeSelector", {
      nodeSelectorTerms: each(nodeSelectorTerm(each(format(labelValue)))),
    }),
    preferredDuringSchedulingIgnoredDuringExecution: each(
      struct("core/v1.PreferredSchedulingTerm", { weight, preference: nodeSelectorTerm(unchecked) }),
    ),
  }),
  podAffinity: struct("core/v1.PodAffinity", POD_AFFINITY),
  podAntiAffinity: struct("core/v1.PodAntiAffinity", POD_AFFINITY),
});

/** Every pod has two tolerations, so the usual case makes no generator. */
function validateToleration({ key, operator, value, effect, tolerationSeconds }: Toleration, field: string): Causes {
  if (tolerationSeconds !== undefined && effect !== "NoExecute")
    return [invalidValue(`${field}.effect`, effect ?? "", "must be NoExecute if tolerationSeconds is set")];
  if (operator === "Exists")
    return value ? [invalidValue(`${field}.value`, value, "must be empty if the operator is Exists")] : NO_CAUSES;
  if (!key) return [invalidValue(`${field}.operator`, operator ?? "", "must be Exists if the key is empty")];
  return nameCause(`${field}.value`, value ?? "", labelValue);
}

export const tolerations: Rule<readonly Toleration[]> = each(
  struct("core/v1.Toleration", { key: labelKey }, validateToleration),
);

function* validateSpreadKinds(constraints: readonly SpreadConstraint[], field: string): Causes {
  const seen = new Set<string>();
  for (const [index, { topologyKey, whenUnsatisfiable, minDomains }] of constraints.entries()) {
    const [at, pair] = [`${field}[${index}]`, `{${topologyKey}, ${whenUnsatisfiable}}`];
    if (seen.has(pair)) yield duplicate(`${at}.{topologyKey, whenUnsatisfiable}`, pair);
    seen.add(pair);
    if (minDomains !== undefined && whenUnsatisfiable !== "DoNotSchedule")
      yield invalidValue(`${at}.minDomains`, minDomains, "needs whenUnsatisfiable to be DoNotSchedule");
  }
}

export const topologySpreadConstraints: Rule<readonly SpreadConstraint[]> = all(
  each(
    struct<SpreadConstraint>(
      "core/v1.TopologySpreadConstraint",
      {
        maxSkew: atLeast(1),
        minDomains: atLeast(1),
        labelSelector: validateLabelSelector,
        matchLabelKeys: each(labelKey),
      },
      validateLabelKeys,
    ),
  ),
  validateSpreadKinds,
);

function selectingTerms({ spec }: Pod): readonly PodSelectingTerm[] {
  if (!spec?.affinity) return spec?.topologySpreadConstraints ?? [];
  const terms = [spec.affinity.podAffinity, spec.affinity.podAntiAffinity].flatMap((side) => [
    ...(side?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(side?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((each) => each.podAffinityTerm ?? {}),
  ]);
  return [...terms, ...(spec.topologySpreadConstraints ?? [])];
}

export function countLabelKeys(pod: Pod): number {
  let count = 0;
  for (const { matchLabelKeys = [], mismatchLabelKeys = [] } of selectingTerms(pod))
    count += matchLabelKeys.length + mismatchLabelKeys.length;
  return count;
}

/** Writes a new pod's own values of `matchLabelKeys` and `mismatchLabelKeys` into the selectors that the scheduler reads. */
export function mergeLabelKeys(pod: Pod): void {
  const { labels } = pod.metadata;
  const requirements = (keys: readonly string[] = [], operator: "In" | "NotIn") =>
    keys.flatMap((key) => {
      const value = own(labels, key);
      return value === undefined ? [] : { key, operator, values: [value] };
    });
  for (const { labelSelector, ...term } of selectingTerms(pod)) {
    const added = [...requirements(term.matchLabelKeys, "In"), ...requirements(term.mismatchLabelKeys, "NotIn")];
    if (labelSelector && added.length > 0)
      Object.assign(labelSelector, { matchExpressions: [...(labelSelector.matchExpressions ?? []), ...added] });
  }
}
