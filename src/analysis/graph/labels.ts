// The labels of a graph's boxes.

import type { ObjectName } from "../../authz/evidence.ts";
import { distinct } from "../../base/collections.ts";
import { formatCount } from "../../base/phrases.ts";
import type { Gain } from "../reach/steps.ts";
import type { Subject } from "../shared/subjects.ts";
import type { BoxLabel, Family } from "./graph.ts";

const WORKLOADS = [
  "Pod",
  "Deployment",
  "DaemonSet",
  "StatefulSet",
  "ReplicaSet",
  "ReplicationController",
  "CronJob",
  "Job",
];
const FAMILIES = new Map<string, Family>([
  ["Node", "node"],
  ["ServiceAccount", "account"],
  ["User", "user"],
  ["Group", "group"],
  ["Role", "role"],
  ["ClusterRole", "role"],
  ["Secret", "secret"],
  ...WORKLOADS.map((kind) => [kind, "workload"] as const),
]);
const ALL_SECRETS = "Secrets";
const RIGHTS = "Rights";
const ROOT = "Root on node";
const PLURALS = new Map([
  [RIGHTS, "sets of rights"],
  [ROOT, "nodes as root"],
]);

export const CLUSTER_ADMIN: BoxLabel = {
  family: "goal",
  kind: "Every right",
  name: "cluster-admin",
  namespace: "",
  place: "",
};

export function objectLabel(object: ObjectName): BoxLabel {
  return { ...plainLabel(object), object };
}

export function subjectLabel(subject: Subject): BoxLabel {
  return { ...plainLabel({ namespace: "", ...subject }), subject };
}

export function gainLabel(gain: Gain): BoxLabel {
  if (gain.kind === "identity") {
    const label = subjectLabel(gain.holder);
    return gain.constrained ? { ...label, place: `${label.place} for some requests`.trim() } : label;
  }
  if (gain.kind === "node") {
    const node = { kind: "Node", namespace: "", name: gain.name };
    return { ...(gain.name ? objectLabel(node) : plainLabel({ ...node, name: "(unnamed)" })), kind: ROOT };
  }
  const { namespace } = gain;
  const place = `in ${namespace || "every namespace"}`;
  if (gain.kind === "rights") {
    if (!gain.role && !namespace) return CLUSTER_ADMIN;
    const name = gain.role ? `those of ${gain.role.name}` : "every right";
    return { family: "role", kind: RIGHTS, name, namespace, place, object: gain.role };
  }
  if (gain.name === undefined) return { family: "secret", kind: ALL_SECRETS, name: "every Secret", namespace, place };
  const secret = { kind: "Secret", namespace, name: gain.name };
  return namespace ? objectLabel(secret) : { ...plainLabel(secret), place };
}

/** Such as `48 Secrets` `in shop`, for labels of one kind. What has a box on each way to it counts once. */
export function groupLabel(labels: readonly BoxLabel[]): BoxLabel {
  const members = distinct(labels, labelText);
  const [{ family, kind, namespace, place, name: firstName }] = members as [BoxLabel];
  if (members.length === 1) return { family, kind: "", name: `${kind} ${firstName}`, namespace, place };
  const namespaces = new Set(members.map((member) => member.namespace)).size;
  const noun = PLURALS.get(kind) ?? `${kind}s`;
  const name = kind === ALL_SECRETS ? "every Secret" : `${formatCount(members.length)} ${noun}`;
  if (namespaces === 1) return { family, kind: "", name, namespace, place };
  return { family, kind: "", name, namespace: "", place: `in ${formatCount(namespaces)} namespaces` };
}

/** Such as `ServiceAccount web in shop`. */
export function labelText({ kind, name, place }: BoxLabel): string {
  return [kind, name, place].filter(Boolean).join(" ");
}

function plainLabel({ kind, namespace, name }: ObjectName): BoxLabel {
  return { family: FAMILIES.get(kind) ?? "object", kind, name, namespace, place: namespace && `in ${namespace}` };
}
