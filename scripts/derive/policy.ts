// The roles and bindings that kube-apiserver writes at start.

import type { PolicyObject } from "../../src/model/default-policy.ts";
import type { KubeObject } from "../../src/model/objects.ts";
import type { Get } from "./discovery.ts";

const RBAC = "rbac.authorization.k8s.io";
const KINDS = ["ClusterRole", "Role", "ClusterRoleBinding", "RoleBinding"];

export async function derivePolicy(get: Get): Promise<PolicyObject[]> {
  return (await Promise.all(KINDS.map((kind) => objectsOf(get, kind)))).flat();
}

async function objectsOf(get: Get, kind: string): Promise<PolicyObject[]> {
  const plural = `${kind.toLowerCase()}s`;
  const { items } = await get<{ items: KubeObject[] }>(`/apis/${RBAC}/v1/${plural}`);
  return items.map(({ metadata: { name, namespace, labels, annotations }, ...content }) => ({
    resource: `${plural}.${RBAC}`,
    object: { kind, apiVersion: `${RBAC}/v1`, metadata: { name, namespace, labels, annotations }, ...content },
  }));
}
