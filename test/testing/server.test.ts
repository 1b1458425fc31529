import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { readKubeconfig } from "../../src/outbound/kubeconfig.ts";
import { startTestServer } from "../../src/testing/index.ts";
import { folderWith } from "../support/folder.ts";
import { ADMIN, call, MAPS, started, WEB, whoAmI } from "./support.ts";

const map = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "shop", name } });
const fromFile = (path) => {
  const { cert, key, token } = readKubeconfig(path);
  return { https: { cert, key, headers: token ? { authorization: `Bearer ${token()}` } : {} } };
};

test("manifests are files, folders and objects", async () => {
  const folder = folderWith({ "a.json": JSON.stringify(map("a")), "more/b.json": JSON.stringify(map("b")) });
  const server = await started({ manifests: [join(folder, "a.json"), join(folder, "more"), map("c")] });
  const { body } = await call(server, fromFile(server.kubeconfig), "GET", MAPS);
  expect(body.items.map(({ metadata }) => metadata.name)).toEqual(["a", "b", "c", "kube-root-ca.crt"]);
});

test.each([
  [{ manifest: [] }, 'not "manifest"'],
  [{ manifests: [map("a"), { kind: "Pod" }] }, "manifests:2: this is not a Kubernetes object"],
  [{ manifests: [map("Bad Name")] }, "manifests:1: "],
  [{ webhooks: { "a/b": "8443" } }, 'webhooks["a/b"] must be'],
])("%j stops the start", async (options, message) => {
  await expect(startTestServer(options)).rejects.toThrow(message);
});

test.each([
  [WEB, "system:serviceaccount:shop:web", "system:serviceaccounts:shop"],
  [{ user: "ada", groups: ["dev"] }, "ada", "dev"],
  [{ node: "n1" }, "system:node:n1", "system:nodes"],
])("credentials as %j open this server and no other", async (identity, username, group) => {
  const [server, other] = await Promise.all([started(), started()]);
  const [credentials] = await Promise.all([server, server, other].map((each) => each.credentials(identity)));
  for (const each of [credentials, fromFile(credentials.kubeconfig)]) {
    const { userInfo } = (await whoAmI(server, each)).body.status;
    expect(userInfo).toMatchObject({ username, groups: expect.arrayContaining([group]) });
    expect((await whoAmI(other, each)).code).toBe(401);
  }
  expect((await whoAmI(other, fromFile(server.kubeconfig))).code).toBe(401);
});

test.each([{}, "ada", { serviceAccount: "web" }, { user: "a", node: "b" }, { node: "n", groups: ["g"] }])(
  "%j is no identity",
  async (identity) => {
    await expect((await started()).credentials(identity)).rejects.toThrow("NAMESPACE/NAME");
  },
);

test("credentials outlast the clock's advance, unless they have a lifetime", async () => {
  const server = await started();
  const both = (options?) => Promise.all([WEB, ADMIN].map((each) => server.credentials(each, options)));
  const codes = (all) => Promise.all(all.map(async (each) => (await whoAmI(server, each)).code));
  const lasting = [fromFile(server.kubeconfig), ...(await both())];
  await server.clock.advance(8 * 365 * DAY);
  lasting.push(...(await both()));
  const brief = await both({ lifetime: HOUR });
  await server.clock.advance(50 * MINUTE);
  expect(await codes(brief)).toEqual([201, 201]);
  await server.clock.advance(20 * MINUTE);
  expect(await codes(brief)).toEqual([401, 401]);
  expect(await codes(lasting)).toEqual([201, 201, 201, 201, 201]);
  await expect(server.clock.advance(2 * 365 * DAY)).rejects.toThrow("nine years");
  await expect(server.clock.advance(-1)).rejects.toThrow("not negative");
});

test("an advance does what became due", async () => {
  const event = { ...map("e"), kind: "Event", involvedObject: { namespace: "shop" } };
  const server = await started({ manifests: [event] });
  const code = async () =>
    (await call(server, fromFile(server.kubeconfig), "GET", "/api/v1/namespaces/shop/events/e")).code;
  await server.clock.advance(50 * MINUTE);
  expect(await code()).toBe(200);
  await server.clock.advance(20 * MINUTE);
  expect(await code()).toBe(404);
});

test("neither a disposal nor a failed start leaves a file, timer, socket or signal handler", async () => {
  const script = `
    import { createHook } from "node:async_hooks";
    import { get } from "node:https";
    import { startTestServer } from "kubevouch/testing";
    const open = new Map();
    // Node.js keeps the Date header for the rest of its second, under a timer.
    const isOurs = () => !new Error().stack.includes("utcDate");
    createHook({
      init: (id, type) => /^(Timeout|TCP|SIGNAL)/.test(type) && isOurs() && open.set(id, type),
      destroy: (id) => open.delete(id),
    }).enable();
    const server = await startTestServer();
    const { https } = await server.credentials(${JSON.stringify(ADMIN)});
    const options = { ...https, agent: false };
    const watch = await new Promise((resolve) => get(server.url + "/api/v1/pods?watch=1", options, resolve));
    const closed = new Promise((resolve) => watch.on("error", () => {}).resume().socket.on("close", resolve));
    await Promise.all([server[Symbol.asyncDispose](), server.stop(), closed]);
    await startTestServer({ manifests: [${JSON.stringify(map("Bad Name"))}] }).catch(() => {});
    for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
    console.log(JSON.stringify([...open.values()]));`;
  const folder = folderWith();
  const env = { ...process.env, TMPDIR: folder };
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], { env });
  expect([JSON.parse(stdout), readdirSync(folder)]).toEqual([[], []]);
});

test("`await using` stops it", async () => {
  const leave = async () => {
    await using server = await startTestServer();
    return server;
  };
  const server = await leave();
  await expect(whoAmI(server, { https: {} })).rejects.toThrow("ECONNREFUSED");
  await expect(server.credentials(WEB)).rejects.toThrow("has been stopped");
});

test("controllers can be chosen", async () => {
  const server = await started({ controllers: ["root-ca-cert-publisher"], manifests: [map("a")] });
  const admin = await server.credentials(ADMIN);
  expect((await call(server, admin, "GET", `${MAPS}/kube-root-ca.crt`)).code).toBe(200);
  expect((await call(server, admin, "GET", "/api/v1/serviceaccounts")).body.items).toEqual([]);
  await expect(startTestServer({ controllers: ["nope"] })).rejects.toThrow(/no controller "nope"/);
  await expect(startTestServer({ controllers: "*" })).rejects.toThrow(/is a list/);
});
