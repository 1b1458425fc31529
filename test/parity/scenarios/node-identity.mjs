// Who counts as a node: the user name's prefix and the group together, however the caller logged in.
import { configMap, namespace, node, secret } from "../lib/objects.mjs";
import { add, attributes, grant, podOn, review, secretVolume, volumes } from "./support/node.mjs";

export const users = {
  "name-only": ["system:node:node-a", ["dev"]],
  "group-only": ["node-a", ["system:nodes"]],
  nameless: ["system:node:", ["system:nodes"]],
  "more-groups": ["system:node:node-a", ["dev", "system:nodes"]],
  "master-node": ["system:node:node-a", ["system:masters", "system:nodes"]],
};

export default async function (t) {
  const password = secret("shop", "password");
  await add(
    t,
    namespace("shop"),
    password,
    secret("shop", "other"),
    podOn("node-a", "shop", "web", volumes(secretVolume("password"))),
  );
  await t.see("a node needs no Node object to read", t.as("node-a").get(t.path(password)));
  await add(t, node("node-a"), node("node-b"));

  const identities = {
    "prefix and group": ["system:node:node-a", ["system:nodes"]],
    "among other groups": ["system:node:node-a", ["dev", "system:nodes", "ops"]],
    "another node": ["system:node:node-b", ["system:nodes"]],
    "no group": ["system:node:node-a", []],
    "group in the singular": ["system:node:node-a", ["system:node"]],
    "group in capitals": ["system:node:node-a", ["system:Nodes"]],
    "no prefix": ["node-a", ["system:nodes"]],
    "prefix in the plural": ["system:nodes:node-a", ["system:nodes"]],
    "prefix in capitals": ["system:Node:node-a", ["system:nodes"]],
    "prefix not at the start": ["oidc:system:node:node-a", ["system:nodes"]],
    "empty node name": ["system:node:", ["system:nodes"]],
    "node name in capitals": ["system:node:Node-A", ["system:nodes"]],
    "node name with a suffix": ["system:node:node-a:1", ["system:nodes"]],
    "start of the node name": ["system:node:node", ["system:nodes"]],
  };
  for (const [name, [user, groups]] of Object.entries(identities)) {
    await t.see(
      `${name}: secret of the pod on node-a`,
      review(t, { user, groups, resourceAttributes: attributes("get", "secrets", "shop/password") }),
    );
    await t.see(
      `${name}: list services`,
      review(t, { user, groups, resourceAttributes: attributes("list", "services") }),
    );
  }

  const impersonating = (headers) => t.admin.with({ "impersonate-user": "system:node:node-a", ...headers });
  const callers = {
    ...Object.fromEntries(Object.keys(users).map((short) => [`token ${short}`, t.as(short)])),
    "certificate with the group": t.presenting(t.space.certificate("system:node:node-a", ["system:nodes"])),
    "certificate without the group": t.presenting(t.space.certificate("system:node:node-a", ["dev"])),
    "certificate of another node": t.presenting(t.space.certificate("system:node:node-b", ["system:nodes"])),
    "impersonation with the group": impersonating({ "impersonate-group": "system:nodes" }),
    "impersonation without the group": impersonating(),
  };
  for (const [name, client] of Object.entries(callers))
    await t.see(`${name}: reads the secret`, client.get(t.path(password)));

  // With RBAC out of the way, what is left is admission, and it binds nodes alone.
  const everyone = { kind: "Group", name: "system:authenticated" };
  await grant(t, "writers", everyone, { resources: ["nodes", "configmaps"], verbs: ["patch", "create", "list"] });
  const note = { metadata: { annotations: { note: "hello" } } };
  for (const [name, client] of Object.entries(callers)) {
    await t.see(`${name}: patches node-a under RBAC`, client.patch("/api/v1/nodes/node-a", note));
    await t.see(`${name}: patches node-b under RBAC`, client.patch("/api/v1/nodes/node-b", note));
  }
  for (const short of ["node-a", "nameless"]) {
    await t.see(
      `${short}: creates a config map under RBAC`,
      t.as(short).post("/api/v1/namespaces/shop/configmaps", configMap("shop", short)),
    );
    await t.see(`${short}: lists nodes under RBAC`, t.as(short).get("/api/v1/nodes"));
  }

  await t.see("unrelated secret before a grant", t.as("node-a").get("/api/v1/namespaces/shop/secrets/other"));
  await grant(
    t,
    "other",
    { kind: "User", name: "system:node:node-a" },
    { resources: ["secrets"], resourceNames: ["other"], verbs: ["get"] },
    "shop",
  );
  await t.see("unrelated secret after a grant", t.as("node-a").get("/api/v1/namespaces/shop/secrets/other"));
  await t.see("the grant is not for node-b", t.as("node-b").get("/api/v1/namespaces/shop/secrets/other"));

  const rulesReview = {
    apiVersion: "authorization.k8s.io/v1",
    kind: "SelfSubjectRulesReview",
    spec: { namespace: "shop" },
  };
  const summary = ({ status }) => ({
    incomplete: status.incomplete,
    services: status.resourceRules.some((rule) => rule.resources.includes("services")),
  });
  for (const short of ["node-a", "name-only"]) {
    await t.see(
      `${short}: rules review`,
      t.as(short).post("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", rulesReview),
      summary,
    );
  }
}
