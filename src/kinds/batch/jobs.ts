// The strategies of Jobs and CronJobs.
// Upstream: k8s.io/kubernetes/pkg/registry/batch.
import { equalJson, own } from "../../base/json.ts";
import { type Causes, immutable, invalidValue } from "../../model/causes.ts";
import type { KubeObject, ObjectMeta, StringMap } from "../../model/objects.ts";
import { type LabelSelector, matchesLabels, requirementsOf } from "../../model/selectors.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateImmutable, validateRequiredName, without } from "../checks.ts";
import { POD_TEMPLATE } from "../core/pod/defaults.ts";
import { type Template, validatePodTemplate, validateSelector } from "../core/pod/template.ts";
import { buildDefaulter } from "../defaults.ts";

interface JobSpec {
  selector?: LabelSelector;
  manualSelector?: boolean;
  suspend?: boolean;
  template?: Template;
}

interface Job extends KubeObject {
  spec?: JobSpec;
  status?: { startTime?: string };
}

interface CronJob extends KubeObject {
  spec?: { schedule?: string; jobTemplate?: { spec?: JobSpec } };
}

const UID_LABEL = "batch.kubernetes.io/controller-uid";
const RESTART_POLICIES = ["OnFailure", "Never"];
/** Leaves room for the suffix of its Jobs, whose names become label values. */
const MAX_CRON_JOB_NAME_LENGTH = 52;

export const jobStrategy: Strategy<Job> = {
  defaults: buildDefaulter({
    spec: {
      completions: ({ parallelism }) => (parallelism === undefined ? 1 : undefined),
      parallelism: 1,
      backoffLimit: ({ backoffLimitPerIndex }) => (backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1),
      completionMode: "NonIndexed",
      suspend: false,
      manualSelector: false,
      podFailurePolicy: { rules: { onPodConditions: { status: "True" } } },
      podReplacementPolicy: ({ podFailurePolicy }) => (podFailurePolicy ? "Failed" : "TerminatingOrFailed"),
      template: POD_TEMPLATE,
    },
  }),

  prepare({ metadata, spec }, old) {
    if (!old && spec && !spec.manualSelector) generateSelector(metadata, spec);
    const labels = spec?.template?.metadata?.labels;
    if (labels) metadata.labels ??= { ...labels };
  },

  *validate(job, old): Causes {
    const { selector, template, manualSelector } = job.spec ?? {};
    yield* validateSelector(selector, template);
    yield* validatePodTemplate(template, "spec.template", RESTART_POLICIES);
    if (!old && !manualSelector) yield* validateGeneratedSelector(job);
    yield* validateImmutable(job, old, "spec.selector", "spec.completionMode");
    if (old && !equalJson(immutableTemplatePart(job, old), immutableTemplatePart(old, old)))
      yield immutable("spec.template");
  },
};

export const cronJobStrategy: Strategy<CronJob> = {
  defaults: buildDefaulter({
    spec: {
      concurrencyPolicy: "Allow",
      suspend: false,
      successfulJobsHistoryLimit: 3,
      failedJobsHistoryLimit: 1,
      jobTemplate: { spec: { template: POD_TEMPLATE } },
    },
  }),

  *validate({ metadata: { name = "" }, spec }): Causes {
    if (name.length > MAX_CRON_JOB_NAME_LENGTH)
      yield invalidValue("metadata.name", name, `must have at most ${MAX_CRON_JOB_NAME_LENGTH} characters`);
    yield* validateRequiredName("spec.schedule", spec?.schedule);
    yield* validatePodTemplate(spec?.jobTemplate?.spec?.template, "spec.jobTemplate.spec.template", RESTART_POLICIES);
  },
};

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
  return { ...without(template?.spec, "nodeSelector", "tolerations", "schedulingGates"), affinity };
}
