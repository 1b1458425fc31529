// What the kinds that keep pods running have in common: a selector, a template, and a status of counts.
// Upstream: k8s.io/kubernetes/pkg/apis/apps/validation/validation.go.
import { type Causes, forbiddenField, invalidValue, NO_CAUSES, required } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import { validateLabelSelector } from "../../model/selector-validation.ts";
import { type LabelSelector, matchesLabels, requirementsOf } from "../../model/selectors.ts";
import { POD_TEMPLATE } from "../core/pod/defaults.ts";
import { type Template, validatePodTemplate } from "../core/pod/template.ts";
import type { Defaults } from "../defaults.ts";
import { nonNegative, type Rule } from "../rules.ts";

export interface WorkloadSpec<Selector = LabelSelector> {
  selector?: Selector | null;
  template?: Template;
}

/** The counts of a status, by name. */
export type Counts = Partial<Record<string, number>>;

export interface Workload<Spec = WorkloadSpec> extends KubeObject {
  spec?: Spec;
  status?: Counts;
}

export const REPLICATED_SPEC: Defaults = { replicas: 1, template: POD_TEMPLATE };

/** A write to the status cannot change the spec, nor the reverse, so each has only its own part checked. */
export function specOrStatus<T extends KubeObject>(
  validateSpec: (object: T, old: T | undefined) => Causes,
  validateStatus: (object: T, old: T | undefined) => Causes,
): (object: T, old: T | undefined, subresource: string) => Causes {
  return (object, old, subresource) => (subresource === "status" ? validateStatus : validateSpec)(object, old);
}

export function* validateSelectsTemplate({ selector, template }: WorkloadSpec, field: string): Causes {
  if (!selector) return yield required(`${field}.selector`);
  yield* validateLabelSelector(selector, `${field}.selector`);
  const labels = template?.metadata?.labels;
  if (!matchesLabels(requirementsOf(selector), labels))
    yield invalidValue(
      `${field}.template.metadata.labels`,
      labels ?? {},
      "`selector` does not match template `labels`",
    );
}

/** `pvcNames` are the volumes that a StatefulSet adds to its pods. */
export function* validateRunningPods(spec: WorkloadSpec, field: string, pvcNames?: readonly string[]): Causes {
  // An empty selector would adopt every pod of the namespace.
  if (spec.selector && requirementsOf(spec.selector).length === 0)
    yield required(`${field}.selector`, "it must select by at least one label");
  yield* validateSelectsTemplate(spec, field);
  yield* validatePodTemplate(spec.template, `${field}.template`, ["Always"], pvcNames);
  if (spec.template?.spec?.activeDeadlineSeconds !== undefined)
    yield forbiddenField(`${field}.template.spec.activeDeadlineSeconds`, "these pods are meant to keep running");
}

export const countOrPercent: Rule<number | string> = (value, field) => {
  if (typeof value === "number") return nonNegative(value, field);
  return /^\d+%$/.test(value)
    ? NO_CAUSES
    : [invalidValue(field, value, "must be a number, or a percentage such as 25%")];
};

export const countOrShare: Rule<number | string> = (value, field) =>
  typeof value === "string" && /^\d+%$/.test(value) && amountOf(value) > 100
    ? [invalidValue(field, value, "must not be greater than 100%")]
    : countOrPercent(value, field);

/** The number of a count or of a percentage. */
export function amountOf(value: number | string | undefined): number {
  return Number.parseInt(String(value ?? 0), 10);
}

/** No count is negative, none exceeds the counts that `limits` lists for it, and the collisions never go down. */
export function statusCounts(
  limits: Readonly<Record<string, readonly string[]>> = {},
): (workload: { status?: Counts }, old: { status?: Counts } | undefined) => Causes {
  return function* ({ status = {} }, old) {
    for (const [name, count] of Object.entries(status)) {
      if (typeof count !== "number") continue;
      yield* nonNegative(count, `status.${name}`);
      for (const limit of limits[name] ?? [])
        if (count > (status[limit] ?? 0))
          yield invalidValue(`status.${name}`, count, `cannot be greater than status.${limit}`);
    }
    if ((status.collisionCount ?? -Infinity) < (old?.status?.collisionCount ?? -Infinity))
      yield invalidValue("status.collisionCount", status.collisionCount ?? 0, "cannot be decremented");
  };
}

export const replicaCounts = statusCounts({
  fullyLabeledReplicas: ["replicas"],
  currentReplicas: ["replicas"],
  updatedReplicas: ["replicas"],
  readyReplicas: ["replicas"],
  availableReplicas: ["replicas", "readyReplicas"],
});
