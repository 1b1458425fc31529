// The Lease, CSINode and ResourceSlices that a node keeps for itself, and that RBAC cannot widen.
import { namespace } from "../lib/objects.mjs";
import { ALL_NODES, add, catchUp, csiNode, grant, lease, names, remove, rewrite, slice } from "./support/node.mjs";

const LEASES = "kube-node-lease";
const KINDS = { lease: (node) => lease(LEASES, node), CSINode: csiNode, slice: (node) => slice(`of-${node}`, node) };
const note = { metadata: { annotations: { note: "hello" } } };

export default async function (t) {
  const nodeA = t.as("node-a");
  await add(t, namespace("shop"));

  async function lifecycle(label, object) {
    const path = t.path(object);
    await t.see(`${label}: get while absent`, nodeA.get(path));
    const created = await t.see(`${label}: create`, nodeA.post(t.collection(object), object));
    await (created.code === 201 ? catchUp(t) : add(t, object));
    await t.see(`${label}: get`, nodeA.get(path));
    await t.see(
      `${label}: update`,
      rewrite(t, nodeA, path, (stored) => (stored.metadata.labels = { by: "node-a" })),
    );
    await t.see(`${label}: patch`, nodeA.patch(path, note));
    const deleted = await t.see(`${label}: delete`, nodeA.delete(path));
    await (deleted.code === 200 ? catchUp(t) : remove(t, object));
  }
  const foreign = {
    ...Object.fromEntries(Object.entries(KINDS).map(([kind, make]) => [`${kind} of node-b`, make("node-b")])),
    "lease of its name in another namespace": lease("shop", "node-a"),
    "slice of all nodes": slice("everywhere", null),
  };

  for (const [kind, make] of Object.entries(KINDS)) await lifecycle(`own ${kind}`, make("node-a"));
  for (const [label, object] of Object.entries(foreign)) await lifecycle(label, object);
  for (const object of [lease(LEASES, "node-a"), csiNode("node-a")]) {
    await t.see(
      `list its ${object.kind} by name`,
      nodeA.get(`${t.collection(object)}?fieldSelector=metadata.name%3Dnode-a`),
    );
    await t.see(
      `${object.kind} with a generated name`,
      nodeA.post(t.collection(object), { ...object, metadata: { generateName: "node-a" } }),
    );
  }
  const held = { ...lease(LEASES, "node-a"), spec: { holderIdentity: "node-b" } };
  await t.see("own lease with another holder", nodeA.post(t.collection(held), held));

  const slices = "/apis/resource.k8s.io/v1/resourceslices";
  const left = () => t.must(t.admin.get(slices)).then(names);
  await t.see("slice named like node-a, for node-b", nodeA.post(slices, slice("node-a", "node-b")));
  await t.see("slice named like node-b, for node-a", nodeA.post(slices, slice("node-b", "node-a")));
  await add(t, slice("a-2", "node-a"), slice("b-1", "node-b"));
  await t.see("node hands its slice to node-b", nodeA.patch(`${slices}/a-2`, { spec: { nodeName: "node-b" } }));
  await t.see("delete all slices", nodeA.delete(slices));
  await t.see("delete node-b's slices", nodeA.delete(`${slices}?fieldSelector=spec.nodeName%3Dnode-b`));
  await t.see("delete its slices", nodeA.delete(`${slices}?fieldSelector=spec.nodeName%3Dnode-a`));
  await t.see("slices left", left());

  const apiGroups = ["coordination.k8s.io", "storage.k8s.io", "resource.k8s.io"];
  await grant(t, "wide", ALL_NODES, { apiGroups, resources: ["leases", "csinodes", "resourceslices"], verbs: ["*"] });
  for (const [label, object] of Object.entries(foreign)) await lifecycle(`under RBAC, ${label}`, object);
  await t.see("under RBAC, delete all slices", nodeA.delete(slices));
  await t.see("under RBAC, slices left", left());
}
