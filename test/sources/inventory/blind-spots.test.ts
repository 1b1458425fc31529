import { expect, test } from "vitest";
import { buildInventory } from "../../../src/sources/inventory/builder.ts";
import { formatSnapshot, readSnapshot } from "../../../src/sources/inventory/snapshot.ts";
import { binding, object, pod, role, secret } from "../../parity/lib/objects.mjs";

const manifestsOf = (objects, file = "a.yaml") => objects.map((object, index) => ({ object, file, line: index + 1 }));
const spots = (objects, options?) => buildInventory(manifestsOf(objects), options).blindSpots;
const types = (objects, options?) => spots(objects, options).map(({ type }) => type);
const digests = (objects) => spots(objects).map(({ digest }) => digest);
const reopen = (text) => readSnapshot({ object: { metadata: {}, ...JSON.parse(text) }, file: "s.json", line: 1 });

const reader = role("shop", "reader", [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }]);
const writer = { ...reader, rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["create"] }] };
const user = (name) => ({ apiGroup: "rbac.authorization.k8s.io", kind: "User", name });
const bound = (target, subject = user("ann"), name = "it") => binding("shop", name, target, [subject]);
const view = role(null, "view");
const variable = (name) => ["$", "{", name, "}"].join("");
const ENCRYPTED = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]";
const running = (container, spec = {}) =>
  pod("shop", "web", { containers: [{ name: "c", image: "i", ...container }], ...spec });

test.each([
  ["a binding to a role that is in no source", [bound(reader)], ["missing-role"]],
  [
    "a binding to a Role of another namespace",
    [bound(reader), role("other", "reader", reader.rules)],
    ["missing-role"],
  ],
  ["a binding to a role that comes later", [bound(reader), reader], []],
  ["a binding to a default role", [bound(view)], []],
  ["a binding of nobody", [binding("shop", "it", reader, [])], []],
  ["a variable for a user", [bound(view, user(variable("ADMIN")))], ["unfilled-variable"]],
  ["a variable of envsubst", [bound(view, user("$ADMIN"))], ["unfilled-variable"]],
  ["a template for a user", [bound(view, user("{{ .Values.admin }}"))], ["unfilled-variable"]],
  ["a machine account's dollar", [bound(view, user("HOST$"))], []],
  [
    "a variable for a pod's ServiceAccount",
    [running({}, { serviceAccountName: variable("SA") })],
    ["unfilled-variable"],
  ],
  ["a variable in an image and arguments", [running({ image: variable("IMAGE"), args: ["$(POD)"] })], []],
  ["a variable for the kind", [object("v1", variable("KIND"), "it")], ["unfilled-variable"]],
  ["a role without verbs", [role("shop", "it", [{ apiGroups: [""], resources: ["pods"] }])], ["refused"]],
  ["a version that is no longer served", [{ ...reader, apiVersion: "rbac.authorization.k8s.io/v1beta1" }], ["refused"]],
  ["a Secret with bad data", [secret("shop", "db", { data: { a: "!" } })], []],
  ["a role that is written twice", [reader, writer], ["duplicate"]],
  ["the same role twice", [reader, reader], []],
  [
    "a Namespace with other labels",
    [{}, { a: "b" }].map((labels) => object("v1", "Namespace", "a", undefined, { metadata: { labels } })),
    [],
  ],
  ["an ordinary custom object", [object("example.com/v1", "Widget", variable("NAME"), "shop")], []],
  ["an encrypted subject", [bound(view, user(ENCRYPTED))], ["unreadable"]],
  ["a file that is encrypted whole", [object(ENCRYPTED, ENCRYPTED, ENCRYPTED)], ["unreadable"]],
])("%s", (_, objects, expected) => expect(types(objects)).toEqual(expected));

test.each([ENCRYPTED, variable("PASSWORD")])("a Secret whose data is %s counts, with its type", (value) => {
  const type = "kubernetes.io/dockerconfigjson";
  const given = secret("shop", "db", { type, data: { ".dockerconfigjson": value }, sops: { version: "3.9.0" } });
  const { items, problems, blindSpots } = buildInventory(manifestsOf([given]));
  expect([items.at(-1).object, problems, blindSpots]).toMatchObject([{ type, metadata: { name: "db" } }, [], []]);
  expect(JSON.stringify(items.at(-1))).not.toContain(value);
});

test("a variable's default value is not quoted", () => {
  const [{ message }] = spots([bound(view, user(variable("ADMIN:=hunter2")))]);
  expect(message).toBe(`RoleBinding shop/it has the unfilled variable ${variable("ADMIN")}`);
});

test("a digest follows what was not understood, and not its name or place", () => {
  expect(digests([running({}), bound(reader, user("ann"), "renamed")])).toEqual(digests([bound(reader)]));
  expect(digests([bound(reader, user("eve"))])).not.toEqual(digests([bound(reader)]));
  const hidden = { ...reader, rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }] };
  expect(digests([hidden, writer])).not.toEqual(digests([reader, writer]));
});

test.each([
  ["1.28", ["unknown-version"]],
  ["1.29", []],
  ["1.37", []],
  ["1.38", ["unknown-version"]],
])("the version %s", (kubeVersion, expected) => expect(types([], { kubeVersion })).toEqual(expected));

test("a snapshot keeps blind spots, the version and the distribution, and a later source can fill a gap", () => {
  const inventory = buildInventory(manifestsOf([bound(reader), bound(view, user(variable("A")), "b")]), {
    kubeVersion: "1.31",
  });
  const base = reopen(formatSnapshot({ ...inventory, distribution: "EKS" }));
  expect(buildInventory([], { base })).toMatchObject({
    blindSpots: inventory.blindSpots,
    kubeVersion: "1.31",
    distribution: "EKS",
  });
  expect(types([reader], { base })).toEqual(["unfilled-variable"]);
});

test("a snapshot that has no version opens, and says so until it is given one", () => {
  const objects = [{ object: bound(reader), origin: { from: "cluster" } }];
  const base = reopen(
    JSON.stringify({ apiVersion: "snapshot.kubevouch.io/v1", kind: "Snapshot", unread: ["pods"], objects }),
  );
  expect(types([], { base })).toEqual(["unknown-version", "unread", "unread"]);
  expect(types([], { base, kubeVersion: "1.33" })).toEqual(["unread", "unread"]);
  const again = reopen(formatSnapshot(buildInventory([], { base })));
  expect(types([], { base: again }).sort()).toEqual(["unknown-version", "unread", "unread"]);
});

test("a snapshot whose blind spots are damaged is refused", () => {
  const text = formatSnapshot(buildInventory(manifestsOf([bound(reader)]))).replace('"missing-role"', "7");
  expect(() => reopen(text)).toThrow(/damaged.*blindSpots/);
});
