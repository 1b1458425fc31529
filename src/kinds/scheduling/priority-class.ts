// The strategy of PriorityClasses.
// Upstream: k8s.io/kubernetes/pkg/registry/scheduling/priorityclass.
import { type Causes, forbiddenField } from "../../model/causes.ts";
import { forbidden } from "../../model/status.ts";
import { PRIORITY_CLASSES, type PriorityClass, SYSTEM_PRIORITIES } from "../../model/types/resource-policy.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateEnum, validateImmutable } from "../checks.ts";
import { buildDefaulter } from "../defaults.ts";

const MAX_USER_PRIORITY = 1_000_000_000;

export const priorityClassStrategy: Strategy<PriorityClass> = {
  defaults: buildDefaulter({ preemptionPolicy: "PreemptLowerPriority" }),

  *validate(priorityClass, old): Causes {
    if (old) return yield* validateImmutable(priorityClass, old, "value", "preemptionPolicy");
    const { metadata, value = 0, globalDefault, preemptionPolicy } = priorityClass;
    if (metadata.name?.startsWith("system-")) {
      if (SYSTEM_PRIORITIES.get(metadata.name) !== value || globalDefault)
        yield forbiddenField("metadata.name", "names that start with 'system-' are reserved for the built-in classes");
    } else if (value > MAX_USER_PRIORITY) yield forbiddenField("value", `can be at most ${MAX_USER_PRIORITY}`);
    yield* validateEnum("preemptionPolicy", preemptionPolicy, ["PreemptLowerPriority", "Never"]);
  },

  /** One that an earlier release stored with another value can go, and is made anew at the next start. */
  checkDeletion({ metadata: { name = "" }, value }) {
    if (SYSTEM_PRIORITIES.get(name) === (value ?? 0))
      throw forbidden(PRIORITY_CLASSES, name, "this is a system priority class and cannot be deleted");
  },
};
