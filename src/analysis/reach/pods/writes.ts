// The requests that make a pod with a spec of the attacker's choice, directly or through a workload's controller.
import { firstOf, memoized } from "../../../base/collections.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS } from "../../../model/types/admission-policy.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import { PODS, type PodSpec } from "../../../model/types/pod.ts";
import { nameOf } from "../../shared/access-model.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { type HeldIdentity, rightsTest } from "../held-permissions.ts";
import { check, isNotNode, mayCreate, type SearchState, type Technique, UPDATE_VERBS } from "../move.ts";
import { attempt, type Write } from "../policies/attempt.ts";
import { judgeOf } from "../policies/judge.ts";
import type { Changeable } from "../policies/request.ts";
import { ANYBODY } from "../policies/senders.ts";
import type { Need, StepKind } from "../steps.ts";
import { WORKLOADS } from "./pods.ts";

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
    const variations = (): Iterable<Write[]> => variationsOf(maker, worthTrying(state, maker.namespace, specs));
    const needs = attempt(state, { kind: step, authorize: maker.authorize, variations });
    const assumes =
      maker.resource === PODS ? "a kubelet runs the pod" : "a controller makes the pod, and a kubelet runs it";
    return needs && { kind: step, needs, through: maker.workload && nameOf(maker.workload), assumes };
  });
}

const REMOVES_POLICIES = rightsTest(
  [ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS].map((resource) => ({
    verbs: ["delete", "deletecollection", ...UPDATE_VERBS],
    resource,
  })),
);
const CHANGES_NAMESPACES = rightsTest(
  ["", "/status", "/finalize"].map((part) => ({ verbs: ["delete", ...UPDATE_VERBS], resource: NAMESPACES + part })),
);
const worthTryingCache = memoized((_: ClusterIndex) =>
  memoized((_: readonly PodSpec[]) => new Map<string, PodSpec[]>()),
);

/**
 * Leaves out the specs whose pod a policy refuses whoever makes it, but for one that shows each such policy. A strict
 * policy would otherwise judge hundreds of specs for each kind of workload, in each round of each search.
 */
function* worthTrying(
  { cluster, permissions }: SearchState,
  namespace: string,
  specs: readonly PodSpec[],
): Iterable<PodSpec> {
  yield* specs.slice(0, 1);
  if (specs.length === 1) return;
  if (permissions.namespacesWhere(REMOVES_POLICIES).size > 0) return yield* specs.slice(1);
  const changeable: Changeable[] = ["parameters"];
  if (permissions.namespacesWhere(CHANGES_NAMESPACES).size > 0) changeable.push("namespace");
  const [known, key] = [worthTryingCache(cluster)(specs), `${changeable} ${namespace}`];
  const [judge, shown] = [judgeOf(cluster.model), new Set<object>()];
  const rest =
    known.get(key) ??
    specs.slice(1).filter((spec) => {
      const write: Write = { operation: "CREATE", resource: PODS, namespace, object: objectWith(PODS, spec) };
      const refusing = judge.concerned(write).policies.find((each) => judge.refuses(each, write, ANYBODY, changeable));
      return !refusing || shown.size < shown.add(refusing).size;
    });
  known.set(key, rest);
  yield* rest;
}

/** The first mostly passes, so the others are not built before they are needed. */
function* variationsOf(maker: PodMaker, specs: Iterable<PodSpec>): Iterable<Write[]> {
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
