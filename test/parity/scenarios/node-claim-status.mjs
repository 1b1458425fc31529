// A node reports the size of the claims that it mounts, and changes nothing else on them.
import { namespace } from "../lib/objects.mjs";
import { ALL_NODES, add, change, claim, claimVolume, grant, podOn, remove, rewrite, volumes } from "./support/node.mjs";

const size = (storage) => ({ status: { capacity: { storage } } });
const PATCHES = {
  capacity: size("2Gi"),
  conditions: { status: { conditions: [{ type: "FileSystemResizePending", status: "True" }] } },
  allocatedResources: { status: { allocatedResources: { storage: "2Gi" } } },
  allocatedResourceStatuses: { status: { allocatedResourceStatuses: { storage: "NodeResizeInProgress" } } },
  "the same phase": { status: { phase: "Bound" } },
  "another phase": { status: { phase: "Lost" } },
  "capacity and phase": { status: { phase: "Lost", capacity: { storage: "9Gi" } } },
  accessModes: { status: { accessModes: ["ReadWriteMany"] } },
  currentVolumeAttributesClassName: { status: { currentVolumeAttributesClassName: "gold" } },
  "a label": { metadata: { labels: { a: "b" } } },
  "an annotation": { metadata: { annotations: { a: "b" } } },
  "a finalizer": { metadata: { finalizers: ["example.test/hold"] } },
  "spec.volumeName": { spec: { volumeName: "stolen" } },
  "spec.resources": { spec: { resources: { requests: { storage: "2Gi" } } } },
};

export default async function (t) {
  const nodeA = t.as("node-a");
  const [mine, theirs] = [claim("shop", "mine"), claim("shop", "theirs")];
  const user = podOn("node-a", "shop", "db", volumes(claimVolume("mine")));
  await add(t, namespace("shop"), mine, theirs, user, podOn("node-b", "shop", "web", volumes(claimVolume("theirs"))));
  const status = `${t.path(mine)}/status`;
  await change(t, status, { status: { phase: "Bound", accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" } } });

  const capacity = (body) => body.status.capacity.storage;
  for (const [name, patch] of Object.entries(PATCHES))
    await t.see(`patch ${name}`, nodeA.patch(status, patch), capacity);
  const put = (edit) => rewrite(t, nodeA, t.path(mine), edit, "/status");
  await t.see(
    "put capacity",
    put((stored) => (stored.status.capacity.storage = "3Gi")),
    capacity,
  );
  await t.see(
    "put without resourceVersion",
    put((stored) => delete stored.metadata.resourceVersion),
    capacity,
  );
  await t.see(
    "put without managedFields",
    put((stored) => delete stored.metadata.managedFields),
    capacity,
  );
  await t.see(
    "put without accessModes",
    put((stored) => delete stored.status.accessModes),
  );
  await t.see("another node's claim", nodeA.patch(`${t.path(theirs)}/status`, size("2Gi")));
  await t.see("the claim itself", nodeA.patch(t.path(mine), size("4Gi")));
  await t.see("administrator changes the phase", t.admin.patch(status, PATCHES["another phase"]));
  await remove(t, user);
  await t.see("after the pod is gone", nodeA.patch(status, size("4Gi")));

  await grant(t, "claims", ALL_NODES, {
    resources: ["persistentvolumeclaims", "persistentvolumeclaims/status"],
    verbs: ["*"],
  });
  await t.see(
    "under RBAC, capacity of another node's claim",
    nodeA.patch(`${t.path(theirs)}/status`, size("2Gi")),
    capacity,
  );
  await t.see("under RBAC, a label through status", nodeA.patch(status, PATCHES["a label"]));
  await t.see("under RBAC, patch the claim itself", nodeA.patch(t.path(mine), PATCHES["a label"]));
  await t.see("under RBAC, create a claim", nodeA.post(t.collection(mine), claim("shop", "new")));
  await t.see("under RBAC, delete a claim", nodeA.delete(t.path(mine)));
}
