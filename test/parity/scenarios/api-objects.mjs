// The life of a stored object: create, names, update, conflicts, dry run, delete, and the rules of Secrets.
import { isDeepStrictEqual } from "node:util";
import { binding, configMap, namespace, node, object, pod, role, secret, serviceAccount } from "../lib/objects.mjs";

const b64 = (text) => Buffer.from(text).toString("base64");

export default async function (t) {
  const { admin } = t;
  const post = (item, query = "") => admin.post(t.collection(item) + query, item);
  const MAPS = "/api/v1/namespaces/shop/configmaps";
  await t.create(namespace("shop"));

  const map = configMap("shop", "one", {
    data: { a: "1" },
    metadata: { labels: { tier: "web" }, annotations: { note: "hi" } },
  });
  const { body: first } = await t.see("create", post(map), ({ metadata, ...rest }) => ({
    ...rest,
    metadata: Object.keys(metadata).sort(),
  }));
  await t.see(
    "creation time is whole seconds in UTC",
    /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/.test(first.metadata.creationTimestamp),
  );
  await t.see("get gives what create gave", admin.get(t.path(map)), (body) => isDeepStrictEqual(body, first));
  const status = ({ body: { kind, apiVersion, status, code, reason, details } }) => ({
    kind,
    apiVersion,
    status,
    code,
    reason,
    details,
  });
  await t.see("Status of a second create", post(map).then(status));
  await t.see("Status of a missing object", admin.get(`${MAPS}/none`).then(status));
  await t.see("Status of a missing object in a named group", admin.get(t.path(role("shop", "none"))).then(status));
  await t.see("Status of a refusal", t.as("carol").get(t.path(map)).then(status));
  await t.see(
    "Status of an invalid object",
    post(configMap("shop", "Bad")).then(({ body: { details: d } }) => [
      d.kind,
      d.name,
      d.causes.map((c) => [c.reason, c.field]),
    ]),
  );

  const past = "2001-01-01T00:00:00Z";
  const forged = {
    uid: "mine",
    creationTimestamp: past,
    deletionTimestamp: past,
    deletionGracePeriodSeconds: 5,
    selfLink: "/x",
  };
  await t.see(
    "create overrides the fields of the server",
    post(configMap("shop", "forged", { metadata: forged })),
    ({ metadata }) => Object.keys(forged).filter((key) => metadata[key] === forged[key]),
  );
  await t.see(
    "empty maps and lists are left out",
    post(configMap("shop", "empty", { data: {}, metadata: { labels: {}, finalizers: [] } })),
    (body) => [body.data, body.metadata.labels, body.metadata.finalizers],
  );
  await t.see("namespace comes from the path", admin.post(MAPS, { metadata: { name: "bare" } }), (body) => [
    body.apiVersion,
    body.kind,
    body.metadata.namespace,
  ]);
  await t.see(
    "namespace of a cluster object is dropped",
    admin.post("/api/v1/nodes", object("v1", "Node", "stray", "shop")),
    (body) => body.metadata.namespace,
  );

  const kinds = {
    ConfigMap: (n) => configMap("shop", n),
    ServiceAccount: (n) => serviceAccount("shop", n),
    Node: node,
    Namespace: namespace,
    Role: (n) => role("shop", n, []),
  };
  const names = {
    dotted: "a.b",
    "upper case": "Ab",
    colon: "a:b",
    "leading dash": "-a",
    slash: "a/b",
    percent: "a%b",
    "two dots": "..",
    "64 letters": "a".repeat(64),
    "254 letters": "a".repeat(254),
    empty: "",
  };
  for (const [kind, make] of Object.entries(kinds))
    for (const [label, name] of Object.entries(names))
      await t.see(`${kind} name: ${label}`, post(make(name), "?dryRun=All"));
  const generated = (generateName, name) => post(configMap("shop", name, { metadata: { generateName } }));
  await t.see("generateName adds five characters", generated("job-"), ({ metadata }) => [
    /^job-[a-z0-9]{5}$/.test(metadata.name),
    metadata.generateName,
  ]);
  await t.see("a long generateName is cut", generated("a".repeat(100)), ({ metadata }) => metadata.name.length);
  await t.see("name wins over generateName", generated("job-", "given"), ({ metadata }) => metadata.name);
  await t.see("invalid generateName", generated("Job_"));
  const metadataCases = {
    "label key with a prefix": { labels: { "example.com/a_b": "" } },
    "label key with two slashes": { labels: { "a/b/c": "x" } },
    "label value with a space": { labels: { a: "x y" } },
    "label value of 64 letters": { labels: { a: "x".repeat(64) } },
    "annotation key with a space": { annotations: { "a b": "x" } },
    "annotations over 256 KiB": { annotations: { a: "x".repeat(256 * 1024) } },
    "finalizer without a domain": { finalizers: ["keep"] },
    "owner without a uid": { ownerReferences: [{ apiVersion: "v1", kind: "Secret", name: "x" }] },
    "two controlling owners": {
      ownerReferences: ["x", "y"].map((name) => ({
        apiVersion: "v1",
        kind: "Secret",
        name,
        uid: name,
        controller: true,
      })),
    },
  };
  for (const [label, metadata] of Object.entries(metadataCases))
    await t.see(label, post(configMap("shop", "meta", { metadata }), "?dryRun=All"));

  const edit = (from, metadata, data = { a: "2" }) => ({ ...from, data, metadata: { ...from.metadata, ...metadata } });
  const moved = (from) => (body) => body.metadata.resourceVersion !== from.metadata.resourceVersion;
  await t.see("an update that changes nothing keeps the version", admin.put(t.path(map), first), moved(first));
  await t.see(
    "a patch that changes nothing keeps the version",
    admin.patch(t.path(map), { data: { a: "1" } }),
    moved(first),
  );
  const { body: second } = await t.see(
    "an update moves the version",
    admin.put(t.path(map), edit(first)),
    moved(first),
  );
  await t.see("update from an old version", admin.put(t.path(map), edit(first, {}, { a: "3" })));
  await t.see("update with another uid", admin.put(t.path(map), edit(second, { uid: "other" })));
  await t.see(
    "update cannot set the creation time",
    admin.put(t.path(map), edit(second, { creationTimestamp: past })),
    (body) => body.metadata.creationTimestamp === past,
  );
  await t.see("update cannot start a deletion", admin.put(t.path(map), edit(second, { deletionTimestamp: past })));
  await t.see(
    "update without a version replaces everything",
    admin.put(t.path(map), configMap("shop", "one", { data: { b: "1" } })),
    (body) => [body.data, body.metadata.labels, body.metadata.uid === first.metadata.uid],
  );
  const lease = object("coordination.k8s.io/v1", "Lease", "new", "shop", {
    spec: { holderIdentity: "me", renewTime: "2030-01-01T01:00:00.120000+01:00" },
  });
  const absent = [
    configMap("shop", "new"),
    serviceAccount("shop", "new"),
    node("new"),
    role("shop", "new", []),
    binding("shop", "new", role("shop", "new"), []),
    lease,
  ];
  for (const item of absent) await t.see(`update of a missing ${item.kind}`, admin.put(t.path(item), item));
  await t.see("a Lease keeps microseconds, in UTC", admin.get(t.path(lease)), (body) => body.spec);
  await t.see("update of a Lease without a version", admin.put(t.path(lease), lease));
  const current = await t.must(admin.get(t.path(map)));
  const racers = await Promise.all(
    [1, 2, 3, 4, 5].map((n) => admin.put(t.path(map), edit(current, {}, { n: `${n}` }))),
  );
  await t.see("one of five racing updates wins", racers.map(({ code }) => code).sort());
  await Promise.all([1, 2, 3, 4, 5].map((n) => admin.patch(t.path(map), { data: { n: null, [`k${n}`]: "x" } })));
  await t.see("five racing patches all count", admin.get(t.path(map)), (body) => body.data);

  await t.see("dry-run create", post(configMap("shop", "dry"), "?dryRun=All"), ({ metadata }) => ({
    uid: "uid" in metadata,
    version: "resourceVersion" in metadata,
  }));
  await t.see("dry-run create stores nothing", admin.get(`${MAPS}/dry`));
  await t.see("dry-run create of a taken name", post(map, "?dryRun=All"));
  await t.see("dry-run create needs permission", t.as("carol").post(`${MAPS}?dryRun=All`, configMap("shop", "dry")));
  await t.see("unknown dry-run value", post(configMap("shop", "dry"), "?dryRun=true"));
  await t.see(
    "dry-run update",
    admin.put(`${t.path(map)}?dryRun=All`, configMap("shop", "one", { data: { dry: "1" } })),
    (body) => body.data,
  );
  await t.see(
    "dry-run patch",
    admin.patch(`${t.path(map)}?dryRun=All`, { data: { dry: "2" } }),
    (body) => body.data.dry,
  );
  await t.see("dry-run delete in the query", admin.delete(`${t.path(map)}?dryRun=All`));
  await t.see("dry-run delete in the body", admin.delete(t.path(map), { dryRun: ["All"] }));
  await t.see("dry runs changed nothing", admin.get(t.path(map)), (body) => Object.keys(body.data).sort());

  await t.see("delete with another uid", admin.delete(t.path(map), { preconditions: { uid: "other" } }));
  await t.see(
    "delete with an old version",
    admin.delete(t.path(map), { preconditions: { resourceVersion: first.metadata.resourceVersion } }),
  );
  await t.see("delete with an unknown propagation policy", admin.delete(t.path(map), { propagationPolicy: "Later" }));
  await t.see(
    "delete with the right uid",
    admin.delete(t.path(map), { preconditions: { uid: first.metadata.uid } }),
    ({ kind, status, details }) => [kind, status, details.name, details.kind, details.uid === first.metadata.uid],
  );
  await t.see("second delete", admin.delete(t.path(map)));
  await t.see("the name again has a new uid", post(map), (body) => body.metadata.uid !== first.metadata.uid);
  for (const item of [
    secret("shop", "x"),
    serviceAccount("shop", "x"),
    pod("shop", "x"),
    node("x"),
    role("shop", "x", []),
  ]) {
    await t.create(item);
    await t.see(`what deleting a ${item.kind} returns`, admin.delete(t.path(item)), (body) => body.kind);
  }
  await t.create(
    ["b1", "b2", "b3"].map((name) =>
      configMap("shop", name, { metadata: { labels: { batch: name === "b3" ? "no" : "yes" } } }),
    ),
  );
  const listed = (body) => [body.kind, body.items.map((item) => item.metadata.name)];
  await t.see("dry-run delete of a collection", admin.delete(`${MAPS}?labelSelector=batch&dryRun=All`), listed);
  await t.see("delete of a collection by label", admin.delete(`${MAPS}?labelSelector=batch%3Dyes`), listed);
  await t.settle();
  await t.see("what the collection keeps", admin.get(`${MAPS}?labelSelector=batch`), listed);
  await t.see("delete of a collection across namespaces", admin.delete("/api/v1/configmaps"));

  const content = ({ type, data, stringData }) => ({ type, data, stringData });
  const vault = secret("shop", "vault", { data: { a: b64("old"), b: b64("kept") }, stringData: { a: "new", c: "é" } });
  await t.see("stringData is folded into data", post(vault), content);
  await t.see("stringData in a patch", admin.patch(t.path(vault), { stringData: { b: "patched" } }), content);
  await t.see("change of a secret type", admin.patch(t.path(vault), { type: "example.com/other" }));
  const secretCases = {
    "data that is not base64": { data: { a: "!!" } },
    "a key with a slash": { stringData: { "a/b": "x" } },
    "over 1 MiB": { stringData: { a: "x".repeat(2 ** 20 + 1) } },
    "a type of its own": { type: "example.com/own" },
    "TLS without a key": { type: "kubernetes.io/tls", stringData: { "tls.crt": "x" } },
    "TLS with both parts": { type: "kubernetes.io/tls", stringData: { "tls.crt": "x", "tls.key": "y" } },
    "basic auth without user or password": { type: "kubernetes.io/basic-auth" },
    "SSH without a key": { type: "kubernetes.io/ssh-auth" },
    "registry login that is not JSON": {
      type: "kubernetes.io/dockerconfigjson",
      stringData: { ".dockerconfigjson": "x" },
    },
    "account token without an account name": { type: "kubernetes.io/service-account-token" },
  };
  for (const [label, rest] of Object.entries(secretCases))
    await t.see(`secret: ${label}`, post(secret("shop", "try", rest), "?dryRun=All"));
  await t.see(
    "config map with one key in data and binaryData",
    post(configMap("shop", "twice", { data: { a: "x" }, binaryData: { a: b64("x") } })),
  );
  for (const make of [secret, configMap]) {
    const fixed = make("shop", "fixed", { immutable: true, data: { a: b64("x") } });
    await t.create(fixed);
    const changes = {
      data: { data: { a: b64("y") } },
      "the mark": { immutable: false },
      labels: { metadata: { labels: { a: "b" } } },
    };
    for (const [label, patch] of Object.entries(changes))
      await t.see(`immutable ${fixed.kind}: change ${label}`, admin.patch(t.path(fixed), patch));
    await t.see(`immutable ${fixed.kind}: delete`, admin.delete(t.path(fixed)));
  }
}
