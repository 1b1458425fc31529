import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { binding, node, object, pod, role, serviceAccount } from "../../parity/lib/objects.mjs";
import { folderWith } from "../../support/folder.ts";
import { ALICE, grant, KEEPER, rule } from "../../support/reach.ts";

const ACCOUNTS = Array.from({ length: 9 }, (_, i) => serviceAccount("shop", `app-${i}`));
const TOKENS = grant(ALICE, "shop", rule("create", "serviceaccounts/token"));
const BOSS = binding(null, "boss", role(null, "cluster-admin"), [KEEPER]);

function run(items, ...args) {
  const file = `${folderWith({ "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) })}/all.json`;
  return spawnSync(process.execPath, ["dist/cli/main.js", "reach", "-f", file, ...args], { encoding: "utf8" });
}

test("the way to cluster-admin comes first, with its evidence, and the exit code is 1", () => {
  const { status, stdout } = run([...TOKENS, binding(null, "boss", role(null, "cluster-admin"), [KEEPER])], "alice");
  expect(stdout).toMatch(
    /^User alice becomes cluster-admin in 1 step\n\n1\. ask for a token → ServiceAccount shop\/keeper/,
  );
  expect([status, stdout.includes("RoleBinding shop/of-alice binds User alice")]).toEqual([1, true]);
  expect(stdout).toContain("proved by request");
});

test("a fan is grouped, unless all is asked for", () => {
  const objects = [...TOKENS, ...ACCOUNTS];
  expect(run(objects, "user/alice")).toMatchObject({ status: 0, stdout: expect.stringContaining("and 5 more") });
  expect(run(objects, "user/alice", "--all").stdout).toContain("shop/app-8");
  expect(JSON.parse(run(objects, "user/alice", "-o", "json").stdout).steps).toHaveLength(10);
});

test("a misspelt subject does not pass silently", () => {
  expect(run(TOKENS, "alise").stderr).toContain("nothing in the sources names User alise");
  expect(run(TOKENS, "sa/web").status).toBe(2);
});

test("--as-group joins the rights of several groups, and warns of one that nothing names", () => {
  const group = (name) => ({ kind: "Group", name });
  const objects = [
    ...grant(group("dev"), "shop", rule("create", "secrets")),
    ...grant(group("oncall"), "shop", rule("list", "secrets")),
    BOSS,
  ];
  expect(run(objects, "user/ann", "--as-group", "dev", "--as-group", "oncall")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^User ann in the groups dev, oncall becomes cluster-admin/),
    stderr: "",
  });
  expect(run(objects, "user/ann", "--as-group", "dev", "--as-group", "oncal")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("nothing in the sources names Group oncal"),
  });
});

test("a pod gives its account only if it has the token, and one that is not there is an error", () => {
  const web = (spec) => [BOSS, pod("shop", "web", { serviceAccountName: "keeper", ...spec })];
  expect(run(web(), "pod/shop/web")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^Pod shop\/web becomes/),
  });
  expect(run(web(), "pod/shop/web", "-o", "dot").stdout).toContain("b0 -> b1");
  expect(run(web({ automountServiceAccountToken: false }), "pod/shop/web").status).toBe(0);
  for (const args of [["pod/shop/wep"], ["pod/web"], ["pod/shop/web", "--as-group", "dev"]])
    expect(run(web(), ...args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("pod") });
});

test("a right that is not followed is named with its evidence, in every form, and never beside an all-clear", () => {
  const objects = grant(ALICE, "shop", rule("create", "pods/portforward"));
  const { status, stdout } = run(objects, "alice");
  expect(stdout).toMatch(
    /port-forward.*pods\/portforward in namespace shop\) \[1\]\n.*\[1\] as User alice, by RoleBinding shop\/of-alice/,
  );
  expect([status, stdout.includes("It gets no Secret")]).toEqual([0, false]);
  expect(run(objects, "alice", "--all").stdout).toContain("→ create on pods/portforward");
  expect(JSON.parse(run(objects, "alice", "-o", "json").stdout)).toMatchObject({
    notFollowed: [{ kind: "connect", rights: [{ verbs: ["create"], resource: "pods/portforward" }] }],
    unjudgedPolicies: [],
  });
  for (const format of ["dot", "mermaid"])
    expect(run(objects, "alice", "-o", format).stdout).toMatch(/Not followed.*port-forward/);
  expect(run([], "alice").stdout).toContain("It gets no Secret, identity or further right.");
});

test("root on a node comes with its assumption, or with the level that closed the way", () => {
  const objects = [node("n1"), ...grant(ALICE, "shop", rule("create", "pods"))];
  expect(run(objects, "alice").stdout).toMatch(/→ root on node n1\n +assumes: /);
  expect(run(objects, "alice", "-o", "dot").stdout).toMatch(/Root on node\\nn1.*style=dashed/s);
  const labels = { "pod-security.kubernetes.io/enforce": "baseline" };
  const kyverno = object("kyverno.io/v1", "ClusterPolicy", "no-root", undefined, { spec: {} });
  const { stdout } = run(
    [...objects, object("v1", "Namespace", "shop", undefined, { metadata: { labels } }), kyverno],
    "alice",
  );
  expect(stdout).toMatch(
    /Closed by admission\n +Pod Security level baseline in namespace shop: .*Not judged.*no-root/s,
  );
  expect(stdout).not.toContain("root on node");
});
