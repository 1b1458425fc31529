// What the server fills in, and the kinds that are served in two forms.
import { namespace, node, object } from "../lib/objects.mjs";
import { collectionOf, KINDS, pathOf, smallest } from "./support/kinds.mjs";

const UNDEFAULTED = /^(ValidatingAdmissionPolicy|PriorityLevelConfiguration)$/;
/** Allocated, a time, or added by an admission plug-in. */
const VARYING =
  /^(clusterIPs?|ipFamil.*|nodePort|last\w*Time|managedFields|creationTimestamp|resourceVersion|uid|finalizers|tolerations|priority|preemptionPolicy)$/;
const content = (body) =>
  JSON.parse(
    JSON.stringify(body, (key, value) => (VARYING.test(key) ? undefined : value)).replaceAll(body.metadata.uid, "UID"),
  );

const app = (rest) => ({ containers: [{ name: "app", image: "app", ...rest }] });
const fieldRef = { fieldPath: "metadata.name" };
const sources = [
  {},
  { secret: { secretName: "s" } },
  { configMap: { name: "c" } },
  { hostPath: { path: "/a" } },
  { downwardAPI: { items: [{ path: "n", fieldRef }] } },
  {
    projected: {
      sources: [{ serviceAccountToken: { path: "t" } }, { downwardAPI: { items: [{ path: "n", fieldRef }] } }],
    },
  },
  { ephemeral: { volumeClaimTemplate: { spec: smallest("PersistentVolumeClaim").spec } } },
  { rbd: { monitors: ["m"], image: "i" } },
  { iscsi: { targetPortal: "p", iqn: "iqn.2001-04.com.example:disk", lun: 0 } },
  { azureDisk: { diskName: "d", diskURI: "https://example.com/d.vhd" } },
];
const images = [
  "a:latest",
  "a:1",
  "example.com:5000/a",
  `a@sha256:${"0".repeat(64)}`,
  `a:latest@sha256:${"0".repeat(64)}`,
];
const full = {
  serviceAccount: "default",
  hostNetwork: true,
  volumes: sources.map((source, index) => ({ name: `v${index}`, ...source })),
  initContainers: images.map((image, index) => ({ name: `c${index}`, image })),
  ...app({
    ports: [{ containerPort: 80 }],
    env: [{ name: "A", valueFrom: { fieldRef } }],
    resources: { limits: { cpu: "1", memory: "1Gi" }, requests: { cpu: "500m" } },
    livenessProbe: { httpGet: { port: 80 } },
    readinessProbe: { grpc: { port: 80 }, periodSeconds: 3 },
    lifecycle: { preStop: { httpGet: { port: 80 } } },
  }),
};
const resource = (name, averageUtilization) => ({
  type: "Resource",
  resource: { name, target: { type: "Utilization", averageUtilization } },
});
const average = { type: "AverageValue", averageValue: "2" };
const scaling = {
  behavior: { scaleDown: { stabilizationWindowSeconds: 60 } },
  metrics: [
    resource("memory", 70),
    { type: "Pods", pods: { metric: { name: "m", selector: { matchLabels: { A: "b" } } }, target: average } },
    { type: "External", external: { metric: { name: "m" }, target: average } },
    {
      type: "Object",
      object: {
        describedObject: { apiVersion: "v1", kind: "Service", name: "s" },
        metric: { name: "m" },
        target: { type: "Value", value: "1" },
      },
    },
    { type: "ContainerResource", containerResource: { name: "cpu", container: "app", target: average } },
    resource("cpu", 50),
  ],
};
const SPECS = {
  Pod: {
    full,
    guaranteed: app({ resources: { limits: { cpu: "1", memory: "1Gi" }, requests: { memory: "1073741824" } } }),
    "a limit of cpu alone": app({ resources: { limits: { cpu: "1" } } }),
    "negative grace": { terminationGracePeriodSeconds: -3 },
  },
  Deployment: {
    "full template": { template: { spec: full } },
    recreate: { strategy: { type: "Recreate" }, replicas: 0, revisionHistoryLimit: 0 },
    surge: { strategy: { rollingUpdate: { maxSurge: 2 } } },
  },
  DaemonSet: { "on delete": { updateStrategy: { type: "OnDelete" } } },
  StatefulSet: {
    "named strategy": { updateStrategy: { type: "RollingUpdate" } },
    claims: {
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: smallest("PersistentVolumeClaim").spec }],
      template: { spec: app({ volumeMounts: [{ name: "data", mountPath: "/data" }] }) },
    },
  },
  Job: {
    parallel: { parallelism: 2 },
    indexed: { completionMode: "Indexed", completions: 3, backoffLimitPerIndex: 1 },
    "failure policy": {
      podFailurePolicy: { rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget" }] }] },
    },
    "own selector": {
      manualSelector: true,
      selector: { matchLabels: { a: "b" } },
      template: { metadata: { labels: { a: "b" } } },
    },
  },
  Service: {
    balancer: { type: "LoadBalancer", sessionAffinity: "ClientIP", ports: [{ port: 80, targetPort: "http" }] },
    "external name": { type: "ExternalName", externalName: "example.com" },
    "external address": { externalIPs: ["192.0.2.1"] },
  },
  NetworkPolicy: { egress: { egress: [{ ports: [{ port: 53 }] }] } },
  LimitRange: {
    limits: {
      limits: [
        { type: "Container", max: { cpu: "2" }, min: { memory: "1Mi" } },
        { type: "Pod", max: { cpu: "2" } },
      ],
    },
  },
  PersistentVolumeClaim: { clone: { dataSource: { kind: "PersistentVolumeClaim", name: "c" } } },
  Node: { range: { podCIDR: "10.1.0.0/24" }, ranges: { podCIDRs: ["10.1.0.0/24", "fd00::/64"] } },
  HorizontalPodAutoscaler: { scaling },
};

export default async function (t) {
  const { admin } = t;
  await t.create(namespace("shop"), node("node-a"));
  const tried = (item) => admin.post(`${collectionOf(item)}?dryRun=All`, item);
  for (const kind of KINDS.filter((each) => !UNDEFAULTED.test(each)))
    await t.see(kind, tried(smallest(kind, "x")), content);
  for (const [kind, specs] of Object.entries(SPECS))
    for (const [label, spec] of Object.entries(specs))
      await t.see(`${kind}: ${label}`, tried(smallest(kind, "x", { spec })), content);
  await t.see(
    "a gated pod",
    tried(smallest("Pod", "x", { spec: { schedulingGates: [{ name: "wait" }] } })),
    ({ status }) => status.conditions.map(({ type, status, reason }) => [type, status, reason]),
  );
  await t.see(
    "an account keeps only the names of its secrets",
    tried(smallest("ServiceAccount", "x", { secrets: [{ name: "s", namespace: "other" }] })),
    content,
  );

  const scaler = smallest("HorizontalPodAutoscaler", "h", { spec: scaling });
  const asV1 = pathOf(scaler).replace("/v2/", "/v1/");
  const parsed = ({ metadata, spec, status }) => ({
    spec,
    status,
    annotations: Object.keys(metadata.annotations ?? {}).sort(),
    metrics: JSON.parse(metadata.annotations?.["autoscaling.alpha.kubernetes.io/metrics"] ?? "null"),
  });
  await t.must(admin.post(collectionOf(scaler), scaler));
  const status = {
    currentMetrics: [
      { type: "Resource", resource: { name: "cpu", current: { averageUtilization: 20, averageValue: "1" } } },
    ],
    conditions: [{ type: "AbleToScale", status: "True", lastTransitionTime: "2030-01-01T00:00:00Z" }],
  };
  await t.must(admin.patch(`${pathOf(scaler)}/status`, { status }));
  const { body: read } = await t.see("an autoscaler as v1", admin.get(asV1), parsed);
  await t.must(admin.put(asV1, { ...read, spec: { ...read.spec, maxReplicas: 9 } }));
  await t.see("the autoscaler after a write as v1", admin.get(pathOf(scaler)), content);
  await t.see(
    "a new v1 autoscaler",
    tried(smallest("HorizontalPodAutoscaler", "x", { apiVersion: "autoscaling/v1" })),
    parsed,
  );

  const event = object("events.k8s.io/v1", "Event", "e", "shop", {
    eventTime: "2030-01-01T00:00:00.000000Z",
    regarding: { kind: "Pod", namespace: "shop", name: "web" },
    reportingController: "example.com/c",
    reportingInstance: "c-1",
    action: "Pull",
    reason: "Pulled",
    note: "done",
    type: "Normal",
  });
  await t.see("a newer Event", admin.post(collectionOf(event), event), content);
  await t.see("that Event in the core group", admin.get("/api/v1/namespaces/shop/events/e"), content);
  await t.see(
    "a newer Event without an action",
    tried({ ...event, metadata: { name: "x", namespace: "shop" }, action: "" }),
  );
  await t.see("a newer Event's note is fixed", admin.patch(pathOf(event), { note: "other" }));
  await t.must(
    admin.post("/api/v1/namespaces/shop/events", smallest("Event", "old", { count: 2, source: { host: "h" } })),
  );
  await t.see("a core Event in the newer group", admin.get(`${collectionOf(event)}/old`), content);
  for (const selector of ["regarding.name=web", "reportingController=example.com/c", "involvedObject.name=web"])
    await t.see(
      `newer Events by ${selector}`,
      admin.get(`${collectionOf(event)}?fieldSelector=${selector}`),
      ({ items }) => items.map(({ metadata }) => metadata.name),
    );
}
