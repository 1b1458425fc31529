import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { granted, rule } from "../../testing/support.ts";
import { kubevouch } from "../support.ts";

const SLOW = { timeout: 60_000 };
const ACCOUNT = "system:serviceaccount:shop:web";
const lib = (name) => JSON.stringify(new URL(`../../parity/lib/${name}.mjs`, import.meta.url).href);
const list = (...items) => JSON.stringify({ apiVersion: "v1", kind: "List", items });

/** `start()` is envtest's `Start`. It gives the administrator, and a `manager` that acts as the manual says. */
const suite = (body) => `
  import { ControlPlane } from ${lib("envtest")};
  import { Workspace } from ${lib("workspace")};
  const [space, planes, SHOP] = [new Workspace(), [], "/api/v1/namespaces/shop"];
  async function start(flags) {
    const plane = new ControlPlane(process.env.KUBEBUILDER_ASSETS, space);
    planes.push(plane);
    await plane.start(flags);
    const admin = plane.addUser("admin", ["system:masters"]);
    return { plane, admin, manager: admin.with({ "impersonate-user": process.env.KUBEVOUCH_AS }) };
  }
  try { ${body} } finally { for (const plane of planes) await plane.stop(); space.remove(); }`;

async function runSuite(body, files, ...flags) {
  const folder = folderWith({ "suite.mjs": suite(body), ...files });
  const result = await kubevouch(folder, "run", `--as=${ACCOUNT}`, ...flags, "--", process.execPath, "suite.mjs");
  return { ...result, file: (name) => readFileSync(join(folder, name), "utf8") };
}

describeWith(["openssl"], "kubevouch run around an envtest suite", () => {
  test("reports the account's refusals and unused grants, over all of the suite's servers", SLOW, async () => {
    const unreachable = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: "deployed" },
      webhooks: [
        {
          name: "check.example.com",
          clientConfig: { url: "https://127.0.0.1:1/" },
          rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] }],
          sideEffects: "None",
          admissionReviewVersions: ["v1"],
        },
      ],
    };
    const deploy = list(...granted(rule(["create", "list", "delete"], "configmaps")), unreachable);
    const body = `
      const [one, two] = [await start(), await start()];
      const account = two.plane.addUser(${JSON.stringify(ACCOUNT)});
      await one.admin.delete("/api/v1/namespaces/default");
      await one.admin.delete(SHOP + "/configmaps/none");
      console.log((await one.manager.post(SHOP + "/configmaps", { metadata: { name: "a" } })).code);
      console.log((await account.get(SHOP + "/configmaps")).body.items.length);
      for (const client of [one.manager, account]) await client.get(SHOP + "/secrets");
      await two.plane.stopProgram("kube-apiserver", "SIGKILL");`;
    const { code, stdout, stderr } = await runSuite(body, { "deploy.json": deploy }, "-f", "deploy.json");
    expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: "201\n0\n" });
    const [, refused, unused] = stderr.split(/^kubevouch: .*\n/m);
    expect(refused.match(/^ {2}\S.*/gm)).toEqual(["  list secrets in namespace shop, by authorization, 2 times"]);
    expect(refused).toContain("Missing: list on secrets");
    expect(unused).toBe("  Role shop/web through RoleBinding shop/web\n    delete on configmaps\n");
  });

  test("counts the roles that the suite creates", SLOW, async () => {
    const [role, binding] = granted(rule(["list", "delete"], "pods")).map((object) => JSON.stringify(object));
    const body = `
      const { admin, manager } = await start();
      await admin.post("/api/v1/namespaces", { metadata: { name: "shop" } });
      await admin.post("/apis/rbac.authorization.k8s.io/v1/namespaces/shop/roles", ${role});
      await admin.post("/apis/rbac.authorization.k8s.io/v1/namespaces/shop/rolebindings", ${binding});
      await manager.get(SHOP + "/pods");`;
    const { stderr } = await runSuite(body, {});
    expect(stderr).toMatch(/^kubevouch: nothing was refused\n.*never used:\n.*Role shop\/web.*\n {4}delete on pods\n$/);
  });

  test("lets the administrator, once, create what the manifests have made", SLOW, async () => {
    const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "shop", name: "settings" } };
    const body = `
      const { admin, manager } = await start();
      const create = async (client, path, name) => (await client.post(path, { metadata: { name, labels: { a: "b" } } })).code;
      const codes = [];
      for (const name of ["shop", "shop", "default"]) codes.push(await create(admin, "/api/v1/namespaces", name));
      for (const client of [manager, admin, admin]) codes.push(await create(client, SHOP + "/configmaps", "settings"));
      console.log(codes.join(), (await admin.get(SHOP)).body.metadata.labels.a);`;
    const files = { "deploy.json": list(...granted(rule(["create", "update"], "configmaps")), settings) };
    expect((await runSuite(body, files, "-f", "deploy.json")).stdout).toBe("201,409,409,409,201,409 b\n");
  });

  test("learns what the manager needs, and nothing of the set-up", SLOW, async () => {
    const body = `
      const { admin, manager } = await start();
      await admin.post("/api/v1/namespaces/default/secrets", { metadata: { name: "a" } });
      console.log((await manager.get("/api/v1/configmaps")).code);`;
    const { code, stdout, file } = await runSuite(body, {}, "--learn=roles.yaml");
    expect({ code, stdout }).toEqual({ code: 0, stdout: "200\n" });
    const rules = parseAllDocuments(file("roles.yaml")).flatMap((each) => each.toJS().rules ?? []);
    expect(rules).toEqual([rule(["list"], "configmaps")]);
  });

  test("--check-owners holds for the suite's server too", SLOW, async () => {
    const body = `
      const ownerReferences = [{ apiVersion: "v1", kind: "Secret", name: "s", uid: "1", blockOwnerDeletion: true }];
      const { manager } = await start();
      await manager.post("/api/v1/namespaces/default/configmaps", { metadata: { name: "a", ownerReferences } });`;
    const { file } = await runSuite(body, {}, "--learn=roles.yaml", "--check-owners");
    expect(file("roles.yaml")).toContain("secrets/finalizers");
  });

  test.each([
    ["does all as the administrator", `await (await start()).admin.get(SHOP);`, /Impersonate.UserName/],
    ["starts nothing", "", /Does it read KUBECONFIG/],
    ["has a flag refused", `await start({ nope: 1 }).catch(() => {});`, /kube-apiserver failed: .* --nope/],
  ])("fails, and learns nothing, if the suite %s", SLOW, async (_, body, advice) => {
    const { code, stderr, file } = await runSuite(body, { "roles.yaml": "old" }, "--learn=roles.yaml");
    expect(stderr).toContain(`made no request as ${ACCOUNT}`);
    expect(stderr).toMatch(advice);
    expect(stderr).not.toContain("nothing was refused");
    expect([code, file("roles.yaml")]).toEqual([2, "old"]);
  });

  test("warns if the suite lets the account past its roles", SLOW, async () => {
    const body = `await (await start()).plane.addUser(process.env.KUBEVOUCH_AS, ["system:masters"]).get(SHOP);`;
    expect((await runSuite(body, {})).stderr).toMatch(
      /warning: the roles of .* were not put to the test.*system:masters/,
    );
  });

  test("hears from the programs that a suite leaves running, and stops them", SLOW, async () => {
    const body = `
      const { plane, manager } = await start();
      await manager.get(SHOP);
      console.log(plane.port, new URL(plane.etcd).port);
      space.remove();
      process.removeAllListeners("exit").exit(0);`;
    const { stdout, stderr } = await runSuite(body, {});
    expect(stderr).toContain("get namespaces");
    const isOpen = (port) =>
      new Promise((resolve) => {
        const socket = connect(Number(port), "127.0.0.1", () => resolve(Boolean(socket.destroy())));
        socket.on("error", () => resolve(false));
      });
    await expect.poll(() => Promise.all(stdout.split(" ").map(isOpen)), SLOW).toEqual([false, false]);
  });
});
