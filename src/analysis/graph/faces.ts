// What the boxes say.

import type { ObjectName } from "../../authz/evidence.ts";
import type { Gain } from "../reach/steps.ts";
import { figure } from "../shared/figures.ts";
import type { Subject } from "../shared/subjects.ts";
import type { Face, Family } from "./graph.ts";

const WORKLOADS = ["Pod", "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController", "CronJob"];
const FAMILIES = new Map<string, Family>([
  ["Node", "node"],
  ["ServiceAccount", "account"],
  ["User", "user"],
  ["Group", "group"],
  ["Role", "role"],
  ["ClusterRole", "role"],
  ["Secret", "secret"],
  ...[...WORKLOADS, "Job"].map((kind) => [kind, "workload"] as const),
]);
const ALL_SECRETS = "Secrets";
const RIGHTS = "Rights";

export const CLUSTER_ADMIN: Face = {
  family: "goal",
  kind: "Every right",
  name: "cluster-admin",
  namespace: "",
  place: "",
};

export function objectFace(object: ObjectName): Face {
  return { ...plainFace(object), object };
}

export function holderFace(holder: Subject): Face {
  return { ...plainFace({ namespace: "", ...holder }), holder };
}

export function gainFace(gain: Gain): Face {
  if (gain.kind === "identity") return holderFace(gain.holder);
  const { namespace } = gain;
  const place = `in ${namespace || "every namespace"}`;
  if (gain.kind === "rights") {
    if (!gain.role && !namespace) return CLUSTER_ADMIN;
    const name = gain.role ? `those of ${gain.role.name}` : "every right";
    return { family: "role", kind: RIGHTS, name, namespace, place, object: gain.role };
  }
  if (gain.name === undefined) return { family: "secret", kind: ALL_SECRETS, name: "every Secret", namespace, place };
  const secret = { kind: "Secret", namespace, name: gain.name };
  return namespace ? objectFace(secret) : { ...plainFace(secret), place };
}

/** Such as `48 Secrets` `in shop`, for two or more faces of one kind. */
export function groupFace(members: readonly Face[]): Face {
  const [{ family, kind, namespace, place }] = members as [Face];
  const namespaces = new Set(members.map((member) => member.namespace)).size;
  const noun = kind === RIGHTS ? "sets of rights" : `${kind}s`;
  const name = kind === ALL_SECRETS ? "every Secret" : `${figure(members.length)} ${noun}`;
  if (namespaces === 1) return { family, kind: "", name, namespace, place };
  return { family, kind: "", name, namespace: "", place: `in ${figure(namespaces)} namespaces` };
}

/** Such as `ServiceAccount web in shop`. */
export function faceText({ kind, name, place }: Face): string {
  return [kind, name, place].filter(Boolean).join(" ");
}

function plainFace({ kind, namespace, name }: ObjectName): Face {
  return { family: FAMILIES.get(kind) ?? "object", kind, name, namespace, place: namespace && `in ${namespace}` };
}
