// Removal that takes time: finalizers, the life of a namespace, and garbage collection by owner.
import { binding, configMap, namespace, node, object, pod, role, secret, serviceAccount } from "../lib/objects.mjs";

const KEEP = "example.com/keep";

export default async function (t) {
  const { admin } = t;
  const post = (item) => admin.post(t.collection(item), item);
  const get = (item) => admin.get(t.path(item));
  const gone = (item) => t.until(async () => (await get(item)).code === 404);
  const finalizers = (item, list) => admin.patch(t.path(item), { metadata: { finalizers: list } });
  const marks = ({ kind, metadata }) => ({
    kind,
    deleting: "deletionTimestamp" in metadata,
    grace: metadata.deletionGracePeriodSeconds,
    finalizers: metadata.finalizers,
  });
  await t.create(namespace("shop"));

  const held = configMap("shop", "held", { metadata: { finalizers: [KEEP, "example.com/too"] } });
  await t.create(held);
  await t.see("delete with finalizers", admin.delete(t.path(held)), marks);
  await t.see("delete again", admin.delete(t.path(held)), marks);
  await t.see("create under the held name", post(held));
  await t.see("change the data while held", admin.patch(t.path(held), { data: { a: "b" } }), (body) => body.data);
  await t.see("add a finalizer while held", finalizers(held, [KEEP, "example.com/new"]));
  await t.see("take back the deletion", admin.patch(t.path(held), { metadata: { deletionTimestamp: null } }), marks);
  await t.see("remove one finalizer", finalizers(held, [KEEP]), marks);
  await t.see("remove the last finalizer", finalizers(held, null));
  await t.see("get after the last finalizer", get(held));

  await t.see("namespaces at the start", admin.get("/api/v1/namespaces"), (body) =>
    body.items.map((item) => item.metadata.name),
  );
  const shape = ({ metadata, spec, status }) => ({ labels: metadata.labels, spec, phase: status.phase });
  await t.see("a new namespace", post({ ...namespace("fresh"), status: { phase: "Terminating" } }), shape);
  await t.see(
    "its name label and finalizers cannot be changed",
    admin.patch("/api/v1/namespaces/fresh", {
      metadata: { labels: { "kubernetes.io/metadata.name": "x" } },
      spec: { finalizers: [] },
    }),
    shape,
  );
  await t.see("create in a missing namespace", post(secret("none", "x")));
  await t.see("list in a missing namespace", admin.get("/api/v1/namespaces/none/secrets"), (body) => body.items);
  await t.see(
    "create in a missing namespace without permission",
    t.as("carol").post("/api/v1/namespaces/none/secrets", secret("none", "x")),
  );
  for (const name of ["default", "kube-system", "kube-public", "kube-node-lease"])
    await t.see(`delete namespace ${name}`, admin.delete(`/api/v1/namespaces/${name}?dryRun=All`));
  await t.see("delete all namespaces", admin.delete("/api/v1/namespaces"));

  const [old, reader] = [
    namespace("old"),
    role("old", "reader", [{ apiGroups: [""], resources: ["secrets"], verbs: ["list"] }]),
  ];
  const contents = [
    secret("old", "s"),
    serviceAccount("old", "a"),
    reader,
    binding("old", "b", reader, [{ kind: "User", name: "alice" }]),
    object("coordination.k8s.io/v1", "Lease", "l", "old"),
  ];
  const [blocker, running] = [
    configMap("old", "blocker", { metadata: { finalizers: [KEEP] } }),
    pod("old", "running", { nodeName: "node-a", terminationGracePeriodSeconds: 2 }),
  ];
  const custom = { ...namespace("custom"), spec: { finalizers: [KEEP] } };
  await t.create(old, custom, contents, blocker, running);
  await t.see("alice lists in the namespace", t.as("alice").get("/api/v1/namespaces/old/secrets"));
  await t.see("delete a namespace", admin.delete(t.path(old)), (body) => ({ ...marks(body), ...shape(body) }));
  await t.must(admin.delete(t.path(custom)));
  await t.settle();
  await t.see(
    "create in a terminating namespace",
    post(secret("old", "late")).then(({ code, body }) => [code, body.reason, body.details.causes.map((c) => c.reason)]),
  );
  await t.see("update in a terminating namespace", admin.patch(t.path(blocker), { data: { a: "b" } }));
  await t.see("create the terminating namespace again", post(old));
  await t.until(async () => (await get(running)).body.metadata.deletionTimestamp);
  await t.settle(500);
  await t.see(
    "pods go first: the rest stays while one is left",
    Promise.all(contents.map(get)).then((replies) => replies.map(({ code }) => code)),
  );
  await t.must(admin.delete(t.path(running), { gracePeriodSeconds: 0 }));

  // Owners are tried while the namespace controller waits for its next round.
  const owned = (name, owners, metadata) =>
    secret("shop", name, { metadata: { ownerReferences: owners, ...metadata } });
  const ref = ({ apiVersion, kind, metadata: { name, uid } }, rest) => ({ apiVersion, kind, name, uid, ...rest });
  const owner = (name) => t.create(configMap("shop", name));
  const owners = (body) => body.metadata.ownerReferences?.map((reference) => reference.name);
  const [parent, left, right, orphaner, waiter] = [
    await owner("parent"),
    await owner("left"),
    await owner("right"),
    await owner("orphaner"),
    await owner("waiter"),
  ];
  const machine = await t.create(node("machine"));
  const child = await t.create(owned("child", [ref(parent)]));
  await t.create(
    owned("grandchild", [ref(child)]),
    owned("shared", [ref(left), ref(right)]),
    owned("orphan", [ref(orphaner)]),
    owned("of-node", [ref(machine)]),
  );
  await t.create(owned("blocking", [ref(waiter, { blockOwnerDeletion: true })], { finalizers: [KEEP] }));
  await t.must(post(owned("wrong-uid", [ref(parent, { uid: "00000000-0000-4000-8000-000000000000" })])));
  await t.see("an object whose owner has another uid is collected", gone(owned("wrong-uid")));
  await t.see("an object with a living owner stays", get(child));
  await t.must(admin.delete(t.path(parent)));
  await t.see(
    "children and grandchildren are collected",
    gone(owned("grandchild")).then(() => get(child)),
  );
  await t.must(admin.delete(t.path(machine)));
  await t.see("a cluster object can own one in a namespace", gone(owned("of-node")));
  await t.must(admin.delete(t.path(left)));
  await t.until(async () => owners((await get(owned("shared"))).body).length === 1);
  await t.see("one of two owners goes", get(owned("shared")), owners);
  await t.must(admin.delete(t.path(right)));
  await t.see("the second owner goes", gone(owned("shared")));
  await t.see("delete that orphans", admin.delete(t.path(orphaner), { propagationPolicy: "Orphan" }), marks);
  await t.see(
    "the orphan loses its owner",
    gone(orphaner).then(() => get(owned("orphan"))),
    owners,
  );
  await t.see("delete in the foreground", admin.delete(t.path(waiter), { propagationPolicy: "Foreground" }), marks);
  await t.until(async () => (await get(owned("blocking"))).body.metadata.deletionTimestamp);
  await t.see("the owner waits for a blocking child", get(waiter), marks);
  await t.must(finalizers(owned("blocking"), null));
  await t.see("the owner goes after the child", gone(waiter));

  await t.until(async () => (await get(custom)).body.spec.finalizers.length === 1);
  await t.see("a namespace waits for its other finalizers", get(custom), shape);
  await t.see("finalize", admin.put(`${t.path(custom)}/finalize`, { ...custom, spec: { finalizers: [] } }));
  await t.see("the finalized namespace goes", gone(custom));
  for (const item of contents) await t.see(`the namespace's ${item.kind} is removed`, gone(item));
  await t.see("a finalizer inside holds the namespace", get(old), shape);
  await t.must(finalizers(blocker, null));
  await t.see("the emptied namespace goes", gone(old));
  await t.settle(500);
  await t.create(old);
  await t.see("alice lists in a new namespace of that name", t.as("alice").get("/api/v1/namespaces/old/secrets"));
}
