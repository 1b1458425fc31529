// What cannot change, or cannot be made at all, beside what can. Node access rests on these rules.
import { namespace, node } from "../lib/objects.mjs";
import { collectionOf, merged, pathOf, smallest } from "./support/kinds.mjs";

const spec = (value) => ({ spec: value });
const app = (rest) => spec({ containers: [{ name: "app", image: "app", ...rest }] });
const volumes = (...sources) => spec({ volumes: sources.map((source, index) => ({ name: `v${index}`, ...source })) });
const token = (rest) => volumes({ projected: { sources: [{ serviceAccountToken: { path: "t", ...rest } }] } });
const item = (path) => volumes({ secret: { secretName: "s", items: [{ key: "k", path }] } });
const mount = (rest) => merged(volumes({}), app({ volumeMounts: [{ name: "v0", mountPath: "/a", ...rest }] }));
const annotated = (annotations) => ({ metadata: { annotations } });
const MIRROR = "kubernetes.io/config.mirror";
const mirror = merged(annotated({ [MIRROR]: "x" }), spec({ nodeName: "node-a" }));
const ephemeral = { ephemeral: { volumeClaimTemplate: spec(smallest("PersistentVolumeClaim").spec) } };
const claims = (...list) => spec({ resourceClaims: list.map((claim) => ({ name: "c", ...claim })) });
const debug = (...list) => spec({ ephemeralContainers: list.map((rest) => ({ name: "debug", image: "x", ...rest })) });
const terms = (...lists) =>
  spec({
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: lists.map((keys) => ({
            matchExpressions: keys.map((key) => ({ key, operator: "Exists" })),
          })),
        },
      },
    },
  });
const toleration = { key: "a", operator: "Exists", effect: "NoExecute", tolerationSeconds: 5 };
const tolerations = (change) => (stored) => spec({ tolerations: change(stored.spec.tolerations) });
const size = (requests, limits) => app({ resources: { requests, limits } });
const taints = (...list) => spec({ taints: list.map((taint) => ({ key: "a", effect: "NoSchedule", ...taint })) });
const secretRef = { name: "s", namespace: "shop" };
const storage = (amount) => spec({ resources: { requests: { storage: amount } } });
const driver = { name: "d.example.com", nodeID: "n" };
const adminAccess = spec({
  devices: { requests: [{ name: "r", exactly: { deviceClassName: "gpu", adminAccess: true } }] },
});
const allocation = (device) => ({
  status: { allocation: { devices: { results: [{ request: "r", driver: "d", pool: "p", device }] } } },
});
const relabelled = spec({ selector: { matchLabels: { app: "b" } }, template: { metadata: { labels: { app: "b" } } } });
const template = (patch) => spec({ template: patch });

const NEW = {
  Pod: {
    "no containers": spec({ containers: [] }),
    "a nameless container": app({ name: "" }),
    "no image": app({ image: "" }),
    "one name for two containers": spec({ initContainers: [{ name: "app", image: "x" }] }),
    "an ephemeral container": debug({}),
    "one name for two volumes": volumes({}, { name: "v0" }),
    "two sources": volumes({ emptyDir: {}, secret: { secretName: "s" } }),
    "a nameless secret": volumes({ secret: {} }),
    "a mount": mount({ subPath: "a/b" }),
    "a mount of no volume": mount({ name: "other" }),
    "a mount above its volume": mount({ subPath: "a/../.." }),
    "a token of 600 seconds": token({ expirationSeconds: 600 }),
    "a token of 599 seconds": token({ expirationSeconds: 599 }),
    "a token of over 2^32 seconds": token({ expirationSeconds: 2 ** 32 + 1 }),
    "a token without a path": token({ path: "" }),
    "a token above its volume": token({ path: "../t" }),
    ...Object.fromEntries(
      ["a/b", "a..b", "a/..b", "..a", "a/../b", "/a", ""].map((path) => [`an item at "${path}"`, item(path)]),
    ),
    "a variable from a misnamed secret": app({
      env: [{ name: "A", valueFrom: { secretKeyRef: { name: "a/b", key: "k" } } }],
    }),
    "a resource claim": claims({ resourceClaimName: "a" }),
    "a resource claim and a template": claims({ resourceClaimName: "a", resourceClaimTemplateName: "b" }),
    "a resource claim of nothing": claims({}),
    "its own ephemeral claim": volumes(ephemeral, { persistentVolumeClaim: { claimName: "x-v0" } }),
    "another pod's ephemeral claim": volumes(ephemeral, { persistentVolumeClaim: { claimName: "y-v0" } }),
    "a misnamed node": spec({ nodeName: "Node_A" }),
    "a node and a gate": spec({ nodeName: "node-a", schedulingGates: [{ name: "a" }] }),
    "a mirror": mirror,
    "a mirror on no node": annotated({ [MIRROR]: "" }),
    "a mirror with a resource claim": merged(mirror, claims({ resourceClaimName: "a" })),
  },
  Node: {
    "one key with two effects": taints({}, { effect: "NoExecute" }),
    "one taint twice": taints({}, { value: "b" }),
    "an unknown effect": taints({ effect: "Never" }),
    "no range": spec({ podCIDR: "10.0.0.0/33" }),
  },
  Lease: { "no duration": spec({ leaseDurationSeconds: 0 }) },
  Event: { "about another namespace": { involvedObject: { namespace: "other" } } },
  PersistentVolume: {
    "two sources": spec({ hostPath: { path: "/a" } }),
    "a staging secret in no namespace": spec({ csi: { nodeStageSecretRef: { name: "s" } } }),
    "a publishing secret in no namespace": spec({ csi: { nodePublishSecretRef: { name: "s" } } }),
  },
  CSIDriver: { "one audience twice": spec({ tokenRequests: [{ audience: "a" }, { audience: "a" }] }) },
  ResourceSlice: { "a node and all nodes": spec({ allNodes: true }) },
  ResourceClaim: {
    "admin access": adminAccess,
    "admin access where allowed": merged(adminAccess, { metadata: { namespace: "lab" } }),
  },
  ResourceClaimTemplate: { "admin access": spec(adminAccess) },
  Deployment: {
    "a selector that misses": spec({ selector: { matchLabels: { app: "b" } } }),
    "an empty selector": spec({ selector: { matchLabels: null } }),
    "pods that end": template(spec({ restartPolicy: "Never" })),
  },
  Job: {
    "a selector of its own": relabelled,
    "another's label": template({ metadata: { labels: { "controller-uid": "a" } } }),
  },
};

/** The kind, how the stored object differs from the smallest, and merge patches by `[/subresource ]label`. */
const CHANGES = [
  [
    "Pod",
    merged(volumes({}), spec({ tolerations: [toleration], activeDeadlineSeconds: 60 })),
    {
      "add a toleration": tolerations((old) => [{ key: "b", operator: "Exists" }, ...old]),
      "a toleration's seconds": tolerations(([, ...rest]) => [{ ...toleration, tolerationSeconds: 9 }, ...rest]),
      "a toleration's key": tolerations(([, ...rest]) => [{ ...toleration, key: "b" }, ...rest]),
      "lower the deadline": spec({ activeDeadlineSeconds: 59 }),
      "raise the deadline": spec({ activeDeadlineSeconds: 61 }),
      "drop the deadline": spec({ activeDeadlineSeconds: null }),
      "one empty source for another": volumes({ downwardAPI: {} }),
      "add a gate": spec({ schedulingGates: [{ name: "a" }] }),
      "a node selector": spec({ nodeSelector: { a: "b" } }),
      "add a resource claim": claims({ resourceClaimName: "a" }),
      "become a mirror": annotated({ [MIRROR]: "" }),
      "/status become a mirror": annotated({ [MIRROR]: "" }),
      "/ephemeralcontainers become a mirror": annotated({ [MIRROR]: "" }),
      "/status the class": { status: { qosClass: "Guaranteed" } },
      "/status no class": { status: { qosClass: null } },
      "/ephemeralcontainers add": debug({ targetContainerName: "app" }),
      "/ephemeralcontainers a taken name": debug({ name: "app" }),
      "/ephemeralcontainers a missing target": debug({ targetContainerName: "other" }),
      "/ephemeralcontainers with ports": debug({ ports: [{ containerPort: 80 }] }),
      "/ephemeralcontainers with a new volume": merged(
        volumes({}, {}),
        debug({ volumeMounts: [{ name: "v1", mountPath: "/a" }] }),
      ),
      "keep /ephemeralcontainers": debug({}),
      "/ephemeralcontainers add a second": debug({ name: "second" }, {}),
      "/ephemeralcontainers change the first": debug({ envFrom: [{ secretRef: { name: "s" } }] }),
      "an ephemeral container's image": debug({ image: "y" }),
    },
  ],
  [
    "Pod",
    merged(terms(["a"]), spec({ schedulingGates: [{ name: "a" }, { name: "b" }], nodeSelector: { a: "b" } })),
    {
      "remove a gate": spec({ schedulingGates: [{ name: "b" }] }),
      "remove the gates and name a node": spec({ schedulingGates: null, nodeName: "node-a" }),
      "add to the node selector": spec({ nodeSelector: { c: "d" } }),
      "change the node selector": spec({ nodeSelector: { a: "c" } }),
      "add a requirement": terms(["a", "b"]),
      "replace a requirement": terms(["b"]),
      "add a term": terms(["a"], ["b"]),
      "drop the affinity": spec({ affinity: null }),
      "add a volume": volumes({}),
    },
  ],
  [
    "Pod",
    size({ cpu: "1" }, { cpu: "2" }),
    {
      resources: size({ cpu: "2" }, { cpu: "2" }),
      "/resize cpu": size({ cpu: "2" }, { cpu: "3" }),
      "/resize above the limit": size({ cpu: "3" }, { cpu: "2" }),
      "/resize without the limit": size({ cpu: "1" }),
      "/resize to another class": size({ cpu: "1", memory: "1Gi" }, { cpu: "1", memory: "1Gi" }),
      "/resize storage": size({ cpu: "1", "ephemeral-storage": "1Gi" }, { cpu: "2" }),
      "/resize with a secret": app({
        resources: { requests: { cpu: "1" }, limits: { cpu: "2" } },
        envFrom: [{ secretRef: { name: "s" } }],
      }),
      "/resize with a new container": spec({ initContainers: [{ name: "init", image: "x" }] }),
    },
  ],
  [
    "Pod",
    mirror,
    {
      "stop being a mirror": annotated({ [MIRROR]: null }),
      "/status another mirror": annotated({ [MIRROR]: "y" }),
      "/resize a mirror": {},
    },
  ],
  [
    "Pod",
    claims({ resourceClaimTemplateName: "t" }),
    {
      "/status a claim": { status: { resourceClaimStatuses: [{ name: "c", resourceClaimName: "a" }] } },
      "/status an unknown claim": { status: { resourceClaimStatuses: [{ name: "d", resourceClaimName: "a" }] } },
      "/status a claim twice": { status: { resourceClaimStatuses: [{ name: "c" }, { name: "c" }] } },
    },
  ],
  [
    "Node",
    {},
    {
      "keep ": spec({ podCIDR: "10.1.0.0/24", providerID: "a" }),
      "the range": spec({ podCIDR: "10.2.0.0/24" }),
      "a second range": spec({ podCIDRs: ["10.1.0.0/24", "fd00::/64"] }),
      "the provider": spec({ providerID: "b" }),
      "no provider": spec({ providerID: null }),
    },
  ],
  [
    "PersistentVolume",
    {},
    {
      "a node's secret": spec({ csi: { nodePublishSecretRef: secretRef } }),
      "a node's secret for expansion": spec({ csi: { nodeExpandSecretRef: secretRef } }),
      "another source": spec({ csi: null, hostPath: { path: "/a" } }),
      "the mode": spec({ volumeMode: "Block" }),
      "the claim": spec({ claimRef: { namespace: "shop", name: "c" } }),
      "keep ": spec({ csi: { controllerExpandSecretRef: secretRef } }),
      "the controller's secret": spec({ csi: { controllerExpandSecretRef: { name: "other" } } }),
    },
  ],
  [
    "PersistentVolumeClaim",
    {},
    {
      "the modes": spec({ accessModes: ["ReadWriteMany"] }),
      "less while unbound": storage("1Gi"),
      "the same amount": storage("2147483648"),
      "keep ": spec({ volumeName: "a", storageClassName: "a" }),
      "the volume": spec({ volumeName: "b" }),
      "no volume": spec({ volumeName: null }),
      "the class": spec({ storageClassName: "b" }),
      "keep /status": { status: { phase: "Bound", capacity: { storage: "1Gi" } } },
      "less, above the capacity": storage("1.5Gi"),
      "less, at the capacity": storage("1Gi"),
    },
  ],
  [
    "VolumeAttachment",
    {},
    { "the node": spec({ nodeName: "node-b" }), "the volume": spec({ source: { persistentVolumeName: "w" } }) },
  ],
  [
    "CSIDriver",
    {},
    {
      attaching: spec({ attachRequired: false }),
      "the modes": spec({ volumeLifecycleModes: ["Ephemeral"] }),
      tokens: spec({ tokenRequests: [{ audience: "a" }], podInfoOnMount: true }),
    },
  ],
  [
    "CSINode",
    {},
    {
      "add a driver": spec({ drivers: [{ ...driver, name: "e" }, driver] }),
      "remove a driver": spec({ drivers: [] }),
      "a driver's id": spec({ drivers: [{ ...driver, nodeID: "m" }] }),
    },
  ],
  ["StorageClass", {}, { parameters: { parameters: { a: "b" } }, expansion: { allowVolumeExpansion: true } }],
  [
    "ResourceSlice",
    {},
    {
      "the node": spec({ nodeName: "node-b" }),
      "all nodes": spec({ nodeName: null, allNodes: true }),
      "the driver": spec({ driver: "e" }),
      "the pool": spec({ pool: { name: "q" } }),
      "the pool's generation": spec({ pool: { generation: 2 } }),
    },
  ],
  [
    "ResourceClaim",
    {},
    {
      "the requests": spec({ devices: { requests: [] } }),
      "keep /status": allocation("a"),
      "/status another device": allocation("b"),
      "/status no device": { status: { allocation: null } },
    },
  ],
  [
    "Deployment",
    {},
    {
      "the selector": relabelled,
      "an annotation": annotated({ a: "b" }),
      "/status an annotation": annotated({ a: "b" }),
    },
  ],
  ["DaemonSet", {}, { "the selector": relabelled, "the image": template(app({ image: "b" })) }],
  ["StatefulSet", {}, { "the service": spec({ serviceName: "s" }), replicas: spec({ replicas: 2 }) }],
  [
    "ReplicationController",
    {},
    { "the selector": merged(relabelled, spec({ selector: { matchLabels: null, app: "b" } })) },
  ],
  [
    "Job",
    spec({ suspend: true }),
    { "the image": template(app({ image: "b" })), "the nodes": template(spec({ nodeSelector: { a: "b" } })) },
  ],
];

/** The top-level fields of the spec that a write changed, and what it did to the metadata. */
const effect =
  (old) =>
  ({ spec = {}, metadata }) => ({
    changed: Object.keys({ ...old.spec, ...spec })
      .filter((key) => canonical(spec[key]) !== canonical(old.spec?.[key]))
      .sort(),
    generation: metadata.generation,
    annotations: metadata.annotations,
  });
const canonical = (value) =>
  JSON.stringify(value, (_, each) =>
    each?.constructor === Object ? Object.fromEntries(Object.entries(each).sort()) : each,
  );

export default async function (t) {
  const { admin } = t;
  const lab = merged(namespace("lab"), { metadata: { labels: { "resource.kubernetes.io/admin-access": "true" } } });
  await t.create(namespace("shop"), lab, node("node-a"));
  for (const [kind, cases] of Object.entries(NEW)) {
    for (const [label, patch] of Object.entries(cases)) {
      const made = smallest(kind, "x", patch);
      await t.see(`new ${kind}: ${label}`, admin.post(`${collectionOf(made)}?dryRun=All`, made));
    }
  }
  for (const [index, [kind, start, changes]] of CHANGES.entries()) {
    const made = smallest(kind, `o${index}`, start);
    let stored = await t.must(admin.post(collectionOf(made), made));
    for (const [label, change] of Object.entries(changes)) {
      const path = pathOf(made) + (/\/\w+/.exec(label)?.[0] ?? "");
      const patch = typeof change === "function" ? change(stored) : change;
      if (label.startsWith("keep ")) stored = await t.must(admin.patch(path, patch));
      else await t.see(`${kind} ${index}: ${label}`, admin.patch(`${path}?dryRun=All`, patch), effect(stored));
    }
  }
  const web = smallest("Pod", "web");
  await t.create(web);
  const metadata = { labels: { a: "b" }, annotations: { a: "b" }, finalizers: ["example.com/a"] };
  for (const subresource of ["status", "ephemeralcontainers", "resize"])
    await t.see(
      `metadata through ${subresource}`,
      admin.patch(`${pathOf(web)}/${subresource}?dryRun=All`, { metadata }),
      (body) => Object.keys(metadata).filter((key) => key in body.metadata),
    );
}
