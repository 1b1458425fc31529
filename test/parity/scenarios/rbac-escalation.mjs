// Nobody grants what they do not hold, unless they may escalate or bind.
import { binding, namespace, role } from "../lib/objects.mjs";
import { grant, group, RBAC, rule, user } from "./support/access.mjs";

// What the author holds, then the one-rule cluster roles that they try to write.
const COVERS = [
  [
    ["get,list pods"],
    [
      "get pods",
      "get,list pods",
      "get,watch pods",
      "get pods,secrets",
      "get ,apps:pods",
      "get pods named a",
      "get pods/log",
      "* pods",
      "get *",
      "get *:pods",
    ],
  ],
  [
    ["get pods", "list pods", "get secrets"],
    ["get,list pods", "get pods,secrets", "get,list pods,secrets"],
  ],
  [["get,list,watch,create,update,patch,delete,deletecollection pods"], ["delete pods", "* pods"]],
  [["* *"], ["* *", "use pods/log", "get */scale", "get apps:deployments", "get /metrics"]],
  [["get */scale"], ["get pods/scale", "get */scale", "get pods", "get pods/status", "get *"]],
  [["get pods/*"], ["get pods/*", "get pods/log"]],
  [
    ["get secrets named a", "get secrets named b"],
    ["get secrets named a", "get secrets named a,b", "get secrets named a,c", "get secrets", "get secrets named *"],
  ],
  [
    ["get /logs/*", "get /metrics"],
    [
      "get /logs/a",
      "get /logs/a/*",
      "get /logs/*",
      "get /logs*",
      "get /logs",
      "post /logs/a",
      "get /metrics",
      "get /metrics*",
    ],
  ],
  [[], ["get /version", `create authorization.k8s.io:selfsubjectaccessreviews`, "get pods"]],
];
const AUTHORS = [
  "local",
  "escalator",
  "named",
  "binder",
  "star",
  "almighty",
  "dangling",
  ...COVERS.map((_, i) => `cover-${i}`),
];
export const users = Object.fromEntries(AUTHORS.map((name) => [name, [name, ["authors"]]]));

export default async function (t) {
  await t.create(namespace("shop"), namespace("lab"));
  await t.create(
    grant(
      null,
      "authors",
      group("authors"),
      `create,update,patch,delete,get ${RBAC}:roles,clusterroles,rolebindings,clusterrolebindings`,
    ),
  );
  const post = (who, name, body) => t.see(name, t.as(who).post(`${t.collection(body)}?dryRun=All`, body));
  const secrets = [rule("get secrets")];
  const pods = [rule("get pods")];

  for (const [i, [held, attempts]] of COVERS.entries()) {
    await t.create(grant(null, `cover-${i}`, user(`cover-${i}`), ...held));
    for (const text of attempts)
      await post(`cover-${i}`, `holding [${held.join("; ")}] writes [${text}]`, role(null, "new", [rule(text)]));
  }

  const [podReader, secretReader] = [role(null, "pod-reader", pods), role(null, "secret-reader", secrets)];
  const [shopPods, shopSecrets] = [role("shop", "pod-reader", pods), role("shop", "secret-reader", secrets)];
  const withUrl = role(null, "with-url", [...pods, rule("get /metrics")]);
  const bind = (ns, to, subjects = [user("x")]) => binding(ns, "new", to, subjects);
  await t.create(
    podReader,
    secretReader,
    shopPods,
    shopSecrets,
    withUrl,
    role(null, "empty"),
    grant("shop", "local", user("local"), "get pods"),
  );
  for (const [name, body] of Object.entries({
    "role in shop": role("shop", "new", pods),
    "wider role in shop": role("shop", "new", secrets),
    "role in lab": role("lab", "new", pods),
    "cluster role": role(null, "new", pods),
    "role without rules in lab": role("lab", "new"),
    "wider role that is also invalid": role("shop", "a/b", secrets),
    "held role that is invalid": role("shop", "a/b", pods),
    "wider role whose name is taken": shopSecrets,
    "held role whose name is taken": shopPods,
    "binding to a held role": bind("shop", shopPods),
    "binding to a wider role": bind("shop", shopSecrets),
    "binding without subjects to a wider role": bind("shop", shopSecrets, []),
    "binding in shop to a held cluster role": bind("shop", podReader),
    "the same in lab": bind("lab", podReader),
    "the same cluster-wide": bind(null, podReader),
    "binding in shop to a cluster role with a URL": bind("shop", withUrl),
    "binding to an empty role": bind(null, role(null, "empty")),
    "binding to a missing role": bind("shop", role("shop", "absent")),
    "binding to a missing cluster role": bind(null, role(null, "absent")),
  }))
    await post("local", `holding pods in shop: ${name}`, body);

  const local = t.as("local");
  const wider = binding("shop", "wider", shopSecrets, [user("x"), user("y")]);
  const held = binding("shop", "held", shopPods, [user("x")]);
  await t.create(wider, held);
  for (const [name, [target, patch]] of Object.entries({
    "widens a role": [shopPods, { rules: secrets }],
    "labels a held role": [shopPods, { metadata: { labels: { a: "b" } } }],
    "labels a wider role": [shopSecrets, { metadata: { labels: { a: "b" } } }],
    "sets a finalizer on a wider role": [shopSecrets, { metadata: { finalizers: ["example.com/hold"] } }],
    "narrows a wider role to what is held": [shopSecrets, { rules: pods }],
    "adds a subject to a held binding": [held, { subjects: [user("x"), user("z")] }],
    "removes a subject from a wider binding": [wider, { subjects: [user("x")] }],
    "sets a finalizer on a wider binding": [wider, { metadata: { finalizers: ["example.com/hold"] } }],
  }))
    await t.see(`patch ${name}`, local.patch(`${t.path(target)}?dryRun=All`, patch));
  await t.see("PUT widens a role", local.put(t.path(shopPods), { ...shopPods, rules: secrets }));
  for (const [label, rules] of [
    ["wider", secrets],
    ["held", pods],
  ]) {
    await t.see(`PUT creates a ${label} role`, local.put(t.path(role("shop", "put")), role("shop", "put", rules)));
    await t.see(
      `apply creates a ${label} role`,
      local.patch(`${t.path(role("shop", "applied"))}?fieldManager=test`, role("shop", "applied", rules), "apply"),
    );
  }
  await t.see("deletes a wider binding", local.delete(t.path(wider)));
  await t.see("deletes a wider role", local.delete(`${t.path(shopSecrets)}?dryRun=All`));

  await t.create(grant("shop", "escalator", user("escalator"), `escalate ${RBAC}:roles,clusterroles`));
  await post("escalator", "escalate in shop: role in shop", role("shop", "new", [rule("* *:*")]));
  await post("escalator", "escalate in shop: role in lab", role("lab", "new", secrets));
  await post("escalator", "escalate in shop: cluster role", role(null, "new", secrets));
  await post("escalator", "escalate in shop: binding", bind("shop", shopSecrets));
  await t.create(grant(null, "named", user("named"), `escalate ${RBAC}:clusterroles named pod-reader,new`));
  await post("named", "escalate by name: POST has no name", role(null, "new", secrets));
  await t.see(
    "escalate by name: PUT that creates",
    t.as("named").put(`${t.path(role(null, "new"))}?dryRun=All`, role(null, "new", secrets)),
  );
  for (const target of [podReader, withUrl])
    await t.see(
      `escalate by name: patch ${target.metadata.name}`,
      t.as("named").patch(`${t.path(target)}?dryRun=All`, { rules: secrets }),
    );

  await t.create(
    grant(
      "shop",
      "binder",
      user("binder"),
      `bind ${RBAC}:clusterroles named secret-reader,absent`,
      `bind ${RBAC}:roles named pod-reader`,
    ),
  );
  for (const [name, body] of Object.entries({
    "the named cluster role": bind("shop", secretReader),
    "another cluster role": bind("shop", podReader),
    "the named role": bind("shop", shopPods),
    "a role called like the cluster role": bind("shop", shopSecrets),
    "in lab": bind("lab", secretReader),
    "cluster-wide": bind(null, secretReader),
    "a named role that is missing": bind("shop", role(null, "absent")),
    "writes a role instead": role("shop", "new", secrets),
  }))
    await post("binder", `bind in shop: ${name}`, body);

  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { none: "none" } }] };
  const aggregated = role(null, "aggregated", undefined, { aggregationRule });
  await t.create(
    aggregated,
    grant(null, "star", user("star"), `* ${RBAC}:clusterroles`),
    binding(null, "almighty", role(null, "cluster-admin"), [user("almighty")]),
  );
  for (const who of ["cover-3", "star", "almighty", "admin"]) {
    await post(who, `${who} writes an aggregation rule`, role(null, "new", undefined, { aggregationRule }));
    await t.see(
      `${who} removes an aggregation rule`,
      t.as(who).patch(`${t.path(aggregated)}?dryRun=All`, { aggregationRule: null }),
    );
    await post(who, `${who} binds cluster-admin`, bind(null, role(null, "cluster-admin")));
  }
  const feeding = (rules) =>
    role(null, "new", rules, { metadata: { labels: { "rbac.authorization.k8s.io/aggregate-to-view": "true" } } });
  await post("cover-0", "feeds view with what is held", feeding(pods));
  await post("cover-0", "feeds view with more", feeding(secrets));

  await t.create(
    grant("shop", "sound", user("dangling"), "get pods"),
    binding("shop", "dangling", role("shop", "absent"), [user("dangling")]),
  );
  await post("dangling", "author with a dangling binding: held role", role("shop", "new", pods));
  await post("dangling", "author with a dangling binding: wider role", role("shop", "new", secrets));

  await t.must(t.admin.delete(t.path(binding(null, "cluster-admin", podReader))));
  await t.settle();
  await post("admin", "system:masters without its binding writes any role", role(null, "new", [rule("* *:*")]));
  await post("admin", "system:masters without its binding binds a missing role", bind(null, role(null, "absent")));
}
