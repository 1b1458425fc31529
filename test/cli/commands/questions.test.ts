import { readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { canI } from "../../../src/analysis/can-i/can-i.ts";
import { withImpliedGroups } from "../../../src/model/users.ts";
import { granted, pod, rule } from "../../analysis/cluster-objects.ts";
import { productCommand } from "../../parity/lib/servers.mjs";
import { modelOf } from "../../support/access-model.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, kubevouch, run, serve } from "../support.ts";

const JANE = { kind: "User", name: "jane" };
const OBJECTS = [
  ...granted("shop", "db", JANE, rule("get", "secrets", { resourceNames: ["db"] })),
  ...granted("default", "pods", JANE, rule("get", "pods")),
  pod("shop", "web", "n1", { secret: { secretName: "tls" } }),
];
const folderOf = (objects) => folderWith({ "all.yaml": objects.map((each) => stringify(each)).join("---\n") });
const ask = (words) => kubevouch(folderOf(OBJECTS), ...words.split(" "), "-f", "all.yaml");

test("a yes shows the binding, the role and the rule with their places", async () => {
  const { code, stdout } = await ask("can-i get secret/db -n shop --as jane");
  expect(code).toBe(0);
  expect(stdout).toMatch(/^yes\n.*\n {2}RoleBinding shop\/db binds User jane {2}\(all.yaml:\d+\)\n/);
  expect(stdout).toMatch(/→ get on secrets named "db" {2}\(all.yaml:\d+\)\n\nJudged as Kubernetes 1\.34\.\n$/);
});

test.each([
  ["-n=shop", true],
  ["-n=default", false],
])("a short flag takes its value after an equals sign, as kubectl's do: %s", async (flag, allowed) => {
  const { stdout } = await ask(`can-i get secret/db ${flag} -o=json --as jane`);
  expect(JSON.parse(stdout).allowed).toBe(allowed);
});

test("a no ends in a rule whose strings stay strings", async () => {
  const { code, stdout } = await ask("can-i get secret/no -n shop --as jane");
  expect([code, stdout.split("\n")[0]]).toEqual([1, "no"]);
  const yaml = stdout.slice(stdout.indexOf("  - apiGroups"), stdout.indexOf("Judged as"));
  expect(parse(yaml, { version: "1.1" })).toEqual([rule("get", "secrets", { resourceNames: ["no"] })]);
});

test.each([
  ["", 0],
  [" -n shop", 1],
  [" -n default -A", 1],
  [" --default-namespace shop", 1],
])("-q%s answers by exit code %i", async (flags, code) => {
  expect(await ask(`can-i get po --as jane -q${flags}`)).toEqual({ code, stdout: "", stderr: "" });
});

test("who-can marks those who are limited to names, nodes among them", async () => {
  const { stdout } = await ask("who-can get secrets -n shop");
  expect(stdout).toContain('Node n1  only "tls"\n  Pod shop/web → Secret shop/tls\n');
  expect(stdout).toContain('User jane  only "db"\n');
  expect(stdout).toContain("Group system:masters\n");
});

test("where-can tells all namespaces from a list and from none", async () => {
  const json = async (words) => JSON.parse((await ask(`where-can ${words} -o json`)).stdout);
  expect(await json("get secrets --as jane")).toMatchObject({
    everywhere: null,
    namespaces: [{ namespace: "shop", names: ["db"] }],
  });
  expect((await ask("where-can get secrets --as x --as-group system:masters")).stdout).toContain("All namespaces\n");
  expect(await ask("where-can list secrets --as jane")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/nowhere/),
  });
});

test("--list shows names under their row", async () => {
  expect((await ask("can-i --list -n shop --as jane")).stdout).toMatch(
    /\nsecrets +get +RoleBinding shop\/db\n {2}only "db"\n/,
  );
});

test.each([
  ["can-i get pods", /--as/],
  ["can-i get --as jane", /a verb and a type/],
  ["can-i get pods --list --as jane", /takes no verb/],
  ["can-i get /healthz --subresource log --as jane", /no --subresource/],
  ["can-i get /pods -n Shop --as jane", /namespace/],
])("%s is bad usage", async (words, message) => expectOneLine(await ask(words), message));

test("on a live cluster the default namespace is the context's", async () => {
  const server = await serve([
    "-f",
    join(
      folderOf([{ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } }, ...OBJECTS.slice(0, 2)]),
      "all.yaml",
    ),
  ]);
  const config = parse(readFileSync(server.kubeconfig, "utf8"));
  config.contexts[0].context.namespace = "shop";
  const cwd = folderWith({ config: stringify(config) });
  const code = async (path) =>
    (await kubevouch(cwd, "can-i", "get", "secrets/db", "--as", "jane", "--kubeconfig", path)).code;
  expect([await code("config"), await code(server.kubeconfig)]).toEqual([0, 1]);
});

describeWith(["kubectl"], "beside kubectl", ({ kubectl }) => {
  const SPELLINGS = [
    ...["po", "Deployment", "deploy.v1.apps", "deployments.app", "events", "ev.events.k8s.io", "hpa", "cm/a", "no"],
    ...["roles.rbac", "pods.v1.", "widgets", "users", "pods/log", "pods/a/b", "sts log", "/logs/a", "*"],
  ];

  test("each spelling asks for the same attributes", async () => {
    // Each user holds only the one rule that our reading needs.
    const objects = SPELLINGS.flatMap((words, i) => {
      const [target, subresource] = words.split(" ");
      const question = { verb: "get", target, subresource, namespace: "default" };
      const { action, smallestRule } = canI(modelOf([]), withImpliedGroups(`u${i}`, []), question);
      return granted(action.namespace ?? "", `u${i}`, { kind: "User", name: `u${i}` }, smallestRule);
    });
    const folder = folderOf(objects);
    const { kubeconfig } = await serve(["-f", join(folder, "all.yaml")]);
    for (const [i, words] of SPELLINGS.entries()) {
      const asked = words.replace(" ", " --subresource ").split(" ");
      const flags = ["--kubeconfig", kubeconfig, "--cache-dir", join(folder, "cache"), "--as", `u${i}`];
      expect((await run([kubectl, "auth", "can-i", "get", ...asked, ...flags])).stdout, words).toBe("yes\n");
    }
  }, 60_000);

  test("the command is a plug-in", async () => {
    const cwd = folderOf(OBJECTS);
    symlinkSync(productCommand().at(-1), join(cwd, "kubectl-vouch"));
    const env = { PATH: [cwd, dirname(process.execPath)].join(delimiter), KUBECONFIG: join(cwd, "none") };
    const vouch = (words) => run([kubectl, "vouch", ...words.split(" ")], { cwd, env });
    expect((await vouch("can-i --help")).stdout).toMatch(/^Usage: kubectl vouch can-i/);
    expect((await vouch("can-i list pods --as jane -f all.yaml")).code).toBe(1);
  });
});
