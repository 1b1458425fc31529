// The text of managedFields after creates, updates and applies, and the corners of patches that tools rely on.
import { configMap, namespace, node, object, pod, secret, serviceAccount } from "../lib/objects.mjs";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** The server's own controllers are left out, and of a time only its presence is kept. */
const entries = ({ metadata }) =>
  Object.fromEntries(
    (metadata.managedFields ?? [])
      .filter(({ manager }) => !manager.startsWith("kube-"))
      .map(({ manager, operation, subresource, apiVersion, time, fieldsV1 }) => [
        [manager, operation, apiVersion, subresource].filter(Boolean).join(" "),
        { timed: Boolean(time), fieldsV1 },
      ]),
  );
const refusal = ({ code, body }) => [
  code,
  body.message?.split("\n").sort(),
  body.details?.causes.map((cause) => `${cause.reason} ${cause.field} ${cause.message}`).sort(),
];

export default async function (t) {
  await t.create(namespace("shop"));
  const at = (item, manager, more = "") => `${t.path(item)}${more}?fieldManager=${manager}`;
  const api = {
    create: (manager, item) => t.admin.post(`${t.collection(item)}?fieldManager=${manager}`, item),
    apply: (manager, item, more) => t.admin.patch(at(item, manager, more), item, "apply"),
    edit: (manager, item, patch, type, more) => t.admin.patch(at(item, manager, more), patch, type),
  };
  for (const part of [updates, rewrites, workloads, services, secrets, subresources, migration, corners])
    await part(t, api);
}

async function updates(t, { create, edit, apply }) {
  const owner = { apiVersion: "v1", kind: "Namespace", name: "shop" };
  owner.uid = (await t.must(t.admin.get("/api/v1/namespaces/shop"))).metadata.uid;
  const metadata = { labels: { a: "1" }, finalizers: ["example.com/a"], ownerReferences: [owner] };
  const map = configMap("shop", "plain", { data: { a: "1", b: "1" }, metadata });
  const masked = (body) => JSON.parse(JSON.stringify(entries(body)).replaceAll(owner.uid, "UID"));
  await t.see("a create owns its maps and their keys", create("maker", map), masked);
  await t.see("an update takes what it changes", edit("editor", map, { data: { a: "2", b: "1", c: "2" } }), masked);
  await t.see("what is removed has no owner", edit("cleaner", map, { data: null, metadata: { labels: null } }), masked);
  await t.see("a create with no fields", create("maker", configMap("shop", "empty")), entries);
  await t.see(
    "an update of an object without entries",
    edit("editor", configMap("shop", "empty"), { data: { a: "1" } }),
    entries,
  );
  await t.see("the first apply to it", apply("one", configMap("shop", "empty", { data: { b: "1" } })), entries);
  await t.see("an apply that only shares", apply("two", configMap("shop", "empty", { data: { b: "1" } })), entries);
  await t.see(
    "a generated name",
    create("maker", configMap("shop", undefined, { metadata: { generateName: "a-" } })),
    entries,
  );
  await t.see("a manager of 129 bytes", edit("x".repeat(129), map, {}));
  await t.see("a manager with a control character", edit("a%07b", map, {}));
  const crowded = configMap("shop", "crowded", { data: { a: "1" } });
  await t.must(create("m10", crowded));
  for (let n = 11; n < 22; n++) await t.must(edit(`m${n}`, crowded, { data: { [`k${n}`]: "1" } }));
  await t.see("more than ten updaters", t.admin.get(t.path(crowded)), entries);
}

async function rewrites(t, { create, edit }) {
  const map = configMap("shop", "rewritten", { data: { a: "1" } });
  await t.must(create("maker", map));
  const entry = { manager: "heir", operation: "Apply", apiVersion: "v1", fieldsType: "FieldsV1" };
  const set = (managedFields) => edit("editor", map, { metadata: { managedFields } });
  await t.see("entries can be rewritten", set([{ ...entry, fieldsV1: { "f:data": { "f:a": {} } } }]), entries);
  await t.see("an unknown operation is ignored", set([{ ...entry, operation: "Own", fieldsV1: {} }]), entries);
  await t.see("unreadable fields are ignored", set([{ ...entry, fieldsV1: { data: {} } }]), entries);
  await t.see("null keeps them", set(null), entries);
  await t.see("an empty list clears them", set([]), entries);
}

async function workloads(t, { apply, edit }) {
  const deployment = (containers, spec = {}) =>
    object("apps/v1", "Deployment", "web", "shop", {
      spec: {
        selector: { matchLabels: { app: "web" } },
        template: {
          metadata: { labels: { app: "web" } },
          spec: { containers, volumes: [{ name: "v", emptyDir: {} }] },
        },
        ...spec,
      },
      status: { replicas: 3 },
    });
  const env = (...names) => names.map((name) => ({ name, value: "1" }));
  const web = {
    name: "web",
    image: "web:1",
    args: ["a"],
    env: env("A", "B"),
    ports: [{ containerPort: 80 }],
    resources: {},
  };
  const state = (body) => [body.spec.template.spec.containers.map((c) => [c.name, c.env, c.args]), entries(body)];
  await t.see("apply of a Deployment", apply("one", deployment([web], { replicas: 2, paused: false })), state);
  const inject = { spec: { replicas: 5, template: { spec: { containers: [{ name: "web", env: env("X") }] } } } };
  await t.see("a strategic patch inside an item", edit("editor", deployment(), inject, "strategic"), state);
  await t.see("one conflict", apply("one", deployment([web], { replicas: 2 })).then(refusal));
  const changed = { ...web, image: "web:2", env: [{ name: "X", value: "2" }] };
  await t.see("conflicts with two managers", apply("two", deployment([changed], { replicas: 1 })).then(refusal));
  const reordered = { name: "web", image: "web:1", env: env("C", "B", "A") };
  await t.see("items are reordered and fields given up", apply("one", deployment([reordered])), state);
  await t.see(
    "an item goes with what others added to it",
    apply("one", deployment([{ name: "new", image: "a" }])),
    state,
  );
  await t.see(
    "two items with one key",
    apply("one", deployment([web, web])).then(({ code }) => code >= 400),
  );
}

async function services(t, { apply }) {
  const service = (ports, selector = { app: "web" }) =>
    object("v1", "Service", "web", "shop", { spec: { clusterIP: "None", selector, ports } });
  const state = (body) => [body.spec.ports.map(({ name }) => name), entries(body)];
  const [tcp, udp] = [
    { name: "tcp", port: 53 },
    { name: "udp", port: 53, protocol: "UDP" },
  ];
  await t.see("a port's key takes its default", apply("one", service([tcp])), state);
  await t.see("the same number in another protocol", apply("two", service([udp])), state);
  await t.see("a conflict in a port", apply("two", service([{ ...tcp, protocol: "TCP", name: "dns" }])).then(refusal));
  await t.see("a selector is one field", apply("two", service([udp], { tier: "a" })).then(refusal));
}

async function secrets(t, { apply, create }) {
  const state = (body) => [body.data, entries(body)];
  const text = (name, stringData) => secret("shop", name, { stringData });
  await t.see("a create owns stringData as data", create("maker", text("made", { a: "1" })), state);
  await t.see("an apply owns it as stringData", apply("one", text("applied", { a: "1", b: "1" })), state);
  await t.see("so a key that is left out stays", apply("one", text("applied", { a: "2" })), state);
  await t.see("and it overwrites data without a conflict", apply("one", text("made", { a: "2" })), state);
}

async function subresources(t, { apply, create, edit }) {
  const machine = node("node-a", { spec: { unschedulable: true }, status: { nodeInfo: { architecture: "arm64" } } });
  await t.see("a create does not own status", create("maker", machine), entries);
  const report = {
    metadata: { labels: { a: "1" } },
    spec: { providerID: "x" },
    status: { addresses: [{ type: "Hostname", address: "a" }] },
  };
  await t.see("a status patch does not own spec", edit("agent", machine, report, "merge", "/status"), entries);
  await t.see(
    "nor does it clear entries",
    edit("agent", machine, { metadata: { managedFields: [{}] } }, "merge", "/status"),
    entries,
  );
  await t.see(
    "a conflict with a subresource's manager",
    apply("one", node("node-a", { metadata: { labels: { a: "2" } } })).then(refusal),
  );
  const condition = (type) =>
    node("node-a", { spec: { providerID: "x" }, status: { conditions: [{ type, status: "True" }] } });
  await t.must(apply("probe", condition("A"), "/status"));
  await t.see("a status apply swaps its condition", apply("probe", condition("B"), "/status"), (body) => [
    body.status.conditions.map(({ type }) => type),
    entries(body),
  ]);
  const applied = pod("shop", "web");
  const { body: first } = await t.see("what admission adds to a pod has no owner", apply("one", applied), entries);
  await t.see(
    "the same pod again",
    apply("one", applied),
    (body) => body.metadata.resourceVersion === first.metadata.resourceVersion,
  );
}

async function migration(t, { apply, create, edit }) {
  const map = (data) => configMap("shop", "moved", { data });
  const before = map({ a: "1", b: "1" });
  const annotations = { [LAST_APPLIED]: JSON.stringify(before) };
  await t.must(create("kubectl-client-side-apply", { ...before, metadata: { ...before.metadata, annotations } }));
  await t.must(edit("editor", before, { data: { b: "2" } }));
  await t.see("another manager cannot take client-side fields", apply("one", map({ a: "2" })).then(refusal));
  await t.see("kubectl cannot take a field changed since", apply("kubectl", map({ a: "2", b: "3" })).then(refusal));
  await t.see("kubectl takes the others", apply("kubectl", map({ a: "<2>" })), (body) => [
    body.metadata.annotations,
    entries(body),
  ]);
}

async function corners(t, { apply, edit }) {
  const account = serviceAccount("shop", "corners", {
    secrets: [{ name: "a" }, { name: "b" }],
    metadata: { labels: { a: "1" } },
  });
  await t.must(apply("one", account));
  const state = ({ metadata: { labels, annotations }, secrets }) => ({ labels, annotations, secrets });
  const cases = [
    ["json", "replace a missing key", [{ op: "replace", path: "/metadata/labels/b", value: "2" }]],
    ["json", "test a missing key for null", [{ op: "test", path: "/metadata/labels/b", value: null }]],
    ["json", "copy a missing key", [{ op: "copy", from: "/metadata/labels/b", path: "/secrets" }]],
    ["json", "remove from the end", [{ op: "remove", path: "/secrets/-1" }]],
    ["json", "add from the end", [{ op: "add", path: "/secrets/-1", value: { name: "c" } }]],
    ["json", "move into itself", [{ op: "move", from: "/metadata", path: "/metadata/labels" }]],
    ["json", "replace the whole", [{ op: "replace", path: "", value: serviceAccount("shop", "corners") }]],
    ["merge", "null in a new map", { metadata: { annotations: { a: null, b: "1" } } }],
    ["strategic", "null in a new map", { metadata: { annotations: { a: null, b: "1" } } }],
    ["strategic", "replace a missing map", { metadata: { annotations: { $patch: "replace", b: "1" } } }],
    ["strategic", "delete a map", { metadata: { labels: { $patch: "delete" } } }],
    ["strategic", "a new item after a known one", { secrets: [{ name: "b" }, { name: "c" }] }],
    [
      "strategic",
      "an order that leaves an item out",
      { "$setElementOrder/secrets": [{ name: "c" }, { name: "b" }], secrets: [{ name: "c" }] },
    ],
    ["apply", "null for a map and a list", { ...account, secrets: null, metadata: { name: "corners", labels: null } }],
    ["apply", "null for a label", { ...account, metadata: { name: "corners", labels: { a: null } } }],
  ];
  for (const [type, label, patch] of cases)
    await t.see(`${type}: ${label}`, edit("one&dryRun=All", account, patch, type), (body) => [
      state(body),
      entries(body),
    ]);
}
