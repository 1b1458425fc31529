import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { bootstrapFile, createAll, MAY_JOIN, PODS, podWith, TOKEN_SOURCE, textOf } from "../../agent/support.ts";
import { adopt } from "../../parity/lib/children.mjs";
import { secret } from "../../parity/lib/objects.mjs";
import { productCommand, startReference } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { startServer } from "../../support/server.ts";

const SERVICE = fileURLToPath(new URL("../../../examples/guarded-service/server.mjs", import.meta.url));
const soon = (look) => expect.poll(look, { timeout: 30_000, interval: 50 });

function launch([command, ...args], env = {}) {
  const child = adopt(spawn(command, args, { env, stdio: ["ignore", "pipe", "pipe"] }));
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].on("data", (text) => {
      output[stream] += text;
    });
  }
  return { child, output };
}

function startAgent(name, bootstrap) {
  const root = folderWith();
  const flags = ["--bootstrap-kubeconfig", bootstrap, "--hostname-override", name, "--root-dir", root];
  const folder = join(root, "pods/default");
  return { ...launch([...productCommand(), "agent", ...flags]), folder, file: (path) => textOf(join(folder, path)) };
}

async function guardedService(KUBECONFIG) {
  const { output } = launch([process.execPath, SERVICE], {
    KUBECONFIG,
    AUDIENCE: "reports",
    PORT: "0",
    CACHE_SECONDS: "0",
  });
  await soon(() => output.stdout || output.stderr).toMatch(/^http:.*\n/);
  const url = `${output.stdout.trim()}/whoami`;
  return async (token) => (await fetch(url, { headers: { authorization: `Bearer ${token}` } })).status;
}

/** Each of the two nodes has a pod and a Secret named after it. The first agent sees its pod's deletion through. */
async function liveThrough({ url, ca, admin, kubeconfig }, names) {
  await createAll(admin, MAY_JOIN);
  for (const name of ["one", "two"]) {
    const sources = [TOKEN_SOURCE, { secret: { name } }];
    await createAll(admin, [secret("default", name, { stringData: { owner: name } }), podWith(name, sources, name)]);
  }
  const agents = names.map((name) => startAgent(name.toUpperCase(), bootstrapFile(url, ca)));
  const statusFor = await guardedService(kubeconfig);
  for (const [index, name] of names.entries()) {
    const { file, folder } = agents[index];
    await soon(() => file(`${name}/files/owner`)).toBe(name);
    const automounted = () => readdirSync(join(folder, name)).find((each) => each.startsWith("kube-api-access"));
    await soon(() => file(`${name}/${automounted()}/namespace`)).toBe("default");
    expect(readdirSync(folder)).toEqual([name]);
    expect(await statusFor(file(`${name}/files/token`))).toBe(200);
    expect(await statusFor(file(`${name}/${automounted()}/token`))).toBe(401);
  }
  const [first] = agents;
  await admin.patch("/api/v1/namespaces/default/secrets/one", { stringData: { owner: "changed" } });
  await soon(() => first.file("one/files/owner")).toBe("changed");
  const token = first.file("one/files/token");
  await admin.delete(`${PODS}/one`);
  await soon(async () => (await admin.get(`${PODS}/one`)).code).toBe(404);
  expect(readdirSync(first.folder)).toEqual([]);
  return { agents, status: () => statusFor(token) };
}

test("two agents join, each gets its own pods' files, and a token ends with its pod", { timeout: 90_000 }, async () => {
  const server = await startServer(["--enable-bootstrap-token-auth"]);
  onTestFinished(() => server.stop());
  const ca = readFileSync(join(server.dataDir, "ca.crt"), "utf8");
  const { agents, status } = await liveThrough({ ...server, ca, admin: server.admin() }, ["one", "two"]);
  expect(await status()).toBe(401);

  const [connected, cutOff] = agents;
  connected.child.kill("SIGTERM");
  expect(await once(connected.child, "exit")).toEqual([0, null]);
  await server.stop();
  await soon(() => cutOff.output.stderr).toContain("pods cannot be read");
  cutOff.child.kill("SIGTERM");
  expect(await once(cutOff.child, "exit")).toEqual([0, null]);
  expect(cutOff.file("two/files/owner")).toBe("two");
});

describeWith(["etcd", "kube-apiserver", "kube-controller-manager", "openssl"], "with the real server", () => {
  test("an agent joins, and a token ends with its pod", { timeout: 180_000 }, async () => {
    const space = new Workspace();
    onTestFinished(() => space.remove());
    const { url, admin, stop } = await startReference(space, {
      flags: { "enable-bootstrap-token-auth": true },
      controllerFlags: {
        "cluster-signing-cert-file": space.path("ca.crt"),
        "cluster-signing-key-file": space.path("ca.key"),
      },
    });
    onTestFinished(stop);
    const kubeconfig = space.kubeconfig(url, { token: "admin-token" });
    const { status } = await liveThrough({ url, admin, ca: space.ca, kubeconfig }, ["one"]);
    // That server remembers an accepted token for 10 seconds.
    await soon(status).toBe(401);
  });
});

test.each([
  [["--hostname-override", "a_b"], /the node's name "a_b" must be/],
  [["--hostname-override", "a"], /there is no \S+node.kubeconfig: give --bootstrap-kubeconfig/],
  [["--hostname-override", "a", "--bootstrap-kubeconfig", "absent"], /absent/],
  [["--hostname-override", "a", "--root-dir", "file"], /cannot use --root-dir/],
])("%j ends with 2 and one line", (flags, message) => {
  const [command, ...args] = [...productCommand(), "agent", "--root-dir", "root", ...flags];
  const { status, stderr } = spawnSync(command, args, {
    cwd: folderWith({ file: "" }),
    encoding: "utf8",
    timeout: 20_000,
  });
  expect([status, stderr.trim().split("\n")]).toEqual([2, [expect.stringMatching(message)]]);
});
