// Validates the spec of a Job, which a CronJob also holds.
// Upstream: k8s.io/kubernetes/pkg/apis/batch/validation/validation.go.
import { type Causes, duplicate, invalidValue, notSupported, required, tooLong } from "../../model/causes.ts";
import { domainPrefixedPath, qualifiedName } from "../../model/names.ts";
import type { WorkloadSpec } from "../apps/pod-controller.ts";
import { validatePodTemplate } from "../core/pod/template.ts";
import {
  all,
  each,
  exactlyOne,
  format,
  maxItems,
  needed,
  nonNegative,
  oneOf,
  optional,
  struct,
  unchecked,
} from "../rules.ts";

interface ExitCodes {
  containerName?: string;
  operator?: string;
  values?: number[];
}

interface SuccessRule {
  succeededIndexes?: string;
  succeededCount?: number;
}

export interface JobSpec extends WorkloadSpec {
  manualSelector?: boolean;
  suspend?: boolean;
  parallelism?: number;
  completions?: number;
  completionMode?: string;
  backoffLimitPerIndex?: number;
  maxFailedIndexes?: number;
  podReplacementPolicy?: string;
  podFailurePolicy?: { rules?: { action?: string; onExitCodes?: ExitCodes }[] | null };
  successPolicy?: { rules?: SuccessRule[] | null };
}

export type IndexRange = readonly [first: number, last: number];

const MAX_RULES = 20;
const MAX_EXIT_CODES = 255;
const MAX_INDEXES_BYTES = 64 * 1024;
/** These keep the lists of indexes in a Job's status small enough to store. */
const [MAX_INDEXES, MAX_INDEXES_OF_LARGE_JOB] = [100_000, 10_000];

export function isIndexed({ completionMode }: JobSpec): boolean {
  return completionMode === "Indexed";
}

/** Reads a list such as `1,3-5`. Returns undefined unless it ascends, and stays below `completions`. */
export function parseIndexes(text: string, completions: number): IndexRange[] | undefined {
  const ranges: IndexRange[] = [];
  for (const part of text ? text.split(",") : []) {
    const [, from, to] = /^(\+?\d+)(?:-(\+?\d+))?$/.exec(part) ?? [];
    const [first, last] = [Number(from), Number(to ?? from)];
    const ascends = first > (ranges.at(-1)?.[1] ?? -1) && (to === undefined || first < last);
    if (!ascends || last >= completions) return undefined;
    ranges.push([first, last]);
  }
  return ranges;
}

export const INDEXES_FORMAT = "must list ascending indexes below spec.completions, as in 1,3-5";

const exitCodes = struct<ExitCodes>(
  "batch/v1.PodFailurePolicyOnExitCodesRequirement",
  { values: maxItems(MAX_EXIT_CODES) },
  function* ({ operator, values }, field) {
    for (const [index, code] of (values ?? []).entries()) {
      const [at, before = -Infinity] = [`${field}.values[${index}]`, values?.[index - 1]];
      if (code === 0 && operator === "In") yield invalidValue(at, code, "must not be 0 for the In operator");
      if (code === before) yield duplicate(at, code);
      if (code < before) yield invalidValue(at, code, "the codes must be in ascending order");
    }
  },
);

const podCondition = struct("batch/v1.PodFailurePolicyOnPodConditionsPattern", {
  type: format(qualifiedName),
  status: oneOf("True", "False", "Unknown"),
});

const failureRule = struct(
  "batch/v1.PodFailurePolicyRule",
  { onExitCodes: exitCodes, onPodConditions: all(maxItems(MAX_RULES), each(podCondition)) },
  exactlyOne("requirement", "onExitCodes", "onPodConditions"),
);

export const jobSpec = struct<JobSpec>(
  "batch/v1.JobSpec",
  {
    parallelism: nonNegative,
    completions: nonNegative,
    activeDeadlineSeconds: nonNegative,
    backoffLimit: nonNegative,
    backoffLimitPerIndex: nonNegative,
    maxFailedIndexes: nonNegative,
    ttlSecondsAfterFinished: nonNegative,
    managedBy: format(domainPrefixedPath(63)),
    podFailurePolicy: struct("batch/v1.PodFailurePolicy", {
      rules: optional(all(maxItems(MAX_RULES), each(failureRule))),
    }),
    successPolicy: struct("batch/v1.SuccessPolicy", { rules: needed(maxItems(MAX_RULES)) }),
    selector: unchecked,
    template: (template, field) => validatePodTemplate(template, field, ["OnFailure", "Never"]),
  },
  (spec, field) => (isIndexed(spec) ? validateIndexed : validateNotIndexed)(spec, field),
  validateFailurePolicy,
);

function* validateNotIndexed(spec: JobSpec, field: string): Causes {
  for (const key of ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] as const)
    if (spec[key] !== undefined)
      yield invalidValue(`${field}.${key}`, spec[key], "requires the completionMode Indexed");
}

function* validateIndexed(spec: JobSpec, field: string): Causes {
  const { completions, maxFailedIndexes, backoffLimitPerIndex, successPolicy } = spec;
  if (completions === undefined) return yield required(`${field}.completions`, "when completion mode is Indexed");
  const isLarge = completions > MAX_INDEXES && backoffLimitPerIndex !== undefined;
  const max = isLarge ? MAX_INDEXES_OF_LARGE_JOB : MAX_INDEXES;
  for (const key of ["parallelism", "maxFailedIndexes"] as const)
    if ((spec[key] ?? 0) > max) yield invalidValue(`${field}.${key}`, spec[key], `must be at most ${max} in this Job`);
  if (maxFailedIndexes === undefined) {
    if (isLarge) yield required(`${field}.maxFailedIndexes`, `with more than ${MAX_INDEXES} completions`);
  } else {
    if (backoffLimitPerIndex === undefined) yield required(`${field}.backoffLimitPerIndex`, "beside maxFailedIndexes");
    if (maxFailedIndexes > completions)
      yield invalidValue(`${field}.maxFailedIndexes`, maxFailedIndexes, "must be less than or equal to completions");
  }
  for (const [index, rule] of (successPolicy?.rules ?? []).entries())
    yield* validateSuccessRule(rule, `${field}.successPolicy.rules[${index}]`, completions);
}

function* validateSuccessRule(
  { succeededIndexes, succeededCount }: SuccessRule,
  field: string,
  completions: number,
): Causes {
  if (succeededIndexes === undefined && succeededCount === undefined)
    yield required(field, "give succeededIndexes, succeededCount or both");
  let available = completions;
  if (succeededIndexes !== undefined) {
    const at = `${field}.succeededIndexes`;
    if (succeededIndexes.length > MAX_INDEXES_BYTES) return yield tooLong(at, MAX_INDEXES_BYTES);
    const ranges = parseIndexes(succeededIndexes, completions);
    if (!ranges) return yield invalidValue(at, succeededIndexes, INDEXES_FORMAT);
    available = ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  }
  if (succeededCount !== undefined && (succeededCount < 0 || succeededCount > available))
    yield invalidValue(
      `${field}.succeededCount`,
      succeededCount,
      `must be between 0 and the ${available} indexes that count`,
    );
}

function* validateFailurePolicy(spec: JobSpec, field: string): Causes {
  const { podFailurePolicy, podReplacementPolicy = "Failed", template } = spec;
  if (!podFailurePolicy) return;
  const { restartPolicy, containers, initContainers } = template?.spec ?? {};
  if (restartPolicy !== "Never")
    yield invalidValue(
      `${field}.template.spec.restartPolicy`,
      restartPolicy,
      "must be Never beside a podFailurePolicy",
    );
  if (podReplacementPolicy !== "Failed")
    yield notSupported(`${field}.podReplacementPolicy`, podReplacementPolicy, ["Failed"]);
  const names = new Set([...(containers ?? []), ...(initContainers ?? [])].map(({ name }) => name));
  for (const [index, { action, onExitCodes }] of (podFailurePolicy.rules ?? []).entries()) {
    const [at, name] = [`${field}.podFailurePolicy.rules[${index}]`, onExitCodes?.containerName];
    if (action === "FailIndex" && spec.backoffLimitPerIndex === undefined)
      yield invalidValue(`${at}.action`, action, "requires backoffLimitPerIndex");
    if (name !== undefined && !names.has(name))
      yield invalidValue(`${at}.onExitCodes.containerName`, name, "must name a container of the template");
  }
}
