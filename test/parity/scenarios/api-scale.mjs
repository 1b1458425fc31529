// The scale subresource of workloads and of custom objects.
import { binding, object, pod, role } from "../lib/objects.mjs";

const template = { metadata: { labels: { app: "web", tier: "a" } }, spec: pod("default", "p").spec };
const selector = {
  matchLabels: { app: "web" },
  matchExpressions: [{ key: "tier", operator: "In", values: ["b", "a"] }],
};
const replicas = {
  type: "object",
  properties: { size: { type: "integer", maximum: 9 }, selector: { type: "string" } },
};
const definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "pools.example.com", undefined, {
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "pools", kind: "Pool" },
    versions: [
      {
        name: "v2",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec: replicas, status: replicas } } },
        subresources: {
          scale: {
            specReplicasPath: ".spec.size",
            statusReplicasPath: ".status.size",
            labelSelectorPath: ".status.selector",
          },
        },
      },
    ],
  },
});
const SCALED = [
  ...["Deployment", "ReplicaSet", "StatefulSet"].map((kind) =>
    object("apps/v1", kind, "web", "default", { spec: { replicas: 2, selector, template } }),
  ),
  object("v1", "ReplicationController", "web", "default", {
    spec: { replicas: 2, selector: template.metadata.labels, template },
  }),
  object("example.com/v2", "Pool", "web", "default", { spec: { size: 2 }, status: { size: 1, selector: "app=web" } }),
];

const shape = ({ metadata, ...rest }) => ({ ...rest, metadata: Object.keys(metadata).sort() });
const parentShape = ({ spec, metadata }) => ({
  replicas: spec.replicas ?? spec.size,
  generation: metadata.generation,
  labels: metadata.labels?.new,
  owners: metadata.managedFields
    .filter(({ fieldsV1 }) => fieldsV1["f:spec"]?.["f:replicas"] ?? fieldsV1["f:spec"]?.["f:size"])
    .map(({ manager, operation, apiVersion, subresource }) => [manager, operation, apiVersion, subresource ?? ""])
    .sort(),
});

export default async function (t) {
  const { admin } = t;
  await t.create(definition);
  await t.until(() => admin.get(t.collection(SCALED.at(-1))));
  for (const item of SCALED) {
    const url = `${t.path(item)}/scale`;
    const see = (name, pending, pick) => t.see(`${item.kind}: ${name}`, pending, pick);
    const parent = (name) => see(`the parent ${name}`, admin.get(t.path(item)), parentShape);
    const scale = (count, metadata) =>
      object("autoscaling/v1", "Scale", "web", "default", { spec: { replicas: count }, metadata });
    await see("of a missing object", admin.get(url));
    await t.must(admin.post(`${t.collection(item)}?fieldManager=author`, item));
    const { body: first } = await see("get", admin.get(url), shape);
    await see("update", admin.put(`${url}?fieldManager=scaler`, scale(3, { labels: { new: "x" } })), shape);
    await parent("after the update");
    await see("update from an old version", admin.put(url, first));
    await see("update with another uid", admin.put(url, scale(4, { uid: "other" })));
    await see("a negative number", admin.put(url, scale(-1)));
    await see("a large number, as a dry run", admin.put(`${url}?dryRun=All`, scale(10)), shape);
    await see("a body of the parent's kind", admin.put(url, item));
    await see(
      "patch to none",
      admin.patch(`${url}?fieldManager=patcher`, { spec: { replicas: 0 }, status: { replicas: 7 } }),
      shape,
    );
    await parent("after the patch");
    await see("patch again", admin.patch(`${url}?fieldManager=patcher`, { spec: { replicas: 5 } }), shape);
    await see("delete", admin.delete(url));
    // Upstream answers 500 to any apply on the scale of a custom object.
    if (item.kind === "Pool") continue;
    await see("apply against the owner", admin.patch(`${url}?fieldManager=applier`, scale(6), "apply"));
    await see("apply with force", admin.patch(`${url}?fieldManager=applier&force=true`, scale(6), "apply"), shape);
    await parent("after the apply");
  }

  const scaler = role("default", "scaler", [
    { apiGroups: ["apps"], resources: ["deployments/scale"], verbs: ["patch"] },
  ]);
  await t.create(scaler, binding("default", "scaler", scaler, [{ kind: "User", name: "alice" }]));
  const patch = { spec: { replicas: 1 } };
  await t.see("a grant on scale", t.as("alice").patch(`${t.path(SCALED[0])}/scale`, patch));
  await t.see("that grant on the parent", t.as("alice").patch(t.path(SCALED[0]), patch));
  await t.see("scale of a kind that has none", admin.get("/api/v1/namespaces/default/serviceaccounts/default/scale"));
  for (const args of [
    "deployment/web --replicas=4",
    "pool/web --current-replicas=6 --replicas=4",
    "pool/web --current-replicas=6 --replicas=5",
  ]) {
    await t.see(
      `kubectl scale ${args}`,
      t.kubectl(["scale", ...args.split(" ")]).then(({ ok }) => ok),
    );
  }
}
