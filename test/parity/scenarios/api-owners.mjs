// Garbage collection beyond the plain cases: default policies, scopes, unknown kinds, cycles, and a namespace's conditions.
import { binding, configMap, namespace, node, object, pod, role, secret } from "../lib/objects.mjs";

const KEEP = "example.com/keep";
const NOBODY = "00000000-0000-4000-8000-000000000000";
const BLOCK = { blockOwnerDeletion: true };

export default async function (t) {
  const { admin } = t;
  const post = (item) => t.must(admin.post(t.collection(item), item));
  const get = (item) => admin.get(t.path(item));
  const remove = (item, propagationPolicy) => admin.delete(t.path(item), { propagationPolicy });
  const change = (item, metadata) => t.must(admin.patch(t.path(item), { metadata }));
  const gone = (item) => t.until(async () => (await get(item)).code === 404);
  const marked = (item) => t.until(async () => (await get(item)).body.metadata.deletionTimestamp);
  const ref = ({ apiVersion, kind, metadata: { name, uid } }, rest) => ({ apiVersion, kind, name, uid, ...rest });
  const by = (ownerReferences, more) => ({ metadata: { ownerReferences, ...more } });
  const owned = (name, references, more) => t.create(secret("shop", name, by(references, more)));
  const owner = (name, finalizers) => t.create(configMap("shop", name, { metadata: { finalizers } }));
  const owners = (body) => body.metadata.ownerReferences?.map((reference) => reference.name);
  const marks = ({ kind, metadata }) => ({
    kind,
    deleting: "deletionTimestamp" in metadata,
    finalizers: metadata.finalizers,
  });
  const dead = { apiVersion: "v1", kind: "ConfigMap", name: "dead", uid: NOBODY };
  await t.create(namespace("shop"), namespace("other"));

  const template = (restartPolicy) => ({
    metadata: { labels: { app: "a" } },
    spec: { restartPolicy, containers: [{ name: "app", image: "app" }] },
  });
  const job = (name) => object("batch/v1", "Job", name, "shop", { spec: { template: template("Never") } });
  const controller = object("v1", "ReplicationController", "rc", "shop", {
    spec: { selector: { app: "a" }, template: template("Always") },
  });
  for (const item of [job("job"), controller]) {
    const child = await owned(`of-${item.metadata.name}`, [ref(await t.create(item))]);
    await t.see(`a ${item.kind} orphans by default`, remove(item), marks);
    await t.see(
      `the ${item.kind}'s child stays`,
      gone(item).then(() => get(child)),
      owners,
    );
  }
  const ofJob = await owned("of-background", [ref(await t.create(job("background")))]);
  await t.must(remove(job("background"), "Background"));
  await t.see("a Job deleted in the background takes its child", gone(ofJob));

  const event = (name, rest) =>
    object("v1", "Event", name, "shop", { involvedObject: { kind: "Pod", namespace: "shop", name: "p" }, ...rest });
  for (const policy of ["Orphan", "Foreground"]) {
    await t.see(
      `an Event ignores ${policy}`,
      remove(await t.create(event(policy.toLowerCase())), policy),
      (body) => body.kind,
    );
  }

  const preset = await owner("preset", ["orphan"]);
  const ofPreset = await owned("of-preset", [ref(preset)]);
  await t.see("a finalizer set beforehand chooses the policy", remove(preset), marks);
  await t.see(
    "its child stays",
    gone(preset).then(() => get(ofPreset)),
    owners,
  );
  await t.see(
    "the request overrides that finalizer",
    remove(await owner("overridden", ["orphan"]), "Background"),
    (body) => body.kind,
  );

  const top = await owner("top");
  const middle = await owned("middle", [ref(top)], { finalizers: ["orphan"] });
  const bottom = await owned("bottom", [ref(middle)]);
  await t.must(remove(top));
  await t.see(
    "a collected object orphans if its finalizer says so",
    gone(middle).then(() => get(bottom)),
    owners,
  );

  const [home, slow] = [await owner("home"), await owner("slow", [KEEP])];
  const ofSlow = await owned("of-slow", [ref(slow)]);
  await t.must(remove(slow, "Background"));
  const kept = {
    "an owner of an unknown kind": await owned("unknown-kind", [
      { ...dead, apiVersion: "example.com/v1", kind: "Widget" },
    ]),
    "an owner of an unknown version": await owned("unknown-version", [{ ...dead, apiVersion: "v9" }]),
    "a dead owner beside an unknown one": await owned("mixed", [
      dead,
      { apiVersion: "example.com/v1", kind: "Widget", name: "w", uid: "w" },
    ]),
    "a cluster object with a namespaced owner": await t.create(node("machine", by([{ ...dead, uid: "n" }]))),
    "an Event with a dead owner": await t.create(event("owned", by([dead]))),
    "an owner that a finalizer holds": ofSlow,
  };
  await t.see(
    "an owner in another namespace counts as gone",
    gone(await post(secret("other", "abroad", by([ref(home)])))),
  );
  await t.see(
    "an owner of a kind that is never stored counts as gone",
    gone(await owned("review", [{ ...dead, apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", uid: "r" }])),
  );
  await t.settle(1000);
  for (const [name, item] of Object.entries(kept)) await t.see(`kept: ${name}`, get(item), owners);
  await t.see("the owner in the other namespace is untouched", get(home), marks);

  const reader = role(
    "shop",
    "reader",
    [{ apiGroups: [""], resources: ["secrets"], verbs: ["escalate", "create"] }],
    by([ref(home)]),
  );
  const various = [
    object("coordination.k8s.io/v1", "Lease", "lease", "shop", by([ref(home)])),
    reader,
    {
      ...binding("shop", "b", reader, [{ kind: "User", name: "alice" }]),
      metadata: { namespace: "shop", name: "b", ownerReferences: [ref(home)] },
    },
    pod("shop", "p", {}, { ownerReferences: [ref(home)] }),
  ];
  await t.create(various);
  await t.must(remove(home, "Orphan"));
  await gone(home);
  for (const item of various) await t.see(`a ${item.kind} is orphaned`, get(item), owners);

  const [leaving, staying] = [await owner("leaving"), await owner("staying")];
  const shared = await owned("shared", [ref(leaving, BLOCK), ref(staying)]);
  const loose = await owned("loose", [ref(leaving)], { finalizers: [KEEP] });
  await t.must(remove(leaving, "Foreground"));
  await t.see(
    "foreground: a child with another owner only loses the reference",
    gone(leaving).then(() => get(shared)),
    owners,
  );
  await t.see(
    "foreground: a child that does not block is not waited for",
    marked(loose).then(() => get(loose)),
    marks,
  );

  const first = await owner("first");
  const second = await owned("second", [ref(first, BLOCK)]);
  const third = await owned("third", [ref(second, BLOCK)], { finalizers: [KEEP] });
  await t.must(remove(first, "Foreground"));
  await marked(third);
  for (const item of [first, second, third])
    await t.see(`foreground passes down: ${item.metadata.name}`, get(item), marks);
  await change(third, { ownerReferences: [ref(second, { blockOwnerDeletion: false })] });
  await t.see(
    "a child that stops blocking frees its owners",
    gone(first).then(() => get(second)),
  );

  for (const policy of ["Background", "Foreground"]) {
    const hen = await owner(`hen-${policy.toLowerCase()}`);
    const egg = await owned(`egg-${policy.toLowerCase()}`, [ref(hen, BLOCK)]);
    await change(hen, { ownerReferences: [ref(egg, BLOCK)] });
    await t.settle(300);
    await t.see(`a cycle stays until its ${policy} delete`, get(egg), marks);
    await t.must(remove(hen, policy));
    await t.see(
      `a cycle goes in the ${policy}`,
      gone(hen).then(() => gone(egg)),
    );
  }

  const ending = namespace("ending");
  const blocker = configMap("ending", "blocker", { metadata: { finalizers: [KEEP] } });
  const running = pod("ending", "running", { nodeName: "node-a", terminationGracePeriodSeconds: 2 });
  const conditions = (body) => body.status.conditions?.map(({ type, status, reason }) => [type, status, reason]);
  await t.create(ending, blocker, running);
  await t.must(remove(ending));
  await marked(running);
  await t.settle(1000);
  await t.until(async () => (await get(ending)).body.status.conditions);
  // Only the types: at this stage upstream says ContentRemoved, though nothing has been.
  await t.see("conditions while a pod is left", get(ending), (body) => conditions(body).map(([type]) => type));
  await t.must(admin.delete(t.path(running), { gracePeriodSeconds: 0 }));
  await t.until(async () =>
    (await get(ending)).body.status.conditions?.some(({ reason }) => reason === "SomeFinalizersRemain"),
  );
  await t.see("conditions while a finalizer is left", get(ending), conditions);
}
