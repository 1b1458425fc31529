import { beforeEach, describe, expect, it } from "vitest";
import { explain } from "../../src/authz/explain.ts";
import { RbacAuthorizer } from "../../src/authz/rbac/rbac-authorizer.ts";
import { RbacIndex } from "../../src/authz/rbac/rbac-index.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../src/model/types/rbac.ts";
import { MemoryCluster } from "../../src/store/memory-cluster.ts";
import { actionOf, objectOf, userOf } from "./support.ts";

let cluster: MemoryCluster;
let index: RbacIndex;
beforeEach(() => {
  cluster = new MemoryCluster();
  index = new RbacIndex(cluster);
});

const ann = userOf("ann", "dev");
const ANN = { kind: "User", name: "ann" };
const DEV = { kind: "Group", name: "dev" };
const get = (resource) => ({ verbs: ["get"], apiGroups: [""], resources: [resource] });
const verdict = (user, asked) => new RbacAuthorizer(index).authorize({ user, action: actionOf(asked) });
const can = (user, asked) => verdict(user, asked).decision === "allow";
const putRole = (target, ...rules) =>
  cluster.put(target.includes("/") ? ROLES : CLUSTER_ROLES, objectOf(target, { rules }));
const bind = (target, kind, name, ...subjects) =>
  cluster.put(
    target.includes("/") ? ROLE_BINDINGS : CLUSTER_ROLE_BINDINGS,
    objectOf(target, { roleRef: { kind, name }, subjects }),
  );

describe("bindings", () => {
  beforeEach(() => putRole("reader", get("pods"), { verbs: ["get"], nonResourceURLs: ["/metrics"] }));
  const account = (namespace) => userOf(`system:serviceaccount:${namespace}:bot`);

  it.each([
    ["shop/b", ANN, [ann], [userOf("Ann"), userOf("bob", "ann")]],
    ["shop/b", DEV, [ann], [userOf("dev"), userOf("ann")]],
    ["shop/b", { kind: "User", name: "*" }, [userOf("*")], [ann]],
    ["shop/b", { kind: "ServiceAccount", name: "bot" }, [account("shop")], [account("lab"), userOf("bot")]],
    ["shop/b", { kind: "ServiceAccount", name: "bot", namespace: "lab" }, [account("lab")], [account("shop")]],
    ["b", { kind: "ServiceAccount", name: "bot" }, [], [account(""), account("shop")]],
    ["b", { kind: "user", name: "ann" }, [], [ann]],
    ["b", { kind: "User" }, [], [userOf("", "dev")]],
  ])("%s with the subject %j", (binding, subject, hits, misses) => {
    bind(binding, "ClusterRole", "reader", subject);
    expect([...hits, ...misses].filter((user) => can(user, "get pods shop/web"))).toEqual(hits);
  });

  it.each([
    ["shop/b", ["get pods shop/web"]],
    ["b", ["get pods shop/web", "get pods lab/web", "get pods", "get /metrics"]],
  ])("%s holds in its own scope", (binding, expected) => {
    bind(binding, "ClusterRole", "reader", ANN);
    const asked = ["get pods shop/web", "get pods lab/web", "get pods", "get /metrics"];
    expect(asked.filter((one) => can(ann, one))).toEqual(expected);
  });

  it("finds a Role only in the binding's namespace, and never a ClusterRole in its place", () => {
    putRole("lab/reader", get("pods"));
    bind("shop/b", "Role", "reader", ANN);
    expect(can(ann, "get pods shop/web")).toBe(false);
    putRole("shop/reader", get("pods"));
    expect(can(ann, "get pods shop/web")).toBe(true);
  });

  it("does not take a Role or RoleBinding without a namespace for a cluster-wide one", () => {
    cluster.put(ROLES, objectOf("stray", { rules: [get("pods")] }));
    bind("b", "Role", "stray", ANN);
    cluster.put(ROLE_BINDINGS, objectOf("c", { roleRef: { kind: "ClusterRole", name: "reader" }, subjects: [ANN] }));
    expect(can(ann, "get pods")).toBe(false);
  });

  it("lists rules once for each binding, and the roles that are missing", () => {
    putRole("shop/keys", get("secrets"));
    bind("shop/both", "Role", "keys", ANN, DEV);
    bind("shop/again", "Role", "keys", DEV);
    bind("shop/dangling", "Role", "absent", ANN);
    bind("lab/elsewhere", "ClusterRole", "reader", ANN);
    expect(index.rulesFor(ann, "shop")).toEqual({
      rules: [get("secrets"), get("secrets")],
      missingRoles: [{ kind: "Role", namespace: "shop", name: "absent" }],
    });
  });

  it("takes objects that have nothing but a name", () => {
    for (const resource of [ROLES, ROLE_BINDINGS]) cluster.put(resource, objectOf("shop/__proto__"));
    for (const resource of [CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS]) cluster.put(resource, objectOf("__proto__"));
    cluster.put(CLUSTER_ROLE_BINDINGS, objectOf("no-role", { subjects: [{}, ANN] }));
    expect(can(ann, "get pods shop/web")).toBe(false);
    expect(index.roleRules("Role", "shop", "__proto__")).toEqual([]);
    expect(index.roleRules("Role", "shop", "constructor")).toBeUndefined();
  });
});

describe("aggregation", () => {
  const part = (name, to, ...resources) =>
    cluster.put(CLUSTER_ROLES, objectOf(name, { metadata: { labels: { to } }, rules: resources.map(get) }));
  const whole = (name, to, ...from) => {
    const aggregationRule = { clusterRoleSelectors: from.map((value) => ({ matchLabels: { to: value } })) };
    cluster.put(CLUSTER_ROLES, objectOf(name, { metadata: { labels: { to } }, aggregationRule, rules: [get("old")] }));
  };
  const resourcesOf = (name) => index.roleRules("ClusterRole", "", name).flatMap((rule) => rule.resources);

  it("orders rules by selector and then by name, without repeats or stored rules", () => {
    part("c", "red", "cs", "as");
    part("b", "blue", "bs");
    part("a", "red", "as");
    whole("all", "red", "blue", "red");
    expect(resourcesOf("all")).toEqual(["bs", "as", "cs"]);
  });

  it("follows each write through a chain, and says where the rule is written", () => {
    whole("top", "", "top");
    whole("middle", "top", "middle");
    bind("shop/b", "ClusterRole", "top", { kind: "ServiceAccount", name: "bot" }, ANN);
    expect(can(ann, "get pods shop/web")).toBe(false);
    part("leaf", "middle", "pods");
    expect(explain(verdict(userOf("system:serviceaccount:shop:bot"), "get pods shop/web").because)).toBe(
      'RBAC: allowed by RoleBinding "b/shop" of ClusterRole "top" to ServiceAccount "bot/shop", by a rule aggregated from ClusterRole "leaf"',
    );
    part("leaf", "elsewhere", "pods");
    expect(can(ann, "get pods shop/web")).toBe(false);
  });

  it("lets no rule keep itself alive in a cycle", () => {
    whole("a", "b", "a");
    whole("b", "a", "b");
    part("leaf", "a", "old");
    expect([resourcesOf("a"), resourcesOf("b")]).toEqual([["old"], ["old"]]);
    cluster.remove(CLUSTER_ROLES, "", "leaf");
    expect([resourcesOf("a"), resourcesOf("b")]).toEqual([[], []]);
  });

  it("follows a chain that is deeper than the call stack", () => {
    for (let i = 0; i < 20_000; i++) whole(`r${i}`, `${i}`, `${i + 1}`);
    part("leaf", "20000", "pods");
    expect(resourcesOf("r0")).toEqual(["pods"]);
  });

  it("keeps a result across writes that have no bearing on it", () => {
    whole("top", "", "top");
    const rules = index.roleRules("ClusterRole", "", "top");
    part("other", "elsewhere", "pods");
    whole("top", "", "top");
    expect(index.roleRules("ClusterRole", "", "top")).toBe(rules);
  });
});
