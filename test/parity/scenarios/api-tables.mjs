// The columns and cells that kubectl get shows. Ages and descriptions are left out.
import { binding, configMap, namespace, node, object, pod, role } from "../lib/objects.mjs";

const TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";
const TIMED = ["Age", "Created At", "Last Seen", "First Seen"];
/** These show Name and Age in kubevouch, or are not stored. */
const PLAIN = ["componentstatuses", "flowschemas", "prioritylevelconfigurations", "ipaddresses"];
const THEN = "2020-01-02T03:04:05Z";
const labels = { tier: "web", app: "shop" };
const containers = [
  { name: "app", image: "app:1" },
  { name: "proxy", image: "proxy:2" },
];
const template = (restartPolicy) => ({ metadata: { labels }, spec: { containers, restartPolicy } });
const selector = {
  matchLabels: labels,
  matchExpressions: [
    { key: "old", operator: "DoesNotExist" },
    { key: "b", operator: "NotIn", values: ["z", "y"] },
  ],
};
const is = (type, status = "True", reason = undefined) => ({ type, status, reason });
const inShop = (apiVersion, kind, name, rest) => object(apiVersion, kind, name, "shop", rest);
const inCluster = (apiVersion, kind, name, rest) => object(apiVersion, kind, name, undefined, rest);

const running = (name, rest) => ({ name, ready: true, started: true, state: { running: {} }, ...rest });
const waiting = (name, reason, rest) => ({ name, state: { waiting: { reason } }, ...rest });
const ended = (name, exitCode, more, rest) => ({ name, state: { terminated: { exitCode, ...more } }, ...rest });
const done = (name, rest) => ended(name, 0, { reason: "Completed" }, rest);
const INIT = {
  initContainers: [
    { name: "setup", image: "a" },
    { name: "side", image: "b", restartPolicy: "Always" },
  ],
};
const main = (...containerStatuses) => ({ phase: "Running", containerStatuses });
const init = (...initContainerStatuses) => ({ initContainerStatuses });
const PODS = {
  pending: [{}],
  gated: [{ schedulingGates: [{ name: "wait" }] }, { conditions: [is("PodScheduled", "False", "SchedulingGated")] }],
  running: [
    { nodeName: "a", readinessGates: [{ conditionType: "x.io/a" }, { conditionType: "x.io/b" }] },
    { ...main(running("app"), running("proxy", { ready: false })), podIP: "10.1.0.1", conditions: [is("x.io/a")] },
  ],
  crashing: [
    {},
    main(
      running("app", { restartCount: 1 }),
      waiting("proxy", "CrashLoopBackOff", {
        restartCount: 3,
        lastState: { terminated: { exitCode: 1, finishedAt: THEN } },
      }),
    ),
  ],
  "two-reasons": [{}, main(ended("app", 137, { signal: 9 }), ended("proxy", 2))],
  "half-done": [{}, main(done("app"), running("proxy"))],
  "half-done-ready": [{}, { ...main(done("app"), running("proxy")), conditions: [is("Ready")] }],
  "half-failed": [{}, main(done("app"), ended("proxy", 1, { reason: "Error" }))],
  done: [{}, { ...main(done("app"), done("proxy")), phase: "Succeeded" }],
  evicted: [{}, { phase: "Failed", reason: "Evicted" }],
  "init-first": [INIT, init(running("setup", { restartCount: 2 }), waiting("side", "PodInitializing"))],
  "init-second": [INIT, init(done("setup"), waiting("side", "PodInitializing"))],
  "init-failed": [INIT, init(ended("setup", 3))],
  "init-pulling": [INIT, init(waiting("setup", "ErrImagePull"))],
  sidecar: [
    INIT,
    {
      ...init(done("setup", { restartCount: 5 }), running("side", { restartCount: 1 })),
      ...main(running("app"), running("proxy")),
    },
  ],
  "sidecar-down": [
    INIT,
    {
      ...init(done("setup"), waiting("side", "CrashLoopBackOff", { restartCount: 4 })),
      ...main(running("app"), running("proxy")),
      conditions: [is("Initialized")],
    },
  ],
};

const service = (name, spec, status) => inShop("v1", "Service", name, { spec, status });
const storage = { accessModes: ["ReadWriteMany", "ReadWriteOnce"], storageClassName: "fast" };
const scaler = { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 5 };
const backend = { service: { name: "web", port: { number: 80 } } };
const ADMISSION = "admissionregistration.k8s.io/v1";
const reader = role("shop", "reader", []);
const OBJECTS = [
  ...Object.entries(PODS).map(([name, [spec, status]]) => ({ ...pod("shop", name, { containers, ...spec }), status })),
  node("bare"),
  node("a", {
    metadata: { labels: { "node-role.kubernetes.io/worker": "", "kubernetes.io/role": "edge" } },
    spec: { unschedulable: true },
    status: {
      conditions: [is("Ready", "False")],
      addresses: [{ type: "InternalIP", address: "10.2.0.1" }],
      nodeInfo: { kubeletVersion: "v1.34.0", osImage: "Linux" },
    },
  }),
  configMap("shop", "both", { data: { a: "1" }, binaryData: { b: "AA==" } }),
  inShop("v1", "Event", "pulled", {
    involvedObject: { kind: "Pod", name: "running", namespace: "shop", fieldPath: "spec" },
    type: "Normal",
    reason: "Pulled",
    message: " done\n",
    source: { component: "kubelet", host: "a" },
    count: 3,
  }),
  inShop("v1", "ResourceQuota", "limits", {
    status: { hard: { "limits.cpu": "2", pods: "50", cpu: "1" }, used: { pods: "3" } },
  }),
  service("headless", {
    clusterIP: "None",
    selector: labels,
    ports: [
      { name: "a", port: 80 },
      { name: "b", port: 53, protocol: "UDP" },
    ],
  }),
  service("alias", { type: "ExternalName", externalName: "example.com" }),
  service(
    "balanced",
    { type: "LoadBalancer", clusterIP: "10.0.0.7", ports: [{ port: 443, nodePort: 30443 }] },
    { loadBalancer: { ingress: [{ hostname: "lb.example.com" }, { ip: "192.0.2.1" }] } },
  ),
  inShop("v1", "Endpoints", "many", {
    subsets: [
      {
        addresses: [{ ip: "10.1.0.1" }, { ip: "10.1.0.2" }],
        ports: [
          { name: "a", port: 80 },
          { name: "b", port: 81 },
        ],
      },
    ],
  }),
  inShop("v1", "Endpoints", "empty"),
  inShop("discovery.k8s.io/v1", "EndpointSlice", "web", {
    addressType: "IPv4",
    endpoints: [{ addresses: ["10.1.0.1"] }],
  }),
  inShop("networking.k8s.io/v1", "Ingress", "web", {
    spec: {
      defaultBackend: backend,
      tls: [{ secretName: "tls" }],
      rules: [{ host: "a.example.com" }, {}, { host: "b.example.com" }],
    },
  }),
  inShop("networking.k8s.io/v1", "NetworkPolicy", "all", { spec: { podSelector: {} } }),
  inShop("v1", "PersistentVolumeClaim", "loose", { spec: { ...storage, resources: { requests: { storage: "1Gi" } } } }),
  inShop("v1", "PersistentVolumeClaim", "bound", {
    spec: { ...storage, volumeName: "disk", resources: { requests: { storage: "1Gi" } } },
    status: { phase: "Bound", accessModes: storage.accessModes, capacity: { storage: "2Gi" } },
  }),
  inCluster("v1", "PersistentVolume", "disk", {
    spec: {
      ...storage,
      capacity: { storage: "2Gi" },
      hostPath: { path: "/d" },
      claimRef: { namespace: "shop", name: "bound" },
    },
  }),
  inCluster("storage.k8s.io/v1", "StorageClass", "fast", {
    metadata: { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    provisioner: "x.io/disk",
  }),
  inCluster("storage.k8s.io/v1", "CSIDriver", "x.io", { spec: { tokenRequests: [{ audience: "vault" }] } }),
  inShop("apps/v1", "Deployment", "web", {
    spec: { replicas: 3, selector, template: template() },
    status: { replicas: 3, readyReplicas: 2, updatedReplicas: 3, availableReplicas: 1 },
  }),
  ...["ReplicaSet", "StatefulSet", "DaemonSet"].map((kind) =>
    inShop("apps/v1", kind, "web", { spec: { selector, template: template() } }),
  ),
  inShop("batch/v1", "Job", "pool", {
    spec: { parallelism: 3, manualSelector: true, selector, template: template("Never") },
  }),
  inShop("batch/v1", "Job", "paused", {
    spec: { completions: 4, suspend: true, manualSelector: true, selector, template: template("Never") },
    status: { succeeded: 1, conditions: [is("Suspended")] },
  }),
  inShop("batch/v1", "CronJob", "nightly", {
    spec: { schedule: "0 3 * * *", jobTemplate: { spec: { template: template("Never") } } },
  }),
  inShop("policy/v1", "PodDisruptionBudget", "web", { spec: { minAvailable: 0, selector } }),
  inShop("autoscaling/v2", "HorizontalPodAutoscaler", "plain", { spec: scaler }),
  inShop("autoscaling/v2", "HorizontalPodAutoscaler", "mixed", {
    spec: {
      ...scaler,
      metrics: [
        { type: "Resource", resource: { name: "memory", target: { type: "Utilization", averageUtilization: 60 } } },
        {
          type: "External",
          external: { metric: { name: "queue" }, target: { type: "AverageValue", averageValue: "5" } },
        },
        { type: "Pods", pods: { metric: { name: "hits" }, target: { type: "AverageValue", averageValue: "1k" } } },
      ],
    },
  }),
  inShop("coordination.k8s.io/v1", "Lease", "leader", { spec: { holderIdentity: "a" } }),
  reader,
  binding("shop", "readers", reader, [
    { kind: "User", name: "alice" },
    { kind: "User", name: "bob" },
    { kind: "Group", name: "dev" },
    { kind: "ServiceAccount", name: "app", namespace: "shop" },
  ]),
  inCluster(ADMISSION, "ValidatingWebhookConfiguration", "none"),
  inCluster(ADMISSION, "ValidatingAdmissionPolicyBinding", "some", {
    spec: {
      policyName: "absent",
      validationActions: ["Audit"],
      paramRef: { name: "limits", parameterNotFoundAction: "Allow" },
    },
  }),
];

const untimed = ({ columnDefinitions, rows }) =>
  rows[0].cells.map((cell, index) => {
    if (TIMED.includes(columnDefinitions[index].name)) return "TIME";
    return typeof cell === "string" ? cell.replace(/\(\w+ ago\)/, "(TIME ago)") : cell;
  });

// The statuses are written here, and a quota's controller would replace its status.
export const prepare = async () => ({ controllerFlags: { controllers: "serviceaccount" } });

export default async function (t) {
  const { admin } = t;
  const tables = admin.with({ accept: TABLE });
  const { groups } = await t.must(admin.get("/apis"));
  const paths = new Map();
  for (const groupVersion of ["v1", ...groups.map((group) => group.preferredVersion.groupVersion)]) {
    const root = groupVersion === "v1" ? "/api/v1" : `/apis/${groupVersion}`;
    for (const { name, kind, verbs, namespaced } of (await t.must(admin.get(root))).resources) {
      if (!verbs.includes("list") || PLAIN.includes(name)) continue;
      paths.set(`${groupVersion} ${kind}`, `${root}${namespaced ? "/namespaces/shop" : ""}/${name}`);
      await t.see(`columns of ${groupVersion} ${name}`, tables.get(`${root}/${name}`), (body) =>
        body.columnDefinitions.map(({ name, type, format, priority }) => [name, type, format, priority].join()),
      );
    }
  }

  await t.create(namespace("shop"));
  for (const { status, ...sent } of OBJECTS) {
    const collection = paths.get(`${sent.apiVersion} ${sent.kind}`);
    const path = `${collection}/${sent.metadata.name}`;
    await t.must(admin.post(collection, sent));
    if (status) await t.must(admin.patch(`${path}/status`, { status }));
    await t.see(`${sent.kind} ${sent.metadata.name}`, tables.get(path), untimed);
  }
  const POD = "/api/v1/namespaces/shop/pods/running";
  await t.see("a status", tables.get(`${POD}/status`), untimed);
  await t.see("a pod that is being deleted", tables.delete(POD), untimed);
  await t.see(
    "a deletion that answers with a Status",
    tables.delete("/api/v1/namespaces/shop/configmaps/both"),
    (body) => body.kind,
  );
  await t.see("a review has no table", tables.post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {}));
}
