import { expect, test } from "vitest";
import { DEFINITIONS, definition, WIDGETS, widget } from "../../../support/definitions.ts";
import { pathOf, testEngine } from "../../../support/engine.ts";
import { add, configuration, MAPS, map, on, webhookServer } from "./support.ts";

const PODS = "/api/v1/namespaces/default/pods";
const containers = [{ name: "app", image: "app" }];
const SECRET_VOLUME = { name: "v", secret: { secretName: "other" } };

async function patching(patch, hook, ...objects) {
  const engine = await testEngine();
  const mock = await webhookServer(() => patch);
  await engine.create(...objects, configuration("Mutating", mock, hook));
  return { ...engine, mock };
}

test.each([
  [add("/metadata/annotations/note", "fine"), 201],
  [add("/spec/nodeName", "node-b"), 403],
  [add("/spec/volumes", [SECRET_VOLUME]), 403],
])("a node's pod is confined again after a patch (%#)", async (patch, code) => {
  const { as, create } = await patching(patch, on("pods"));
  const node = await create({ apiVersion: "v1", kind: "Node", metadata: { name: "node-a" } });
  const metadata = {
    name: "mirror",
    annotations: { "kubernetes.io/config.mirror": "a" },
    ownerReferences: [{ apiVersion: "v1", kind: "Node", name: "node-a", uid: node.metadata.uid, controller: true }],
  };
  expect((await as("node-a").post(PODS, { metadata, spec: { nodeName: "node-a", containers } })).code).toBe(code);
});

test("a patch cannot mount a Secret that the account does not list", async () => {
  const annotations = { "kubernetes.io/enforce-mountable-secrets": "true" };
  const account = { ...map("strict", { annotations }), kind: "ServiceAccount" };
  const { admin } = await patching(add("/spec/volumes/0", SECRET_VOLUME), on("pods"), account);
  const as = (serviceAccountName) => ({ metadata: { name: "a" }, spec: { serviceAccountName, containers } });
  expect((await admin.post(PODS, as("strict"))).code).toBe(403);
  expect((await admin.post(PODS, as("default"))).body.spec.volumes[0].secret.defaultMode).toBe(0o644);
});

test.each([
  [add("/metadata/name", "other"), 422],
  [add("/metadata/namespace", "kube-system"), 400],
  [add("/metadata/uid", "other"), 422],
  [add("/kind", "Secret"), 400],
  [add("", []), 400],
])("a patch cannot make an update one of another object (%#)", async (patch, code) => {
  const { admin } = await patching(patch, on("configmaps"), map());
  expect((await admin.patch(pathOf(map()), { data: { a: "b" } })).code).toBe(code);
});

test("managed fields that a patch damages are restored", async () => {
  const { admin } = await patching(add("/metadata/managedFields/0/operation", "Other"), on("configmaps"));
  const { body, headers } = await admin.post(MAPS, { ...map(), data: { a: "b" } });
  expect(body.metadata.managedFields).toMatchObject([{ operation: "Update" }]);
  expect(String(headers.warning)).toContain("managedFields");
});

test("an Event is shown and patched in the group that the rule names, unless the match must be exact", async () => {
  const rule = on("events", { apiGroups: ["events.k8s.io"] });
  const event = { metadata: { name: "a" }, message: "sent", involvedObject: { namespace: "default" } };
  const post = ({ admin }) => admin.post("/api/v1/namespaces/default/events", event);
  const engine = await patching(add("/note", "patched"), rule);
  expect((await post(engine)).body).toMatchObject({ apiVersion: "v1", message: "patched" });
  expect(engine.mock.heard()).toMatchObject([
    { resource: { group: "events.k8s.io" }, requestResource: { group: "" }, object: { note: "sent" } },
  ]);
  expect((await post(await patching(add("/note", "patched"), { ...rule, matchPolicy: "Exact" }))).body.message).toBe(
    "sent",
  );
});

test("an autoscaler is converted between its versions", async () => {
  const { admin, mock } = await patching(add("/spec/maxReplicas", 9), on("*", { apiVersions: ["v2"] }));
  const spec = {
    scaleTargetRef: { kind: "Deployment", name: "a", apiVersion: "apps/v1" },
    maxReplicas: 2,
    targetCPUUtilizationPercentage: 40,
  };
  const url = "/apis/autoscaling/v1/namespaces/default/horizontalpodautoscalers";
  expect((await admin.post(url, { metadata: { name: "a" }, spec })).body.spec).toMatchObject({
    ...spec,
    maxReplicas: 9,
  });
  expect(mock.heard()[0].object.spec.metrics[0].resource.target.averageUtilization).toBe(40);
});

test("a custom object and its scale match through another version", async () => {
  const scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
  const widgets = definition({ version: { subresources: { scale } } });
  widgets.spec.versions.push({ ...widgets.spec.versions[0], name: "v2", storage: false });
  const { admin, mock, idle } = await patching(add("/spec/replicas", 7), on("widgets/*", { apiVersions: ["v2"] }));
  await admin.post(DEFINITIONS, widgets);
  await idle();
  expect((await admin.post(WIDGETS, widget("a"))).body).toMatchObject({
    apiVersion: "example.com/v1",
    spec: { replicas: 7 },
  });
  expect((await admin.patch(`${WIDGETS}/a/scale`, { spec: { replicas: 2 } })).body.spec.replicas).toBe(7);
  const resource = { group: "example.com", version: "v2", resource: "widgets" };
  expect(mock.heard()).toMatchObject([
    { resource, object: { apiVersion: "example.com/v2" } },
    { resource, subResource: "scale", kind: { group: "autoscaling", version: "v1", kind: "Scale" } },
  ]);
});

test.each([
  ["Equivalent", 7],
  ["Exact", undefined],
])("under %s, a rule for a version that is no longer served makes the replicas %s", async (matchPolicy, replicas) => {
  const widgets = definition();
  widgets.spec.versions.push({ ...widgets.spec.versions[0], name: "v1beta1", served: false, storage: false });
  const hook = { ...on("widgets", { apiVersions: ["v1beta1"] }), matchPolicy };
  const { admin, mock, idle } = await patching(add("/spec/replicas", 7), hook);
  await admin.post(DEFINITIONS, widgets);
  await idle();
  const { body } = await admin.post(WIDGETS, widget("a"));
  expect([body.apiVersion, body.spec.replicas]).toEqual(["example.com/v1", replicas]);
  expect(mock.heard().map(({ object }) => object.apiVersion)).toEqual(replicas ? ["example.com/v1beta1"] : []);
});
