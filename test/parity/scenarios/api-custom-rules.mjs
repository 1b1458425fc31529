// x-kubernetes-validations: which rules a definition may have, and what they do to creates and updates.
import { object } from "../lib/objects.mjs";

const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const GADGETS = "/apis/example.com/v1/gadgets";
const [string, integer, number] = [{ type: "string", maxLength: 64 }, { type: "integer" }, { type: "number" }];
const struct = (properties, rest) => ({ type: "object", properties, ...rest });
const list = (items, rest) => ({ type: "array", maxItems: 8, items, ...rest });
const map = (values) => ({ type: "object", maxProperties: 8, additionalProperties: values });
const set = (items) => list(items, { "x-kubernetes-list-type": "set" });
const keyed = (value) =>
  list(struct({ name: string, value }, { required: ["name"] }), {
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["name"],
  });
const formatted = (format) => ({ ...string, format });
const OPEN = { "x-kubernetes-preserve-unknown-fields": true };
const EITHER = { "x-kubernetes-int-or-string": true };
const EMBEDDED = { type: "object", "x-kubernetes-embedded-resource": true, ...OPEN };
const PAIR = struct({ a: integer, b: integer, tags: map(string), items: list(struct({ c: integer })) });
const ruled = (schema, ...rules) => ({
  ...schema,
  "x-kubernetes-validations": rules.map((rule) => (typeof rule === "string" ? { rule } : rule)),
});
const definition = (kind, openAPIV3Schema, rest) => {
  const plural = `${kind.toLowerCase()}s`;
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema }, ...rest }];
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${plural}.example.com`, undefined, {
    spec: { group: "example.com", scope: "Cluster", names: { plural, kind }, versions },
  });
};
const pair = (rest) => ruled(PAIR, { rule: "self.a < self.b", ...rest });

const FIELDS = {
  "a good rule": pair(),
  "an empty rule": ruled(integer, " "),
  "a syntax error": ruled(integer, "self >"),
  "a result that is not boolean": ruled(integer, "self + 1"),
  "a result that is dynamic": ruled(EITHER, "self"),
  "an unknown field": ruled(PAIR, "self.c == 1"),
  "an unknown field in has": ruled(PAIR, "has(self.c)"),
  "mismatched types": ruled(PAIR, "self.a == 'a'"),
  "a number added to an integer": ruled(number, "self + 1 > 2"),
  "an unknown variable": ruled(integer, "object.a == 1"),
  "a field that is only preserved": ruled({ ...PAIR, ...OPEN }, "self.c == 1"),
  "a rule on a value without a type": ruled(OPEN, "true"),
  "a field without a type": ruled(struct({ a: OPEN }), "has(self.a)"),
  "a rule under anyOf": { ...integer, anyOf: [ruled({}, "true")] },
  "a rule beside a bad schema": ruled(struct({ a: {} }), "self >"),
  "a blank message": pair({ message: " " }),
  "a message of two lines": pair({ message: "a\nb" }),
  "a rule of two lines": ruled(integer, "self > 1 &&\nself < 3"),
  "a rule of two lines with a message": ruled(integer, { rule: "self > 1 &&\nself < 3", message: "a" }),
  "a rule of two lines with a messageExpression": ruled(integer, { rule: "self >\n1", messageExpression: "'a'" }),
  "a blank messageExpression": pair({ messageExpression: " " }),
  "a messageExpression that is not a string": pair({ messageExpression: "self.a" }),
  "an unknown reason": pair({ reason: "Forbidden" }),
  "optionalOldSelf without oldSelf": pair({ optionalOldSelf: false }),
  "optionalOldSelf and a plain use": ruled(integer, { rule: "self > oldSelf", optionalOldSelf: true }),
  "oldSelf in the items of a plain list": list(ruled(integer, "self == oldSelf")),
  "oldSelf in the items of a set": set(ruled(integer, "self == oldSelf")),
  "oldSelf on a plain list": ruled(list(integer), "self == oldSelf"),
  "oldSelf as text in a plain list": list(ruled(string, "self != 'oldSelf'")),
  "a default that breaks a rule": ruled({ ...integer, default: 1 }, "self > 1"),
  "a default that breaks a transition rule": ruled({ ...integer, default: 1 }, "self > oldSelf"),
  "a default that breaks a rule below": struct({ a: ruled(integer, "self > 1") }, { default: { a: 1 } }),
  ...Object.fromEntries(
    [".a", "a", ".c", "['a']", ".tags.x", ".tags['x.y']", ".tags[x]", ".items[0]", ".items.c", ".a.", " "].map(
      (fieldPath) => [`the fieldPath "${fieldPath}"`, pair({ fieldPath })],
    ),
  ),
};
const ROOT_RULES = [
  "self.metadata.name != self.metadata.generateName && self.kind != self.apiVersion",
  "has(self.metadata.labels)",
  "has(self.metadata.namespace)",
];

// A field's schema, then values to create it with.
const CREATES = {
  plain: [pair(), { a: 1, b: 2 }, { a: 2, b: 2 }, { a: 1 }, { a: "1", b: 0 }],
  two: [ruled(integer, { rule: "self > 1", message: "FIRST" }, { rule: "self > 2", message: "SECOND" }), 1, 2],
  computed: [
    pair({ message: "FIRST", messageExpression: "self.tags.a" }),
    { a: 1, b: 1, tags: { a: "COMPUTED" } },
    { a: 1, b: 1, tags: { a: "COMPUTED\nb" } },
    { a: 1, b: 1 },
  ],
  forbidden: [pair({ reason: "FieldValueForbidden", fieldPath: ".a", message: "FIRST" }), { a: 1, b: 1 }, {}],
  required: [pair({ reason: "FieldValueRequired", fieldPath: ".tags['x.y']", message: "FIRST" }), { a: 1, b: 1 }],
  duplicate: [pair({ reason: "FieldValueDuplicate", fieldPath: ".tags.x" }), { a: 1, b: 1 }],
  items: [list(ruled(integer, "self > 0")), [1, 0, 2, 0]],
  values: [map(ruled(integer, "self > 0")), { a: 1, "b.c": 0 }],
  entries: [ruled(map(integer), "self.all(key, self[key] > 0) && 'a' in self"), { a: 1 }, { b: 1 }],
  nothing: [ruled({ ...integer, nullable: true }, "false"), null],
  nullField: [ruled(struct({ a: { ...integer, nullable: true } }), "has(self.a)"), { a: null }, { a: 1 }],
  number: [ruled(number, "self / 2.0 == 1.5"), 3, 3.5],
  either: [ruled(EITHER, "type(self) == string ? self == '1%' : self == 1"), 1, "1%", 2, "2%"],
  duration: [ruled(formatted("duration"), "self > duration('36h')"), "37h", "1h", "2d", "1 week", "soon"],
  date: [ruled(formatted("date"), "self.getFullYear() == 2020"), "2020-01-01", "2019-12-31"],
  time: [ruled(formatted("date-time"), "self.getHours() == 1"), "2020-01-01T03:00:00+02:00", "2020-01-01T03:00:00Z"],
  bytes: [ruled(formatted("byte"), "self == b'abc'"), "YWJj", "YWJk"],
  escaped: [
    ruled(
      struct({ "a-b": integer, "a.b": integer, "a/b": integer, a__b: integer, namespace: integer, "1 a": integer }),
      "self.a__dash__b + self.a__dot__b + self.a__slash__b + self.a__underscores__b + self.__namespace__ == 5",
      "self.namespace == 1",
    ),
    { "a-b": 1, "a.b": 1, "a/b": 1, a__b: 1, namespace: 1 },
    { "a-b": 1, "a.b": 1, "a/b": 1, a__b: 1, namespace: 2 },
  ],
  embedded: [
    ruled(EMBEDDED, "self.kind == 'A' && self.metadata.name == 'a'"),
    { apiVersion: "v1", kind: "A", metadata: { name: "a" } },
    { apiVersion: "v1", kind: "A", metadata: { name: "b" } },
  ],
  sets: [ruled(struct({ a: set(integer), b: set(integer) }), "self.a == self.b"), { a: [1, 2], b: [2, 1] }],
  literal: [ruled(set(integer), "self == [1, 2] && self[0] == 2"), [2, 1], [1, 2], [2, 3]],
  union: [ruled(set(integer), "size(self + [1, 3]) == 3"), [1, 2], [4, 2]],
  lists: [ruled(struct({ a: list(integer), b: list(integer) }), "self.a == self.b"), { a: [1, 2], b: [2, 1] }],
  bounded: [ruled({ ...integer, maximum: 1 }, { rule: "false", message: "FIRST" }), 2],
  long: [ruled({ ...string, maxLength: 1 }, { rule: "false", message: "FIRST" }), "ab"],
  listeners: [
    ruled(
      keyed(integer),
      "self.all(a, self.exists_one(b, has(a.value) && has(b.value) ? a.value == b.value : a == b))",
    ),
    [{ name: "a", value: 1 }, { name: "b" }],
    ["a", "b"].map((name) => ({ name, value: 1 })),
  ],
};
const entry = (name, value) => ({ name, value });
const FIXED = "self == oldSelf";
// A field's schema, the value that it is created with, then values to change that to.
const UPDATES = {
  fixed: [ruled(integer, FIXED), 1, 1, 2, undefined],
  late: [ruled(integer, FIXED), undefined, 1],
  rising: [ruled(integer, "self > oldSelf"), 1, 1, 2],
  optional: [ruled(integer, { rule: "self >= oldSelf.orValue(5)", optionalOldSelf: true }), undefined, 4, 5],
  told: [ruled(string, { rule: FIXED, messageExpression: "oldSelf" }), "COMPUTED", "b"],
  byKey: [keyed(ruled(integer, FIXED)), [entry("a", 1)], [entry("b", 2), entry("a", 1)], [entry("b"), entry("a", 2)]],
  byName: [map(ruled(integer, FIXED)), { a: 1 }, { a: 1, b: 2 }, { a: 2 }],
  wholeSet: [ruled(set(integer), FIXED), [1, 2], [2, 1], [1, 3]],
  wholeKeyed: [ruled(keyed(integer), FIXED), [entry("a", 1), entry("b")], [entry("b"), entry("a", 1)], [entry("b")]],
  wholeList: [ruled(list(integer), FIXED), [1, 2], [2, 1]],
};
// The same, but the rules come after the object.
const POSITIVE = ruled(integer, "self > 0");
const RATCHETS = {
  old: [POSITIVE, 0, 0, -1],
  oldItems: [list(POSITIVE), [0], [0], [0, 1]],
  oldKeyed: [keyed(POSITIVE), [entry("a", 0)], [entry("b", 1), entry("a", 0)], [entry("b", 0), entry("a", 0)]],
  oldPair: [pair(), { a: 1, b: 1 }, { a: 1, b: 1 }, { a: 1, b: 1, tags: {} }],
  oldBroken: [pair(), { a: 1 }, { a: 1 }],
};

const column = (table, index) => Object.fromEntries(Object.entries(table).map(([name, row]) => [name, row[index]]));
const withoutRules = (schema) =>
  JSON.parse(JSON.stringify(schema, (key, value) => (key === "x-kubernetes-validations" ? undefined : value)));

export default async function (t) {
  const { admin } = t;
  const outcome = async (pending) => {
    const { code, body, headers } = await pending;
    const causes = body.details?.causes?.map(({ field, reason }) => `${field} ${reason}`) ?? [];
    const texts = ["FIRST", "SECOND", "COMPUTED"].filter((text) => body.message?.includes(text));
    return { code, causes: [...new Set(causes)].sort(), texts, warned: "warning" in headers };
  };
  const tryRoot = (label, root) =>
    t.see(label, outcome(admin.post(`${DEFINITIONS}?dryRun=All`, definition("Trial", root))));
  for (const [label, field] of Object.entries(FIELDS)) await tryRoot(`a field with ${label}`, struct({ field }));
  for (const rule of ROOT_RULES) await tryRoot(`at the root: ${rule}`, ruled(struct({ a: string }), rule));

  const gadgets = (later) => {
    const spec = struct({ ...column(CREATES, 0), ...column(UPDATES, 0), ...later });
    const root = ruled(
      struct({ spec, status: ruled(struct({ seen: integer }), "self.seen >= oldSelf.seen") }),
      "self.metadata.name != 'taken'",
      { rule: "!has(self.status) || self.status.seen < 10", fieldPath: ".status.seen" },
    );
    return definition("Gadget", root, { subresources: { status: {} } });
  };
  const gadget = (name, spec) => object("example.com/v1", "Gadget", name, undefined, { spec });
  await t.create(gadgets(withoutRules(column(RATCHETS, 0))));
  await t.until(async () => (await admin.get(GADGETS)).code === 200);
  await t.settle(500);

  const tryNew = (label, item) => t.see(label, outcome(admin.post(`${GADGETS}?dryRun=All`, item)));
  for (const [field, [, ...values]] of Object.entries(CREATES))
    for (const value of values) await tryNew(`${field}: ${JSON.stringify(value)}`, gadget("a", { [field]: value }));
  await tryNew("a name that the root refuses", gadget("taken", {}));
  await tryNew("an optional old value on create", gadget("a", { optional: 4 }));

  const tryChanges = async (table) => {
    for (const [field, [, , ...values]] of Object.entries(table)) {
      const path = `${GADGETS}/${field.toLowerCase()}`;
      const { body } = await admin.get(path);
      for (const value of values) {
        const changed = { ...body, spec: { [field]: value, number: 3 } };
        await t.see(`${field} becomes ${JSON.stringify(value)}`, outcome(admin.put(`${path}?dryRun=All`, changed)));
      }
    }
  };
  for (const [field, value] of Object.entries(column({ ...UPDATES, ...RATCHETS }, 1)))
    await t.must(admin.post(GADGETS, gadget(field.toLowerCase(), { [field]: value })));
  await tryChanges(UPDATES);
  for (const seen of [5, 4, 6, 10])
    await t.see(`the status becomes ${seen}`, outcome(admin.patch(`${GADGETS}/fixed/status`, { status: { seen } })));

  const stricter = gadgets(column(RATCHETS, 0));
  await t.must(admin.patch(t.path(stricter), { spec: stricter.spec }));
  await t.settle(1500);
  await tryChanges(RATCHETS);
  await t.see("the status beside an old fault", outcome(admin.patch(`${GADGETS}/old/status`, { status: { seen: 1 } })));
}
