// The roles, bindings, ServiceAccounts and Deployments that the Operator Lifecycle Manager makes for a
// ClusterServiceVersion.
import type { JsonObject } from "../../base/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import { RBAC_GROUP } from "../../model/types/rbac.ts";
import { fieldAt, mapAt, mapsAt, textAt, textsAt } from "./fields.ts";

/** What the Operator SDK writes for a namespace that is chosen at installation. */
export const PLACEHOLDER = "placeholder";

const RBAC_VERSION = `${RBAC_GROUP}/v1`;
const READ_VERBS = ["get", "list", "watch"];
/** What the default roles gain on each API that an operator owns. */
const AGGREGATED_VERBS = { admin: ["*"], edit: ["create", "update", "patch", "delete"], view: READ_VERBS };

/** Undefined if neither the object nor the user names one. */
export function installNamespace(csv: KubeObject, defaultNamespace: string | undefined): string | undefined {
  const written = textAt(csv, "metadata.namespace");
  if (written && written !== PLACEHOLDER) return written;
  return defaultNamespace ?? (csv.metadata.annotations?.["operatorframework.io/suggested-namespace"] || undefined);
}

/** `groups` are the OperatorGroups of the namespace. OLM adds a hash to the names of its roles, and these have none. */
export function installedObjects(csv: KubeObject, namespace: string, groups: readonly KubeObject[]): KubeObject[] {
  // OLM puts a copy in each namespace that an operator watches, and installs nothing for a copy.
  if (csv.metadata.labels?.["olm.copiedFrom"] && textAt(csv, "status.reason") === "Copied") return [];
  const strategy = mapAt(csv, "spec.install.spec");
  const targets = targetNamespaces(csv, groups);
  const grantsOf = (field: string, scope: string | undefined, extraRules: JsonObject[] = []) =>
    mapsAt(strategy, field).flatMap((permission, index) => {
      const name = `${csv.metadata.name}:${namespace}:${field}:${index}`;
      const rules = Array.isArray(permission.rules) ? [...permission.rules, ...extraRules] : permission.rules;
      const kind = scope ? "Role" : "ClusterRole";
      const subject = serviceAccount(namespace, permission.serviceAccountName);
      return [rbacObject(kind, scope, name, { rules }), binding(scope, name, { kind, name }, subject)];
    });
  const accounts = [...mapsAt(strategy, "permissions"), ...mapsAt(strategy, "clusterPermissions")]
    .flatMap((permission) => textAt(permission, "serviceAccountName") ?? [])
    .map((name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } }));
  return [
    ...accounts,
    ...grantsOf("clusterPermissions", undefined),
    ...(targets === "all"
      ? grantsOf("permissions", undefined, [{ apiGroups: [""], resources: ["namespaces"], verbs: READ_VERBS }])
      : [...new Set([namespace, ...targets])].flatMap((target) => grantsOf("permissions", target))),
    ...mapsAt(strategy, "deployments").map(({ name, label, spec }) => {
      return { apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace, name, labels: label }, spec };
    }),
    ...aggregatedRoles(csv),
    ...apiServiceBindings(csv, namespace),
  ] as KubeObject[];
}

/** Where `permissions` hold, besides the operator's own namespace. In doubt it is the widest that OLM would allow. */
function targetNamespaces(csv: KubeObject, groups: readonly KubeObject[]): string[] | "all" {
  const lists = groups.map((group) => textsAt(group, "spec.targetNamespaces"));
  if (lists.length > 0) return lists.some((list) => list.length === 0 || list.includes("")) ? "all" : lists.flat();
  const modes = mapsAt(csv, "spec.installModes");
  return modes.some(({ type, supported }) => type === "AllNamespaces" && supported) ? "all" : [];
}

function aggregatedRoles(csv: KubeObject): KubeObject[] {
  const crds = mapsAt(csv, "spec.customresourcedefinitions.owned").map(({ name, version }) => {
    const [plural, ...group] = String(name).split(".");
    return { name: plural, group: group.join("."), version };
  });
  return [...crds, ...mapsAt(csv, "spec.apiservicedefinitions.owned")].flatMap(({ name, group, version }) =>
    Object.entries(AGGREGATED_VERBS).map(([role, verbs]) => ({
      apiVersion: RBAC_VERSION,
      kind: "ClusterRole",
      metadata: {
        name: `${name}.${group}-${version}-${role}`,
        labels: { [`${RBAC_GROUP}/aggregate-to-${role}`]: "true" },
      },
      rules: [{ apiGroups: [group], resources: [name], verbs }],
    })),
  );
}

/** An operator that serves an API may have its callers authenticated and authorized. */
function apiServiceBindings(csv: KubeObject, namespace: string): KubeObject[] {
  const serving = new Set(mapsAt(csv, "spec.apiservicedefinitions.owned").map((api) => api.deploymentName));
  return mapsAt(csv, "spec.install.spec.deployments")
    .filter(({ name }) => serving.has(name))
    .flatMap((deployment) => {
      const subject = serviceAccount(namespace, fieldAt(deployment, "spec.template.spec.serviceAccountName"));
      const name = `${deployment.name}-service:${namespace}`;
      const reader = { kind: "Role", name: "extension-apiserver-authentication-reader" };
      return [
        binding(undefined, `${name}:auth-delegator`, { kind: "ClusterRole", name: "system:auth-delegator" }, subject),
        binding("kube-system", `${name}:auth-reader`, reader, subject),
      ];
    });
}

function serviceAccount(namespace: string, name: unknown): JsonObject {
  return { kind: "ServiceAccount", namespace, name: name || "default" };
}

function binding(namespace: string | undefined, name: string, role: JsonObject, subject: JsonObject): KubeObject {
  const fields = { roleRef: { apiGroup: RBAC_GROUP, ...role }, subjects: [subject] };
  return rbacObject(namespace ? "RoleBinding" : "ClusterRoleBinding", namespace, name, fields);
}

function rbacObject(kind: string, namespace: string | undefined, name: string, fields: JsonObject): KubeObject {
  return { apiVersion: RBAC_VERSION, kind, metadata: { name, ...(namespace && { namespace }) }, ...fields };
}
