// Moves that run a new pod. Whoever writes a pod's spec picks its ServiceAccount and its Secrets. A ServiceAccount's
// list of mountable Secrets is no obstacle, because it is not applied to projected volumes.

import { firstOf } from "../../../base/collections.ts";
import { PODS } from "../../../model/types/pod.ts";
import { nameOf } from "../../shared/access-model.ts";
import {
  check,
  gainTokens,
  isNotNode,
  type Move,
  mayCreate,
  type SearchState,
  type Technique,
  UPDATE_VERBS,
} from "../move.ts";
import { WORKLOADS } from "../pods.ts";

/** A Job's template cannot be changed. */
const MUTABLE_WORKLOADS = WORKLOADS.filter((resource) => resource !== "jobs.batch");

export function* runPods(state: SearchState, namespace: string): Iterable<Move> {
  const technique = createPod(state, namespace) ?? createWorkload(state, namespace) ?? changeWorkload(state, namespace);
  if (!technique) return;
  yield { ...technique, gain: { kind: "secrets", namespace } };
  yield* gainTokens(state, technique, namespace);
}

function createPod({ permissions }: SearchState, namespace: string): Technique | undefined {
  const needs = mayCreate(permissions, { resource: PODS, namespace, by: isNotNode });
  return needs && { kind: "create-pod", needs };
}

function createWorkload({ permissions }: SearchState, namespace: string): Technique | undefined {
  const needs = firstOf(WORKLOADS, (resource) => mayCreate(permissions, { resource, namespace }));
  return needs && { kind: "create-workload", needs };
}

function changeWorkload({ cluster, permissions }: SearchState, namespace: string): Technique | undefined {
  return firstOf(MUTABLE_WORKLOADS, (resource) =>
    firstOf(cluster.objectsIn(resource, namespace), (workload): Technique | undefined => {
      const needs = permissions.may([check(UPDATE_VERBS, resource, namespace, workload.metadata.name)]);
      return needs && { kind: "change-workload", needs, through: nameOf(workload) };
    }),
  );
}
