// The Table columns of nodes, namespaces, configuration and events.
// Upstream: k8s.io/kubernetes/pkg/printers/internalversion/printers.go.
import type { KubeObject } from "../../../../model/objects.ts";
import {
  AGE,
  at,
  type Cell,
  type Column,
  CREATED_AT,
  column,
  count,
  findCondition,
  isConditionTrue,
  list,
  NAME,
  NONE,
  sizeAt,
  type Tables,
  text,
  wide,
} from "../cells.ts";
import { since } from "../duration.ts";

const ROLE_PREFIX = "node-role.kubernetes.io/";
const UNKNOWN = "<unknown>";
/** An event has other names for its fields in each of its two groups. */
const EVENT_FIELDS = {
  core: {
    about: "involvedObject",
    message: "message",
    source: "source",
    count: "count",
    first: "firstTimestamp",
    last: "lastTimestamp",
    reporter: "reportingComponent",
  },
  events: {
    about: "regarding",
    message: "note",
    source: "deprecatedSource",
    count: "deprecatedCount",
    first: "deprecatedFirstTimestamp",
    last: "deprecatedLastTimestamp",
    reporter: "reportingController",
  },
};

export const CLUSTER_TABLES: Tables = {
  namespaces: [NAME, column("Status", "status.phase"), AGE],
  configmaps: [NAME, column("Data", sizeAt("data", "binaryData")), AGE],
  limitranges: [NAME, CREATED_AT],
  resourcequotas: [NAME, column("Request", quota(false)), column("Limit", quota(true)), AGE],
  nodes: [
    NAME,
    column("Status", nodeStatus),
    column("Roles", nodeRoles),
    AGE,
    column("Version", "status.nodeInfo.kubeletVersion"),
    ...wide(
      column("Internal-IP", nodeAddress("InternalIP")),
      column("External-IP", nodeAddress("ExternalIP")),
      column("OS-Image", "status.nodeInfo.osImage", UNKNOWN),
      column("Kernel-Version", "status.nodeInfo.kernelVersion", UNKNOWN),
      column("Container-Runtime", "status.nodeInfo.containerRuntimeVersion", UNKNOWN),
    ),
  ],
  events: eventColumns(EVENT_FIELDS.core),
  "events.events.k8s.io": eventColumns(EVENT_FIELDS.events),
  "leases.coordination.k8s.io": [NAME, column("Holder", "spec.holderIdentity"), AGE],
  "customresourcedefinitions.apiextensions.k8s.io": [NAME, CREATED_AT],
  "apiservices.apiregistration.k8s.io": [NAME, column("Service", backend), column("Available", availability), AGE],
};

function nodeStatus(node: KubeObject): string {
  const readiness = isConditionTrue(node, "Ready") ? "Ready" : "NotReady";
  return (
    (findCondition(node, "Ready") ? readiness : "Unknown") +
    (at(node, "spec.unschedulable") ? ",SchedulingDisabled" : "")
  );
}

function nodeRoles({ metadata: { labels = {} } }: KubeObject): string {
  const prefixed = Object.keys(labels).filter((key) => key.startsWith(ROLE_PREFIX));
  const roles = [...prefixed.map((key) => key.slice(ROLE_PREFIX.length)), labels["kubernetes.io/role"]];
  return [...new Set(roles.filter(Boolean))].sort().join(",") || NONE;
}

function nodeAddress(type: string): Cell {
  return (node) =>
    text(
      list(node, "status.addresses").find((each) => at(each, "type") === type),
      "address",
    ) || NONE;
}

function quota(ofLimits: boolean): Cell {
  return (object) => {
    const used = new Map(Object.entries(at(object, "status.used") ?? {}));
    const hard = new Map(Object.entries(at(object, "status.hard") ?? {}));
    const names = [...hard.keys()].filter((name) => name.startsWith("limits.") === ofLimits).sort();
    return names.map((name) => `${name}: ${used.get(name) ?? 0}/${hard.get(name)}`).join(", ");
  };
}

function eventColumns(fields: typeof EVENT_FIELDS.core): Column[] {
  const first = (event: KubeObject): string => text(event, fields.first) || text(event, "eventTime");
  const last = (event: KubeObject): string =>
    text(event, "series.lastObservedTime") || text(event, fields.last) || first(event);
  const about = (event: KubeObject): string[] => [
    text(event, `${fields.about}.kind`).toLowerCase(),
    text(event, `${fields.about}.name`),
  ];
  const source = (event: KubeObject): string => {
    const instance = text(event, `${fields.source}.host`) || text(event, "reportingInstance");
    return (text(event, `${fields.source}.component`) || text(event, fields.reporter)) + (instance && `, ${instance}`);
  };
  return [
    column("Last Seen", (event, now) => since(last(event), now)),
    column("Type", "type"),
    column("Reason", "reason"),
    column("Object", (event) => about(event).filter(Boolean).join("/")),
    ...wide(column("Subobject", `${fields.about}.fieldPath`), column("Source", source)),
    column("Message", (event) => text(event, fields.message).trim()),
    ...wide(
      column("First Seen", (event, now) => since(first(event), now)),
      column("Count", (event) => count(event, "series.count") || count(event, fields.count) || 1),
      NAME,
    ),
  ];
}

function backend(api: KubeObject): string {
  return at(api, "spec.service") ? `${text(api, "spec.service.namespace")}/${text(api, "spec.service.name")}` : "Local";
}

function availability(api: KubeObject): string {
  const available = findCondition(api, "Available");
  const [status, reason] = [text(available, "status") || "Unknown", text(available, "reason")];
  return status !== "True" && reason ? `${status} (${reason})` : status;
}
