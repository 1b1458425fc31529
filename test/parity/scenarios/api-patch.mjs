// JSON patch, merge patch, strategic merge patch and server-side apply.
import { binding, configMap, namespace, node, role, serviceAccount } from "../lib/objects.mjs";

export default async function (t) {
  await t.create(namespace("shop"));
  await patches(t);
  await apply(t);
}

async function patches(t) {
  const [A, B, C] = ["a", "b", "c"].map((name) => ({ name }));
  const account = serviceAccount("shop", "web", {
    secrets: [A, B],
    imagePullSecrets: [A, B],
    metadata: { labels: { x: "1", "example.com/y": "2" }, finalizers: ["example.com/a"] },
  });
  await t.create(account);
  const fields = ({ metadata: { labels, finalizers }, secrets, imagePullSecrets }) => ({
    labels,
    finalizers,
    secrets,
    imagePullSecrets,
  });
  const op = (name, path, rest) => ({ op: name, path, ...rest });
  const cases = {
    json: {
      "add to the end and the start": [
        op("add", "/secrets/-", { value: C }),
        op("add", "/imagePullSecrets/0", { value: C }),
      ],
      "remove an escaped key": [op("remove", "/metadata/labels/example.com~1y")],
      "test, then replace": [
        op("test", "/metadata/labels/x", { value: "1" }),
        op("replace", "/metadata/labels/x", { value: "9" }),
      ],
      "move and copy": [
        op("move", "/metadata/labels/z", { from: "/metadata/labels/x" }),
        op("copy", "/secrets/0", { from: "/imagePullSecrets/1" }),
      ],
      "a test that fails": [op("test", "/metadata/labels/x", { value: "2" })],
      "remove what is missing": [op("remove", "/metadata/labels/none")],
      "add under a missing parent": [op("add", "/metadata/annotations/a", { value: "b" })],
      "an index out of range": [op("add", "/secrets/5", { value: C })],
      "an unknown operation": [op("swap", "/secrets")],
      "not a list": { secrets: [] },
      "too many operations": Array(10_001).fill(op("test", "/kind", { value: "ServiceAccount" })),
    },
    merge: {
      "set and remove keys": { metadata: { labels: { x: null, z: "3" } } },
      "lists are replaced": { secrets: [C], metadata: { finalizers: ["example.com/b"] } },
      "a new name": { metadata: { name: "other" } },
      "a new uid": { metadata: { uid: "other" } },
      "an old version": { metadata: { resourceVersion: "1" } },
      "a wrong type": { secrets: "a" },
      "not JSON": "{",
    },
    strategic: {
      "lists with a key merge, others are replaced": { secrets: [C], imagePullSecrets: [C] },
      "delete an item": { secrets: [{ name: "a", $patch: "delete" }] },
      "replace a list": { secrets: [C, { $patch: "replace" }] },
      "replace a map": { metadata: { labels: { $patch: "replace", z: "3" } } },
      "null removes": { secrets: null, metadata: { labels: { x: null } } },
      "finalizers merge as a set": { metadata: { finalizers: ["example.com/b", "example.com/a"] } },
      "delete from a set": { metadata: { "$deleteFromPrimitiveList/finalizers": ["example.com/a"] } },
      "set the order": { "$setElementOrder/secrets": [B, C, A], secrets: [C] },
      "retain keys": { metadata: { labels: { $retainKeys: ["x"] } } },
      "not an object": [],
    },
  };
  for (const [type, table] of Object.entries(cases)) {
    for (const [label, patch] of Object.entries(table))
      await t.see(`${type}: ${label}`, t.admin.patch(`${t.path(account)}?dryRun=All`, patch, type), fields);
    await t.see(`${type}: a missing object`, t.admin.patch(`${t.path(account)}-none`, type === "json" ? [] : {}, type));
  }
  await t.see(
    "strategic: an item without its key is refused",
    t.admin.patch(t.path(account), { secrets: [{ namespace: "x" }] }, "strategic").then(({ code }) => code >= 400),
  );
  await t.see("patch sent as plain JSON", t.admin.send("PATCH", t.path(account), {}));
  await t.see("force on a merge patch", t.admin.patch(`${t.path(account)}?force=true`, {}));
  await t.create(
    node("node-a", {
      status: {
        conditions: [
          { type: "Ready", status: "False", reason: "Starting" },
          { type: "DiskPressure", status: "False" },
        ],
      },
    }),
  );
  const heartbeat = {
    status: {
      "$setElementOrder/conditions": [{ type: "Ready" }, { type: "DiskPressure" }],
      conditions: [{ type: "Ready", status: "True" }],
    },
  };
  await t.see(
    "a kubelet's status patch",
    t.admin.patch("/api/v1/nodes/node-a/status", heartbeat, "strategic"),
    ({ status }) => status.conditions.map((c) => [c.type, c.status, c.reason]),
  );
}

async function apply(t) {
  const send = (manager, item, more = "", client = t.admin) =>
    client.patch(`${t.path(item)}?fieldManager=${manager}${more}`, item, "apply");
  const map = (data, metadata) => configMap("shop", "applied", { data, metadata });
  const managers = ({ metadata }) =>
    metadata.managedFields
      ?.map((entry) => [entry.manager, entry.operation, entry.subresource].filter(Boolean).join(" "))
      .sort();
  const state = (body) => ({ data: body.data, managers: managers(body) });
  const conflicts = ({ code, body }) => [
    code,
    body.reason,
    body.details?.causes.map((cause) => `${cause.reason} ${cause.field}`).sort(),
  ];

  await t.see("apply without a manager", t.admin.patch(t.path(map()), map(), "apply"));
  await t.see(
    "apply without a kind",
    t.admin.patch(`${t.path(map())}?fieldManager=one`, { metadata: { name: "applied" } }, "apply"),
  );
  await t.see("apply under another name", t.admin.patch(`${t.path(map())}-2?fieldManager=one`, map(), "apply"));
  await t.see(
    "apply with managedFields",
    send("one", map({}, { managedFields: [{ manager: "x", operation: "Apply" }] })),
  );
  await t.see("apply with a uid to a missing object", send("one", map({}, { uid: "some" })));
  await t.see("apply in a missing namespace", send("one", configMap("none", "x")));
  const { body: first } = await t.see("apply creates", send("one", map({ a: "1", b: "1", c: "1" })), state);
  await t.see(
    "the same apply keeps the version",
    send("one", map({ a: "1", b: "1", c: "1" })),
    (body) => body.metadata.resourceVersion === first.metadata.resourceVersion,
  );
  await t.see("a field left out is removed", send("one", map({ a: "1", b: "1" })), state);
  await t.see("a second manager adds a field and shares one", send("two", map({ b: "1", d: "2" })), state);
  await t.see(
    "a second manager changes fields of the first",
    send("two", map({ a: "2", b: "2", d: "2" })).then(conflicts),
  );
  await t.see("a shared field stays when one manager leaves it", send("one", map({ a: "1" })), state);
  await t.see("force takes a field", send("two", map({ a: "2", b: "1", d: "2" }), "&force=true"), state);
  await t.see("the first manager wants it back", send("one", map({ a: "1" })).then(conflicts));
  await t.see(
    "a patch takes a field without conflict",
    t.admin.patch(`${t.path(map())}?fieldManager=editor`, { data: { d: "3", e: "3" } }),
    state,
  );
  await t.see("apply against the patch", send("two", map({ a: "2", d: "2" })).then(conflicts));
  await t.see("an empty apply leaves the fields of others", send("two", map()), state);
  await t.see(
    "apply from an old version",
    send("two", map({ z: "1" }, { resourceVersion: first.metadata.resourceVersion })),
  );
  await t.see(
    "the manager defaults to the user agent",
    t.admin.with({ "user-agent": "tool/1.0 (linux)" }).patch(t.path(map()), { data: { f: "4" } }),
    state,
  );
  await t.see(
    "managedFields can be cleared",
    t.admin.patch(t.path(map()), { metadata: { managedFields: [{}] } }),
    state,
  );
  await t.see("first apply to an object without managers", send("one", map({ d: "9" })).then(conflicts));
  const yaml = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: yaml\ndata:\n  text: |\n    two\n    lines\n";
  await t.see(
    "apply in YAML",
    t.admin.patch("/api/v1/namespaces/shop/configmaps/yaml?fieldManager=one", yaml, "apply"),
    state,
  );
  await t.see(
    "apply with an unknown field is refused",
    send("one", configMap("shop", "odd", { colour: "red" })).then(({ code }) => code >= 400),
  );

  const account = (name, rest) =>
    serviceAccount("shop", "lists", {
      ...rest,
      secrets: [{ name }],
      metadata: { finalizers: [`example.com/${name}`] },
    });
  const lists = (body) => [body.secrets.map(({ name }) => name), body.metadata.finalizers];
  await t.must(send("one", account("a", { imagePullSecrets: [{ name: "a" }] })));
  await t.see("managers share a keyed list and a set", send("two", account("b")), lists);
  await t.see(
    "an atomic list conflicts as a whole",
    send("two", account("b", { imagePullSecrets: [{ name: "b" }] })).then(conflicts),
  );
  await t.see("a manager swaps its own item", send("one", account("c")), (body) =>
    lists(body).map((list) => list.sort()),
  );
  const rule = (verb) => ({ apiGroups: [""], resources: ["configmaps"], verbs: [verb] });
  await t.must(send("one", role("shop", "applied", [rule("get")])));
  await t.see(
    "the rules of a role are one field",
    send("two", role("shop", "applied", [rule("get"), rule("list")])).then(conflicts),
  );
  const condition = node("node-a", {
    spec: { unschedulable: true },
    status: { conditions: [{ type: "Own", status: "True" }] },
  });
  await t.see(
    "apply to status",
    t.admin.patch("/api/v1/nodes/node-a/status?fieldManager=probe", condition, "apply"),
    (body) => [
      body.spec.unschedulable,
      body.status.conditions.map((c) => c.type).sort(),
      managers(body).filter((m) => m.startsWith("probe")),
    ],
  );
  await t.see(
    "apply to the status of a missing object",
    t.admin.patch("/api/v1/nodes/none/status?fieldManager=probe", node("none"), "apply"),
  );

  for (const [user, verbs] of Object.entries({
    alice: ["patch"],
    bob: ["patch", "create"],
    carol: ["create", "update"],
  })) {
    const granted = role("shop", user, verbs.map(rule));
    await t.create(granted, binding("shop", user, granted, [{ kind: "User", name: user }]));
    await t.see(
      `with ${verbs.join(" and ")}: apply to a new object`,
      send(user, configMap("shop", user), "", t.as(user)),
    );
    await t.see(
      `with ${verbs.join(" and ")}: apply to an existing one`,
      send(user, map({ [user]: "1" }), "", t.as(user)),
    );
  }
}
