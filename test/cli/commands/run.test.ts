import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { productCommand } from "../../parity/lib/servers.mjs";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { signingRequest } from "../../support/signing-requests.ts";
import { expectOneLine, kubevouch, run } from "../support.ts";

const AS = "--as=system:serviceaccount:shop:web";
const RBAC = "rbac.authorization.k8s.io";
const node = (script, ...args) => ["--", process.execPath, "-e", script, "--", ...args];
const list = (...items) => JSON.stringify({ apiVersion: "v1", kind: "List", items });
const rule = (resource, ...verbs) => ({ apiGroups: [/role/.test(resource) ? RBAC : ""], resources: [resource], verbs });
const rbac = (kind, name, rest) => ({
  apiVersion: `${RBAC}/v1`,
  kind,
  metadata: { name, namespace: kind.startsWith("Cluster") ? undefined : "shop" },
  ...rest,
});
const role = (name, ...rules) => rbac("Role", name, { rules });
const binding = (name, kind = "Role") =>
  rbac("RoleBinding", name, {
    roleRef: { apiGroup: RBAC, kind, name },
    subjects: [{ kind: "ServiceAccount", name: "web" }],
  });

describe("the command", { timeout: 30_000 }, () => {
  test("gets its arguments, its streams and only this cluster, and leaves nothing", async () => {
    const TMPDIR = folderWith();
    const others = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: "1", HELM_KUBECONTEXT: "prod" };
    const script = `const { KUBECONFIG, KUBECACHEDIR, KUBEVOUCH_RUN, KUBEVOUCH_AS, ...rest } = process.env;
      const { KUBEBUILDER_ASSETS, TEST_ASSET_ETCD, TEST_ASSET_KUBE_APISERVER, ...env } = rest;
      const config = fs.readFileSync(KUBECONFIG, "utf8");
      console.log(JSON.stringify({ env, config, args: process.argv.slice(1) })); process.exit(7)`;
    const command = [...productCommand(), "run", AS, ...node(script, "--set=a=b", "-f", "--help")];
    const { code, stdout, stderr } = await run(command, { env: { TMPDIR, KEPT: "1", KUBECONFIG: "other", ...others } });
    const { env, config, args } = JSON.parse(stdout);
    expect({ code, env, args }).toEqual({ code: 7, env: { TMPDIR, KEPT: "1" }, args: ["--set=a=b", "-f", "--help"] });
    expect(config).toMatch(/namespace: "?shop/);
    expect(stderr).toContain("made no request");
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  test.each([
    ["SIGTERM", "", [null, "SIGTERM"]],
    ["SIGINT", "process.on('SIGINT', () => process.exit(5));", [5, null]],
  ])("is passed %s, and decides the end", async (signal, handler, ending) => {
    const TMPDIR = folderWith();
    const [program, ...args] = [
      ...productCommand(),
      "run",
      AS,
      ...node(`${handler} console.log(); setTimeout(() => {}, 20000)`),
    ];
    const child = spawn(program, args, { env: { TMPDIR } });
    await once(child.stdout, "data");
    child.kill(signal);
    expect(await once(child, "close")).toEqual(ending);
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  test("leaves nothing after a Ctrl-C at the moment when the server's folder is made", async () => {
    const TMPDIR = folderWith();
    const preload = `const fs = require("node:fs"), make = fs.mkdtempSync;
      fs.mkdtempSync = (...args) => [make(...args), process.kill(process.pid, "SIGINT")][0];`;
    const NODE_OPTIONS = `--require ${JSON.stringify(join(folderWith({ "preload.cjs": preload }), "preload.cjs"))}`;
    const [program, ...args] = [...productCommand(), "run", AS, ...node("setTimeout(() => {}, 20000)")];
    const child = spawn(program, args, { env: { TMPDIR, NODE_OPTIONS } });
    expect(await once(child, "close")).toEqual([null, "SIGINT"]);
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  test("that cannot start leaves the learned file as it was", async () => {
    const folder = folderWith({ "roles.yaml": "old", "bad.json": list(role("r", { verbs: [] })) });
    const learn = ["run", AS, "--learn=roles.yaml"];
    expect((await kubevouch(folder, ...learn, "--", "./none")).code).toBe(127);
    expect((await kubevouch(folder, ...learn, "--", "./bad.json")).code).toBe(126);
    expectOneLine(await kubevouch(folder, ...learn, "-f", "bad.json", ...node("")), /bad.json:1/);
    expect(readFileSync(join(folder, "roles.yaml"), "utf8")).toBe("old");
  });

  test.each([
    [[AS, "--learn=none/roles.yaml"], /cannot write none\/roles.yaml/],
    [[AS, "--learn=."], /it is a folder/],
    [[AS, "--any-name"], /is for --learn/],
    [[AS, "kubectl"], /whole command after --/],
    [["--as=system:serviceaccount:web"], /not a service account/],
    [["--as=system:node:"], /node's name/],
    [[], /--as/],
  ])("does not run with %j", async (flags, message) => {
    const folder = folderWith();
    expectOneLine(await kubevouch(folder, "run", ...flags, ...node("fs.writeFileSync('ran', '')")), message);
    expect(existsSync(join(folder, "ran"))).toBe(false);
  });
});

describeWith(["kubectl"], "around kubectl", ({ kubectl }) => {
  const SLOW = { timeout: 60_000 };
  const shell = (steps) => ["--", "sh", "-c", steps.map((step) => `"$0" ${step}`).join("; "), kubectl];

  async function learn(files, steps, ...flags) {
    const folder = folderWith(files);
    const result = await kubevouch(folder, "run", AS, "--learn=roles.yaml", ...flags, ...shell(steps));
    const objects = parseAllDocuments(readFileSync(join(folder, "roles.yaml"), "utf8")).map((each) => each.toJS());
    return { ...result, folder, objects, rules: objects.flatMap(({ rules }) => rules ?? []) };
  }

  test("tells what was refused and what was never used", SLOW, async () => {
    const rules = [rule("pods", "list", "delete"), rule("roles", "create"), rule("services", "get")];
    const folder = folderWith({ "deploy.json": list(role("web", ...rules), binding("web")) });
    const steps = [
      "get pods",
      "auth can-i delete pods",
      "auth can-i get nodes",
      "create role held --verb=get --resource=services",
      "create role more --verb=get --resource=secrets",
      "get secrets",
    ];
    const { code, stderr } = await kubevouch(folder, "run", AS, "-f", "deploy.json", ...shell(steps));
    const [, refused, unused] = stderr.split(/^kubevouch: .*\n/m);
    expect(code).toBe(1);
    expect(refused.match(/^ {2}\S.*/gm)).toEqual([
      `  create roles.${RBAC} in namespace shop, by escalation`,
      "  list secrets in namespace shop, by authorization",
    ]);
    expect(unused).toMatch(/^ {2}Role shop\/web through RoleBinding shop\/web\n {4}delete .*pods.*\n$/);
  });

  test("learns requests, but neither reviews nor what another identity is refused", SLOW, async () => {
    const steps = ["auth can-i delete secrets", "delete configmap one", "get pods --as=bob"];
    const { rules, stdout, stderr } = await learn({}, steps);
    expect(rules).toEqual([
      { ...rule("users", "impersonate"), resourceNames: ["bob"] },
      { ...rule("configmaps", "delete"), resourceNames: ["one"] },
    ]);
    expect(stdout).toBe("yes\n");
    expect(stderr).toContain('User "bob" cannot list');
    expect(stderr).toContain("a review was told that it may delete secrets");
    expect(stderr).toContain("ended with 1, so the roles may be incomplete");
  });

  test("learns the check on a policy's parameter kind", SLOW, async () => {
    const resourceRules = [{ apiGroups: ["a.io"], apiVersions: ["v1"], operations: ["CREATE"], resources: ["b"] }];
    const policy = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingAdmissionPolicy",
      metadata: { name: "p" },
      spec: {
        paramKind: { apiVersion: "v1", kind: "ConfigMap" },
        matchConstraints: { resourceRules },
        validations: [{ expression: "true" }],
      },
    };
    const { objects } = await learn({ "p.json": list(policy) }, ["create -f p.json"]);
    expect(objects[0]).toMatchObject({
      kind: "ClusterRole",
      rules: expect.arrayContaining([rule("configmaps", "get")]),
    });
  });

  test("learns the check on an owner's finalizers, for that owner alone", SLOW, async () => {
    const ownerReferences = [{ apiVersion: "v1", kind: "Secret", name: "s", uid: "1", blockOwnerDeletion: true }];
    const child = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "m", ownerReferences } };
    const flag = "--check-owners";
    const { rules, stderr } = await learn({ "m.json": list(child) }, ["create -f m.json"], flag);
    expect(
      rules.filter(({ verbs }) => verbs.includes("update")),
      stderr,
    ).toEqual([{ ...rule("secrets/finalizers", "update"), resourceNames: ["s"] }]);
  });

  test("learns the check on a signer, for that signer alone", SLOW, async () => {
    const { object: csr } = await signingRequest("c", "", "CN=web", { signerName: "example.com/web" });
    const { rules, stderr } = await learn({ "c.json": list(csr) }, ["create -f c.json", "certificate approve c"]);
    expect(
      rules.filter(({ resources }) => resources.includes("signers")),
      stderr,
    ).toEqual([
      {
        apiGroups: ["certificates.k8s.io"],
        resources: ["signers"],
        resourceNames: ["example.com/web"],
        verbs: ["approve"],
      },
    ]);
  });

  test("a watch is learned with the list that clients fall back on", SLOW, async () => {
    const { rules } = await learn({}, ["get --raw '/api/v1/namespaces/shop/pods?watch=1&timeoutSeconds=1'"]);
    expect(rules).toEqual([rule("pods", "list", "watch")]);
  });

  test("--any-name leaves names out, and a new namespace comes first", SLOW, async () => {
    const { objects, rules } = await learn({}, ["create namespace new", "get secret one -n new"], "--any-name");
    expect(objects[0]).toMatchObject({ kind: "Namespace", metadata: { name: "new" } });
    expect(rules).toContainEqual(rule("secrets", "get"));
  });

  test("learns the rules of roles that are only dry-run or exist already", SLOW, async () => {
    const files = { "deploy.json": list(role("old"), role("owned", rule("secrets", "get"))) };
    const steps = [
      "create role dry --verb=get --resource=pods --dry-run=server",
      "create role old --verb=get --resource=services",
      `patch role owned --type=merge -p '{"metadata":{"finalizers":["example.com/a"]}}'`,
    ];
    const { rules } = await learn(files, steps, "-f", "deploy.json");
    expect(rules.filter(({ apiGroups }) => apiGroups[0] === "")).toEqual([
      { apiGroups: [""], resources: ["pods", "services"], verbs: ["get"] },
    ]);
  });

  test("never writes escalate or bind, and says what that leaves out", SLOW, async () => {
    const objects = [
      binding("later"),
      rbac("ClusterRole", "sum", { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: "b" } }] } }),
      role("binder", rule("roles", "bind")),
      binding("cluster-admin", "ClusterRole"),
    ];
    const { code, rules, stderr } = await learn({ "a.json": list(...objects) }, ["create -f a.json"]);
    expect(code, stderr).toBe(0);
    expect(new Set(rules.flatMap(({ verbs }) => verbs))).toEqual(new Set(["create"]));
    expect(stderr).toMatch(/RoleBinding shop\/later: its role did not exist yet.* bind roles/);
    expect(stderr).toMatch(/ClusterRole sum: it aggregates.* escalate clusterroles/);
    expect(stderr).toContain("Role shop/binder: it grants escalate or bind");
    expect(stderr).toContain("RoleBinding shop/cluster-admin: it grants escalate or bind");
  });

  test("--no-webhooks gets past a webhook that cannot be called", SLOW, async () => {
    const webhook = {
      name: "check.example.com",
      clientConfig: { url: "https://127.0.0.1:1/" },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["secrets"], operations: ["CREATE"] }],
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
    const type = { apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration" };
    const files = { "hook.json": list({ ...type, metadata: { name: "check" }, webhooks: [webhook] }) };
    const attempt = (...flags) => learn(files, ["create secret generic one"], "-f", "hook.json", ...flags);
    expect(await attempt()).toMatchObject({ code: 1, stderr: expect.stringContaining("--no-webhooks") });
    expect((await attempt("--no-webhooks")).code).toBe(0);
  });
});
