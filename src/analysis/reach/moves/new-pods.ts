// Whoever writes a pod's spec picks its account and its Secrets. A projected volume passes every account's list.

import { firstOf } from "../../../base/collections.ts";
import { PODS } from "../../../model/types/pod.ts";
import { nameOf } from "../../shared/access-model.ts";
import { ask, CHANGE, isNoNode, type Move, mayCreate, type Position, tokensOf, type Way } from "../move.ts";
import { WORKLOADS } from "../pods.ts";

/** A Job's template cannot be changed. */
const CHANGEABLE = WORKLOADS.filter((resource) => resource !== "jobs.batch");

export function* runPods(position: Position, namespace: string): Iterable<Move> {
  const way = newPod(position, namespace) ?? newWorkload(position, namespace) ?? changedWorkload(position, namespace);
  if (!way) return;
  yield { ...way, gain: { kind: "secrets", namespace } };
  yield* tokensOf(position, way, namespace);
}

function newPod({ powers }: Position, namespace: string): Way | undefined {
  const needs = mayCreate(powers, { resource: PODS, namespace, by: isNoNode });
  return needs && { kind: "create-pod", needs };
}

function newWorkload({ powers }: Position, namespace: string): Way | undefined {
  const needs = firstOf(WORKLOADS, (resource) => mayCreate(powers, { resource, namespace }));
  return needs && { kind: "create-workload", needs };
}

function changedWorkload({ targets, powers }: Position, namespace: string): Way | undefined {
  return firstOf(CHANGEABLE, (resource) =>
    firstOf(targets.objectsIn(resource, namespace), (workload): Way | undefined => {
      const needs = powers.may([ask(CHANGE, resource, namespace, workload.metadata.name)]);
      return needs && { kind: "change-workload", needs, through: nameOf(workload) };
    }),
  );
}
