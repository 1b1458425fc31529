// The Priority admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/priority.
import type { Awaitable } from "../../base/async.ts";
import { PODS, type Pod } from "../../model/types/pod.ts";
import { PRIORITY_CLASSES, type PriorityClass } from "../../model/types/resource-policy.ts";
import type { Feed } from "../../store/cluster.ts";
import { type AdmissionPlugin, type AdmissionRequest, newForbidden, whenLoaded } from "../plugin.ts";

interface Priority {
  readonly name?: string;
  readonly value: number;
  readonly preemptionPolicy: string;
}

const NO_CLASS: Priority = { value: 0, preemptionPolicy: "PreemptLowerPriority" };

/** Gives each new pod the priority of its class, or of the default class, of which it lets there be only one. */
export function priority(feed: Feed): AdmissionPlugin {
  const classes = new Map<string, Priority>();
  const defaults = new Map<string, Priority>();
  let fallback: Priority | undefined;
  feed.follow(PRIORITY_CLASSES, ({ name, after }) => {
    const { value = 0, preemptionPolicy = NO_CLASS.preemptionPolicy } = after ?? {};
    const entry = { name, value, preemptionPolicy };
    if (after) classes.set(name, entry);
    else classes.delete(name);
    if (after?.globalDefault) defaults.set(name, entry);
    else defaults.delete(name);
    // Writes that race can still leave several defaults. The lowest counts.
    [fallback] = [...defaults.values()].sort((a, b) => a.value - b.value);
  });
  return {
    mutate(request: AdmissionRequest): Awaitable<void> {
      if (request.resource !== PODS || request.subresource !== "") return;
      if (request.operation === "UPDATE")
        return whenLoaded(request, () => keepPriority(request.object as Pod, request.oldObject as Pod));
      if (request.operation !== "CREATE") return;
      const pod = request.object as Pod;
      const name = pod.spec?.priorityClassName;
      const found = name ? classes.get(name) : (fallback ?? NO_CLASS);
      if (!found) throw newForbidden(request, `no PriorityClass with name ${name} was found`);
      setPriority(request, pod, found);
    },
    validate(request: AdmissionRequest): void {
      if (request.resource !== PRIORITY_CLASSES || !fallback) return;
      const sent = request.object as PriorityClass | undefined;
      if (sent?.globalDefault && (request.operation === "CREATE" || fallback.name !== request.name))
        throw newForbidden(request, `the PriorityClass ${fallback.name} is already the default, and only one can be`);
    },
  };
}

function setPriority(request: AdmissionRequest, { spec }: Pod, { name, value, preemptionPolicy }: Priority): void {
  if (!spec) return;
  if ((spec.priority ?? value) !== value)
    throw newForbidden(request, `spec.priority comes from the PriorityClass, and would be ${value}: leave it out`);
  if ((spec.preemptionPolicy ?? preemptionPolicy) !== preemptionPolicy) {
    const why = `spec.preemptionPolicy comes from the PriorityClass, and would be ${preemptionPolicy}: leave it out`;
    throw newForbidden(request, why);
  }
  if (name) spec.priorityClassName = name;
  spec.priority = value;
  spec.preemptionPolicy = preemptionPolicy;
}

/** A client that sends its manifest again has never had these fields. */
function keepPriority({ spec }: Pod, { spec: old }: Pod): void {
  if (spec && old?.priority !== undefined) spec.priority ??= old.priority;
  if (spec && old?.preemptionPolicy !== undefined) spec.preemptionPolicy ??= old.preemptionPolicy;
}
