// Whom a binding names, where it applies, and what happens when it or its role changes.
import { binding, namespace, node, role, serviceAccount, tokenRequest } from "../lib/objects.mjs";
import { account, ask, grant, group, rule, user } from "./support/access.mjs";

const sa = (ns, name) => `system:serviceaccount:${ns}:${name}`;

// Subject of a RoleBinding in shop, then who asks.
const SUBJECTS = {
  user: [user("ann"), ["ann", "Ann", "anne", { user: "x", groups: ["ann"] }]],
  group: [
    group("team"),
    [{ user: "x", groups: ["other", "team"] }, { groups: ["team"] }, { user: "x", groups: ["Team"] }, "team"],
  ],
  "user *": [user("*"), ["x", "*"]],
  "group *": [
    group("*"),
    [
      { user: "x", groups: ["team"] },
      { user: "x", groups: ["*"] },
    ],
  ],
  account: [
    account("lab", "ci"),
    [sa("lab", "ci"), sa("shop", "ci"), sa("lab", "ci2"), "ci", { user: "x", groups: [sa("lab", "ci")] }],
  ],
  "account without namespace": [
    account(undefined, "ci"),
    [sa("shop", "ci"), sa("lab", "ci"), sa("default", "ci"), sa("", "ci")],
  ],
  "account written as a user": [user(sa("lab", "ci")), [sa("lab", "ci"), sa("shop", "ci")]],
  "accounts group, which a review does not add": [
    group("system:serviceaccounts:lab"),
    [sa("lab", "ci"), { user: sa("lab", "ci"), groups: ["system:serviceaccounts:lab"] }],
  ],
  "authenticated group, which a review does not add": [
    group("system:authenticated"),
    ["x", { user: "x", groups: ["system:authenticated"] }],
  ],
  "user with a namespace": [{ ...user("ann"), namespace: "lab" }, ["ann", sa("lab", "ann")]],
};

export default async function (t) {
  await t.create(namespace("shop"), namespace("lab"), node("node-a"));
  for (const [i, [label, [subject, askers]]] of Object.entries(SUBJECTS).entries()) {
    await t.create(grant("shop", `subject-${i}`, subject, `get things${i}`));
    for (const who of askers) await ask(t, `${label}, asked by ${JSON.stringify(who)}`, who, `get things${i} in shop`);
  }

  await t.create(serviceAccount("lab", "ci"), serviceAccount("shop", "ci"));
  await t.create(
    grant("shop", "lab", group("system:serviceaccounts:lab"), "list secrets"),
    grant("shop", "all", group("system:serviceaccounts"), "list configmaps"),
  );
  for (const ns of ["lab", "shop"]) {
    const { status } = await t.must(t.admin.post(`/api/v1/namespaces/${ns}/serviceaccounts/ci/token`, tokenRequest()));
    await t.see(
      `token of ${ns} uses a grant to lab's accounts`,
      t.bearer(status.token).get("/api/v1/namespaces/shop/secrets"),
    );
    await t.see(
      `token of ${ns} uses a grant to all accounts`,
      t.bearer(status.token).get("/api/v1/namespaces/shop/configmaps"),
    );
  }
  await t.see("a person uses a grant to all accounts", t.as("carol").get("/api/v1/namespaces/shop/configmaps"));

  const wide = role(null, "wide", ["get,list pods,nodes,namespaces", "patch namespaces", "get /metrics"].map(rule));
  await t.create(wide, binding("shop", "wide", wide, [user("alice")]), binding(null, "wide", wide, [user("bob")]));
  for (const [short, label] of [
    ["alice", "cluster role bound in shop"],
    ["bob", "cluster role bound everywhere"],
  ]) {
    for (const asked of [
      "get pods in shop",
      "get pods in lab",
      "get pods",
      "get pods in absent",
      "get nodes",
      "get nodes in shop",
      "get namespaces named shop",
      "get namespaces named shop in shop",
      "get /metrics",
    ]) {
      await ask(t, label, short, asked);
    }
    for (const path of [
      "namespaces/shop/pods",
      "namespaces/lab/pods",
      "pods",
      "pods?fieldSelector=metadata.namespace%3Dshop",
      "nodes/node-a",
      "namespaces/shop",
      "namespaces/lab",
      "namespaces",
      "namespaces?fieldSelector=metadata.name%3Dshop",
    ]) {
      await t.see(`${label}: GET ${path}`, t.as(short).get(`/api/v1/${path}`));
    }
    for (const ns of ["shop", "lab"])
      await t.see(
        `${label}: labels namespace ${ns}`,
        t.as(short).patch(`/api/v1/namespaces/${ns}`, { metadata: { labels: { by: short } } }),
      );
  }

  const late = role("shop", "late", [rule("get pods")]);
  const toLate = binding("shop", "late", late, [user("dan")]);
  const state = async (label) => {
    await t.settle();
    for (const asked of ["get pods in shop", "list pods in shop", "get secrets in shop"])
      await ask(t, label, "dan", asked);
  };
  await t.create(toLate, grant("shop", "sound", user("dan"), "get secrets"));
  await state("dangling reference beside a sound binding");
  await t.create(role("lab", "late", late.rules), role(null, "late", late.rules));
  await state("roles of that name exist in other scopes");
  await t.create(late);
  await state("role created");
  await t.must(t.admin.put(t.path(late), { ...late, rules: [rule("list pods")] }));
  await state("role changed");
  await t.must(t.admin.delete(t.path(late)));
  await state("role deleted");
  await t.see("binding outlives its role", t.admin.get(t.path(toLate)));
  await t.create(late);
  await state("role created again");
  await t.must(t.admin.patch(t.path(toLate), { subjects: [user("eve")] }));
  await state("subject replaced");
  await ask(t, "the new subject", "eve", "get pods in shop");
  await t.must(t.admin.delete(t.path(toLate)));
  await t.settle();
  await ask(t, "binding deleted", "eve", "get pods in shop");

  const [held, heldBinding] = grant("shop", "held", user("fay"), "get pods");
  heldBinding.metadata.finalizers = ["example.com/hold"];
  await t.create(held, heldBinding);
  await t.must(t.admin.delete(t.path(heldBinding)));
  await t.settle();
  await ask(t, "deleted binding held by a finalizer", "fay", "get pods in shop");
  await t.must(t.admin.patch(t.path(heldBinding), { metadata: { finalizers: null } }));
  await t.settle();
  await ask(t, "finalizer removed", "fay", "get pods in shop");
}
