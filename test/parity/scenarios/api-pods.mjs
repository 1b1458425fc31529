// Pods and nodes: what may change, status subresources, binding, graceful deletion and eviction.
import { namespace, node, object, pod, serviceAccount } from "../lib/objects.mjs";

export default async function (t) {
  const { admin } = t;
  await t.create(namespace("shop"), node("node-a"), serviceAccount("shop", "other"));
  const make = (name, spec, metadata) => pod("shop", name, { automountServiceAccountToken: false, ...spec }, metadata);
  const placed = (name, spec, metadata) => make(name, { nodeName: "node-a", ...spec }, metadata);
  const setStatus = (item, status) => t.must(admin.patch(`${t.path(item)}/status`, { status }));

  const web = placed("web", { volumes: [{ name: "v", secret: { secretName: "a" } }] });
  await t.see(
    "create drops the status",
    admin.post(t.collection(web), { ...web, status: { phase: "Running", podIP: "10.1.1.1" } }),
    ({ status, metadata }) => [status.phase, status.podIP, metadata.generation],
  );
  const app = (rest) => ({ containers: [{ name: "app", ...rest }] });
  const changes = {
    nodeName: { nodeName: "node-b" },
    "nodeName to nothing": { nodeName: null },
    serviceAccountName: { serviceAccountName: "other" },
    automountServiceAccountToken: { automountServiceAccountToken: true },
    "the secret of a volume": { volumes: [{ name: "v", secret: { secretName: "b" } }] },
    "one more volume": { volumes: [{ name: "w", configMap: { name: "b" } }] },
    env: app({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "b", key: "k" } } }] }),
    envFrom: app({ envFrom: [{ secretRef: { name: "b" } }] }),
    imagePullSecrets: { imagePullSecrets: [{ name: "b" }] },
    "one more container": { containers: [{ name: "more", image: "x" }] },
    "an init container": { initContainers: [{ name: "init", image: "x" }] },
    "an ephemeral container": { ephemeralContainers: [{ name: "debug", image: "x" }] },
    image: app({ image: "newer" }),
    activeDeadlineSeconds: { activeDeadlineSeconds: 60 },
  };
  for (const [label, spec] of Object.entries(changes))
    await t.see(`change ${label}`, admin.patch(t.path(web), { spec }, "strategic"), (body) => body.metadata.generation);
  const debug = {
    spec: {
      ephemeralContainers: [{ name: "debug", image: "x", envFrom: [{ secretRef: { name: "b" } }] }],
      nodeName: "node-b",
    },
  };
  await t.see(
    "ephemeralcontainers takes only its own field",
    admin.patch(`${t.path(web)}/ephemeralcontainers`, debug, "strategic"),
    ({ spec }) => [spec.ephemeralContainers.map((c) => c.name), spec.nodeName],
  );
  await t.see(
    "removal of an ephemeral container",
    admin.patch(`${t.path(web)}/ephemeralcontainers`, { spec: { ephemeralContainers: null } }),
  );

  const owner = {
    apiVersion: "v1",
    kind: "Node",
    name: "node-a",
    uid: (await t.must(admin.get("/api/v1/nodes/node-a"))).metadata.uid,
  };
  const subjects = [
    [make("plain"), { activeDeadlineSeconds: 9 }, { message: "hello" }],
    [node("node-b"), { unschedulable: true }, { phase: "Running" }],
    [
      object("apps/v1", "Deployment", "d", "shop", {
        spec: {
          replicas: 1,
          selector: { matchLabels: { a: "b" } },
          template: { metadata: { labels: { a: "b" } }, spec: make().spec },
        },
      }),
      { replicas: 3 },
      { replicas: 2 },
    ],
    [
      object("v1", "PersistentVolumeClaim", "c", "shop", {
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
      }),
      { volumeName: "v" },
      { phase: "Lost" },
    ],
  ];
  for (const [item, spec, status] of subjects) {
    await t.create(item);
    const has = (whole, part) => Object.entries(part).every(([key, value]) => whole?.[key] === value);
    const took = ({ metadata, ...body }) => ({
      spec: has(body.spec, spec),
      status: has(body.status, status),
      generation: metadata.generation,
      label: metadata.labels?.new === "x",
      annotation: metadata.annotations?.new === "x",
      owner: "ownerReferences" in metadata,
    });
    const patch = {
      spec,
      status,
      metadata: { labels: { new: "x" }, annotations: { new: "x" }, ownerReferences: [owner] },
    };
    await t.see(
      `${item.kind}: what a write to the object takes`,
      admin.patch(`${t.path(item)}?dryRun=All`, patch),
      took,
    );
    await t.see(`${item.kind}: what a write to status takes`, admin.patch(`${t.path(item)}/status`, patch), took);
  }
  await t.see(
    "a new node keeps its status",
    admin.post(
      "/api/v1/nodes",
      node("node-c", { status: { capacity: { cpu: "2000m", memory: "1024Mi", pods: 110 } } }),
    ),
    ({ status }) => [status.capacity, status.allocatable],
  );
  await t.see("get of status gives the whole object", admin.get(`${t.path(web)}/status`), (body) => [
    body.kind,
    body.spec.nodeName,
  ]);
  const old = await t.must(admin.get(t.path(web)));
  await t.see(
    "update of status",
    admin.put(`${t.path(web)}/status`, { ...old, status: { ...old.status, phase: "Running" } }),
    (body) => body.status.phase,
  );
  await t.see("update of status from an old version", admin.put(`${t.path(web)}/status`, old));
  await t.see("delete of status", admin.delete(`${t.path(web)}/status`));
  await t.see("status of a kind that has none", admin.get("/api/v1/namespaces/shop/serviceaccounts/other/status"));

  const bindingOf = (name, target, metadata) => object("v1", "Binding", name, "shop", { target, metadata });
  const bind = (name, target, metadata, query = "") =>
    admin.post(`${t.path(make(name))}/binding${query}`, bindingOf(name, target, metadata));
  await t.create(make("free"), make("legacy"), make("gated", { schedulingGates: [{ name: "wait" }] }));
  await t.see("nodeName set by a patch", admin.patch(t.path(make("free")), { spec: { nodeName: "node-a" } }));
  await t.see(
    "binding without a target is refused",
    bind("free", {}).then(({ code }) => code >= 400),
  );
  await t.see("binding with another uid", bind("free", { name: "node-a" }, { uid: "other" }));
  await t.see(
    "binding named after another pod",
    admin.post(`${t.path(make("free"))}/binding`, bindingOf("legacy", { name: "node-a" })),
  );
  await t.see("binding of a missing pod", bind("none", { name: "node-a" }));
  await t.see("binding of a gated pod", bind("gated", { name: "node-a" }));
  await t.see("dry-run binding", bind("free", { name: "node-b" }, {}, "?dryRun=All"));
  await t.see(
    "binding to a node that does not exist",
    bind("free", { kind: "Node", name: "nowhere" }, { annotations: { by: "me" } }),
    (body) => [body.kind, body.status],
  );
  await t.see("the bound pod", admin.get(t.path(make("free"))), ({ spec, status, metadata }) => [
    spec.nodeName,
    metadata.annotations,
    status.conditions.map((c) => [c.type, c.status]),
  ]);
  await t.see("second binding", bind("free", { name: "node-a" }));
  await t.see(
    "binding through the bindings collection",
    admin.post("/api/v1/namespaces/shop/bindings", bindingOf("legacy", { name: "node-a" })),
  );

  const state = (item) =>
    admin
      .get(t.path(item))
      .then(({ code, body }) => (code === 404 ? "gone" : { grace: body.metadata.deletionGracePeriodSeconds ?? null }));
  const deletions = [
    ["a pod on no node", make("d1")],
    ["a pod on a node", placed("d2")],
    ["a pod with its own grace period", placed("d3", { terminationGracePeriodSeconds: 300 })],
    ["with a grace period in the request", placed("d4"), { gracePeriodSeconds: 90 }],
    ["with no grace", placed("d5"), { gracePeriodSeconds: 0 }],
    ["with a negative grace period", placed("d6"), { gracePeriodSeconds: -5 }],
    ["a pod that succeeded", placed("d7"), {}, "Succeeded"],
    ["a pod that failed", placed("d8"), {}, "Failed"],
    [
      "with no grace but a finalizer",
      placed("d9", {}, { finalizers: ["example.com/keep"] }),
      { gracePeriodSeconds: 0 },
    ],
  ];
  for (const [label, item, options, phase] of deletions) {
    await t.must(admin.post(t.collection(item), item));
    if (phase) await setStatus(item, { phase });
    await t.must(admin.delete(t.path(item), options));
    await t.see(`delete ${label}`, state(item));
  }
  const slow = placed("d3");
  await t.see("deletionTimestamp lies at the end of the grace period", admin.get(t.path(slow)), ({ metadata }) =>
    Math.round((Date.parse(metadata.deletionTimestamp) - Date.now()) / 60_000),
  );
  for (const [label, seconds] of [
    ["longer", 600],
    ["shorter", 100],
    ["zero", 0],
  ]) {
    await t.must(admin.delete(`${t.path(slow)}?gracePeriodSeconds=${seconds}`));
    await t.see(`delete again with a ${label} grace period`, state(slow));
  }
  await t.must(admin.patch(t.path(placed("d9")), { metadata: { finalizers: null } }));
  await t.see("the last finalizer goes after the grace period", state(placed("d9")));
  await t.settle(1500);
  await t.see("nothing removes a pod whose grace period is over", state(placed("d6")));

  const evict = (name, rest, query = "") =>
    admin.post(`${t.path(make(name))}/eviction${query}`, object("policy/v1", "Eviction", name, "shop", rest));
  await t.create(placed("e1"), placed("e2"), make("e3"), placed("e4"));
  await t.see("evict a missing pod", evict("none"));
  await t.see(
    "evict under another name",
    admin.post(`${t.path(make("e1"))}/eviction`, object("policy/v1", "Eviction", "e2", "shop")),
  );
  await t.see("evict with another uid", evict("e1", { deleteOptions: { preconditions: { uid: "other" } } }));
  await t.see("dry-run eviction", evict("e1", {}, "?dryRun=All"));
  await t.see("the pod after the dry run", state(make("e1")));
  await t.see("evict", evict("e1"), (body) => [body.kind, body.status]);
  await t.see("the evicted pod", admin.get(t.path(make("e1"))), ({ metadata, status }) => [
    metadata.deletionGracePeriodSeconds,
    status.conditions.map((c) => [c.type, c.status, c.reason]),
  ]);
  await t.see("evict again", evict("e1"));
  await t.see(
    "evict with no grace, as policy/v1beta1",
    evict("e2", { apiVersion: "policy/v1beta1", deleteOptions: { gracePeriodSeconds: 0 } }),
  );
  await t.see("the pod evicted with no grace", state(make("e2")));
  await t.see(
    "evict a pod on no node",
    evict("e3").then(() => state(make("e3"))),
  );

  const budget = object("policy/v1", "PodDisruptionBudget", "all", "shop", { spec: { minAvailable: 1, selector: {} } });
  const allow = (disruptionsAllowed) =>
    setStatus(budget, {
      observedGeneration: 1,
      disruptionsAllowed,
      currentHealthy: 1,
      desiredHealthy: 1,
      expectedPods: 1,
    });
  await t.create(budget, placed("pending"));
  await setStatus(placed("e4"), { phase: "Running", conditions: [{ type: "Ready", status: "True" }] });
  await allow(0);
  await t.settle();
  await t.see("evict a ready pod against its budget", evict("e4"));
  await t.see("evict a pending pod against its budget", evict("pending"));
  await allow(1);
  await t.settle();
  await t.see("evict a ready pod within its budget", evict("e4"));
  await t.see("the budget afterwards", admin.get(t.path(budget)), ({ status }) => [
    status.disruptionsAllowed,
    Object.keys(status.disruptedPods),
  ]);
}
