// The ABAC policy file: v1beta1 lines, the unversioned older lines, and how each property matches.
import { ask, grants } from "./support/access.mjs";

const all = { apiGroup: "*", namespace: "*", resource: "*" };
const v1beta1 = (spec) => ({ apiVersion: "abac.authorization.kubernetes.io/v1beta1", kind: "Policy", spec });
const signedIn = (user, ...groups) => ({ user, groups: [...groups, "system:authenticated"] });
const anonymous = { user: "system:anonymous", groups: ["system:unauthenticated"] };

// A line about one user, then the questions asked for that user.
const LINES = {
  everything: [v1beta1(all), ["delete apps:deployments in shop", "get nodes", "get /metrics"]],
  readonly: [
    v1beta1({ ...all, nonResourcePath: "*", readonly: true }),
    [
      "get pods",
      "list pods",
      "watch pods",
      "create pods",
      "patch pods",
      "get pods/exec",
      "get /a",
      "post /a",
      "head /a",
    ],
  ],
  "one resource": [
    v1beta1({ namespace: "shop", resource: "pods" }),
    [
      "create pods in shop",
      "create pods/exec named web in shop",
      "get pods in lab",
      "get pods",
      "get apps:pods in shop",
      "get Pods in shop",
    ],
  ],
  "no namespace": [v1beta1({ resource: "pods" }), ["get pods", "get pods in shop"]],
  "no resource": [v1beta1({ namespace: "*", apiGroup: "*" }), ["get pods in shop"]],
  "one group": [v1beta1({ ...all, apiGroup: "apps" }), ["get apps:deployments", "get pods"]],
  "a subresource": [v1beta1({ ...all, resource: "pods/log" }), ["get pods/log in shop"]],
  "a prefix of a namespace": [v1beta1({ ...all, namespace: "sh*" }), ["get pods in shop", "get pods in sh*"]],
  "one path": [v1beta1({ nonResourcePath: "/logs" }), ["post /logs", "get /logs/", "get pods"]],
  "a path prefix": [v1beta1({ nonResourcePath: "/logs/*" }), ["get /logs/a/b", "get /logs/", "get /logs"]],
  "old, user alone": [{}, ["delete apps:deployments in shop", "get nodes", "post /a"]],
  "old, readonly": [{ readonly: true }, ["list pods in shop", "create pods in shop", "get /a"]],
  "old, resource": [{ resource: "pods" }, ["get pods in shop", "get pods", "get apps:pods", "get secrets", "get /a"]],
  "old, namespace": [{ namespace: "shop" }, ["get apps:deployments in shop", "get pods in lab", "get nodes", "get /a"]],
  "old, with newer properties": [{ apiGroup: "apps", nonResourcePath: "/a" }, ["get pods", "get /b"]],
  "old, with its version named": [
    { apiVersion: "abac.authorization.kubernetes.io/v0", kind: "Policy", resource: "pods" },
    ["get pods in shop", "get secrets"],
  ],
};

// A line about one resource, then who asks for it.
const SUBJECTS = {
  group: [v1beta1({ group: "team" }), [signedIn("x", "team"), signedIn("team")]],
  "user and group": [
    v1beta1({ user: "ann", group: "team" }),
    [signedIn("ann", "team"), signedIn("ann"), signedIn("x", "team")],
  ],
  nobody: [v1beta1({}), [signedIn("x"), anonymous]],
  "user *": [v1beta1({ user: "*" }), [signedIn("x"), anonymous, { user: "x" }]],
  "group *": [v1beta1({ group: "*" }), [signedIn("x"), anonymous]],
  "user * and a group": [v1beta1({ user: "*", group: "team" }), [signedIn("x", "team"), signedIn("x"), anonymous]],
  "a user and group *": [v1beta1({ user: "ann", group: "*" }), [signedIn("ann"), signedIn("x")]],
  unauthenticated: [v1beta1({ group: "system:unauthenticated" }), [anonymous, signedIn("x")]],
  "old, nobody": [{}, [signedIn("x"), anonymous]],
  "old, user *": [{ user: "*" }, [signedIn("x"), anonymous]],
  "old, group": [{ group: "team" }, [signedIn("x", "team"), signedIn("x")]],
};

export async function prepare(space) {
  const plus = (line, more) => (line.spec ? v1beta1({ ...line.spec, ...more }) : { ...line, ...more });
  const lines = [
    ...Object.entries(LINES).map(([user, [line]]) => plus(line, { user })),
    ...Object.values(SUBJECTS).map(([line], i) => plus(line, { resource: `things${i}`, namespace: "side" })),
    v1beta1({ user: "alice", namespace: "default", resource: "configmaps", readonly: true }),
    v1beta1({ user: "alice", apiGroup: "authorization.k8s.io", resource: "selfsubjectrulesreviews" }),
    v1beta1({ group: "dev", nonResourcePath: "/version", readonly: true }),
  ].map((line) => JSON.stringify(line));
  const commented = `  # ${JSON.stringify(v1beta1({ user: "commented", ...all }))}`;
  return {
    flags: {
      "authorization-mode": "ABAC",
      "authorization-policy-file": space.file("abac.jsonl", ["# policy", "", commented, "  ", ...lines].join("\n")),
    },
  };
}

export default async function (t) {
  for (const [user, [, questions]] of Object.entries(LINES)) {
    for (const asked of questions) await ask(t, user, user, asked);
  }
  for (const [i, [label, [, askers]]] of Object.entries(SUBJECTS).entries()) {
    for (const who of askers) await ask(t, `${label}, asked by ${JSON.stringify(who)}`, who, `get things${i} in side`);
  }
  await ask(t, "a commented line", "commented", "get pods");

  const alice = t.as("alice");
  for (const path of ["/api/v1/namespaces/default/configmaps", "/api/v1/configmaps", "/version", "/api", "/healthz"])
    await t.see(`alice GET ${path}`, alice.get(path));
  await t.see("alice writes", alice.post("/api/v1/namespaces/default/configmaps", { metadata: { name: "a" } }));
  await t.see("anonymous GET /version", t.anonymous.get("/version"));
  await t.see("system:masters needs no line", t.admin.get("/api/v1/configmaps"));
  for (const namespace of ["default", "lab"]) {
    const asked = alice.post("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", { spec: { namespace } });
    await t.see(`rules review in ${namespace}`, asked, ({ status }) => ({
      resources: grants(status.resourceRules),
      urls: grants(status.nonResourceRules),
      incomplete: status.incomplete,
    }));
  }
  await t.see(
    "no default roles without RBAC",
    t.admin.get("/apis/rbac.authorization.k8s.io/v1/clusterroles"),
    ({ items }) => items.length,
  );

  t.space.file("abac.jsonl", JSON.stringify(v1beta1({ user: "late", ...all })));
  await t.settle(1000);
  await ask(t, "a line added after the start", "late", "get pods");
}
