// The kinds that make pods, and those that govern how many run. Absent fields show as upstream would default them.
// Upstream: k8s.io/kubernetes/pkg/printers/internalversion/printers.go.
import type { KubeObject } from "../../../../model/objects.ts";
import {
  AGE,
  at,
  type Cell,
  type Column,
  column,
  count,
  flag,
  integer,
  isConditionTrue,
  labelsText,
  list,
  NAME,
  NONE,
  numberAt,
  selectorCell,
  sizeAt,
  type Tables,
  text,
  texts,
  wide,
} from "../cells.ts";
import { duration, since } from "../duration.ts";

const READY = column("Ready", (set) => `${count(set, "status.readyReplicas")}/${count(set, "spec.replicas", 1)}`);
const REPLICAS = [
  integer("Desired", numberAt("spec.replicas", 1)),
  integer("Current", numberAt("status.replicas")),
  integer("Ready", numberAt("status.readyReplicas")),
];
const TEMPLATE = wide(...containers("spec.template"), selector("spec.selector"));
/** A Job's status is the first of these conditions that is true. */
const JOB_OUTCOMES = ["Complete", "Failed"];
const JOB_STAGES = ["Suspended", "FailureTarget", "SuccessCriteriaMet"];

export const SCALE_COLUMNS: readonly Column[] = [
  NAME,
  integer("Desired", numberAt("spec.replicas")),
  integer("Available", numberAt("status.replicas")),
  AGE,
];

export const WORKLOAD_TABLES: Tables = {
  podtemplates: [NAME, ...containers("template"), column("Pod Labels", labelsAt("template.metadata.labels"))],
  replicationcontrollers: [
    NAME,
    ...REPLICAS,
    AGE,
    ...wide(...containers("spec.template"), column("Selector", labelsAt("spec.selector"))),
  ],
  "replicasets.apps": [NAME, ...REPLICAS, AGE, ...TEMPLATE],
  "deployments.apps": [
    NAME,
    READY,
    column("Up-to-date", numberAt("status.updatedReplicas")),
    column("Available", numberAt("status.availableReplicas")),
    AGE,
    ...TEMPLATE,
  ],
  "statefulsets.apps": [NAME, READY, AGE, ...wide(...containers("spec.template"))],
  "daemonsets.apps": [
    NAME,
    integer("Desired", numberAt("status.desiredNumberScheduled")),
    integer("Current", numberAt("status.currentNumberScheduled")),
    integer("Ready", numberAt("status.numberReady")),
    integer("Up-to-date", numberAt("status.updatedNumberScheduled")),
    integer("Available", numberAt("status.numberAvailable")),
    column("Node Selector", labelsAt("spec.template.spec.nodeSelector")),
    AGE,
    ...TEMPLATE,
  ],
  "controllerrevisions.apps": [NAME, column("Controller", controller), column("Revision", numberAt("revision")), AGE],
  "jobs.batch": [
    NAME,
    column("Status", jobStatus),
    column("Completions", completions),
    column("Duration", jobDuration),
    AGE,
    ...TEMPLATE,
  ],
  "cronjobs.batch": [
    NAME,
    column("Schedule", "spec.schedule"),
    column("Timezone", "spec.timeZone", NONE),
    { ...column("Suspend", (job) => (at(job, "spec.suspend") ? "True" : "False")), type: "boolean" },
    integer("Active", sizeAt("status.active")),
    column("Last Schedule", lastSchedule),
    AGE,
    ...wide(...containers("spec.jobTemplate.spec.template"), selector("spec.jobTemplate.spec.selector")),
  ],
  "poddisruptionbudgets.policy": [
    NAME,
    column("Min Available", "spec.minAvailable", "N/A"),
    column("Max Unavailable", "spec.maxUnavailable", "N/A"),
    integer("Allowed Disruptions", numberAt("status.disruptionsAllowed")),
    AGE,
  ],
  "priorityclasses.scheduling.k8s.io": [
    NAME,
    integer("Value", numberAt("value")),
    flag("Global-Default", "globalDefault"),
    AGE,
    column("PreemptionPolicy", "preemptionPolicy", "PreemptLowerPriority"),
  ],
  "runtimeclasses.node.k8s.io": [NAME, column("Handler", "handler"), AGE],
  "horizontalpodautoscalers.autoscaling": [
    NAME,
    column(
      "Reference",
      (scaler) => `${text(scaler, "spec.scaleTargetRef.kind")}/${text(scaler, "spec.scaleTargetRef.name")}`,
    ),
    column("Targets", targets),
    column("MinPods", "spec.minReplicas", "1"),
    column("MaxPods", numberAt("spec.maxReplicas")),
    column("Replicas", numberAt("status.currentReplicas")),
    AGE,
  ],
};

function containers(template: string): Column[] {
  const each =
    (field: string): Cell =>
    (object) =>
      texts(object, `${template}.spec.containers`, field).join(",");
  return [column("Containers", each("name")), column("Images", each("image"))];
}

function selector(path: string): Column {
  return column("Selector", (object) => selectorCell(at(object, path)));
}

function labelsAt(path: string): Cell {
  return (object) => labelsText(at(object, path));
}

function controller({ metadata }: KubeObject): string {
  const owner = metadata.ownerReferences?.find((each) => each.controller);
  if (!owner) return NONE;
  const group = owner.apiVersion?.includes("/") ? `.${owner.apiVersion.split("/")[0]}` : "";
  return `${owner.kind?.toLowerCase()}${group}/${owner.name}`;
}

function jobStatus(job: KubeObject): string {
  const first = (types: string[]): string | undefined => types.find((type) => isConditionTrue(job, type));
  return first(JOB_OUTCOMES) ?? (job.metadata.deletionTimestamp ? "Terminating" : (first(JOB_STAGES) ?? "Running"));
}

function completions(job: KubeObject): string {
  const parallelism = count(job, "spec.parallelism");
  const wanted = text(job, "spec.completions") || (parallelism > 1 ? `1 of ${parallelism}` : "1");
  return `${count(job, "status.succeeded")}/${wanted}`;
}

function jobDuration(job: KubeObject, now: number): string {
  const [start, end] = [text(job, "status.startTime"), text(job, "status.completionTime")];
  return start && duration((end ? Date.parse(end) : now) - Date.parse(start));
}

function lastSchedule(job: KubeObject, now: number): string {
  const time = text(job, "status.lastScheduleTime");
  return time ? since(time, now) : NONE;
}

function targets(scaler: KubeObject): string {
  const current = list(scaler, "status.currentMetrics");
  const shown = list(scaler, "spec.metrics").map((metric, index) => metricText(metric, current[index]));
  if (shown.length > 0)
    return shown.slice(0, 2).join(", ") + (shown.length > 2 ? ` + ${shown.length - 2} more...` : "");
  const used = text(scaler, "status.currentCPUUtilizationPercentage");
  return `cpu: ${used ? `${used}%` : "<unknown>"}/${count(scaler, "spec.targetCPUUtilizationPercentage", 80)}%`;
}

function metricText(metric: unknown, status: unknown): string {
  const source = text(metric, "type").replace(/^./, (initial) => initial.toLowerCase());
  const measure =
    ["averageValue", "averageUtilization"].find((each) => text(metric, `${source}.target.${each}`)) ?? "value";
  const unit = measure === "averageUtilization" ? "%" : "";
  const used = text(status, `${source}.current.${measure}`);
  const ratio = `${used ? used + unit : "<unknown>"}/${text(metric, `${source}.target.${measure}`)}${unit}`;
  if (source === "resource" || source === "containerResource") return `${text(metric, `${source}.name`)}: ${ratio}`;
  return source !== "pods" && measure === "averageValue" ? `${ratio} (avg)` : ratio;
}
