// A node lists and watches only what a field selector narrows to itself or to one object that it may read.
import { configMap, namespace, node, secret } from "../lib/objects.mjs";
import { add, ask, names, podOn, secretVolume, slice, volumes } from "./support/node.mjs";

const LISTS = {
  "/api/v1/pods": [
    "",
    "spec.nodeName=node-a",
    "spec.nodeName==node-a",
    "spec.nodeName=node-b",
    "spec.nodeName!=node-b",
    "spec.nodeName!=node-a",
    "spec.nodeName=",
    "spec.nodeName=node-a,metadata.namespace=other",
    "metadata.name=theirs,spec.nodeName=node-a",
    "spec.nodeName=node-b,spec.nodeName=node-a",
    "metadata.name=mine",
    "metadata.name=mine,metadata.namespace=shop",
  ],
  "/api/v1/namespaces/shop/pods": [
    "",
    "spec.nodeName=node-a",
    "metadata.name=mine",
    "metadata.name=theirs",
    "metadata.name=absent",
    "metadata.name!=theirs",
  ],
  "/api/v1/nodes": [
    "",
    "metadata.name=node-a",
    "metadata.name==node-a",
    "metadata.name=node-b",
    "metadata.name!=node-b",
    "metadata.name=node-a,metadata.name!=node-b",
  ],
  "/api/v1/namespaces/shop/secrets": [
    "",
    "metadata.name=mine",
    "metadata.name=theirs",
    "metadata.name!=theirs",
    "metadata.name=mine,type=Opaque",
    "type=Opaque",
  ],
  "/api/v1/secrets": ["metadata.name=mine", "metadata.name=mine,metadata.namespace=shop"],
  "/api/v1/namespaces/shop/configmaps": ["", "metadata.name=mine", "metadata.name=theirs"],
  "/apis/resource.k8s.io/v1/resourceslices": [
    "",
    "spec.nodeName=node-a",
    "spec.nodeName=node-b",
    "spec.nodeName!=node-b",
    "spec.driver=gpu.test,spec.nodeName=node-a",
    "metadata.name=mine",
  ],
};

const requirement = (operator, values, key = "spec.nodeName") => ({ key, operator, values });
const REVIEWS = {
  "raw, own node": { fieldSelector: { rawSelector: "spec.nodeName=node-a" } },
  "raw, other node": { fieldSelector: { rawSelector: "spec.nodeName=node-b" } },
  "raw, unparsable": { fieldSelector: { rawSelector: "spec.nodeName=node-a,nonsense" } },
  "In own node": { fieldSelector: { requirements: [requirement("In", ["node-a"])] } },
  "In other node": { fieldSelector: { requirements: [requirement("In", ["node-b"])] } },
  "In two nodes": { fieldSelector: { requirements: [requirement("In", ["node-a", "node-b"])] } },
  "NotIn own node": { fieldSelector: { requirements: [requirement("NotIn", ["node-a"])] } },
  Exists: { fieldSelector: { requirements: [requirement("Exists")] } },
  "own node after another requirement": {
    fieldSelector: { requirements: [requirement("NotIn", ["x"], "metadata.name"), requirement("In", ["node-a"])] },
  },
  "own node after an unusable requirement": {
    fieldSelector: { requirements: [requirement("Exists"), requirement("In", ["node-a"])] },
  },
  "another field": { fieldSelector: { requirements: [requirement("In", ["node-a"], "nodeName")] } },
  "label selector": { labelSelector: { rawSelector: "spec.nodeName=node-a" } },
};

export default async function (t) {
  const nodeA = t.as("node-a");
  await t.see("get its Node before it exists", nodeA.get("/api/v1/nodes/node-a"));
  await t.see("get another Node before it exists", nodeA.get("/api/v1/nodes/node-b"));
  await add(t, namespace("shop"), namespace("other"), node("node-a"), node("node-b"));
  for (const [name, nodeName] of [
    ["mine", "node-a"],
    ["theirs", "node-b"],
  ]) {
    await add(
      t,
      secret("shop", name),
      configMap("shop", name),
      slice(name, nodeName),
      podOn(nodeName, "shop", name, volumes(secretVolume(name), { configMap: { name } })),
    );
  }
  await add(t, podOn("node-a", "other", "mine-too"), podOn(undefined, "shop", "unscheduled"));

  for (const [path, selectors] of Object.entries(LISTS)) {
    for (const selector of selectors) {
      const [url, label] = [
        `${path}?fieldSelector=${encodeURIComponent(selector)}`,
        `${path.split("/v1/")[1]} ${selector || "without a selector"}`,
      ];
      await t.see(`list ${label}`, nodeA.get(url), (list) => names(list).sort());
      const watch = await nodeA.watch(`${url}&watch=true&resourceVersion=0`);
      watch.close();
      await t.see(`watch ${label}`, watch.code);
    }
  }
  await t.see("list pods by label", nodeA.get("/api/v1/pods?labelSelector=spec.nodeName%3Dnode-a"));
  for (const name of ["mine", "theirs", "unscheduled", "absent"])
    await t.see(`get pod ${name}`, nodeA.get(`/api/v1/namespaces/shop/pods/${name}`));
  await t.see(
    "get another node's pod with a selector",
    nodeA.get("/api/v1/namespaces/shop/pods/theirs?fieldSelector=spec.nodeName%3Dnode-a"),
  );
  await t.see(
    "delete its pods by selector",
    nodeA.delete("/api/v1/namespaces/shop/pods?fieldSelector=spec.nodeName%3Dnode-a"),
  );
  for (const name of ["node-a", "node-b", "node-a/status"])
    await t.see(`get node ${name}`, nodeA.get(`/api/v1/nodes/${name}`));

  for (const [name, selector] of Object.entries(REVIEWS)) {
    for (const what of ["pods", "resourceslices"])
      await t.see(`review of list ${what}: ${name}`, ask(t, "node-a", "list", what, "", selector));
  }
  await t.see(
    "review of get pods with a selector",
    ask(t, "node-a", "get", "pods", "shop/theirs", REVIEWS["raw, own node"]),
  );
  await t.see(
    "review takes no name from a selector",
    ask(t, "node-a", "list", "nodes", "", { fieldSelector: { rawSelector: "metadata.name=node-a" } }),
  );

  const events = async (watch, count) =>
    (await watch.take(count)).map(({ type, object }) => `${type} ${object.metadata.name}`);
  const secrets = await nodeA.watch(
    "/api/v1/namespaces/shop/secrets?watch=true&resourceVersion=0&fieldSelector=metadata.name%3Dmine",
  );
  await t.see("watch of its secret starts with it", events(secrets, 1));
  for (const name of ["theirs", "mine"])
    await t.must(t.admin.patch(`/api/v1/namespaces/shop/secrets/${name}`, { data: { k: "dg==" } }));
  await t.see("watch of its secret shows only that one", events(secrets, 1));
  secrets.close();

  const pods = await t
    .as("node-c")
    .watch("/api/v1/pods?watch=true&resourceVersion=0&fieldSelector=spec.nodeName%3Dnode-c");
  await add(t, podOn("node-b", "shop", "not-for-c"), podOn("node-c", "shop", "for-c"));
  await t.see("watch of its pods shows only those", events(pods, 1));
  pods.close();
}
