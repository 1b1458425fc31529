// How request bodies are read (JSON, YAML, protobuf, fieldValidation) and how bad requests are refused.
import { configMap, namespace, object, role, secret } from "../lib/objects.mjs";

const PROTOBUF = "application/vnd.kubernetes.protobuf";
const MAGIC = Buffer.from("k8s\0");
/** One length-delimited protobuf field of under 128 bytes. */
function field(number, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([number * 8 + 2, content.length]), content]);
}
const envelope = (apiVersion, kind, ...parts) =>
  Buffer.concat([MAGIC, field(1, field(1, apiVersion), field(2, kind)), field(2, ...parts)]);

export default async function (t) {
  const { admin } = t;
  const [MAPS, ROLES] = [t.collection(configMap("shop")), t.collection(role("shop"))];
  const typed = (type) => admin.with({ "content-type": type });
  await t.create(namespace("shop"), configMap("shop", "one"));

  const head = '"apiVersion":"rbac.authorization.k8s.io/v1","kind":"Role","metadata":{"name":"r"}';
  const rule = (more) => `{${head},"rules":[{"apiGroups":[""],"resources":["secrets"],"verbs":["get"]${more}}]}`;
  const bodies = {
    "a clean body": rule(""),
    "an unknown field": rule(',"resourceName":["only"]'),
    "a field in another case": rule(',"ResourceNames":["only"]'),
    "two unknown fields": rule(',"a":1,"b":2'),
    "a duplicate key": rule(',"verbs":["list"]'),
    "a string for a list": rule(',"resourceNames":"only"'),
    "a number for a string": rule(',"resourceNames":[1]'),
    "null for a list": rule(',"resourceNames":null'),
  };
  const warned = (headers) => headers.warning?.match(/299 - "/g).length ?? 0;
  for (const mode of ["", "Ignore", "Warn", "Strict"]) {
    for (const [label, body] of Object.entries(bodies)) {
      await t.see(
        `${mode || "by default"}: ${label}`,
        admin.post(`${ROLES}?dryRun=All${mode && `&fieldValidation=${mode}`}`, body),
        ({ rules }, { headers }) => ({ rules, warnings: warned(headers) }),
      );
    }
  }
  await t.see("an unknown fieldValidation", admin.post(`${ROLES}?fieldValidation=strict`, rule("")));
  for (const mode of ["Warn", "Strict"]) {
    const [path, dropped] = [
      `${MAPS}/one?fieldValidation=${mode}`,
      (body, { headers }) => ["colour" in body, warned(headers)],
    ];
    await t.see(
      `${mode}: update with an unknown field`,
      admin.put(path, configMap("shop", "one", { colour: "red" })),
      dropped,
    );
    for (const type of ["merge", "strategic"])
      await t.see(`${mode}: ${type} patch with an unknown field`, admin.patch(path, { colour: "red" }, type), dropped);
  }
  await t.see(
    "a key named __proto__ is plain data",
    admin.post(MAPS, '{"metadata":{"name":"proto"},"data":{"__proto__":"a","constructor":"b"}}'),
    (body) => Object.entries(body.data).sort(),
  );
  await t.see(
    "null as a map value",
    admin.post(MAPS, configMap("shop", "null", { data: { a: null } })),
    (body) => body.data,
  );
  const lease = (spec) =>
    admin.post(
      "/apis/coordination.k8s.io/v1/namespaces/shop/leases?dryRun=All",
      object("coordination.k8s.io/v1", "Lease", "l", "shop", { spec }),
    );
  const scalars = {
    "a string for a number": { leaseDurationSeconds: "5" },
    "a fraction": { leaseDurationSeconds: 1.5 },
    "a number over 32 bits": { leaseDurationSeconds: 2 ** 31 },
    "a bad time": { renewTime: "today" },
    "a micro time without its digits": { renewTime: "2030-01-01T00:00:00Z" },
    "an optional zero": { leaseTransitions: 0, holderIdentity: "" },
  };
  for (const [label, spec] of Object.entries(scalars)) await t.see(label, lease(spec), (body) => body.spec);

  const yaml = (data, query = "") =>
    typed("application/yaml").post(
      `${MAPS}?dryRun=All${query}`,
      `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: yaml}\ndata:\n${data}\n`,
    );
  const yamlCases = {
    plain: "  a: b",
    "an anchor": "  a: &x b\n  c: *x",
    "a bare number": "  a: 1",
    "a bare yes": "  a: yes",
    "a duplicate key": "  a: b\n  a: c",
    "bad indentation": "  a: b\n c: d",
  };
  for (const [label, data] of Object.entries(yamlCases)) await t.see(`YAML: ${label}`, yaml(data), (body) => body.data);
  await t.see("YAML: a duplicate key under Strict", yaml(yamlCases["a duplicate key"], "&fieldValidation=Strict"));

  const proto = (...parts) => typed(PROTOBUF).post(`${MAPS}?dryRun=All`, Buffer.concat(parts));
  const [meta, entry] = [field(1, field(1, "proto-2"), field(2, ""), field(8)), field(2, field(1, "k"), field(2, "v"))];
  const stored = (body) => [body.metadata.name, body.metadata.generateName, body.data];
  await t.see(
    "protobuf: create, with zero values as Go sends them",
    proto(envelope("v1", "ConfigMap", meta, entry)),
    stored,
  );
  await t.see("protobuf: an unknown field number", proto(envelope("v1", "ConfigMap", meta, field(15, "x"))), stored);
  await t.see("protobuf: no magic bytes", proto(envelope("v1", "ConfigMap", meta).subarray(4)));
  await t.see("protobuf: cut short", proto(envelope("v1", "ConfigMap", meta, entry).subarray(0, -3)));
  await t.see("protobuf: another kind", proto(envelope("v1", "Secret", meta)));
  await t.see(
    "protobuf: delete options",
    typed(PROTOBUF).delete(`${MAPS}/one`, envelope("v1", "DeleteOptions", field(2, field(1, "other-uid")))),
  );

  const accept = (type) => admin.with({ accept: type }).get(`${MAPS}/one`);
  for (const type of [
    "*/*",
    "application/yaml",
    "text/html, application/json",
    "application/yaml;q=0.5, application/json",
    "text/html",
    "application/cbor",
  ])
    await t.see(`accept ${type}`, accept(type), (_, { headers }) => headers["content-type"]);
  await t.see("a client that accepts protobuf or JSON is served", accept(`${PROTOBUF}, application/json`));

  const good = configMap("shop", "new");
  const requests = {
    "malformed JSON": ["POST", MAPS, '{"metadata":'],
    "text after the JSON": ["POST", MAPS, `${JSON.stringify(good)} x`],
    "an empty body": ["POST", MAPS, ""],
    "a list as the body": ["POST", MAPS, "[]"],
    "another kind": ["POST", MAPS, secret("shop", "new")],
    "an unknown kind": ["POST", MAPS, { ...good, kind: "Thing" }],
    "another version": ["POST", MAPS, { ...good, apiVersion: "v2" }],
    "another namespace in the body": ["POST", MAPS, configMap("default", "new")],
    "another name in the body of an update": ["PUT", `${MAPS}/one`, good],
    "another namespace in the body of an update": ["PUT", `${MAPS}/one`, configMap("default", "one")],
    "another namespace in a patch": [
      "PATCH",
      `${MAPS}/one`,
      { metadata: { namespace: "default" } },
      "application/merge-patch+json",
    ],
    "a body over 3 MiB": ["POST", MAPS, { ...good, data: { a: "x".repeat(3 * 2 ** 20) } }],
    "nesting 20000 deep": ["POST", MAPS, `{"metadata":{"name":"deep"},"x":${"[".repeat(20_000)}${"]".repeat(20_000)}}`],
    "an unknown content type": ["POST", MAPS, good, "text/plain"],
    "a content type with a charset": ["POST", `${MAPS}?dryRun=All`, good, "application/json; charset=utf-8"],
    "an empty content type": ["POST", `${MAPS}?dryRun=All`, good, ""],
    "create without a namespace": ["POST", "/api/v1/configmaps", good],
    "create on an object": ["POST", `${MAPS}/one`, good],
    "update of a collection": ["PUT", MAPS, good],
    "list of a kind that is only created": ["GET", "/apis/authentication.k8s.io/v1/tokenreviews"],
    "get without the namespace": ["GET", "/api/v1/configmaps/one"],
    "a cluster kind inside a namespace": ["GET", "/api/v1/namespaces/shop/nodes"],
    "an unknown resource": ["GET", "/api/v1/things"],
    "a resource in upper case": ["GET", "/api/v1/ConfigMaps"],
    "an unknown subresource": ["GET", `${MAPS}/one/thing`],
    "a trailing slash": ["GET", `${MAPS}/`],
  };
  for (const [label, [method, path, body, type]] of Object.entries(requests))
    await t.see(label, (type === undefined ? admin : typed(type)).send(method, path, body));
  for (const path of ["/apis/none.example.com/v1/things", "/apis/apps/v9", "/nothing"])
    await t.see(
      `code of ${path}`,
      admin.get(path).then(({ code }) => code),
    );
  await t.see(
    "malformed delete options are refused",
    admin.delete(`${MAPS}/one`, "{").then(({ code }) => code >= 400),
  );
  await t.see("permission is checked before the path", t.as("carol").get("/api/v1/things"));
  await t.see("permission is checked before the body", t.as("carol").post(MAPS, "{"));
}
