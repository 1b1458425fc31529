// The schemas of CustomResourceDefinitions: which are accepted, and how they prune, default and validate objects.
import { object } from "../lib/objects.mjs";

const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const [PRESERVE, EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS] = [
  "preserve-unknown-fields",
  "embedded-resource",
  "int-or-string",
  "list-type",
  "list-map-keys",
].map((name) => `x-kubernetes-${name}`);
const [string, integer] = [{ type: "string" }, { type: "integer" }];
const struct = (properties, rest) => ({ type: "object", properties, ...rest });
const list = (items, rest) => ({ type: "array", items, ...rest });
const version = (name, openAPIV3Schema, rest) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: { openAPIV3Schema },
  ...rest,
});
const definition = (kind, versions, spec) => {
  const plural = `${kind.toLowerCase()}s`;
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${plural}.example.com`, undefined, {
    spec: { group: "example.com", scope: "Cluster", names: { plural, kind }, versions, ...spec },
  });
};

const FIELD_SCHEMAS = {
  "no type": {},
  "no type, but open": { [PRESERVE]: true },
  "an unknown type": { type: "text" },
  "a list without items": { type: "array" },
  "a list of schemas as items": list([string]),
  "a reference": { type: "object", $ref: "#/a" },
  uniqueItems: list(string, { uniqueItems: true }),
  patternProperties: { type: "object", patternProperties: { a: string } },
  "both kinds of properties": struct({ a: string }, { additionalProperties: string }),
  "properties and any other": struct({ a: string }, { additionalProperties: true }),
  "preserving set to false": { type: "object", [PRESERVE]: false },
  "a look-ahead": { ...string, pattern: "(?=a)" },
  "a type in anyOf": { ...string, anyOf: [string] },
  "int-or-string spelled out": { [INT_OR_STRING]: true, anyOf: [integer, string] },
  "anyOf on an undeclared field": struct({ a: string }, { anyOf: [{ properties: { b: { minLength: 1 } } }] }),
  "an embedded resource without fields": { type: "object", [EMBEDDED]: true },
  "a default of another type": { ...string, default: 1 },
  "a default with an unknown field": struct({ a: string }, { default: { b: "" } }),
  "a default that lacks a field": struct({ a: string }, { required: ["a"], default: {} }),
  "a default that lacks a defaulted field": struct(
    { a: { ...string, default: "x" } },
    { required: ["a"], default: {} },
  ),
  "a set of objects": list(struct({ a: string }), { [LIST_TYPE]: "set" }),
  "a map without keys": list(struct({ a: string }), { [LIST_TYPE]: "map" }),
  "a map with an optional key": list(struct({ a: string }), { [LIST_TYPE]: "map", [MAP_KEYS]: ["a"] }),
  "a map with an unknown key": list(struct({ a: string }), { [LIST_TYPE]: "map", [MAP_KEYS]: ["b"] }),
  "a list type on a string": { ...string, [LIST_TYPE]: "set" },
};
const ROOT_SCHEMAS = {
  "a string": string,
  "a map": { type: "object", additionalProperties: string },
  nullable: { type: "object", nullable: true },
  "restricted labels": struct({ metadata: struct({ labels: { type: "object" } }) }),
  "a defaulted name": struct({ metadata: struct({ name: { ...string, default: "a" } }) }),
  "anyOf on an undeclared field": struct({ a: string }, { anyOf: [{ properties: { b: { minLength: 1 } } }] }),
};
const VERSION_PARTS = {
  "no schema": { schema: undefined },
  "a bad column": { additionalPrinterColumns: [{ name: "A", type: "text", jsonPath: "spec" }] },
  "bad scale paths": { subresources: { scale: { specReplicasPath: ".status.a", statusReplicasPath: "" } } },
  "an unknown selectable field": { selectableFields: [{ jsonPath: ".b" }] },
  "a field selectable twice": { selectableFields: [{ jsonPath: ".a" }, { jsonPath: ".a" }] },
  "a warning without deprecation": { deprecationWarning: "old" },
};
const FORMATS = {
  "date-time": ["2030-01-31T12:00:00.5+01:00", "2030-02-30T12:00:00Z", "2030-01-31"],
  date: ["2030-01-31", "2030-1-31"],
  duration: ["1h30m", "3 days", "0", "5", "soon"],
  byte: ["YQ==", "YQ", ""],
  ipv4: ["10.0.0.1", "010.0.0.1", "10.0.0.256", "::1"],
  ipv6: ["::1", "10.0.0.1"],
  cidr: ["10.0.0.0/8", "10.0.0.0/33", "::/64"],
  mac: ["00:11:22:33:44:55", "00:11:22:33:44"],
  hostname: ["a.example.com", "my-host", "a.b1", "-a", "a_b"],
  uri: ["https://a/b?c", "/a", "a/b", "https://a b/"],
  email: ["a@b", "A <a@b.c>", "a"],
  uuid: ["123e4567-e89b-12d3-a456-426614174000", "123"],
  isbn: ["0-306-40615-2", "978-0-306-40615-7", "0-306-40615-3"],
  creditcard: ["4111 1111 1111 1111", "4111 1111 1111 1112"],
  rgbcolor: ["rgb(0, 100,255)", "rgb(0,0,256)"],
  "k8s-short-name": ["a-b", "a.b"],
  unheard: ["a"],
};
const port = struct(
  { name: string, number: { ...integer, maximum: 9 }, protocol: { ...string, default: "TCP" } },
  { required: ["name"] },
);
const SPEC = struct({
  size: { ...integer, minimum: 1, maximum: 5, default: 1 },
  small: { ...integer, format: "int32" },
  ratio: { type: "number", multipleOf: 0.1, minimum: 0, exclusiveMinimum: true },
  word: { ...string, minLength: 2, maxLength: 3, pattern: "^\\pL+$" },
  colour: { ...string, enum: ["red", "blue"] },
  maybe: { ...string, nullable: true },
  either: { [INT_OR_STRING]: true },
  tags: list(string, { [LIST_TYPE]: "set", maxItems: 3 }),
  ports: list(port, { [LIST_TYPE]: "map", [MAP_KEYS]: ["name", "protocol"] }),
  counts: { type: "object", additionalProperties: integer, maxProperties: 2 },
  anything: { type: "object", additionalProperties: true },
  open: struct({ closed: struct({ a: string }) }, { [PRESERVE]: true }),
  template: { type: "object", [EMBEDDED]: true, [PRESERVE]: true },
  choice: struct({ a: string, b: string }, { oneOf: [{ required: ["a"] }, { required: ["b"] }] }),
  ...Object.fromEntries(Object.keys(FORMATS).map((format) => [format, { ...string, format }])),
});
const SPECS = {
  nothing: {},
  "unknown fields": {
    extra: 1,
    open: { extra: { a: 1 }, closed: { a: "", extra: 1 } },
    anything: { a: 1, b: { c: 1 } },
  },
  nulls: { size: null, word: null, maybe: null, counts: { a: null }, open: { extra: null } },
  "a null item": { tags: [null] },
  "empty values": { tags: [], counts: {}, maybe: "" },
  "wrong types": { size: "1", word: 1, tags: {}, counts: { a: "1" }, either: true },
  "a fraction": { size: 1.5 },
  "numbers in range": { size: 5, ratio: 0.3, either: 1 },
  "numbers out of range": { size: 6, ratio: 0 },
  "a large int32": { small: 2 ** 31 },
  "no multiple": { ratio: 0.25 },
  "three wide letters": { word: "𝒜é𝒜", either: "1%" },
  "a long word": { word: "abcd" },
  "a short word": { word: "a" },
  "no word": { word: "a1" },
  "another colour": { colour: "green" },
  "too many": { tags: ["a", "b", "c", "d"], counts: { a: 1, b: 1, c: 1 } },
  "a repeated tag": { tags: ["a", "a", "a"] },
  ports: { ports: [{ name: "a" }, { name: "a", protocol: "UDP" }] },
  "a repeated port": { ports: [{ name: "a" }, { name: "a", protocol: "TCP" }] },
  "a port without a name": { ports: [{ number: 10 }] },
  "a template": { template: { apiVersion: "v1", kind: "Pod", metadata: { labels: { a: "b" }, extra: 1 }, spec: {} } },
  "a template without a kind": { template: {} },
  "a template with a bad label": { template: { apiVersion: "v1", kind: "Pod", metadata: { labels: { a: "?" } } } },
  "a template with malformed metadata": { template: { apiVersion: "v1", kind: "Pod", metadata: { labels: 1 } } },
  "neither choice": { choice: {} },
  "both choices": { choice: { a: "", b: "" } },
};

export default async function (t) {
  const { admin } = t;
  const outcome = async (pending, pick = () => undefined) => {
    const { code, body, headers } = await pending;
    if (code < 300) return { code, result: pick(body), warnings: headers.warning?.match(/299 - "/g).length };
    return {
      code,
      causes: [...new Set(body.details?.causes?.map(({ field, reason }) => `${field} ${reason}`))].sort(),
    };
  };
  const conditions = async (item) =>
    Object.fromEntries(
      ((await admin.get(t.path(item))).body.status.conditions ?? []).map((c) => [c.type, `${c.status} ${c.reason}`]),
    );
  const define = async (item) => {
    await t.create(item);
    await t.until(async () => (await conditions(item)).Established?.startsWith("True"));
    await t.settle(500);
  };
  const tryVersions = (label, ...versions) =>
    t.see(label, outcome(admin.post(`${DEFINITIONS}?dryRun=All`, definition("Trial", versions))));
  const plain = struct({ a: string });
  for (const [label, field] of Object.entries(FIELD_SCHEMAS))
    await tryVersions(`a field with ${label}`, version("v1", struct({ field })));
  for (const [label, root] of Object.entries(ROOT_SCHEMAS)) await tryVersions(`a root: ${label}`, version("v1", root));
  for (const [label, part] of Object.entries(VERSION_PARTS))
    await tryVersions(`a version with ${label}`, version("v1", plain, part));
  await tryVersions("one bad schema of two", version("v1", plain), version("v2", struct({ a: {} })));
  await tryVersions(
    "anyOf at the root beside status",
    version("v1", { ...plain, anyOf: [{ required: ["a"] }] }, { subresources: { status: {} } }),
  );

  const GADGETS = "/apis/example.com/v1/gadgets";
  const gadget = (name, spec, rest) => object("example.com/v1", "Gadget", name, undefined, { spec, ...rest });
  const gadgets = (spec) => {
    const root = struct({
      spec,
      status: struct({ phase: { ...string, enum: ["New", "Done"], default: "New" } }, { default: {} }),
    });
    return definition("Gadget", [
      version("v1", root, {
        subresources: { status: {} },
        selectableFields: [{ jsonPath: ".spec.size" }, { jsonPath: ".spec.colour" }],
      }),
      version("v1beta1", struct({ spec: struct({ size: integer, old: string }) }), { deprecated: true }),
      ...["zed", "v1alpha1", "v10", "v2beta1"].map((name) => version(name, plain)),
    ]);
  };
  await define(gadgets(SPEC));
  const content = ({ spec, status }) => ({ spec, status });
  const tryGadget = (item, query = "") =>
    outcome(admin.post(`${GADGETS}?dryRun=All${query}`, item), ({ spec }) => spec);
  for (const [label, spec] of Object.entries(SPECS))
    await t.see(`an object with ${label}`, tryGadget(gadget("a", spec)));
  for (const [format, texts] of Object.entries(FORMATS)) {
    for (const text of texts)
      await t.see(
        `"${text}" as ${format}`,
        tryGadget(gadget("a", { [format]: text })).then(({ code, causes }) => causes ?? code),
      );
  }
  await t.see("an unknown field, strictly", tryGadget(gadget("a", { extra: 1 }), "&fieldValidation=Strict"));
  await t.see("another kind", tryGadget({ ...gadget("a", {}), kind: "Other" }));
  await t.see("no apiVersion", tryGadget({ ...gadget("a", {}), apiVersion: undefined }));
  await t.see("the order of versions", admin.get("/apis/example.com"), ({ versions }) =>
    versions.map((each) => each.version),
  );

  const ports = [{ name: "a", number: 9 }];
  await t.see(
    "a create shows the default status",
    outcome(admin.post(GADGETS, gadget("a", { size: 5, word: "abc", ports })), content),
  );
  await t.must(admin.post(GADGETS, gadget("b", { colour: "red" })));
  for (const selector of ["spec.size=5", "spec.colour=", "spec.colour!=blue", "spec.word=abc"]) {
    await t.see(
      `select ${selector}`,
      admin.get(`${GADGETS}?fieldSelector=${encodeURIComponent(selector)}`),
      ({ items }) => items.map((item) => item.metadata.name),
    );
  }
  const OLD = GADGETS.replace("v1", "v1beta1");
  await t.see("a deprecated version prunes and warns", admin.get(`${OLD}/a`), (body, { headers }) => [
    content(body),
    headers.warning,
  ]);
  await t.see(
    "a write through it",
    outcome(admin.post(OLD, { ...gadget("c", { old: "x" }), apiVersion: "example.com/v1beta1" }), content),
  );
  await t.see("what that stored", admin.get(`${GADGETS}/c`), content);
  const change = async (path, edit, subresource = "", pick = content) => {
    const { body } = await admin.get(path);
    edit(body);
    return outcome(admin.put(path + subresource, body), pick);
  };
  await t.see(
    "an invalid status",
    change(`${GADGETS}/a`, (a) => Object.assign(a.status, { phase: "Odd" }), "/status"),
  );
  await t.see(
    "status takes no labels",
    change(
      `${GADGETS}/a`,
      (a) => Object.assign(a.metadata, { labels: { a: "b" } }),
      "/status",
      ({ metadata }) => metadata.labels ?? null,
    ),
  );
  await t.see(
    "an empty list moves the generation",
    change(
      `${GADGETS}/b`,
      (b) => Object.assign(b.spec, { tags: [] }),
      "",
      ({ metadata }) => metadata.generation,
    ),
  );

  const stricter = structuredClone(SPEC);
  Object.assign(stricter.properties, {
    size: { ...integer, maximum: 3 },
    added: { ...string, default: "new" },
    word: undefined,
  });
  stricter.properties.ports.items.properties.number.maximum = 3;
  const GADGET_DEFINITION = t.path(gadgets(SPEC));
  await t.see(
    "a stricter schema",
    change(
      GADGET_DEFINITION,
      (d) => Object.assign(d.spec, gadgets(stricter).spec),
      "",
      ({ metadata }) => metadata.generation,
    ),
  );
  await t.settle(1500);
  await t.see("a read prunes and defaults", admin.get(`${GADGETS}/a`), content);
  await t.see(
    "unchanged invalid values pass",
    change(`${GADGETS}/a`, ({ spec }) => spec.ports.unshift({ name: "b" })),
  );
  await t.see(
    "changed invalid values do not",
    change(`${GADGETS}/a`, ({ spec }) => Object.assign(spec, { size: 4, ports: [{ name: "a", number: 8 }] })),
  );

  const storeIn = (name) => (d) => {
    for (const each of d.spec.versions) each.storage = each.name === name;
  };
  await t.see(
    "another storage version",
    change(GADGET_DEFINITION, storeIn("v10"), "", ({ status }) => status.storedVersions),
  );
  await t.see(
    "dropping a stored version",
    change(GADGET_DEFINITION, (d) => d.spec.versions.shift()),
  );
  await t.see(
    "another name for the kind",
    change(GADGET_DEFINITION, (d) => Object.assign(d.spec.names, { kind: "Gizmo" })),
  );

  const rival = definition("Rival", [version("v1", plain)], {
    names: { plural: "rivals", kind: "Rival", shortNames: ["gadget"] },
  });
  await t.create(rival);
  await t.until(async () => (await conditions(rival)).Established);
  await t.see("a name that is taken", conditions(rival));
  await t.see("the names that it got", admin.get(t.path(rival)), ({ status }) => status.acceptedNames);
  await t.see(
    "it is not served",
    admin.get("/apis/example.com/v1/rivals").then(({ code }) => code),
  );
  await t.must(admin.delete(GADGET_DEFINITION));
  await t.until(async () => (await conditions(rival)).Established.startsWith("True"));
  await t.see("the name has become free", conditions(rival));
}
