// Tells the node lifecycle controller that the node is alive: by its Lease, and by the conditions of its Node.
// Upstream: k8s.io/component-helpers/apimachinery/lease/controller.go and k8s.io/kubernetes/pkg/kubelet/kubelet_node_status.go.
import { sleep } from "../base/async.ts";
import { MINUTE, SECOND, timestamp } from "../base/clock.ts";
import type { KubeObject } from "../model/objects.ts";
import { hasReason } from "../model/status.ts";
import type { Condition } from "../model/types/core.ts";
import { requestJson } from "../outbound/request.ts";
import { post, type ServerTask, warn } from "./task.ts";

interface Node extends KubeObject {
  status?: { conditions?: (Condition & { lastHeartbeatTime?: string })[] };
}

const LEASES_PATH = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
const LEASE_SECONDS = 40;
const INTERVAL_MS = 10 * SECOND;
const STATUS_INTERVAL_MS = 5 * MINUTE;
/** The controller sets all four to Unknown after a silence. Nothing runs here, so there is no pressure to report. */
const HEALTHY = new Map([
  ["Ready", "True"],
  ["MemoryPressure", "False"],
  ["DiskPressure", "False"],
  ["PIDPressure", "False"],
]);

/** A failure is not backed off from, since a pause of 30 seconds would outlast the controller's patience. */
export async function sendHeartbeats(nodeName: string, task: ServerTask): Promise<void> {
  const { endpoint, clock, log, signal } = task;
  for (let isFailing = false; !signal.aborted; await sleep(clock, INTERVAL_MS, signal)) {
    try {
      const node = (await requestJson(endpoint, { method: "GET", path: `/api/v1/nodes/${nodeName}` })) as Node;
      const results = await Promise.allSettled([renewLease(node, task), reportConditions(node, task)]);
      for (const result of results) if (result.status === "rejected") throw result.reason;
      isFailing = false;
    } catch (thrown) {
      if (!isFailing && !signal.aborted) warn(log, "the heartbeat failed, and is tried again every 10 seconds", thrown);
      isFailing = true;
    }
  }
}

/** The Node owns its Lease, which therefore goes with it. */
async function renewLease({ metadata: { name, uid } }: Node, { endpoint, clock }: ServerTask): Promise<void> {
  const path = `${LEASES_PATH}/${name}`;
  const old = (await requestJson(endpoint, { method: "GET", path }).catch((thrown) => {
    if (!hasReason(thrown, "NotFound")) throw thrown;
  })) as KubeObject | undefined;
  const microTime = new Date(clock.now()).toISOString().replace("Z", "000Z");
  const body = {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { ...old?.metadata, name, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }] },
    spec: {
      holderIdentity: name,
      leaseDurationSeconds: LEASE_SECONDS,
      renewTime: microTime,
    },
  };
  await (old ? requestJson(endpoint, { method: "PUT", path, body }) : post(endpoint, LEASES_PATH, body));
}

/** Writes only if a condition is wrong or five minutes old. Other reporters' conditions stay. */
async function reportConditions(node: Node, { endpoint, clock }: ServerTask): Promise<void> {
  const stored = node.status?.conditions ?? [];
  const isFresh = ({ type = "", status, lastHeartbeatTime = "" }: (typeof stored)[number]): boolean =>
    HEALTHY.get(type) === status && Math.abs(clock.now() - Date.parse(lastHeartbeatTime)) < STATUS_INTERVAL_MS;
  if (stored.filter(isFresh).length === HEALTHY.size) return;
  const now = timestamp(clock.now());
  const own = [...HEALTHY].map(([type, status]) => ({
    type,
    status,
    reason: "AgentRunning",
    message: "kubevouch agent keeps the pods' files, and runs no container",
    lastHeartbeatTime: now,
    lastTransitionTime: stored.find((old) => old.type === type && old.status === status)?.lastTransitionTime ?? now,
  }));
  const conditions = [...stored.filter(({ type = "" }) => !HEALTHY.has(type)), ...own];
  const body = { ...node, status: { ...node.status, conditions } };
  await requestJson(endpoint, { method: "PUT", path: `/api/v1/nodes/${node.metadata.name}/status`, body });
}
