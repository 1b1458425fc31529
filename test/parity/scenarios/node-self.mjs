// What a node may write on its own Node object, and self-deletion, which takes an explicit grant.
import { node } from "../lib/objects.mjs";
import { ALL_NODES, add, change, controlledBy, grant, names, readers, remove, rewrite } from "./support/node.mjs";

const [NODES, SELF, OTHER] = ["", "/node-a", "/node-b"].map((ending) => `/api/v1/nodes${ending}`);
const LABELS = `
  plain example.test/role kubernetes.io notkubernetes.io/x kubernetes.io.example.test/x x-k8s.io/x
  kubernetes.io/hostname kubernetes.io/os kubernetes.io/arch beta.kubernetes.io/os beta.kubernetes.io/arch beta.kubernetes.io/instance-type
  topology.kubernetes.io/zone topology.kubernetes.io/region failure-domain.beta.kubernetes.io/zone failure-domain.beta.kubernetes.io/region
  node.kubernetes.io/instance-type node.kubernetes.io/anything sub.node.kubernetes.io/x kubelet.kubernetes.io/x sub.kubelet.kubernetes.io/x
  kubernetes.io/role kubernetes.io/Hostname sub.kubernetes.io/hostname beta.kubernetes.io/other topology.kubernetes.io/rack
  failure-domain.kubernetes.io/zone xnode.kubernetes.io/x node-role.kubernetes.io/worker node-restriction.kubernetes.io/x
  sub.node-restriction.kubernetes.io/x k8s.io/x sub.k8s.io/x node.k8s.io/x`
  .trim()
  .split(/\s+/);
const taint = { key: "dedicated", value: "db", effect: "NoSchedule" };
const secondTaint = { key: "slow", effect: "PreferNoSchedule" };
const configSource = { configMap: { namespace: "kube-system", name: "kubelet", kubeletConfigKey: "kubelet" } };
const labels = (set) => ({ metadata: { labels: set } });

export default async function (t) {
  const nodeA = t.as("node-a");
  const owner = controlledBy(await t.must(t.admin.get("/api/v1/namespaces/default")));
  const registrations = {
    plain: node("node-a"),
    "as another node": node("node-b"),
    "with a generated name": node(undefined, { metadata: { generateName: "node-a" } }),
    "with allowed labels": node("node-a", labels({ "kubernetes.io/hostname": "node-b", team: "x" })),
    "with one forbidden label among them": node(
      "node-a",
      labels({ "kubernetes.io/hostname": "node-a", "node-role.kubernetes.io/worker": "" }),
    ),
    "with a restricted label": node("node-a", labels({ "node-restriction.kubernetes.io/x": "y" })),
    "with a taint": node("node-a", { spec: { taints: [taint] } }),
    "with an owner": node("node-a", { metadata: { ownerReferences: [owner] } }),
    "with a config source": node("node-a", { spec: { configSource } }),
  };
  for (const [name, object] of Object.entries(registrations)) {
    if ((await t.see(`register ${name}`, nodeA.post(NODES, object))).code === 201) await t.must(t.admin.delete(SELF));
  }
  for (const name of ["plain", "as another node", "with a restricted label"]) {
    const applied = nodeA.patch(`${t.path(registrations[name])}?fieldManager=kubelet`, registrations[name], "apply");
    if ((await t.see(`register by apply, ${name}`, applied)).code === 201) await t.must(t.admin.delete(SELF));
  }
  await t.see("patch itself before it exists", nodeA.patch(SELF, labels({ team: "x" })));
  await add(t, node("node-a"), node("node-b"));
  await t.see("register twice", nodeA.post(NODES, node("node-a")));
  await t.see("register as a node that exists", nodeA.post(NODES, node("node-b")));

  for (const key of LABELS) await t.see(`add label ${key}`, nodeA.patch(SELF, labels({ [key]: "x" })));

  const protectedLabel = "node-restriction.kubernetes.io/pci";
  const baseline = {
    metadata: {
      labels: { [protectedLabel]: "yes", "node-role.kubernetes.io/db": "", team: "x", "kubernetes.io/os": "linux" },
      ownerReferences: [owner],
    },
    spec: { taints: [taint, secondTaint], unschedulable: null },
  };
  const patches = {
    "repeat protected values": baseline,
    "change a protected label": labels({ [protectedLabel]: "no" }),
    "remove a protected label": labels({ [protectedLabel]: null }),
    "remove an empty protected label": labels({ "node-role.kubernetes.io/db": null }),
    "change and remove allowed labels": labels({ team: "y", "kubernetes.io/os": null }),
    "annotate in a protected domain": { metadata: { annotations: { [protectedLabel]: "no" } } },
    "add a taint": { spec: { taints: [taint, secondTaint, { key: "new", effect: "NoExecute" }] } },
    "remove the taints": { spec: { taints: null } },
    "change a taint": { spec: { taints: [{ ...taint, value: "web" }, secondTaint] } },
    "reorder the taints": { spec: { taints: [secondTaint, taint] } },
    "remove the owner": { metadata: { ownerReferences: null } },
    "change the owner": { metadata: { ownerReferences: [{ ...owner, controller: false }] } },
    "set a config source": { spec: { configSource } },
    cordon: { spec: { unschedulable: true } },
    "report status": { status: { nodeInfo: { machineID: "machine" } } },
  };
  const kept = ({ metadata, spec, status }) => ({
    team: metadata.labels.team,
    unschedulable: spec.unschedulable,
    machine: status.nodeInfo?.machineID || undefined,
  });
  for (const [through, path] of [
    ["object", SELF],
    ["status", `${SELF}/status`],
  ]) {
    for (const [name, patch] of Object.entries(patches)) {
      await t.must(t.admin.patch(SELF, baseline));
      await t.see(`${through}: ${name}`, nodeA.patch(path, patch), kept);
    }
  }
  for (const [through, subresource] of [
    ["object", ""],
    ["status", "/status"],
  ]) {
    await t.see(
      `${through}: put unchanged`,
      rewrite(t, nodeA, SELF, () => {}, subresource),
    );
    await t.see(
      `${through}: put without labels`,
      rewrite(t, nodeA, SELF, (stored) => delete stored.metadata.labels, subresource),
    );
    await t.see(
      `${through}: put another node unchanged`,
      rewrite(t, nodeA, OTHER, () => {}, subresource),
    );
    await t.see(`${through}: patch another node`, nodeA.patch(OTHER + subresource, labels({ team: "x" })));
  }

  const configured = await change(t, OTHER, { spec: { configSource } });
  await t.see("without its feature gate a config source is dropped", configured.spec.configSource);
  await t.see("and gives no access", readers(t, "configmaps", "kube-system/kubelet"));

  await t.see("delete itself", nodeA.delete(SELF));
  await t.see("delete another node", nodeA.delete(OTHER));
  const granted = await grant(t, "self-deleting-nodes", ALL_NODES, { resources: ["nodes"], verbs: ["delete"] });
  await t.see("granted: delete another node", nodeA.delete(OTHER));
  await t.see("granted: delete the collection", nodeA.delete(NODES));
  await t.see("granted: delete itself", nodeA.delete(SELF));
  await t.see("granted: nodes left", t.admin.get(NODES), names);
  await t.see("granted: delete itself again", nodeA.delete(SELF));
  await t.see("granted: register again", nodeA.post(NODES, node("node-a")));
  await remove(t, granted);
  await t.see("grant withdrawn: delete itself", nodeA.delete(SELF));
  await grant(t, "sweeping-nodes", ALL_NODES, { resources: ["nodes"], verbs: ["deletecollection"] });
  await t.see(
    "collection granted: delete by its own name",
    nodeA.delete(`${NODES}?fieldSelector=metadata.name%3Dnode-a`),
  );
  await t.see("collection granted: nodes left", t.admin.get(NODES), names);
}
