// Validates a write to a Job's status. Tests that stand in for the Job controller meet these rules first.
// Upstream: k8s.io/kubernetes/pkg/apis/batch/validation/validation.go.
import { type Causes, duplicate, immutable, invalidValue, required } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import { type Counts, statusCounts } from "../apps/pod-controller.ts";
import { INDEXES_FORMAT, type IndexRange, isIndexed, type JobSpec, parseIndexes } from "./job-spec.ts";

interface JobStatus {
  conditions?: { type?: string; status?: string }[];
  startTime?: string;
  completionTime?: string;
  active?: number;
  ready?: number;
  terminating?: number;
  succeeded?: number;
  failed?: number;
  completedIndexes?: string;
  failedIndexes?: string;
  uncountedTerminatedPods?: { succeeded?: string[]; failed?: string[] };
}

export interface Job extends KubeObject {
  spec?: JobSpec;
  status?: JobStatus;
}

/** Once true, each of these stays true. It may need another beside it, and rules out the opposite outcome. */
const OUTCOMES: readonly { type: string; needs?: string; excludes?: readonly string[] }[] = [
  { type: "Complete", needs: "SuccessCriteriaMet", excludes: ["Failed", "FailureTarget"] },
  { type: "Failed", needs: "FailureTarget" },
  { type: "SuccessCriteriaMet", excludes: ["Failed", "FailureTarget"] },
  { type: "FailureTarget" },
];

const validateCounts = statusCounts({ ready: ["active"] });

export function* validateJobStatus({ spec = {}, status = {} }: Job, old: Job | undefined): Causes {
  const before = old?.status ?? {};
  yield* validateCounts({ status: status as Counts }, undefined);
  // An Indexed Job can be scaled down, and forgets the indexes beyond its new end.
  const isElastic = isIndexed(spec) && spec.completions === spec.parallelism;
  for (const key of isElastic ? (["failed"] as const) : (["failed", "succeeded"] as const))
    if ((status[key] ?? 0) < (before[key] ?? 0))
      yield invalidValue(`status.${key}`, status[key] ?? 0, "cannot decrease");
  yield* validateOutcome(status, before);
  yield* validateTimes(spec, status, before);
  yield* validateUncounted(status);
  yield* validateIndexes(spec, status, before);
}

function holds({ conditions }: JobStatus, wanted: string): boolean {
  return conditions?.some(({ type, status }) => type === wanted && status === "True") ?? false;
}

function isFinished(status: JobStatus): boolean {
  return holds(status, "Complete") || holds(status, "Failed");
}

function* validateOutcome(status: JobStatus, before: JobStatus): Causes {
  const wrong = (why: string) => invalidValue("status.conditions", undefined, why);
  for (const { type, needs, excludes = [] } of OUTCOMES) {
    if (!holds(status, type)) {
      if (holds(before, type)) yield wrong(`cannot disable the ${type}=True condition`);
      continue;
    }
    if (needs && !holds(status, needs)) yield wrong(`cannot set ${type}=True without the ${needs}=True condition`);
    for (const other of excludes)
      if (holds(status, other)) yield wrong(`cannot set both ${type}=True and ${other}=True`);
  }
  for (const key of isFinished(status) ? (["active", "terminating"] as const) : [])
    if (status[key]) yield invalidValue(`status.${key}`, status[key], "must be 0 in a finished Job");
}

function* validateTimes({ suspend, completions }: JobSpec, status: JobStatus, before: JobStatus): Causes {
  const { startTime, completionTime } = status;
  if (!startTime && isFinished(status) && !(suspend && completions === 0))
    yield required("status.startTime", "a finished Job has one");
  if (before.startTime && startTime !== before.startTime && !suspend)
    yield required("status.startTime", "it can be changed or removed only while the Job is suspended");
  if (before.completionTime && completionTime !== before.completionTime) yield immutable("status.completionTime");
  if (!completionTime) {
    if (holds(status, "Complete")) yield required("status.completionTime", "a Job with Complete=True has one");
  } else if (!holds(status, "Complete"))
    yield invalidValue("status.completionTime", completionTime, "needs the Complete=True condition");
  else if (startTime && Date.parse(completionTime) < Date.parse(startTime))
    yield invalidValue("status.completionTime", completionTime, "must not be before startTime");
}

function* validateUncounted(status: JobStatus): Causes {
  const [field, seen] = ["status.uncountedTerminatedPods", new Set<string>()];
  for (const list of ["succeeded", "failed"] as const) {
    for (const [index, uid] of (status.uncountedTerminatedPods?.[list] ?? []).entries()) {
      if (!uid) yield invalidValue(`${field}.${list}[${index}]`, uid, "must not be empty");
      else if (seen.has(uid)) yield duplicate(`${field}.${list}[${index}]`, uid);
      seen.add(uid);
    }
  }
  if (seen.size > 0 && isFinished(status)) yield invalidValue(field, undefined, "must be empty in a finished Job");
}

/** A list that has not changed may name indexes from before the Job was scaled down. */
function* validateIndexes(spec: JobSpec, status: JobStatus, before: JobStatus): Causes {
  const { completedIndexes = "", failedIndexes } = status;
  if (completedIndexes && !isIndexed(spec))
    yield invalidValue("status.completedIndexes", completedIndexes, "requires the completionMode Indexed");
  if (failedIndexes !== undefined && spec.backoffLimitPerIndex === undefined)
    yield invalidValue("status.failedIndexes", failedIndexes, "requires spec.backoffLimitPerIndex");
  const ranges: IndexRange[] = [];
  for (const key of ["completedIndexes", "failedIndexes"] as const) {
    const parsed = parseIndexes(status[key] ?? "", spec.completions ?? Infinity);
    if (!parsed && status[key] !== before[key]) yield invalidValue(`status.${key}`, status[key], INDEXES_FORMAT);
    for (const range of parsed ?? []) ranges.push(range);
  }
  ranges.sort(([a], [b]) => a - b);
  if (ranges.some(([first], index) => first <= (ranges[index - 1]?.[1] ?? -1)))
    yield invalidValue("status.failedIndexes", failedIndexes, "must not overlap completedIndexes");
}
