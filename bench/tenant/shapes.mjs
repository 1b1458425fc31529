// Valid objects that are large in different ways. A shape takes a name and the number of its parts.
import { range } from "../lists.mjs";

export const GROUP = "example.com";
const RBAC = "rbac.authorization.k8s.io";

const kind =
  (apiVersion, kind) =>
  (name, { metadata, ...content } = {}) => ({ apiVersion, kind, metadata: { name, ...metadata }, ...content });
export const configMap = kind("v1", "ConfigMap");
export const secret = kind("v1", "Secret");
export const serviceAccount = kind("v1", "ServiceAccount");
export const widget = kind(`${GROUP}/v1`, "Widget");
export const inOtherVersion = (object) => ({ ...object, apiVersion: `${GROUP}/v2` });
export const role = (name, rules) => kind(`${RBAC}/v1`, "Role")(name, { rules });
export const binding = (name, subjects, to = "view", toKind = "ClusterRole") =>
  kind(`${RBAC}/v1`, "RoleBinding")(name, { subjects, roleRef: { apiGroup: RBAC, kind: toKind, name: to } });

const APP = { name: "app", image: "app" };
const pod = (name, spec) => kind("v1", "Pod")(name, { spec: { containers: [APP], nodeName: "node-a", ...spec } });
function deployment(name, containers) {
  const template = { metadata: { labels: { app: name } }, spec: { containers } };
  return kind("apps/v1", "Deployment")(name, { spec: { selector: { matchLabels: { app: name } }, template } });
}

export const keys = (count, prefix = "k") => Object.fromEntries(range(count, (i) => [`${prefix}${i}`, ""]));
export const user = (name) => ({ kind: "User", name });
export const owner = (name, uid) => ({ apiVersion: "v1", kind: "ConfigMap", name, uid });
export const readPods = (more) => ({ apiGroups: [""], resources: ["pods"], verbs: ["get"], ...more });
export const ownedBy = (object, { metadata: { name, uid } }) => ({
  ...object,
  metadata: { ...object.metadata, ownerReferences: [owner(name, uid)] },
});
const named = (count, prefix, more) => range(count, (i) => ({ name: `${prefix}${i}`, ...more }));
const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });

export const SHAPES = {
  text: (name, count) => configMap(name, { data: { a: "x".repeat(count) } }),
  lines: (name, count) => configMap(name, { data: { a: 'é"<\n'.repeat(count) } }),
  keys: (name, count) => configMap(name, { data: keys(count) }),
  secretKeys: (name, count) => secret(name, { stringData: keys(count) }),
  labels: (name, count) => configMap(name, { metadata: { labels: keys(count) } }),
  annotations: (name, count) => configMap(name, { metadata: { annotations: keys(count) } }),
  finalizers: (name, count) => configMap(name, { metadata: { finalizers: range(count, (i) => `a.io/f${i}`) } }),
  owners: (name, count) =>
    configMap(name, { metadata: { ownerReferences: range(count, (i) => owner(`o${i}`, `${name}-${i}`)) } }),
  accountSecrets: (name, count) => serviceAccount(name, { secrets: named(count, "s") }),
  pullSecrets: (name, count) => pod(name, { imagePullSecrets: named(count, `${name}-`) }),
  podContainers: (name, count) => pod(name, { containers: named(count, "c", { image: "app" }) }),
  podArguments: (name, count) => pod(name, { containers: [{ ...APP, args: range(count, () => "a") }] }),
  deploymentContainers: (name, count) => deployment(name, named(count, "c", { image: "app" })),
  deploymentVariables: (name, count) => deployment(name, [{ ...APP, env: named(count, "V") }]),
  rules: (name, count) =>
    role(
      name,
      range(count, (i) => readPods({ resourceNames: [`p${i}`] })),
    ),
  resourceNames: (name, count) => role(name, [readPods({ resourceNames: range(count, (i) => `p${i}`) })]),
  subjects: (name, count) =>
    binding(
      name,
      range(count, (i) => user(`${name}-${i}`)),
    ),
  widgetSettings: (name, count) => widget(name, { spec: { settings: keys(count) } }),
  widgetTags: (name, count) => widget(name, { spec: { tags: range(count, (i) => `t${i}`) } }),
  widgetPorts: (name, count) => widget(name, { spec: { ports: named(count, "p") } }),
  widgetEmpties: (name, count) => widget(name, { spec: { free: { items: range(count, () => ({})) } } }),
  widgetNumbers: (name, count) => widget(name, { spec: { free: { items: range(count, (i) => (i % 10) + 0.5) } } }),
  widgetNesting: (name, count) =>
    widget(name, { spec: { free: Object.fromEntries(range(count, (i) => [`k${i}`, nested(30)])) } }),
};

/** Just under the limits, past which an object would merely be refused. */
const MAX_PARTS = {
  text: 1_000_000,
  lines: 200_000,
  labels: 1990,
  annotations: 25_000,
  finalizers: 990,
  owners: 990,
  accountSecrets: 9990,
  pullSecrets: 4990,
  rules: 9990,
  resourceNames: 99_000,
  subjects: 9990,
  widgetPorts: 49_000,
};

function kilobytesOfOnePart(shape) {
  const length = (count) => JSON.stringify(SHAPES[shape]("o0", count)).length;
  return (length(1200) - length(1100)) / 100 / 1000;
}

export const maxKilobytes = (shape) => Math.ceil((MAX_PARTS[shape] ?? Infinity) * kilobytesOfOnePart(shape));

/** About how many parts of the named shape make this much JSON. */
export const partsIn = (shape, kilobytes) =>
  Math.min(Math.ceil(kilobytes / kilobytesOfOnePart(shape)), MAX_PARTS[shape] ?? Infinity);
