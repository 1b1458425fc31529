// The strategies of Jobs and CronJobs.
// Upstream: k8s.io/kubernetes/pkg/registry/batch.
import { equalJson, own } from "../../base/json.ts";
import { type Causes, immutable, invalidValue, notSupported } from "../../model/causes.ts";
import { dnsLabel } from "../../model/names.ts";
import type { KubeObject, ObjectMeta, StringMap } from "../../model/objects.ts";
import { matchesLabels, requirementsOf } from "../../model/selectors.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { specOrStatus, validateSelectsTemplate } from "../apps/pod-controller.ts";
import { validateImmutable, without } from "../checks.ts";
import { POD_TEMPLATE } from "../core/pod/defaults.ts";
import { buildDefaulter, type Defaults, unlessGiven } from "../defaults.ts";
import { format, nonNegative, struct } from "../rules.ts";
import { isIndexed, type JobSpec, jobSpec } from "./job-spec.ts";
import { type Job, validateJobStatus } from "./job-status.ts";
import { cronSchedule, timeZone } from "./schedule.ts";

interface CronJob extends KubeObject {
  spec?: { jobTemplate?: { spec?: JobSpec } };
}

const UID_LABEL = "batch.kubernetes.io/controller-uid";
const FIXED_FIELDS = [
  "selector",
  "completionMode",
  "podFailurePolicy",
  "successPolicy",
  "backoffLimitPerIndex",
  "managedBy",
];
/** Leaves room for the suffix of its Jobs, whose names become label values. */
const MAX_CRON_JOB_NAME_LENGTH = 52;

const POD_FAILURE_POLICY: Defaults = { rules: { onPodConditions: { status: "True" } } };

export const jobStrategy: Strategy<Job> = {
  defaults: buildDefaulter({
    spec: {
      completions: ({ parallelism }) => (parallelism === undefined ? 1 : undefined),
      parallelism: 1,
      backoffLimit: ({ backoffLimitPerIndex }) => (backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1),
      ...unlessGiven({ completionMode: "NonIndexed" }),
      suspend: false,
      manualSelector: false,
      podFailurePolicy: POD_FAILURE_POLICY,
      podReplacementPolicy: ({ podReplacementPolicy, podFailurePolicy }) =>
        podReplacementPolicy ?? (podFailurePolicy ? "Failed" : "TerminatingOrFailed"),
      template: POD_TEMPLATE,
    },
  }),

  prepare({ metadata, spec }, old) {
    if (!old && spec && !spec.manualSelector) generateSelector(metadata, spec);
    const labels = spec?.template?.metadata?.labels;
    if (labels) metadata.labels ??= { ...labels };
  },

  validate: specOrStatus(validateJob, validateJobStatus),
};

const cronJobSpec = struct("batch/v1.CronJobSpec", {
  schedule: format(cronSchedule),
  timeZone: format(timeZone),
  startingDeadlineSeconds: nonNegative,
  successfulJobsHistoryLimit: nonNegative,
  failedJobsHistoryLimit: nonNegative,
  jobTemplate: validateJobTemplate,
});

export const cronJobStrategy: Strategy<CronJob> = {
  defaults: buildDefaulter({
    spec: {
      concurrencyPolicy: "Allow",
      suspend: false,
      successfulJobsHistoryLimit: 3,
      failedJobsHistoryLimit: 1,
      jobTemplate: { spec: { template: POD_TEMPLATE, podFailurePolicy: POD_FAILURE_POLICY } },
    },
  }),

  *validate({ metadata: { name = "" }, spec }): Causes {
    if (name.length > MAX_CRON_JOB_NAME_LENGTH)
      yield invalidValue("metadata.name", name, `must have at most ${MAX_CRON_JOB_NAME_LENGTH} characters`);
    yield* cronJobSpec(spec ?? {}, "spec");
  },
};

function* validateJob(job: Job, old: Job | undefined): Causes {
  const { metadata, spec = {} } = job;
  yield* validateSelectsTemplate(spec, "spec");
  yield* jobSpec(spec, "spec");
  if (!spec.manualSelector) yield* validateGeneratedSelector(job);
  if (old) return yield* validateJobUpdate(job, old);
  const lastHostname = `${metadata.name}-${(spec.completions ?? 0) - 1}`;
  if (isIndexed(spec) && (spec.completions ?? 0) > 0 && dnsLabel(lastHostname))
    yield invalidValue("metadata.name", metadata.name, `would give a pod the invalid hostname ${lastHostname}`);
}

function* validateJobUpdate(job: Job, old: Job): Causes {
  const { spec = {} } = job;
  yield* validateImmutable(job, old, ...FIXED_FIELDS.map((field) => `spec.${field}`));
  if (!equalJson(immutableTemplatePart(job, old), immutableTemplatePart(old, old))) yield immutable("spec.template");
  if (spec.completions === old.spec?.completions) return;
  if (!isIndexed(spec)) yield immutable("spec.completions");
  else if (spec.completions !== spec.parallelism)
    yield invalidValue("spec.completions", spec.completions, "can only be modified in tandem with spec.parallelism");
}

function* validateJobTemplate({ spec = {} }: { spec?: JobSpec }, field: string): Causes {
  yield* jobSpec(spec, `${field}.spec`);
  if (spec.selector) yield invalidValue(`${field}.spec.selector`, spec.selector, "is generated for each Job");
  if (spec.manualSelector) yield notSupported(`${field}.spec.manualSelector`, true, ["false"]);
}

function generatedLabels({ name = "", uid = "" }: ObjectMeta): StringMap {
  return { [UID_LABEL]: uid, "batch.kubernetes.io/job-name": name, "controller-uid": uid, "job-name": name };
}

/** Keeps the author's labels, for validation to refuse. With `generateName` they may be from an earlier try, and are replaced. */
function generateSelector(metadata: ObjectMeta, spec: JobSpec): void {
  const [given, generated] = [spec.template?.metadata?.labels, generatedLabels(metadata)];
  const labels = metadata.generateName ? { ...given, ...generated } : { ...generated, ...given };
  spec.template = { ...spec.template, metadata: { ...spec.template?.metadata, labels } };
  spec.selector = { ...spec.selector, matchLabels: { [UID_LABEL]: metadata.uid ?? "", ...spec.selector?.matchLabels } };
}

/** Without `manualSelector`, a Job cannot claim the pods of another. */
function* validateGeneratedSelector({ metadata, spec }: Job): Causes {
  const generated = generatedLabels(metadata);
  for (const [key, value] of Object.entries(generated)) {
    if (own(spec?.template?.metadata?.labels, key) !== value)
      yield invalidValue(`spec.template.metadata.labels[${key}]`, undefined, "is set by the server");
  }
  if (!matchesLabels(requirementsOf(spec?.selector ?? {}), generated))
    yield invalidValue("spec.selector", spec?.selector, "is generated, unless manualSelector is true");
}

/** A suspended Job that never ran can still be steered to other nodes. */
function immutableTemplatePart({ spec: { template } = {} }: Job, old: Job): unknown {
  if (!old.spec?.suspend || old.status?.startTime) return template;
  const affinity = without(template?.spec?.affinity, "nodeAffinity");
  const spec = { ...without(template?.spec, "nodeSelector", "tolerations", "schedulingGates"), affinity };
  return { metadata: without(template?.metadata, "labels", "annotations"), spec };
}
