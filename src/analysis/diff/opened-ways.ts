// The ways that a change opens. A pod that gets a stronger ServiceAccount changes nobody's permissions, and yet whoever
// can enter it gains them.
import { equalJson } from "../../base/json.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import type { NAMED_GOALS, Way } from "../check/rules.ts";
import { Everybody } from "../check/ways.ts";
import type { Step } from "../reach/steps.ts";
import { type AccessModel, nameOf } from "../shared/access-model.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";
import { findOpenedSecrets, isIndirect } from "./opened-secrets.ts";

/** Printed as JSON. */
export interface OpenedWay {
  readonly subject: Subject;
  readonly goal: (typeof NAMED_GOALS)[number];
  /** Set for `read-secrets`. */
  readonly namespace?: string;
  /** A shortest way. `origin` is where the step's object is written, or else its first binding. */
  readonly steps: readonly (Step & { readonly origin?: Origin })[];
}

/** Who reaches cluster-admin, a node or a Secret by steps, and did not before. Cluster-admin hides the others. */
export function findOpenedWays(before: AccessModel, after: AccessModel): OpenedWay[] {
  if (!differsFrom(before, after) && !differsFrom(after, before)) return [];
  const [then, now] = [new Everybody(before, {}), new Everybody(after, {})];
  const toAdmin = now.waysTo("cluster-admin");
  const admins = new Set(toAdmin.map(keyOf));
  const onlyNew = (goal: "cluster-admin" | "node", ways: readonly Way[]): Way[] => {
    const bySteps = ways.filter(isIndirect);
    const earlier = new Set(bySteps.length > 0 ? then.waysTo(goal).map(keyOf) : []);
    return bySteps.filter((way) => !earlier.has(keyOf(way)));
  };
  const told = (ways: readonly Way[], goal: OpenedWay["goal"], namespace?: string): OpenedWay[] =>
    ways
      .toSorted((a, b) => a.steps.length - b.steps.length || (keyOf(a) < keyOf(b) ? -1 : 1))
      .map(({ subject, steps }) => ({ subject, goal, namespace, steps: steps.map((step) => withOrigin(after, step)) }));
  const toNode = now.waysTo("node").filter((way) => !admins.has(keyOf(way)));
  return [
    ...told(onlyNew("cluster-admin", toAdmin), "cluster-admin"),
    ...told(onlyNew("node", toNode), "node"),
    ...findOpenedSecrets(then, now).flatMap(({ namespace, ways }) => told(ways, "read-secrets", namespace)),
  ];
}

function keyOf({ subject }: Way): string {
  return subjectText(subject);
}

/** Whether `side` has an object that `other` lacks or has in another form, or is of another version. */
function differsFrom(side: AccessModel, other: AccessModel): boolean {
  return (
    side.inventory.kubeVersion !== other.inventory.kubeVersion ||
    side.inventory.items.some(({ object }) => !equalJson(object, other.find(nameOf(object))?.object))
  );
}

function withOrigin(model: AccessModel, step: Step): OpenedWay["steps"][number] {
  const bindings = step.needs.flatMap(({ evidence }) => (evidence.by === "rbac" ? evidence.binding : []));
  const origins = [step.through ?? [], bindings].flat().map((name) => model.find(name)?.origin);
  return { ...step, origin: origins.find((origin) => origin?.from === "file") };
}
