import { equalJson, own } from "../../base/json.ts";
import { type Causes, immutable, invalidValue } from "../../model/causes.ts";
import type { KubeObject, ObjectMeta, StringMap } from "../../model/objects.ts";
import { type LabelSelector, matchesLabels, requirementsOf } from "../../model/selectors.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { fixedCauses, requiredName, without } from "../checks.ts";
import { POD_TEMPLATE } from "../core/pod/defaults.ts";
import { selectorCauses, type Template, templateCauses } from "../core/pod/template.ts";
import { filler } from "../defaults.ts";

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
const LONGEST_CRON_JOB_NAME = 52;

export const jobStrategy: Strategy<Job> = {
  defaults: filler({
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
    yield* selectorCauses(selector, template);
    yield* templateCauses(template, "spec.template", RESTART_POLICIES);
    if (!old && !manualSelector) yield* generatedSelectorCauses(job);
    yield* fixedCauses(job, old, "spec.selector", "spec.completionMode");
    if (old && !equalJson(fixedTemplate(job, old), fixedTemplate(old, old))) yield immutable("spec.template");
  },
};

export const cronJobStrategy: Strategy<CronJob> = {
  defaults: filler({
    spec: {
      concurrencyPolicy: "Allow",
      suspend: false,
      successfulJobsHistoryLimit: 3,
      failedJobsHistoryLimit: 1,
      jobTemplate: { spec: { template: POD_TEMPLATE } },
    },
  }),

  *validate({ metadata: { name = "" }, spec }): Causes {
    if (name.length > LONGEST_CRON_JOB_NAME)
      yield invalidValue("metadata.name", name, `must have at most ${LONGEST_CRON_JOB_NAME} characters`);
    yield* requiredName("spec.schedule", spec?.schedule);
    yield* templateCauses(spec?.jobTemplate?.spec?.template, "spec.jobTemplate.spec.template", RESTART_POLICIES);
  },
};

function generatedLabels({ name = "", uid = "" }: ObjectMeta): StringMap {
  return { [UID_LABEL]: uid, "batch.kubernetes.io/job-name": name, "controller-uid": uid, "job-name": name };
}

/** What the author gave stays, for validation to refuse. A generated name may be a second try, so its labels win. */
function generateSelector(metadata: ObjectMeta, spec: JobSpec): void {
  const [given, generated] = [spec.template?.metadata?.labels, generatedLabels(metadata)];
  const labels = metadata.generateName ? { ...given, ...generated } : { ...generated, ...given };
  spec.template = { ...spec.template, metadata: { ...spec.template?.metadata, labels } };
  spec.selector = { ...spec.selector, matchLabels: { [UID_LABEL]: metadata.uid ?? "", ...spec.selector?.matchLabels } };
}

/** Without `manualSelector`, a Job cannot claim the pods of another. */
function* generatedSelectorCauses({ metadata, spec }: Job): Causes {
  const generated = generatedLabels(metadata);
  for (const [key, value] of Object.entries(generated)) {
    if (own(spec?.template?.metadata?.labels, key) !== value)
      yield invalidValue(`spec.template.metadata.labels[${key}]`, undefined, "is set by the server");
  }
  if (!matchesLabels(requirementsOf(spec?.selector ?? {}), generated))
    yield invalidValue("spec.selector", spec?.selector, "is generated, unless manualSelector is true");
}

/** A suspended Job that never ran can still be steered to other nodes. */
function fixedTemplate({ spec: { template } = {} }: Job, old: Job): unknown {
  if (!old.spec?.suspend || old.status?.startTime) return template;
  const affinity = without(template?.spec?.affinity, "nodeAffinity");
  return { ...without(template?.spec, "nodeSelector", "tolerations", "schedulingGates"), affinity };
}
