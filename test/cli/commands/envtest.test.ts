import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, realpathSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ControlPlane } from "../../parity/lib/envtest.mjs";
import { launchEtcd, productCommand } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, run } from "../support.ts";

const SLOW = { timeout: 60_000 };
const NAMESPACES = "/api/v1/namespaces";
const CONFIG_MAPS = `${NAMESPACES}/default/configmaps`;
const envtest = (env, ...args) => run([...productCommand(), "envtest", ...args], { env });

describe("the folder", SLOW, () => {
  test("is made in the cache, the same each time, with kubectl if there is one", async () => {
    const [HOME, bin] = [join(folderWith(), "it's a home"), folderWith({ kubectl: "#!/bin/sh\n" })];
    chmodSync(join(bin, "kubectl"), 0o755);
    const [first, second] = await Promise.all([1, 2].map(() => envtest({ HOME, PATH: bin })));
    expect(first).toEqual(second);
    expect(first).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining(`${HOME}/.cache/kubevouch/`) });
    expect(readdirSync(first.stdout.trim())).toEqual(["etcd", "kube-apiserver", "kubectl"]);
    expect(realpathSync(join(first.stdout.trim(), "kubectl"))).toBe(realpathSync(join(bin, "kubectl")));
    expect(readdirSync((await envtest({ HOME })).stdout.trim())).toEqual(["etcd", "kube-apiserver"]);
  });

  test("is not printed after a mistake", async () => {
    const HOME = folderWith({ file: "" });
    expectOneLine(await envtest({ HOME }, `--bin-dir=${HOME}/file`), /cannot write .*--bin-dir/);
    expectOneLine(await envtest({ HOME }, "use"), /takes no arguments/);
    expectOneLine(await envtest({ HOME, KUBEVOUCH_CONTROLLERS: "true" }), /KUBEVOUCH_CONTROLLERS.*"true"; give \*/);
  });
});

describeWith(["openssl"], "started as envtest starts it", () => {
  let space: Workspace;
  let assets: string;
  beforeAll(async () => {
    space = new Workspace();
    assets = (await envtest({}, `--bin-dir=${space.dir}`)).stdout.trim();
  });
  afterAll(() => space.remove());

  function controlPlane(env?) {
    const plane = new ControlPlane(assets, space, env);
    onTestFinished(() => plane.stop());
    return plane;
  }

  async function started(flags?, env?) {
    const plane = controlPlane(env);
    await plane.start(flags);
    return { plane, admin: plane.addUser("admin", ["system:masters"]) };
  }

  /** Deletes a namespace and an owner, and gives the paths of what only a controller would remove. */
  async function leaveGarbage(admin) {
    await admin.post(NAMESPACES, { metadata: { name: "old" } });
    const { uid } = (await admin.post(CONFIG_MAPS, { metadata: { name: "owner" } })).body.metadata;
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid }];
    await admin.post(CONFIG_MAPS, { metadata: { name: "owned", ownerReferences } });
    await admin.delete(`${CONFIG_MAPS}/owner`);
    await admin.delete(`${NAMESPACES}/old`);
    return [`${CONFIG_MAPS}/owned`, `${NAMESPACES}/old`];
  }
  const DEFAULTS = [`${NAMESPACES}/default/serviceaccounts/default`, `${CONFIG_MAPS}/kube-root-ca.crt`];
  const codes = (admin, paths) => Promise.all(paths.map(async (path) => (await admin.get(path)).code));

  test("has no controllers, and keeps its objects for as long as etcd's folder", SLOW, async () => {
    const { plane, admin } = await started();
    const garbage = await leaveGarbage(admin);
    const spec = { containers: [{ name: "a", image: "a", securityContext: { privileged: true } }] };
    expect((await admin.post(`${NAMESPACES}/default/pods`, { metadata: { name: "a" }, spec })).code).toBe(201);
    expect((await plane.addUser("jane").get(CONFIG_MAPS)).code).toBe(403);
    await plane.stopProgram("kube-apiserver", "SIGKILL");
    expect((await plane.stopProgram("etcd")).code).toBe(0);
    // A start waits until the controllers are idle, so any that ran would have acted by now.
    await plane.start();
    expect(await codes(admin, [...garbage, ...DEFAULTS])).toEqual([200, 200, 404, 404]);
    expect((await plane.stopProgram("kube-apiserver")).code).toBe(0);
    expect(existsSync(space.path(".kubevouch"))).toBe(false);
    expect(await codes((await started()).admin, garbage)).toEqual([404, 404]);
  });

  test("has controllers with KUBEVOUCH_CONTROLLERS", SLOW, async () => {
    const { admin } = await started({}, { KUBEVOUCH_CONTROLLERS: "*" });
    const garbage = await leaveGarbage(admin);
    await expect.poll(() => codes(admin, [...garbage, ...DEFAULTS]), SLOW).toEqual([404, 404, 200, 200]);
  });

  test("takes the flags that suites add", SLOW, async () => {
    const { plane, admin } = await started({
      "advertise-address": "127.0.0.1",
      "runtime-config": "api/all=true,batch/v1",
      "feature-gates": "WatchList=true",
      v: 4,
    });
    await admin.get(`${CONFIG_MAPS}?token=hidden`);
    const { output } = await plane.stopProgram("kube-apiserver");
    expect(output).toContain(`"method":"GET","path":"${CONFIG_MAPS}","code":200`);
    expect(output).not.toContain("hidden");
  });

  test.each([
    [{}, 201],
    [{ "enable-admission-plugins": "NodeRestriction" }, 403],
  ])("with %j, a node that registers another gets %i", SLOW, async (flags, code) => {
    const { plane } = await started({ "authorization-mode": "Node,RBAC", ...flags });
    const node = plane.addUser("system:node:a", ["system:nodes"]);
    expect((await node.post("/api/v1/nodes", { metadata: { name: "b" } })).code).toBe(code);
  });

  test("refuses any other flag by its name", SLOW, async () => {
    const plane = controlPlane();
    await plane.startEtcd();
    await expect(plane.startApiServer({ "cloud-password": "hidden" })).rejects.toThrow(
      /ended with 2: kubevouch: the stand-in for kube-apiserver does not take --cloud-password\n$/,
    );
    await expect(plane.startApiServer({ "feature-gates": "Nope=true" })).rejects.toThrow(/2: kubevouch: .*no "Nope"/);
    await plane.stopProgram("etcd");
    await expect(plane.startApiServer()).rejects.toThrow(/cannot reach etcd at http/);
  });

  test("calls a webhook whose caBundle is its own certificate, at a path with two slashes", SLOW, async () => {
    const { admin } = await started();
    const hook = createServer(space.serving, async (request, response) => {
      const { request: asked, ...review } = await json(request);
      const verdict = { uid: asked.uid, allowed: false, status: { message: `at ${request.url}` } };
      response.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response: verdict }));
    });
    await once(hook.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => hook.close().closeAllConnections());
    const url = `https://127.0.0.1:${hook.address().port}//validate`;
    const sibling = space.certificate("localhost", [], ["subjectAltName=IP:127.0.0.1"]);
    const configurations = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    const refusalWith = async ({ cert }) => {
      const webhook = {
        name: "check.example.com",
        clientConfig: { url, caBundle: cert.toString("base64") },
        rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] }],
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
      };
      await admin.delete(configurations);
      const created = await admin.post(configurations, { metadata: { name: "check" }, webhooks: [webhook] });
      expect(created.code, created.raw).toBe(201);
      return (await admin.post(CONFIG_MAPS, { metadata: { name: "a" } })).body.message;
    };
    expect(await refusalWith(space.serving)).toContain("denied the request: at /validate?timeout=10s");
    expect(await refusalWith(sibling)).toMatch(/failed calling webhook.*certificate/);
  });

  describeWith(["etcd"], "beside a real etcd", () => {
    test("the server keeps its objects there", SLOW, async () => {
      const { url, child } = await launchEtcd(space);
      onTestFinished(() => child.kill("SIGKILL"));
      await expect.poll(async () => (await fetch(`${url}/health`)).status, SLOW).toBe(200);
      const [one, other] = [controlPlane(), controlPlane()];
      for (const plane of [one, other]) await plane.startApiServer({ "etcd-servers": url });
      await one.addUser("admin", ["system:masters"]).post(CONFIG_MAPS, { metadata: { name: "shared" } });
      expect((await other.addUser("admin", ["system:masters"]).get(`${CONFIG_MAPS}/shared`)).code).toBe(200);
      expect(existsSync(space.path(".kubevouch"))).toBe(false);
    });
  });
});
