import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { binding, granted, role, rule } from "../../analysis/cluster-objects.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, kubevouch } from "../support.ts";

const user = (name) => ({ kind: "User", name });
const yaml = (...objects) => `${objects.map((each) => JSON.stringify(each)).join("\n---\n")}\n---\n`;
const account = (name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: "shop" } });
const asker = (files) => (line) => kubevouch(folderWith(files), ...line.split(" "));
const json = async (answer) => JSON.parse((await answer).stdout);
const OTHERS = {
  "map.yaml": yaml({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "m", namespace: "shop" } }),
  log: JSON.stringify({
    auditID: "1",
    stage: "ResponseComplete",
    verb: "get",
    requestURI: "/api/v1/namespaces/shop/pods/a",
    user: { username: "jane" },
    responseStatus: { code: 200 },
  }),
};
const QUESTIONS = [
  "can-i get pods --as jane",
  "can-i --list --as jane",
  "who-can get pods",
  "where-can get pods --as jane",
  "reach user/jane",
  "lint --ignore missing-role",
  "preflight --as jane --install map.yaml",
  "least-privilege --as jane --audit-log log",
];

describe("blind spots", () => {
  const dangling = (name, roleName = "elsewhere") => binding("", name, ["ClusterRole", roleName], [user("jane")]);
  const ask = asker({
    ...OTHERS,
    "in.yaml": yaml(dangling("b")),
    "clean.yaml": yaml(binding("", "b", ["ClusterRole", "view"], [user("jane")])),
    "admin.yaml": yaml(binding("", "admin", ["ClusterRole", "cluster-admin"], [user("jane")])),
    "refused.yaml": yaml(role("shop", "r", [{ verbs: ["get"] }])),
    "many.yaml": yaml(...Array.from({ length: 30 }, (_, index) => dangling(`b${index}`, `r${index}`))),
    "odd.yaml": yaml(dangling("a\nb --> c", "d")),
    '%%{init:{"theme":"dark"}}%%.yaml': yaml(dangling("b")),
    "eks.json": JSON.stringify({
      apiVersion: "snapshot.kubevouch.io/v1",
      kind: "Snapshot",
      content: 2,
      kubeVersion: "1.36",
      distribution: "EKS",
      unread: [],
      objects: [],
    }),
  });

  test.each(QUESTIONS)("%s has them once, with the version, as text and as JSON", async (question) => {
    const { stdout, stderr } = await ask(`${question} -f in.yaml --kube-version v1.32.3`);
    expect(stdout).toMatch(/\n1 blind spot could.*\n.*\n {4}in.yaml:1: .*ClusterRole elsewhere.*\n {6}fix: add /);
    expect(stdout).toMatch(/\nJudged as Kubernetes 1\.32\.\n$/);
    expect(stderr).not.toContain("elsewhere");
    const answer = await json(ask(`${question} -f in.yaml -o json`));
    expect(answer).toMatchObject({ kubeVersion: "1.34", blindSpots: [{ type: "missing-role", file: "in.yaml" }] });
    expect(answer).not.toHaveProperty("roots");
  });

  test.each([
    ["-f clean.yaml", 0, /^User jane does not reach cluster-admin\./],
    ["-f in.yaml", 2, /^Cannot tell whether User jane reaches cluster-admin\./],
    ["-f in.yaml -o json", 2, /"clusterAdmin": false/],
    ["-f in.yaml -o dot", 2, /^digraph.*\/\/ +in.yaml:1: .*\/\/ Judged as Kubernetes 1.34.\n}\n$/s],
    ["-f in.yaml --accept-blind-spots", 0, /^User jane does not reach cluster-admin\..*1 blind spot/s],
    ["-f in.yaml -f admin.yaml", 1, /^User jane is cluster-admin already\n.*1 blind spot/s],
    ["-f clean.yaml --kube-version 1.20", 2, /rules of Kubernetes 1.20 are not known/],
  ])("reach %s exits %i", async (flags, code, pattern) => {
    const answer = await ask(`reach user/jane ${flags}`);
    expect(answer).toMatchObject({ code, stdout: expect.stringMatching(pattern) });
    expect(answer.stderr.includes("--accept-blind-spots")).toBe(code === 2);
  });

  test.each(["can-i get pods --as jane -q", "review", "snapshot --out -"])(
    "%s has them on standard error",
    async (command) => {
      expect((await ask(`${command} -f in.yaml`)).stderr).toMatch(/in.yaml:1: .*elsewhere.*Kubernetes 1\.34/s);
    },
  );

  test("generated roles have them as comments", async () => {
    const { stdout } = await ask("preflight --as jane --install map.yaml -f in.yaml -o yaml");
    expect(stdout).toMatch(/^(#.*\n)*# +in.yaml:1: .*\n(#.*\n)*# Judged as Kubernetes 1.34.\n---\n/);
  });

  test("a refusal is told once, with its cause", async () => {
    const { stdout, stderr } = await ask("can-i get pods --as jane -f refused.yaml");
    expect(stdout).toMatch(/refused.yaml:1: Role shop\/r would be refused.*Required value/);
    expect(stderr).toBe("");
  });

  test("lint does not repeat a finding as a blind spot", async () => {
    const { code, stdout } = await ask("lint -f in.yaml -f refused.yaml");
    expect([code, stdout.includes("blind spot")]).toEqual([1, false]);
    const rules = async (flags) =>
      (await json(ask(`lint -f in.yaml -o sarif${flags}`))).runs[0].results.map(({ ruleId }) => ruleId);
    expect([await rules(""), await rules(" --ignore missing-role")]).toEqual([["missing-role"], ["blind-spot"]]);
  });

  test("many are cut short without hiding a rare one", async () => {
    const { stdout } = await ask("can-i get pods --as ann -f many.yaml -f refused.yaml");
    expect(stdout).toMatch(/31 blind spots.*refused.yaml:1.*and 27 more/s);
    expect(stdout.match(/many.yaml|fix:/g)).toHaveLength(5);
  });

  test("a name cannot leave a comment of Mermaid, or put a directive into it", async () => {
    const { stdout } = await ask('who-can get pods -o mermaid -f odd.yaml -f %%{init:{"theme":"dark"}}%%.yaml');
    const comments = stdout.slice(stdout.indexOf("  %% ")).trimEnd().split("\n");
    expect(comments.join()).toMatch(/b --> c.*init/);
    expect(comments.filter((line) => !/^ {2}%% [^%]+$/.test(line))).toEqual([]);
  });

  test("a distribution and an unverified version are named, and forbid no all-clear", async () => {
    const { code, stdout } = await ask("reach user/jane -f eks.json");
    expect(stdout).toMatch(/Kubernetes 1\.36, whose rules are unverified.* EKS, whose own authorizer may allow more/);
    expect(code).toBe(0);
    expect(await json(ask("lint -f eks.json -o json"))).toMatchObject({ kubeVersion: "1.36", distribution: "EKS" });
  });

  test.each([
    ["lint --raw --kubeconfig none", /--raw is for files/],
    ["snapshot --out - --root a --kubeconfig none", /--root is for files/],
    ["least-privilege --as jane --audit-log log --values v", /--values is for files/],
    ["lint -f in.yaml --raw --set a=b", /--raw.*--set/],
    ["lint -f in.yaml --set a=b", /--set would do nothing/],
    ["preflight --as jane --install map.yaml --set a=b", /--set would do nothing/],
    ["preflight --as jane --install map.yaml --root a", /--root is for/],
    ["run --as jane --raw -- true", /--raw is for files/],
    ["lint -f in.yaml --root a", /no root "a"/],
    ["lint -f in.yaml --kube-version new", /such as 1\.34/],
    ["lint -f in.yaml --accept-blind-spots", /unknown option/],
  ])("%s is refused", async (line, message) => {
    const { code, stdout, stderr } = await ask(line);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  });
});

describe("roots", () => {
  const limited = granted("shop", "db", user("jane"), rule("get", "secrets", { resourceNames: ["db"] }));
  const becomes = (name) => [
    account(name),
    ...granted("shop", "token", user("jane"), rule("create", "serviceaccounts/token", { resourceNames: [name] })),
  ];
  const admin = binding(
    "",
    "admin",
    ["ClusterRole", "cluster-admin"],
    [{ kind: "ServiceAccount", ...account("ops").metadata }],
  );
  const ask = asker({
    ...OTHERS,
    "repo/dev/rbac.yaml": yaml(...limited, ...becomes("web"), binding("", "b", ["ClusterRole", "gone"], [user("ann")])),
    "repo/prod/rbac.yaml": yaml(
      ...granted("shop", "db", user("jane"), rule("get", "secrets")),
      ...becomes("ops"),
      admin,
    ),
    "repo/test/rbac.yaml": yaml(...limited, ...becomes("qa")),
  });

  test.each(QUESTIONS)("%s answers for each", async (question) => {
    const { roots, blindSpots } = await json(ask(`${question} -f repo -o json`));
    expect(roots.map(({ root, blindSpots }) => [root, blindSpots.length])).toEqual([
      ["dev", 1],
      ["prod", 0],
      ["test", 0],
    ]);
    expect(blindSpots).toMatchObject([{ type: "missing-role", roots: ["dev"] }]);
  });

  test("can-i says yes if any does, and no for another that is picked", async () => {
    const question = "can-i get secrets/tls -n shop --as jane -f repo";
    const { code, stdout } = await ask(question);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^yes\n.* in 1 of 3 roots: prod\n\nRoot dev\n {2}no\n.*Root prod\n {2}yes\n.*\(in dev\)/s);
    expect(await json(ask(`${question} -o json`))).toMatchObject({ allowed: true, path: { by: "rbac" } });
    const picked = await ask(`${question} --root test`);
    expect(picked).toMatchObject({ code: 1, stdout: expect.stringMatching(/^no\n.*Root test, judged as/s) });
  });

  test("roots with the same answer share a section", async () => {
    const { code, stdout } = await ask("where-can delete nodes --as jane -f repo");
    expect(stdout).toMatch(/^jane may delete nodes nowhere in any of the 3 roots\n\nRoots dev, prod, test\n/);
    expect(code).toBe(1);
  });

  test("one root's limit to names does not hide another's whole grant", async () => {
    const { subjects } = await json(ask("who-can get secrets -n shop -f repo -o json"));
    const jane = subjects.filter(({ subject }) => subject.name === "jane");
    expect(jane.map(({ names, paths }) => [names, paths.length])).toEqual([[undefined, 3]]);
    const { namespaces } = await json(ask("where-can get secrets --as jane -f repo -o json"));
    expect(namespaces.map(({ namespace, names }) => [namespace, names])).toEqual([["shop", undefined]]);
    const { permissions } = await json(ask("can-i --list -n shop --as jane -f repo -o json"));
    expect(permissions.map(({ rule }) => rule)).toContainEqual(rule("get", "secrets"));
  });

  test("reach has the steps of all, and a doubt only where there is a blind spot", async () => {
    const { clusterAdmin, path, steps } = await json(ask("reach user/jane -f repo -o json"));
    expect(steps.map(({ id }) => id)).toEqual(steps.map((_, index) => index + 1));
    expect([clusterAdmin, steps[path.at(-1) - 1].gain.holder.name]).toEqual([true, "ops"]);
    expect(steps.flatMap(({ gain }) => gain.holder?.name ?? []).sort()).toEqual(["ops", "qa", "web"]);
    const { code, stdout } = await ask("reach user/nobody -f repo");
    expect(stdout).toMatch(/^Cannot tell.*Root dev\n {2}Cannot tell.*Roots prod, test\n {2}User nobody does not/s);
    expect([code, (await ask("reach user/nobody -f repo --root prod")).code]).toEqual([2, 0]);
  });

  test("lint names the roots of a finding", async () => {
    expect(await ask("lint -f repo")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("[missing-role] in dev\n"),
    });
  });

  test.each(["review", "snapshot --out -"])("%s lists them and refuses", async (command) => {
    expectOneLine(await ask(`${command} -f repo`), /--root: dev, prod, test/);
  });

  describeWith(["dot"], "in a picture", ({ dot }) => {
    test("each has a frame", async () => {
      const { stdout } = await ask("reach user/jane -f repo -o dot");
      const { objects } = JSON.parse(execFileSync(dot, ["-Tjson0"], { input: stdout, encoding: "utf8" }));
      const frames = objects.filter(({ nodes }) => nodes?.length > 1);
      expect(frames.map(({ label }) => label)).toEqual(["Root dev", "Root prod", "Root test"]);
    });
  });
});
