// A node creates only mirror pods of its own that refer to nothing, and no mirror pod gives it access.
import { namespace, node } from "../lib/objects.mjs";
import {
  ALL_NODES,
  add,
  claimVolume,
  container,
  controlledBy,
  ephemeralVolume,
  grant,
  MIRROR,
  persistentVolume,
  podOn,
  readers,
  secretVolume,
  tokenVolume,
  volumes,
} from "./support/node.mjs";

const ref = { name: "thing" };
const env = (valueFrom) => [container("app", { env: [{ name: "A", valueFrom }] })];
const SPECS = {
  "host path": volumes({ hostPath: { path: "/etc/kubernetes" } }),
  "empty dir": volumes({ emptyDir: {} }),
  "downward API": volumes({ downwardAPI: { items: [{ path: "name", fieldRef: { fieldPath: "metadata.name" } }] } }),
  "projected downward API": volumes({
    projected: { sources: [{ downwardAPI: { items: [{ path: "name", fieldRef: { fieldPath: "metadata.name" } }] } }] },
  }),
  nfs: volumes({ nfs: { server: "nfs.test", path: "/" } }),
  "rbd without a secret": volumes({ rbd: { monitors: ["ceph.test"], image: "image" } }),
  "env from a field": { containers: env({ fieldRef: { fieldPath: "metadata.name" } }) },
  "default service account": { serviceAccountName: "default" },
  "service account in the old field": { serviceAccount: "default" },
  "pull secret": { imagePullSecrets: [ref] },
  "env from a secret": { containers: env({ secretKeyRef: { ...ref, key: "k" } }) },
  "env from a config map": { containers: env({ configMapKeyRef: { ...ref, key: "k", optional: true } }) },
  "init container with a config map": { initContainers: [container("init", { envFrom: [{ configMapRef: ref }] })] },
  "secret volume": volumes(secretVolume("thing")),
  "config map volume": volumes({ emptyDir: {} }, { configMap: ref }),
  "projected config map": volumes({ projected: { sources: [{ configMap: ref }] } }),
  "projected token": volumes(tokenVolume("vault")),
  "rbd with a secret": volumes({ rbd: { monitors: ["ceph.test"], image: "image", secretRef: ref } }),
  claim: volumes(claimVolume("thing")),
  "ephemeral volume": volumes(ephemeralVolume()),
  "inline CSI without a secret": volumes({ csi: { driver: "disk.test" } }),
  glusterfs: volumes({ glusterfs: { endpoints: "thing", path: "path" } }),
  "resource claim": { resourceClaims: [{ name: "gpu", resourceClaimName: "thing" }] },
  "resource claim template": { resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "thing" }] },
};

export default async function (t) {
  const nodeA = t.as("node-a");
  await add(t, namespace("shop"));
  const [self, other] = [controlledBy(await add(t, node("node-a"))), controlledBy(await add(t, node("node-b")))];
  let count = 0;
  const mirror = (spec, metadata) =>
    podOn("node-a", "shop", `static-${++count}`, spec, {
      annotations: { [MIRROR]: "hash" },
      ownerReferences: [self],
      ...metadata,
    });
  const submit = (name, object, client = nodeA, pick) => t.see(name, client.post(t.collection(object), object), pick);

  const plain = mirror();
  await submit("plain mirror pod gets no account and no token", plain, nodeA, ({ spec }) => [
    spec.serviceAccountName ?? null,
    spec.volumes ?? null,
  ]);
  const metadata = {
    "empty annotation value": { annotations: { [MIRROR]: "" } },
    "no annotation": { annotations: {} },
    "a similar annotation": { annotations: { "kubernetes.io/config.source": "file" } },
    "a label for the annotation": { annotations: {}, labels: { [MIRROR]: "hash" } },
    "any labels": { labels: { "k8s-app": "kube-dns", "node-restriction.kubernetes.io/x": "y" } },
    "in kube-system": { namespace: "kube-system" },
    "no owner": { ownerReferences: [] },
    "two owners": { ownerReferences: [self, { ...other, controller: false }] },
    "owned by another node": { ownerReferences: [other] },
    "owner with the wrong uid": { ownerReferences: [{ ...self, uid: other.uid }] },
    "owner of another kind": { ownerReferences: [{ ...self, kind: "Namespace" }] },
    "owner of another version": { ownerReferences: [{ ...self, apiVersion: "v2" }] },
    "owner with controller unset": { ownerReferences: [{ ...self, controller: undefined }] },
    "owner with controller false": { ownerReferences: [{ ...self, controller: false }] },
    "owner with blockOwnerDeletion true": { ownerReferences: [{ ...self, blockOwnerDeletion: true }] },
    "owner with blockOwnerDeletion false": { ownerReferences: [{ ...self, blockOwnerDeletion: false }] },
  };
  for (const [name, changed] of Object.entries(metadata)) await submit(name, mirror({}, changed));
  await submit("bound to another node", mirror({ nodeName: "node-b" }));
  await submit("bound to no node", mirror({ nodeName: undefined }));
  await submit(
    "by a node without a Node object",
    mirror({ nodeName: "node-c" }, { ownerReferences: [{ ...self, name: "node-c" }] }),
    t.as("node-c"),
  );
  for (const [name, spec] of Object.entries(SPECS)) await submit(`node, ${name}`, mirror(spec));

  // The administrator meets only service account admission, which is less strict.
  const byAdmin = [
    "default service account",
    "pull secret",
    "secret volume",
    "projected token",
    "config map volume",
    "claim",
  ];
  for (const name of byAdmin) await submit(`administrator, ${name}`, mirror(SPECS[name]), t.admin);
  await submit("administrator, no owner", mirror({}, { ownerReferences: [] }), t.admin);
  await submit("administrator, bound to no node", mirror({ nodeName: undefined }), t.admin);
  await add(t, persistentVolume("thing", "shop/thing"));
  const reached = async (when) => {
    for (const what of ["configmaps", "persistentvolumeclaims"])
      await t.see(`${when}: ${what}`, readers(t, what, "shop/thing"));
    await t.see(`${when}: persistentvolumes`, readers(t, "persistentvolumes", "thing"));
  };
  await reached("only mirror pods refer to it");
  const ordinary = await add(t, podOn("node-b", "shop", "ordinary", volumes({ configMap: ref }, claimVolume("thing"))));
  await reached("an ordinary pod on node-b does too");
  await t.see("the mirror pod itself", readers(t, "pods", `shop/${plain.metadata.name}`));

  const annotate = (value) => ({ metadata: { annotations: { [MIRROR]: value } } });
  await t.see("node removes the annotation through status", nodeA.patch(`${t.path(plain)}/status`, annotate(null)));
  await t.see("node changes the annotation through status", nodeA.patch(`${t.path(plain)}/status`, annotate("other")));
  await t.see(
    "node adds the annotation through status",
    t.as("node-b").patch(`${t.path(ordinary)}/status`, annotate("hash")),
  );
  await t.see("administrator removes the annotation", t.admin.patch(t.path(plain), annotate(null)));
  await t.see(
    "node reports on its mirror pod",
    nodeA.patch(`${t.path(plain)}/status`, { status: { phase: "Running" } }),
  );
  await t.see("node-b deletes the mirror pod", t.as("node-b").delete(t.path(plain)));
  await t.see("node deletes its mirror pod", nodeA.delete(`${t.path(plain)}?gracePeriodSeconds=0`));

  await grant(t, "pods", ALL_NODES, { resources: ["pods"], verbs: ["*"] });
  await submit("ordinary pod under RBAC", mirror({}, { annotations: {} }));
}
