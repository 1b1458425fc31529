// Conversion webhooks on every verb: reads, writes, subresources, field managers, admission and deletion.
import { admissionMock, patched, webhooks } from "./support/access.mjs";
import { CRDS, convertedReview, gadget, gadgetDefinition, gadgets } from "./support/conversion.mjs";

const [V1, V2] = [gadgets("v1"), gadgets("v2")];
const content = ({ apiVersion, spec, status }) => ({ apiVersion, spec, status });
const contents = ({ apiVersion, items }) => ({ apiVersion, items: items.map(content) });
const managed = (object) => ({
  ...content(object),
  managers: object.metadata.managedFields
    ?.map(({ manager, operation, apiVersion, subresource, fieldsV1 }) => ({
      manager,
      operation,
      apiVersion,
      subresource,
      fieldsV1,
    }))
    .sort((a, b) => `${a.manager} ${a.apiVersion}`.localeCompare(`${b.manager} ${b.apiVersion}`)),
});

export default async function (t) {
  const { url } = await t.space.mock(convertedReview);
  const crd = gadgetDefinition({ url: `${url}/convert`, caBundle: t.space.caBundle });
  await t.create(crd);
  await t.until(() => t.admin.get(V2));
  await verbs(t);
  await managers(t);
  await admission(t);
  await storageVersion(t, crd);
}

async function verbs(t) {
  const { admin } = t;
  const first = await t.see(
    "create in the stored version",
    admin.post(V1, gadget("v1", "a", { host: "one", size: 1 })),
    content,
  );
  const watch = await admin.watch(`${V2}?watch=true&resourceVersion=${first.body.metadata.resourceVersion}`);
  const b = gadget(
    "v2",
    "b",
    { address: { host: "two" }, replicas: 2 },
    { labels: { app: "b" }, finalizers: ["example.com/keep"] },
  );
  await t.see("a dry run", admin.post(`${V2}?dryRun=All`, b), content);
  await t.see("create in another version", admin.post(V2, b), content);
  await t.settle(500);
  for (const [version, path] of [
    ["v1", V1],
    ["v2", V2],
  ]) {
    await t.see(`get in ${version}`, admin.get(`${path}/b`), content);
    await t.see(`list in ${version}`, admin.get(path), contents);
    await t.see(`the scale in ${version}`, admin.get(`${path}/b/scale`), ({ spec }) => spec);
  }
  await t.see("a page", admin.get(`${V2}?limit=1`), contents);
  await t.see("by label", admin.get(`${V2}?labelSelector=app%3Db`), contents);
  await t.see("by field", admin.get(`${V2}?fieldSelector=spec.address.host%3Done`), contents);
  const table = admin.with({ accept: "application/json;as=Table;v=v1;g=meta.k8s.io" });
  await t.see("a table", table.get(V2), ({ rows }) => rows.map(({ cells }) => cells));

  const read = await t.must(admin.get(`${V2}/b`));
  const generation = (object) => ({ ...content(object), generation: object.metadata.generation });
  await t.see("update", admin.put(`${V2}/b`, { ...read, spec: { ...read.spec, replicas: 3 } }), generation);
  await t.see("merge patch", admin.patch(`${V2}/b`, { spec: { marks: ["x"] } }), generation);
  await t.see(
    "JSON patch",
    admin.patch(`${V2}/b`, [{ op: "replace", path: "/spec/address/host", value: "2" }], "json"),
    generation,
  );
  await t.see("status", admin.patch(`${V2}/b/status`, { status: { ready: 2 } }), generation);
  await t.see("scale", admin.patch(`${V2}/b/scale`, { spec: { replicas: 5 } }), ({ spec, status }) => ({
    spec,
    status,
  }));
  await t.see("all of that, as it is stored", admin.get(`${V1}/b`), generation);
  await t.see("delete with a finalizer", admin.delete(`${V2}/b`), content);
  await t.see("remove the finalizer", admin.patch(`${V2}/b`, { metadata: { finalizers: null } }), content);
  await t.see(
    "events",
    (await watch.take(8)).map(({ type, object }) => ({ type, ...content(object) })),
  );
  watch.close();
  await t.see("delete a collection", admin.delete(`${V2}?fieldSelector=spec.address.host%3Done`), contents);
  await t.see("what is left", admin.get(`${V1}/a`));
}

async function managers(t) {
  const apply = (manager, object, more = "") =>
    t.admin.patch(
      `${gadgets(object.apiVersion.slice(-2))}/${object.metadata.name}?fieldManager=${manager}${more}`,
      object,
      "apply",
    );
  const see = (name, pending) => t.see(`managers: ${name}`, pending, managed);
  await see("apply in v1", apply("ann", gadget("v1", "m", { host: "h", size: 1, tags: ["a"] })));
  const conflict = await see("a field of another spelling", apply("ben", gadget("v2", "m", { replicas: 2 })));
  await t.see("managers: the conflict", conflict.body.details?.causes);
  await see("the same value", apply("ben", gadget("v2", "m", { address: { host: "h" }, marks: ["b"] })));
  await see(
    "by force",
    apply("ben", gadget("v2", "m", { address: { host: "h" }, marks: ["b"], replicas: 2 }), "&force=true"),
  );
  await see("give up what another version's manager shares", apply("ann", gadget("v1", "m", { tags: ["c"] })));
  await see("an applier changes its version", apply("ben", gadget("v1", "m", { size: 2 })));
  await see("an update takes a field", t.admin.patch(`${V2}/m?fieldManager=cat`, { spec: { marks: ["d"] } }));
  await see("an applier in v2 again", apply("ben", gadget("v2", "m", { replicas: 2, address: { host: "i" } })));
  await see("an applier in v1", apply("dan", gadget("v1", "m", { host: "i", size: 2 })));
  await t.must(t.admin.patch(`${V1}/m/scale?fieldManager=eve`, { spec: { replicas: 2 } }));
  await see("a scale that changes nothing", t.admin.get(`${V1}/m`));
  await t.must(t.admin.patch(`${V2}/m/scale?fieldManager=eve`, { spec: { replicas: 7 } }));
  await see("a scale", t.admin.get(`${V1}/m`));
}

async function admission(t) {
  const mock = await admissionMock(t.space, (hook) =>
    hook === "mutate" ? patched({ op: "add", path: "/spec/address", value: { host: "added" } }) : {},
  );
  const rules = [{ apiGroups: ["example.com"], apiVersions: ["v2"], resources: ["gadgets"], operations: ["*"] }];
  const hooks = [
    webhooks("Mutating", "m", mock, { name: "mutate", rules }),
    webhooks("Validating", "v", mock, { name: "check", rules }),
  ];
  await t.create(hooks);
  await t.settle(1000);
  await t.see("admission in another version", t.admin.post(V1, gadget("v1", "seen", { size: 4 })), content);
  await t.must(t.admin.patch(`${V1}/seen`, { spec: { size: 5 } }));
  const shown = ({ hook, request: { object, oldObject } }) => [
    hook,
    object.apiVersion,
    object.spec.replicas,
    oldObject?.spec.replicas ?? null,
  ];
  await t.see("what admission saw", mock.heard().map(shown));
  for (const hook of hooks) await t.must(t.admin.delete(t.path(hook)));
  await t.settle(1000);
}

/** An update that changes nothing is how objects are moved to a new storage version. */
async function storageVersion(t, crd) {
  const before = await t.must(t.admin.post(V1, gadget("v1", "old", { host: "kept" })));
  const versions = crd.spec.versions.map((version) => ({ ...version, storage: version.name === "v2" }));
  await t.must(t.admin.patch(`${CRDS}/${crd.metadata.name}`, { spec: { versions } }));
  await t.settle(2000);
  await t.see("of an earlier storage version", t.admin.get(`${V2}/old`), content);
  const isRewritten = (old) => (object) => object.metadata.resourceVersion !== old.metadata.resourceVersion;
  const moved = await t.see("an empty patch moves it", t.admin.patch(`${V2}/old`, {}), isRewritten(before));
  await t.see("and only once", t.admin.patch(`${V2}/old`, {}), isRewritten(moved.body));
  await t.see("in its first version", t.admin.get(`${V1}/old`), content);
}
