// The requests that make a pod with a spec of the attacker's choice, directly or through a workload's controller.
import { firstOf } from "../../base/collections.ts";
import type { KubeObject } from "../../model/objects.ts";
import { PODS, type PodSpec } from "../../model/types/pod.ts";
import { nameOf } from "../shared/access-model.ts";
import { attempt, type Write } from "./admission.ts";
import type { HeldIdentity } from "./held-permissions.ts";
import { check, isNotNode, mayCreate, type SearchState, type Technique, UPDATE_VERBS } from "./move.ts";
import { WORKLOADS } from "./pods.ts";
import type { Need, StepKind } from "./steps.ts";

/** One way to have a pod made. */
export interface PodMaker {
  readonly kind: "create-pod" | "create-workload" | "change-workload";
  readonly resource: string;
  readonly namespace: string;
  /** The workload that is changed. */
  readonly workload?: KubeObject;
  authorize(eligible: (identity: HeldIdentity) => boolean): Need[] | undefined;
}

/** A Job's template cannot be changed. */
const MUTABLE_WORKLOADS = WORKLOADS.filter((resource) => resource !== "jobs.batch");
/** What a controller makes on its way to the pod. */
const INTERMEDIATES = new Map([
  ["deployments.apps", "replicasets.apps"],
  ["cronjobs.batch", "jobs.batch"],
]);

/** The ways that are authorized, the most direct first. They are found one by one, since the first mostly does. */
export function findPodMakers(state: SearchState, namespace: string): Iterable<PodMaker> {
  const [found, rest]: [PodMaker[], Iterator<PodMaker>] = [[], possibleMakers(state, namespace)];
  return {
    *[Symbol.iterator]() {
      yield* found;
      for (let next = rest.next(); !next.done; next = rest.next()) {
        if (!next.value.authorize(() => true)) continue;
        found.push(next.value);
        yield next.value;
      }
    },
  };
}

function* possibleMakers({ cluster, permissions }: SearchState, namespace: string): Iterator<PodMaker> {
  yield {
    kind: "create-pod",
    resource: PODS,
    namespace,
    authorize: (eligible) =>
      mayCreate(permissions, { resource: PODS, namespace, by: (each) => isNotNode(each) && eligible(each) }),
  };
  for (const resource of WORKLOADS) {
    const authorize: PodMaker["authorize"] = (by) => mayCreate(permissions, { resource, namespace, by });
    yield { kind: "create-workload", resource, namespace, authorize };
  }
  for (const resource of MUTABLE_WORKLOADS) {
    for (const workload of cluster.objectsIn(resource, namespace)) {
      const checks = [check(UPDATE_VERBS, resource, namespace, workload.metadata.name)];
      yield { kind: "change-workload", resource, namespace, workload, authorize: (by) => permissions.may(checks, by) };
    }
  }
}

/**
 * The first way by which admission lets one of the specs become a pod. `kind` names the step, unless it is the maker's
 * own.
 */
export function makePod(
  state: SearchState,
  makers: Iterable<PodMaker>,
  specs: readonly PodSpec[],
  kind?: StepKind,
): Technique | undefined {
  return firstOf(makers, (maker): Technique | undefined => {
    const step = kind ?? maker.kind;
    const variations = (): Iterable<Write[]> => variationsOf(maker, specs);
    const needs = attempt(state, { kind: step, authorize: maker.authorize, variations });
    const assumes =
      maker.resource === PODS ? "a kubelet runs the pod" : "a controller makes the pod, and a kubelet runs it";
    return needs && { kind: step, needs, through: maker.workload && nameOf(maker.workload), assumes };
  });
}

/** The first mostly passes, so the others are not built before they are needed. */
function* variationsOf(maker: PodMaker, specs: readonly PodSpec[]): Iterable<Write[]> {
  for (const spec of specs) yield writesFor(maker, spec);
}

function writesFor({ resource, namespace, workload }: PodMaker, spec: PodSpec): Write[] {
  const [own, ...made] = [...new Set([resource, INTERMEDIATES.get(resource) ?? PODS, PODS])].map(
    (each): Write => ({ operation: "CREATE", resource: each, namespace, object: objectWith(each, spec) }),
  );
  const change = workload && ({ operation: "UPDATE", name: workload.metadata.name, oldObject: workload } as const);
  return [{ ...(own as Write), ...change }, ...made.map((write) => ({ ...write, byController: true }))];
}

function objectWith(resource: string, spec: PodSpec): Partial<KubeObject> & { spec: object } {
  if (resource === PODS) return { spec };
  const templated = { spec: { template: { spec } } };
  return resource === "cronjobs.batch" ? { spec: { jobTemplate: templated } } : templated;
}
