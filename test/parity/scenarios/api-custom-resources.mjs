// CustomResourceDefinitions and their objects: served, discovered, guarded by RBAC, watched and removed.
import { binding, namespace, object, role } from "../lib/objects.mjs";

const GROUP = "example.com";
const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const WIDGETS = `/apis/${GROUP}/v1/namespaces/shop/widgets`;
const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
const version = (name, rest) => ({ name, served: true, storage: name === "v1", schema, ...rest });
const definition = (names, scope, versions, name = `${names.plural}.${GROUP}`) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, undefined, {
    spec: { group: GROUP, scope, names, versions },
  });
const widget = (name, rest) => object(`${GROUP}/v1`, "Widget", name, "shop", rest);

export default async function (t) {
  const { admin } = t;
  const code = (pending) => pending.then((reply) => reply.code);
  const conditions = ({ status }) => Object.fromEntries((status.conditions ?? []).map((c) => [c.type, c.status]));
  const established = (item) =>
    t.until(async () => conditions((await admin.get(t.path(item))).body).Established === "True");
  await t.create(namespace("shop"));

  const columns = [{ name: "Size", type: "integer", jsonPath: ".spec.size" }];
  const widgets = definition(
    { plural: "widgets", kind: "Widget", shortNames: ["wd"], categories: ["toys"] },
    "Namespaced",
    [
      version("v1beta1"),
      version("v1", { subresources: { status: {} }, additionalPrinterColumns: columns }),
      version("v2", { served: false }),
    ],
  );
  const planets = definition({ plural: "planets", kind: "Planet" }, "Cluster", [version("v1")]);
  const names = { plural: "things", kind: "Thing" };
  const invalid = {
    "a name that is not plural.group": definition(names, "Cluster", [version("v1")], `other.${GROUP}`),
    "no storage version": definition(names, "Cluster", [version("v2")]),
    "an unknown scope": definition(names, "Global", [version("v1")]),
    "a Kubernetes group without approval": {
      ...planets,
      metadata: { name: "planets.x.k8s.io" },
      spec: { ...planets.spec, group: "x.k8s.io" },
    },
  };
  for (const [label, item] of Object.entries(invalid))
    await t.see(`definition with ${label}`, admin.post(DEFINITIONS, item));
  await t.see("objects before the definition", code(admin.get(WIDGETS)));
  await t.see("define without permission", t.as("alice").post(DEFINITIONS, widgets));
  await t.see("define", admin.post(DEFINITIONS, widgets), ({ spec }) => [spec.names, spec.conversion]);
  await t.create(planets);
  await Promise.all([widgets, planets].map(established));
  await t.see("the established definition", admin.get(t.path(widgets)), (body) => [
    conditions(body),
    body.status.acceptedNames,
    body.status.storedVersions,
  ]);
  await t.see("change of scope", admin.patch(t.path(widgets), { spec: { scope: "Cluster" } }));
  await t.until(async () => (await admin.get(`/apis/${GROUP}/v1`)).body.resources?.length === 3);
  await t.settle(500);
  await t.see("the group", admin.get(`/apis/${GROUP}`), (body) => [
    body.versions.map((v) => v.version),
    body.preferredVersion.version,
  ]);
  await t.see("its resources", admin.get(`/apis/${GROUP}/v1`), (body) =>
    Object.fromEntries(
      body.resources.map(({ storageVersionHash, ...entry }) => [entry.name, { ...entry, verbs: entry.verbs.sort() }]),
    ),
  );

  const state = ({ spec, status, metadata }) => ({ spec, status, generation: metadata.generation });
  const stream = await admin.watch(`${WIDGETS}?watch=true&resourceVersion=0`);
  const { body: first } = await t.see(
    "create drops the status",
    admin.post(WIDGETS, widget("a", { spec: { size: 1, any: [{ deep: true }] }, status: { ready: true } })),
    state,
  );
  await t.see("create without a kind", admin.post(WIDGETS, { metadata: { name: "b" } }));
  await t.see("create with a bad name", admin.post(WIDGETS, widget("B")));
  await t.see(
    "unknown metadata is dropped",
    admin.post(`${WIDGETS}?dryRun=All`, widget("b", { metadata: { colour: "red" } })),
    (body) => "colour" in body.metadata,
  );
  await t.see("update without a version", admin.put(`${WIDGETS}/a`, widget("a")));
  await t.see("update", admin.put(`${WIDGETS}/a`, { ...first, spec: { size: 2 }, status: { ready: true } }), state);
  await t.see(
    "patch of status",
    admin.patch(`${WIDGETS}/a/status`, { spec: { size: 9 }, status: { ready: true } }),
    state,
  );
  await t.see("a label keeps the generation", admin.patch(`${WIDGETS}/a`, { metadata: { labels: { l: "x" } } }), state);
  await t.see("strategic patch", admin.patch(`${WIDGETS}/a`, {}, "strategic"));
  await t.see(
    "apply creates",
    admin.patch(`${WIDGETS}/b?fieldManager=one`, widget("b", { spec: { size: 5, list: [1] } }), "apply"),
    state,
  );
  await t.see(
    "apply conflicts on a list",
    admin.patch(`${WIDGETS}/b?fieldManager=two`, widget("b", { spec: { list: [2] } }), "apply"),
  );
  await t.see(
    "events",
    stream.take(5).then((events) => events.map(({ type, object }) => `${type} ${object.metadata.name}`)),
  );
  await t.see("list", admin.get(`${WIDGETS}?labelSelector=l`), (body) => [
    body.kind,
    body.items.map((item) => [item.apiVersion, item.kind, item.metadata.name]),
  ]);
  await t.see("list by a field of the spec", admin.get(`${WIDGETS}?fieldSelector=spec.size%3D2`));
  await t.see("table", admin.with({ accept: "application/json;as=Table;v=v1;g=meta.k8s.io" }).get(WIDGETS), (body) => [
    body.columnDefinitions.map((c) => c.name),
    body.rows.map((row) => row.cells),
  ]);
  await t.see("another served version", admin.get(`${WIDGETS.replace("v1", "v1beta1")}/a`), (body) => [
    body.apiVersion,
    body.spec,
  ]);
  await t.see("a version that is not served", code(admin.get(WIDGETS.replace("v1", "v2"))));
  await t.see(
    "create in a missing namespace",
    admin.post(WIDGETS.replace("shop", "none"), object(`${GROUP}/v1`, "Widget", "a")),
  );
  const PLANETS = `/apis/${GROUP}/v1/planets`;
  await t.see(
    "without the subresource, status is plain data",
    admin.post(PLANETS, object(`${GROUP}/v1`, "Planet", "mars", undefined, { status: { red: true } })),
    state,
  );
  await t.see(
    "without the subresource, status moves the generation",
    admin.patch(`${PLANETS}/mars`, { status: { red: false } }),
    state,
  );
  await t.see("without the subresource, status has no path", code(admin.get(`${PLANETS}/mars/status`)));

  const grants = { alice: [["widgets"], ["get", "list", "patch"]], bob: [["widgets/status"], ["patch"]] };
  for (const [user, [resources, verbs]] of Object.entries(grants)) {
    const granted = role("shop", user, [{ apiGroups: [GROUP], resources, verbs }]);
    await t.create(granted, binding("shop", user, granted, [{ kind: "User", name: user }]));
  }
  await t.create(binding("shop", "carol", role(null, "admin"), [{ kind: "User", name: "carol" }]));
  for (const [user, label] of [
    ["alice", "a grant on widgets"],
    ["bob", "a grant on widgets/status"],
    ["carol", "the admin role"],
  ]) {
    const client = t.as(user);
    await t.see(`${label}: list`, client.get(WIDGETS));
    await t.see(`${label}: list everywhere`, client.get(`/apis/${GROUP}/v1/widgets`));
    await t.see(`${label}: patch`, client.patch(`${WIDGETS}/a`, {}));
    await t.see(`${label}: patch status`, client.patch(`${WIDGETS}/a/status`, {}));
  }

  await t.must(admin.patch(`${WIDGETS}/b`, { metadata: { finalizers: ["example.com/keep"] } }));
  await t.see("delete the definition", admin.delete(t.path(widgets)), ({ metadata }) => metadata.finalizers);
  await t.see(
    "its objects are deleted",
    t.until(async () => (await admin.get(`${WIDGETS}/a`)).code === 404),
  );
  await t.settle(500);
  await t.see("create while the definition terminates", admin.post(WIDGETS, widget("late")));
  await t.must(admin.patch(`${WIDGETS}/b`, { metadata: { finalizers: null } }));
  await t.see(
    "the definition goes after its last object",
    t.until(async () => (await admin.get(t.path(widgets))).code === 404),
  );
  await t.see(
    "the removed kind leaves discovery",
    t.until(async () => (await admin.get(`/apis/${GROUP}/v1`)).body.resources.length === 1),
  );
  stream.close();
  await t.create(widgets);
  await t.see(
    "defined again, it has no objects",
    t.until(() => admin.get(WIDGETS)),
    (body) => body.items,
  );
}
