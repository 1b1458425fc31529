// Access comes and goes with the pods, volumes, attachments and slices that justify it.
import { namespace, node, secret } from "../lib/objects.mjs";
import {
  add,
  attachment,
  catchUp,
  change,
  claim,
  claimVolume,
  csi,
  persistentVolume,
  podBinding,
  podOn,
  readers,
  remove,
  secretVolume,
  slice,
  volumes,
} from "./support/node.mjs";

export default async function (t) {
  await add(t, namespace("shop"), namespace("other"), node("node-a"));
  const user = (nodeName, name, secretName, ns = "shop", metadata = {}) =>
    podOn(nodeName, ns, name, volumes(secretVolume(secretName)), metadata);
  const secretReaders = (when, target) => t.see(when, readers(t, "secrets", target));

  const pending = await add(t, user(undefined, "pending", "late"));
  await secretReaders("pod without a node", "shop/late");
  await change(t, `${t.path(pending)}/status`, { status: { nominatedNodeName: "node-a" } });
  await secretReaders("pod nominated for a node", "shop/late");
  await t.see(
    "node binds the pod to itself",
    t.as("node-a").post(`${t.path(pending)}/binding`, podBinding("shop", "pending", "node-a")),
  );
  await t.see(
    "scheduler binds the pod",
    t.admin.post(`${t.path(pending)}/binding`, podBinding("shop", "pending", "node-b")),
  );
  await catchUp(t);
  await secretReaders("pod bound", "shop/late");
  await t.see("the bound pod itself", readers(t, "pods", "shop/pending"));
  await t.see(
    "scheduler binds it again",
    t.admin.post(`${t.path(pending)}/binding`, podBinding("shop", "pending", "node-c")),
  );
  await catchUp(t);
  await secretReaders("after the second binding", "shop/late");
  await change(t, `${t.path(pending)}/status`, { status: { phase: "Succeeded" } });
  await secretReaders("pod finished", "shop/late");
  await remove(t, pending);
  await secretReaders("pod deleted", "shop/late");
  await t.see("the deleted pod itself", readers(t, "pods", "shop/pending"));
  await add(t, user("node-c", "pending", "new"));
  await secretReaders("same pod name again: the old secret", "shop/late");
  await secretReaders("same pod name again: the new secret", "shop/new");

  const [one, two, three] = [
    user("node-a", "one", "common"),
    user("node-a", "two", "common"),
    user("node-b", "three", "common"),
  ];
  const twin = user("node-c", "one", "common", "other");
  await add(t, one, two, three, twin);
  await secretReaders("three pods share a secret", "shop/common");
  await secretReaders("same names in another namespace", "other/common");
  await remove(t, await add(t, secret("shop", "common")));
  await secretReaders("the secret was created and deleted", "shop/common");
  await remove(t, node("node-a"));
  await secretReaders("the Node object was deleted", "shop/common");
  for (const gone of [one, three, two]) {
    await remove(t, gone);
    await secretReaders(`pod ${gone.metadata.name} deleted`, "shop/common");
  }
  await secretReaders("the other namespace is untouched", "other/common");

  const graceful = await add(t, user("node-a", "graceful", "graceful"));
  const held = await add(t, user("node-a", "held", "held", "shop", { finalizers: ["example.test/hold"] }));
  await t.must(t.admin.delete(`${t.path(graceful)}?gracePeriodSeconds=300`));
  await t.must(t.admin.delete(`${t.path(held)}?gracePeriodSeconds=0`));
  await catchUp(t);
  await secretReaders("pod in its grace period", "shop/graceful");
  await secretReaders("pod held by a finalizer", "shop/held");
  await t.see("node ends the grace period", t.as("node-a").delete(`${t.path(graceful)}?gracePeriodSeconds=0`));
  await change(t, t.path(held), { metadata: { finalizers: null } });
  await secretReaders("grace period ended", "shop/graceful");
  await secretReaders("finalizer removed", "shop/held");

  const keyed = (name, boundTo) =>
    persistentVolume(name, boundTo, csi({ nodePublishSecretRef: { namespace: "other", name: "key" } }));
  const chain = async (when) =>
    t.see(when, {
      volume: await readers(t, "persistentvolumes", "disk"),
      secret: await readers(t, "secrets", "other/key"),
    });
  const [first, second] = [
    podOn("node-a", "shop", "first", volumes(claimVolume("first"))),
    podOn("node-b", "shop", "second", volumes(claimVolume("second"))),
  ];
  const disk = await add(t, first, second, claim("shop", "first"), keyed("disk", null));
  const rebind = (claimRef) => change(t, t.path(disk), { spec: { claimRef } });
  await chain("volume unbound");
  await rebind({ namespace: "shop", name: "first" });
  await chain("volume bound");
  await remove(t, claim("shop", "first"));
  await chain("claim object deleted");
  await rebind({ namespace: "shop", name: "second" });
  await chain("volume bound to another claim");
  await remove(t, second);
  await chain("pod of that claim deleted");
  await add(
    t,
    podOn("node-c", "shop", "second", volumes(claimVolume("second"))),
    podOn("node-b", "shop", "third", volumes(claimVolume("second"))),
  );
  await chain("new pods use that claim");
  const spare = await add(t, keyed("spare", "shop/first"));
  await chain("second volume with the same secret");
  await rebind(null);
  await chain("volume released");
  const direct = await add(t, user("node-a", "direct", "key", "other"));
  await remove(t, spare);
  await chain("second volume deleted, a pod names the secret itself");
  await remove(t, direct);
  await chain("that pod deleted too");

  for (const [what, make] of [
    ["volumeattachments", attachment],
    ["resourceslices", slice],
  ]) {
    const stored = await add(t, make("thing", "node-a"));
    await t.see(`${what}: created`, readers(t, what, "thing"));
    await remove(t, stored);
    await t.see(`${what}: deleted`, readers(t, what, "thing"));
    await add(t, make("thing", "node-b"));
    await t.see(`${what}: created again for another node`, readers(t, what, "thing"));
  }
}
