// A pod's row, which sums up the states of its containers.
// Upstream: k8s.io/kubernetes/pkg/printers/internalversion/printers.go.
import type { KubeObject } from "../../../../model/objects.ts";
import {
  AGE,
  at,
  column,
  count,
  findCondition,
  isConditionTrue,
  list,
  NAME,
  NONE,
  type Tables,
  text,
  texts,
  wide,
} from "../cells.ts";
import { since } from "../duration.ts";

export const POD_TABLES: Tables = {
  pods: [
    NAME,
    column("Ready", readiness),
    column("Status", status),
    column("Restarts", restarts),
    AGE,
    ...wide(
      column("IP", (pod) => texts(pod, "status.podIPs", "ip")[0] || text(pod, "status.podIP") || NONE),
      column("Node", "spec.nodeName", NONE),
      column("Nominated Node", "status.nominatedNodeName", NONE),
      column("Readiness Gates", readinessGates),
    ),
  ],
};

interface Progress {
  /** The status of the init container that the pod waits for. */
  readonly blocker: unknown;
  /** The statuses of the init containers up to and including that one. */
  readonly begun: readonly unknown[];
  readonly sidecars: readonly unknown[];
  /** The statuses of the main containers. Undefined while the pod initializes. */
  readonly main: readonly unknown[] | undefined;
}

function initProgress(pod: KubeObject): Progress {
  const names = sidecarNames(pod);
  const isSidecar = (each: unknown): boolean => names.has(text(each, "name"));
  const statuses = list(pod, "status.initContainerStatuses");
  const blocker = statuses.find((each) => !succeeded(each) && !(isSidecar(each) && at(each, "started")));
  const begun = blocker ? statuses.slice(0, statuses.indexOf(blocker) + 1) : statuses;
  const main = !blocker || isConditionTrue(pod, "Initialized") ? list(pod, "status.containerStatuses") : undefined;
  return { blocker, begun, sidecars: begun.filter(isSidecar), main };
}

function sidecarNames(pod: KubeObject): Set<string> {
  const sidecars = list(pod, "spec.initContainers").filter((each) => at(each, "restartPolicy") === "Always");
  return new Set(sidecars.map((each) => text(each, "name")));
}

function readiness(pod: KubeObject): string {
  const { sidecars, main = [] } = initProgress(pod);
  const readySidecars = sidecars.filter((each) => at(each, "started") && at(each, "ready") && !succeeded(each));
  const total = list(pod, "spec.containers").length + sidecarNames(pod).size;
  return `${readySidecars.length + main.filter(isServing).length}/${total}`;
}

function status(pod: KubeObject): string {
  const [phase, reason] = [text(pod, "status.phase"), text(pod, "status.reason")];
  if (pod.metadata.deletionTimestamp && reason === "NodeLost") return "Unknown";
  if (pod.metadata.deletionTimestamp && phase !== "Succeeded" && phase !== "Failed") return "Terminating";
  const { blocker, begun, main = [] } = initProgress(pod);
  const gated = at(findCondition(pod, "PodScheduled"), "reason") === "SchedulingGated";
  const ofPod = gated ? "SchedulingGated" : reason || phase;
  const shown =
    main.map(notRunningReason).find(Boolean) ?? (blocker ? initStatus(pod, blocker, begun.length - 1) : ofPod);
  if (shown !== "Completed" || !main.some(isServing)) return shown;
  return isConditionTrue(pod, "Ready") ? "Running" : "NotReady";
}

function initStatus(pod: KubeObject, blocker: unknown, done: number): string {
  const reason = notRunningReason(blocker);
  return `Init:${reason && reason !== "PodInitializing" ? reason : `${done}/${list(pod, "spec.initContainers").length}`}`;
}

/** Why a container does not run, or nothing. */
function notRunningReason(container: unknown): string {
  const ended = at(container, "state.terminated");
  if (!ended) return text(container, "state.waiting.reason");
  const signal = count(ended, "signal");
  return text(ended, "reason") || (signal ? `Signal:${signal}` : `ExitCode:${count(ended, "exitCode")}`);
}

function succeeded(container: unknown): boolean {
  return Boolean(at(container, "state.terminated")) && count(container, "state.terminated.exitCode") === 0;
}

function isServing(container: unknown): boolean {
  return Boolean(at(container, "ready") && at(container, "state.running"));
}

function restarts(pod: KubeObject, now: number): string {
  const { begun, sidecars, main } = initProgress(pod);
  const counted = main ? [...sidecars, ...main] : begun;
  const total = counted.reduce((sum: number, each) => sum + count(each, "restartCount"), 0);
  const last = counted
    .map((each) => text(each, "lastState.terminated.finishedAt"))
    .sort()
    .at(-1);
  return total > 0 && last ? `${total} (${since(last, now)} ago)` : String(total);
}

function readinessGates(pod: KubeObject): string {
  const gates = texts(pod, "spec.readinessGates", "conditionType");
  const met = new Set(list(pod, "status.conditions").map((each) => at(each, "status") === "True" && at(each, "type")));
  return gates.length > 0 ? `${gates.filter((gate) => met.has(gate)).length}/${gates.length}` : NONE;
}
