// A node gets a token only when it is bound, by name and uid, to a pod that runs on that node.
import { claims, namespace, node, secret, serviceAccount, tokenRequest } from "../lib/objects.mjs";
import { ALL_NODES, add, catchUp, grant, podOn, podReference, remove } from "./support/node.mjs";

export default async function (t) {
  const nodeA = t.as("node-a");
  await add(
    t,
    namespace("shop"),
    namespace("other"),
    ["web", "db", "idle"].map((name) => serviceAccount("shop", name)),
    serviceAccount("other", "web"),
  );
  const run = async (nodeName, ns, name, serviceAccountName) =>
    podReference(await add(t, podOn(nodeName, ns, name, { serviceAccountName })));
  const [mine, db, theirs, unscheduled, elsewhere] = [
    await run("node-a", "shop", "mine", "web"),
    await run("node-a", "shop", "db", "db"),
    await run("node-b", "shop", "theirs", "web"),
    await run(undefined, "shop", "unscheduled", "web"),
    await run("node-a", "other", "elsewhere", "web"),
  ];
  const bound = ({ status }) => {
    const {
      sub,
      "kubernetes.io": { pod, node: host },
    } = claims(status.token);
    return { sub, pod: pod?.name, node: host?.name };
  };
  const request = (name, boundObjectRef, { account = "web", client = nodeA } = {}) =>
    t.see(
      name,
      client.post(`/api/v1/namespaces/shop/serviceaccounts/${account}/token`, tokenRequest({ boundObjectRef })),
      bound,
    );

  await request("its pod, before the Node object exists", mine);
  const [self, password] = [await add(t, node("node-a")), await add(t, secret("shop", "password"))];
  const references = {
    "its pod": mine,
    "no binding": undefined,
    "empty binding": {},
    "its Node": { ...podReference(self), kind: "Node" },
    "a secret": { ...podReference(password), kind: "Secret" },
    "kind in lower case": { ...mine, kind: "pod" },
    "no apiVersion": { ...mine, apiVersion: undefined },
    "another apiVersion": { ...mine, apiVersion: "v2" },
    "no name": { ...mine, name: undefined },
    "no uid": { ...mine, uid: undefined },
    "uid of another pod of its own": { ...mine, uid: db.uid },
    "a pod that does not exist": { ...mine, name: "absent" },
    "a pod that does not exist, no uid": { ...mine, name: "absent", uid: undefined },
    "another node's pod": theirs,
    "an unscheduled pod": unscheduled,
    "its pod in another namespace": elsewhere,
    "its pod that runs as another account": db,
  };
  for (const [name, reference] of Object.entries(references)) await request(name, reference);
  await request("that pod with its own account", db, { account: "db" });
  await request("an account that no pod uses", mine, { account: "idle" });
  await request("node-b, its pod", theirs, { client: t.as("node-b") });
  await request("node-c, which has no pod", mine, { client: t.as("node-c") });
  await request("administrator, no uid", { ...mine, uid: undefined }, { client: t.admin });

  await grant(t, "tokens", ALL_NODES, { resources: ["serviceaccounts/token", "serviceaccounts"], verbs: ["create"] });
  for (const name of ["its pod", "no binding", "its Node", "another node's pod"])
    await request(`under RBAC, ${name}`, references[name]);
  await request("under RBAC, an account that no pod uses", mine, { account: "idle" });
  await t.see(
    "under RBAC, create an account",
    nodeA.post("/api/v1/namespaces/shop/serviceaccounts", serviceAccount("shop", "new")),
  );

  await remove(t, podOn("node-a", "shop", "mine"));
  await request("pod deleted", mine);
  const again = await run("node-a", "shop", "mine", "web");
  await request("pod created again, old uid", mine);
  await request("pod created again, new uid", again);
  await t.must(t.admin.delete("/api/v1/namespaces/shop/pods/mine?gracePeriodSeconds=300"));
  await catchUp(t);
  await request("pod in its grace period", again);
  await remove(t, serviceAccount("shop", "db"));
  await request("account deleted", db, { account: "db" });
}
