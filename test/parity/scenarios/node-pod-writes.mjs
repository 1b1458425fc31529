// What a node may do to existing pods: report status, delete and evict, and only for its own.
import { namespace, node } from "../lib/objects.mjs";
import {
  ALL_NODES,
  add,
  catchUp,
  change,
  container,
  eviction,
  grant,
  names,
  podBinding,
  podOn,
  readers,
  rewrite,
  secretVolume,
} from "./support/node.mjs";

const url = (name) => `/api/v1/namespaces/shop/pods/${name}`;
const running = { status: { phase: "Running" } };

export default async function (t) {
  const nodeA = t.as("node-a");
  const resourceClaims = ["gpu", "nic"].map((name) => ({ name, resourceClaimTemplateName: "template" }));
  await add(
    t,
    namespace("shop"),
    node("node-a"),
    podOn("node-a", "shop", "mine", { resourceClaims }, { labels: { app: "web" } }),
    podOn("node-b", "shop", "theirs"),
    podOn(undefined, "shop", "unscheduled"),
    ["deleted", "evicted", "kept"].map((name) => podOn("node-a", "shop", name)),
  );
  const status = `${url("mine")}/status`;
  const generated = { name: "gpu", resourceClaimName: "generated" };
  await change(t, status, { status: { resourceClaimStatuses: [generated] } });

  for (const name of ["mine", "theirs", "unscheduled", "absent"])
    await t.see(`patch status of ${name}`, nodeA.patch(`${url(name)}/status`, running), (body) => body.status.phase);
  for (const name of ["mine", "theirs"])
    await t.see(
      `put status of ${name}`,
      rewrite(t, nodeA, url(name), (stored) => (stored.status.message = "fine"), "/status"),
      (body) => body.status.message,
    );
  await t.see(
    "put status of theirs, claiming it",
    rewrite(t, nodeA, url("theirs"), (stored) => (stored.spec.nodeName = "node-a"), "/status"),
  );
  await t.see("get status of mine", nodeA.get(status));

  const refusedOrNot = {
    "same labels": { metadata: { labels: { app: "web" } } },
    "added label": { metadata: { labels: { tier: "front" } } },
    "added empty label": { metadata: { labels: { tier: "" } } },
    "changed label": { metadata: { labels: { app: "db" } } },
    "removed label": { metadata: { labels: { app: null } } },
    "same claim statuses": { status: { resourceClaimStatuses: [generated] } },
    "changed claim status": { status: { resourceClaimStatuses: [{ ...generated, resourceClaimName: "stolen" }] } },
    "added claim status": {
      status: { resourceClaimStatuses: [generated, { name: "nic", resourceClaimName: "stolen" }] },
    },
    "claim status without its claim": { status: { resourceClaimStatuses: [{ name: "gpu" }] } },
    "removed claim statuses": { status: { resourceClaimStatuses: null } },
  };
  for (const [name, patch] of Object.entries(refusedOrNot))
    await t.see(`status with ${name}`, nodeA.patch(status, patch));
  await t.see(
    "status with a label, as JSON patch",
    nodeA.patch(status, [{ op: "add", path: "/metadata/labels/tier", value: "front" }], "json"),
  );
  await t.see(
    "status with a condition, as strategic patch",
    nodeA.patch(status, { status: { conditions: [{ type: "Ready", status: "True" }] } }, "strategic"),
  );
  await t.see(
    "status with an annotation",
    nodeA.patch(status, { metadata: { annotations: { note: "hello" } } }),
    (body) => body.metadata.annotations.note,
  );
  const owner = {
    apiVersion: "v1",
    kind: "Node",
    name: "node-a",
    uid: (await t.must(t.admin.get("/api/v1/nodes/node-a"))).metadata.uid,
  };
  await t.see(
    "status with an owner",
    nodeA.patch(status, { metadata: { ownerReferences: [owner] } }),
    (body) => body.metadata.ownerReferences,
  );
  await t.see(
    "status with another nodeName",
    nodeA.patch(status, { spec: { nodeName: "node-b" } }),
    (body) => body.spec.nodeName,
  );
  const smuggle = (stored) => stored.spec.volumes.push({ name: "stolen", ...secretVolume("stolen") });
  await t.see("status with a new volume", rewrite(t, nodeA, url("mine"), smuggle, "/status"), (body) =>
    body.spec.volumes.some(({ name }) => name === "stolen"),
  );
  await catchUp(t);
  await t.see("the secret of that volume", readers(t, "secrets", "shop/stolen"));
  await t.see(
    "administrator changes a label through status",
    t.admin.patch(status, { metadata: { labels: { app: "db" } } }),
    (body) => body.metadata.labels,
  );

  const evict = (name, body = eviction("shop", name)) => nodeA.post(`${url(name)}/eviction`, body);
  for (const name of ["deleted", "theirs", "unscheduled", "absent"])
    await t.see(`delete ${name}`, nodeA.delete(`${url(name)}?gracePeriodSeconds=0`));
  for (const name of ["evicted", "theirs", "unscheduled", "absent"]) await t.see(`evict ${name}`, evict(name));
  await t.see("evict theirs with its own in the body", evict("theirs", eviction("shop", "kept")));
  await t.see("evict its own with theirs in the body", evict("kept", eviction("shop", "theirs")));
  await t.see("pods left", t.admin.get(url("")), names);

  const others = {
    "patch its pod": () => nodeA.patch(url("mine"), { metadata: { annotations: { note: "again" } } }),
    "put its pod unchanged": () => rewrite(t, nodeA, url("mine"), () => {}),
    "add an ephemeral container": () =>
      nodeA.patch(`${url("mine")}/ephemeralcontainers`, { spec: { ephemeralContainers: [container("debug")] } }),
    "bind a pod": () => nodeA.post(`${url("unscheduled")}/binding`, podBinding("shop", "unscheduled", "node-a")),
    "get theirs": () => nodeA.get(url("theirs")),
    "delete theirs": () => nodeA.delete(url("theirs")),
    "evict theirs": () => evict("theirs"),
    "patch status of theirs": () => nodeA.patch(`${url("theirs")}/status`, running),
  };
  for (const [name, send] of Object.entries(others).slice(0, 4)) await t.see(name, send());
  await grant(t, "pods", ALL_NODES, {
    resources: ["pods", "pods/status", "pods/eviction", "pods/binding", "pods/ephemeralcontainers"],
    verbs: ["*"],
  });
  for (const [name, send] of Object.entries(others)) await t.see(`under RBAC, ${name}`, send());
  await nodeA.delete("/api/v1/namespaces/shop/pods?gracePeriodSeconds=0");
  await t.see(
    "under RBAC, theirs outlives a delete of the collection",
    t.admin.get(url("theirs")),
    (body) => "deletionTimestamp" in body.metadata,
  );
}
