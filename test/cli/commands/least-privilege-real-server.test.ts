// The roles of `least-privilege --all-service-accounts`, from the real kube-apiserver's own log, and held to that server.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { readManifests } from "../../../src/sources/manifests/manifests.ts";
import { binding } from "../../analysis/cluster-objects.ts";
import { startReference } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { describeWith } from "../../support/programs.ts";
import { kubevouch, run } from "../support.ts";

const SLOW = 240_000;
const ACCOUNTS = ["idle", "scraper", "web"];
const REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const METRICS = { resourceAttributes: { verb: "get", resource: "nodes", subresource: "metrics", name: "n1" } };
const GUARDED = { nonResourceAttributes: { verb: "get", path: "/stats" } };
const ANY_SECRET = { resourceAttributes: { verb: "list", resource: "secrets" } };

describeWith(["openssl", "etcd", "kube-apiserver", "kubectl"], "on Kubernetes 1.34", ({ kubectl }) => {
  let space: Workspace;
  let server: Awaited<ReturnType<typeof startReference>>;

  beforeAll(async () => {
    space = new Workspace();
    const rules = [{ level: "RequestResponse", resources: [{ group: "authorization.k8s.io" }] }, { level: "Metadata" }];
    const policy = space.file("policy.json", { apiVersion: "audit.k8s.io/v1", kind: "Policy", rules });
    const flags = { "audit-policy-file": policy, "audit-log-path": space.path("audit.log") };
    server = await startReference(space, { controllers: false, flags });
  }, SLOW);

  afterAll(async () => {
    await server?.stop();
    space.remove();
  });

  async function must(kubeconfig, line) {
    const env = { PATH: process.env.PATH, HOME: space.dir, KUBECONFIG: kubeconfig };
    const { code, stdout, stderr } = await run([kubectl, "-n=run", ...line.split(" ")], { env });
    expect(code, stderr).toBe(0);
    return stdout;
  }

  async function isAllowed(name, attributes, groups = ["system:serviceaccounts", "system:authenticated"]) {
    const spec = { user: `system:serviceaccount:run:${name}`, groups, ...attributes };
    return (await server.admin.post(REVIEWS, { spec })).body.status.allowed;
  }

  test("every account's roles allow its run again, and each verb of them is needed", { timeout: SLOW }, async () => {
    const admin = space.kubeconfig(server.url, { token: "admin-token" });
    await must(admin, "create namespace run");
    for (const name of ACCOUNTS) await must(admin, `create serviceaccount ${name}`);
    const subjects = ACCOUNTS.map((name) => ({ kind: "ServiceAccount", namespace: "run", name }));
    await server.admin.post(
      `${RBAC}/clusterrolebindings`,
      binding("", "wide", ["ClusterRole", "cluster-admin"], subjects),
    );
    const web = space.kubeconfig(server.url, { token: (await must(admin, "create token web")).trim() });
    const play = async () => {
      await must(admin, "delete configmap state --ignore-not-found");
      for (const step of ["get secrets", "create configmap state", "label configmap state a=b"]) await must(web, step);
      for (const attributes of [METRICS, GUARDED]) expect(await isAllowed("scraper", attributes)).toBe(true);
    };
    await vi.waitFor(async () => expect(await isAllowed("scraper", METRICS)).toBe(true), 10_000);
    await play();
    await must(web, "auth can-i delete nodes");
    await vi.waitFor(() =>
      expect(readFileSync(space.path("audit.log"), "utf8")).toMatch(/Complete.*selfsubjectaccess/),
    );
    const log = space.file("first.log", readFileSync(space.path("audit.log"), "utf8").replace(/[^\n]*$/, ""));
    const ask = (format) =>
      kubevouch(
        space.dir,
        "least-privilege",
        `--audit-log=${log}`,
        "--all-service-accounts",
        `--kubeconfig=${admin}`,
        `-o${format}`,
      );
    const before = JSON.parse((await ask("json")).stdout);
    expect(before.log).toMatchObject({ skipped: [], gaps: [] });
    expect(before.accounts.map(({ username }) => username.split(":").at(-1))).toEqual(ACCOUNTS);

    const roles = space.file("least.yaml", (await ask("yaml")).stdout);
    await must(admin, `apply -f ${roles}`);
    await must(admin, "delete clusterrolebinding wide");
    await vi.waitFor(async () => expect(await isAllowed("web", ANY_SECRET)).toBe(false), 20_000);
    await play();
    expect((await ask("json")).code).toBe(0);

    const made = (await readManifests([roles])).map(({ object }) => object).filter(({ rules }) => rules);
    for (const role of made) {
      const { namespace, name } = role.metadata;
      const path = `${RBAC}/${namespace ? `namespaces/${namespace}/roles` : "clusterroles"}/${name}`;
      for (const rule of role.rules) {
        for (const verb of rule.verbs) {
          const narrowed = role.rules.map((each) =>
            each === rule ? { ...rule, verbs: rule.verbs.with(rule.verbs.indexOf(verb), "none") } : each,
          );
          expect((await server.admin.put(path, { ...role, rules: narrowed })).code).toBe(200);
          await vi.waitFor(() => expect(play()).rejects.toThrow(/forbidden|expected false/i), 20_000);
          await server.admin.put(path, role);
          await vi.waitFor(play, 20_000);
        }
      }
    }
    expect(made.flatMap(({ rules }) => rules.flatMap(({ verbs }) => verbs))).toHaveLength(6);
  });
});
