// The ways that a change opens. A pod that gets a stronger ServiceAccount changes nobody's permissions, and yet whoever
// can enter it gains them.
import { equalJson } from "../../base/json.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import type { NAMED_GOALS, Way } from "../check/rules.ts";
import { Everybody } from "../check/ways.ts";
import type { Step, StepKind } from "../reach/steps.ts";
import { type AccessModel, nameOf } from "../shared/access-model.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";

/** Printed as JSON. */
export interface OpenedWay {
  readonly subject: Subject;
  readonly goal: (typeof NAMED_GOALS)[number];
  /** Set for `read-secrets`. */
  readonly namespace?: string;
  /** A shortest way. `origin` is where the step's object is written, or else its first binding. */
  readonly steps: readonly (Step & { readonly origin?: Origin })[];
}

/** Each namespace takes a search of every subject. Beyond this many, only those with a changed object are asked about. */
const MAX_UNCHANGED_NAMESPACES = 50;
/** A read by permission is told as a gain, and a pod has its own Secrets by design. */
const DIRECT_READS: readonly StepKind[] = ["read-secret", "own-pod"];

/** Who reaches cluster-admin, a node or a namespace's Secrets by steps, and did not before. The worst goal hides the others. */
export function findOpenedWays(before: AccessModel, after: AccessModel): OpenedWay[] {
  const changed = [...changedNamespaces(before, after), ...changedNamespaces(after, before)];
  if (changed.length === 0) return [];
  const [then, now] = [new Everybody(before, {}), new Everybody(after, {})];
  const admins = new Set<string>();
  const opened = (goal: OpenedWay["goal"], namespace?: string): OpenedWay[] => {
    const scope = namespace === undefined ? undefined : [namespace];
    const ways = now.waysTo(goal, scope).filter((way) => !admins.has(keyOf(way)));
    if (goal === "cluster-admin") for (const way of ways) admins.add(keyOf(way));
    const indirect = ways.filter(({ steps }) => steps.some(({ kind }) => !DIRECT_READS.includes(kind)));
    const earlier = new Set(indirect.length > 0 ? then.waysTo(goal, scope).map(keyOf) : []);
    return indirect
      .filter((way) => !earlier.has(keyOf(way)))
      .sort((a, b) => a.steps.length - b.steps.length || (keyOf(a) < keyOf(b) ? -1 : 1))
      .map(({ subject, steps }) => ({ subject, goal, namespace, steps: steps.map((step) => withOrigin(after, step)) }));
  };
  // A new namespace held nothing to protect, so every cluster-wide right would seem to open it.
  const existed = new Set(before.namespaces());
  const all = after.namespaces().filter((namespace) => existed.has(namespace));
  const namespaces = all.length <= MAX_UNCHANGED_NAMESPACES ? all : all.filter((name) => changed.includes(name));
  return [...opened("cluster-admin"), ...opened("node"), ...namespaces.flatMap((name) => opened("read-secrets", name))];
}

function keyOf({ subject }: Way): string {
  return subjectText(subject);
}

/** Where `side` has an object that `other` lacks or has in another form. "" stands for the cluster's own. */
function changedNamespaces(side: AccessModel, other: AccessModel): Set<string> {
  const found = new Set<string>(side.inventory.kubeVersion === other.inventory.kubeVersion ? [] : [""]);
  for (const { object } of side.inventory.items) {
    const name = nameOf(object);
    if (!equalJson(object, other.find(name)?.object)) found.add(name.kind === "Namespace" ? name.name : name.namespace);
  }
  return found;
}

function withOrigin(model: AccessModel, step: Step): OpenedWay["steps"][number] {
  const bindings = step.needs.flatMap(({ evidence }) => (evidence.by === "rbac" ? evidence.binding : []));
  const origins = [step.through ?? [], bindings].flat().map((name) => model.find(name)?.origin);
  return { ...step, origin: origins.find((origin) => origin?.from === "file") };
}
