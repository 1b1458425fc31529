// Dynamic kubelet configuration, which 1.34 no longer has: Node.spec.configSource lets that node read one ConfigMap.
import { configMap, namespace, node } from "../lib/objects.mjs";
import { add, change, podOn, readers, remove, rewrite, verbs, volumes } from "./support/node.mjs";

export const upstream = "1.21.2";
export const prepare = () => ({ flags: { "feature-gates": "DynamicKubeletConfig=true" } });

const [NODES, SELF, OTHER] = ["", "/node-a", "/node-b"].map((ending) => `/api/v1/nodes${ending}`);
const source = (name, rest) => ({ configMap: { namespace: "config", name, kubeletConfigKey: "kubelet", ...rest } });
const using = (configSource) => ({ spec: { configSource } });
const pinned = { uid: "uid", resourceVersion: "1" };

const SOURCES = {
  plain: source("any"),
  "no configMap": {},
  "no namespace": source("any", { namespace: undefined }),
  "malformed namespace": source("any", { namespace: "a.b" }),
  "no name": source(undefined),
  "malformed name": source("Not_A_Name"),
  "no key": source("any", { kubeletConfigKey: undefined }),
  "malformed key": source("any", { kubeletConfigKey: "a/b" }),
  "with a uid": source("any", { uid: "uid" }),
  "with a resourceVersion": source("any", { resourceVersion: "1" }),
  "with both": source("any", pinned),
};

export default async function (t) {
  const nodeA = t.as("node-a");
  const first = configMap("config", "first", { data: { kubelet: "settings" } });
  const who = (when, name) => t.see(`${when}: readers of ${name}`, readers(t, "configmaps", `config/${name}`));
  await add(t, namespace("config"), first, node("node-b"));

  await t.see("node registers with a source", nodeA.post(NODES, node("node-a", using(source("first")))));
  await t.see("read before any source", nodeA.get(t.path(first)));
  await t.see(
    "administrator creates the node with a source",
    t.admin.post(NODES, node("node-a", using(source("first")))),
    (body) => body.spec.configSource,
  );
  await t.settle(500);
  await t.see("read its config map", nodeA.get(t.path(first)), (body) => body.data);
  await t.see("another node reads it", t.as("node-b").get(t.path(first)));
  await t.see("verbs on it", verbs(t, "node-a", "configmaps", "config/first"));
  await t.see("list it by name", nodeA.get(`${t.collection(first)}?fieldSelector=metadata.name%3Dfirst`));
  await t.see("a secret of that name", readers(t, "secrets", "config/first"));
  await t.see("that name in another namespace", readers(t, "configmaps", "default/first"));

  const stored = (body) => body.spec.configSource;
  await t.see(
    "node keeps its source",
    rewrite(t, nodeA, SELF, (self) => (self.metadata.labels = { a: "b" })),
    stored,
  );
  await t.see("node changes the name", nodeA.patch(SELF, using(source("second"))));
  await t.see("node changes only the key", nodeA.patch(SELF, using(source("first", { kubeletConfigKey: "other" }))));
  await t.see("node changes the name through status", nodeA.patch(`${SELF}/status`, using(source("second"))));
  await t.see("node clears it through status", nodeA.patch(`${SELF}/status`, using(null)), stored);
  await t.see("node sets a first source", t.as("node-b").patch(OTHER, using(source("first"))));
  const config = {
    assigned: source("second", pinned),
    active: source("second", pinned),
    lastKnownGood: source("second", pinned),
  };
  await t.see(
    "node reports status.config",
    nodeA.patch(`${SELF}/status`, { status: { config } }),
    (body) => body.status.config,
  );
  await t.settle(500);
  await who("named only in status", "second");

  await change(t, SELF, using(source("second")));
  for (const name of ["first", "second"]) await who("source moved", name);
  await change(t, OTHER, using(source("second")));
  await who("two nodes share it", "second");
  await change(t, SELF, using(source("second", { namespace: "default" })));
  await who("moved to another namespace", "second");
  await t.see("moved to another namespace: readers there", readers(t, "configmaps", "default/second"));
  await t.see("node clears its source", t.as("node-b").patch(OTHER, using(null)), stored);
  await t.settle(500);
  await who("cleared", "second");

  const user = podOn("node-a", "config", "user", volumes({ configMap: { name: "third" } }));
  await change(t, SELF, using(source("third")));
  await remove(t, await add(t, user));
  await who("a pod that used it too is gone", "third");
  await add(t, user);
  await change(t, SELF, using(null));
  await who("source cleared, a pod still uses it", "third");
  await change(t, OTHER, using(source("fourth")));
  await who("before the node is deleted", "fourth");
  await remove(t, node("node-b"));
  await who("node deleted", "fourth");

  const outcome = async (pending) => {
    const { code, body } = await pending;
    return {
      code,
      reason: body.reason,
      fields: [...new Set(body.details?.causes?.map((cause) => cause.field))].sort(),
    };
  };
  for (const [index, [name, configSource]] of Object.entries(SOURCES).entries()) {
    await t.see(`create, ${name}`, outcome(t.admin.post(NODES, node(`new-${index}`, using(configSource)))));
    await t.see(
      `update, ${name}`,
      outcome(rewrite(t, t.admin, SELF, (self) => (self.spec.configSource = configSource))),
    );
  }
  for (const name of ["plain", "no configMap", "with a uid", "with a resourceVersion", "with both"]) {
    await t.see(
      `status, ${name}`,
      outcome(rewrite(t, t.admin, SELF, (self) => (self.status.config = { active: SOURCES[name] }), "/status")),
    );
  }
}
