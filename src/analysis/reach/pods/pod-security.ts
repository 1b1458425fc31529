// Pod Security as an obstacle to a step, and the ways around it.
import { ENFORCE_LABEL, effectiveMinor, levelVersionOf } from "../../../admission/plugins/pod-security/labels.ts";
import { findViolations, type Level } from "../../../admission/plugins/pod-security/standards.ts";
import { firstOf } from "../../../base/collections.ts";
import { minorOf } from "../../../model/kube-version.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import type { Pod } from "../../../model/types/pod.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { check, type SearchState, UPDATE_VERBS } from "../move.ts";
import { attempt } from "../policies/attempt.ts";
import type { Write } from "../policies/write.ts";
import type { Need, StepKind } from "../steps.ts";

/** A write to either subresource stores the labels too. */
const RELABELLING = [
  { verbs: UPDATE_VERBS, resource: NAMESPACES },
  { verbs: UPDATE_VERBS, resource: `${NAMESPACES}/status` },
  { verbs: ["update"], resource: `${NAMESPACES}/finalize` },
];

/** The namespace's level, if it refuses every one of the pods. */
export function refusingLevel(
  { model }: ClusterIndex,
  namespace: string,
  pods: readonly Partial<Pod>[],
): Level | undefined {
  const enforced = levelVersionOf(model.cluster.get(NAMESPACES, "", namespace)?.metadata.labels, "enforce");
  const minor = effectiveMinor(enforced, minorOf(model.version));
  return pods.every((pod) => findViolations(pod, enforced.level, minor).length > 0) ? enforced.level : undefined;
}

/**
 * The permissions with which a step gets past the level that refuses it, which are none if no level does. Without them
 * the way is recorded as closed.
 */
export function passLevel(
  state: SearchState,
  kind: StepKind,
  namespace: string,
  level: Level | undefined,
): Need[] | undefined {
  if (!level) return [];
  const oldObject = state.cluster.model.cluster.get(NAMESPACES, "", namespace);
  const needs = firstOf(RELABELLING, ({ verbs, resource }) =>
    attempt(state, {
      kind: "relabel-namespace",
      // A request for a Namespace counts as one in it, so a RoleBinding there is enough.
      authorize: (eligible) => state.permissions.may([check(verbs, resource, namespace, namespace)], eligible),
      variations() {
        const oldLabels = levelsOnTheWay(state, namespace, oldObject?.metadata.labels?.[ENFORCE_LABEL]);
        return UNENFORCED.map((unenforced) => [
          { operation: "UPDATE", resource, namespace, name: namespace, ...unenforced, oldObject, oldLabels },
        ]);
      },
    }),
  );
  if (!needs) state.closed.push({ kind, namespace, by: { kind: "PodSecurity", level } });
  return needs;
}

/**
 * The levels that a Namespace can have before the write that ends enforcement. Undefined if the label could be any
 * text, since a write to a subresource is not validated.
 */
function levelsOnTheWay({ permissions }: SearchState, namespace: string, level = "baseline"): Write["oldLabels"] {
  const writesAnyText = RELABELLING.slice(1).some(({ verbs, resource }) =>
    permissions.may([check(verbs, resource, namespace, namespace)]),
  );
  return writesAnyText
    ? undefined
    : [...new Set([level, "baseline", "restricted"])].map((each) => ({ [ENFORCE_LABEL]: each }));
}

/** The two forms of a Namespace that allows any pod. */
export const UNENFORCED: readonly Pick<Write, "object" | "absentLabels">[] = [
  { object: { metadata: { labels: { [ENFORCE_LABEL]: "privileged" } } } },
  { object: { metadata: {} }, absentLabels: [ENFORCE_LABEL] },
];
