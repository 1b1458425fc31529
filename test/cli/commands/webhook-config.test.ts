import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { createAuthority } from "../../../src/pki/issue.ts";
import { DEFAULT_OPTIONS } from "../../../src/server/config/options.ts";
import { Client } from "../../parity/lib/client.mjs";
import { freePort, startReference } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { collectionOf, pathOf } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, issue, kubevouch, run, serve } from "../support.ts";

const [DEFAULT_AUDIENCE] = DEFAULT_OPTIONS.serviceAccountIssuer;
const ISSUER = ["issuer", "--issuer", "https://vouch.test"];
const RBAC = "rbac.authorization.k8s.io";
const SLOW = { timeout: 120_000 };
const GUEST = {
  username: "kubevouch:system:serviceaccount:default:default",
  uid: expect.any(String),
  groups: ["kubevouch:system:serviceaccounts", "kubevouch:system:serviceaccounts:default", "system:authenticated"],
  extra: { "authentication.kubernetes.io/credential-id": [expect.stringMatching(/^JTI=/)] },
};
const POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "web", namespace: "default" },
  spec: { nodeName: "node-a", containers: [{ name: "c", image: "i" }], imagePullSecrets: [{ name: "s" }] },
};

test.each([
  [["issuer"], /give --issuer/],
  [ISSUER, /give --audience/],
  [[...ISSUER, "--audience", "https://vouch.test"], /meant for kubevouch/],
  [[...ISSUER, "--audience", DEFAULT_AUDIENCE], /meant for kubevouch/],
  [[...ISSUER, "--audience", "prod", "--ca-file", "text"], /--ca-file text .* no PEM certificate/],
  [[...ISSUER, "--user", "ann"], /--user is for a webhook/],
  [[...ISSUER, "--print", "role"], /needs no role/],
  [["issuer", "--issuer", "http://vouch.test"], /--issuer must be an https/],
  [["token", "--audience", "prod"], /--audience is for "webhook-config issuer"/],
])("refuses %j", async (args, pattern) => {
  expectOneLine(await kubevouch(folderWith({ text: "text" }), "webhook-config", ...args), pattern);
});

test("an issuer keeps its spelling, and a CA's key is left out", async () => {
  const { cert, key } = await createAuthority(Date.now());
  const flags = ["--audience", "a: b", "--ca-file", "ca.pem", "--server", "https://inside.test"];
  const { stdout } = await kubevouch(folderWith({ "ca.pem": key + cert }), "webhook-config", ...ISSUER, ...flags);
  expect(parse(stdout).jwt[0].issuer).toEqual({
    url: "https://vouch.test",
    discoveryURL: "https://inside.test/.well-known/openid-configuration",
    certificateAuthority: `${cert.trim()}\n`,
    audiences: ["a: b"],
  });
});

describeWith(["kube-apiserver", "etcd", "openssl", "kubectl"], "the real kube-apiserver", ({ kubectl }) => {
  async function setUp(serveFlags = []) {
    const server = await serve(serveFlags);
    const admin = server.admin();
    const space = new Workspace();
    onTestFinished(() => space.remove());
    const print = async (...args) => (await kubevouch(server.folder, "webhook-config", ...args)).stdout;
    return {
      server,
      admin,
      space,
      print,
      create: async (object) => expect((await admin.post(collectionOf(object), object)).code).toBe(201),
      token: async (spec) =>
        (await admin.post("/api/v1/namespaces/default/serviceaccounts/default/token", { spec })).body.status.token,
      /** Follows the printed instructions, and gives the configuration. */
      async install(webhook) {
        const { path } = await issue(server.folder, "--user", "kube-apiserver");
        const kubeconfig = space.file("hook", await print(webhook, "--print", "kubeconfig", "--credentials", path));
        const role = space.file("role.yaml", await print(webhook, "--print", "role"));
        const cache = `--cache-dir=${space.path("cache")}`;
        expect((await run([kubectl, "--kubeconfig", server.kubeconfig, cache, "apply", "-f", role])).code).toBe(0);
        return print(webhook, "--kubeconfig-path", kubeconfig);
      },
      async startCluster(flags) {
        const real = await startReference(space, { flags, controllers: false });
        onTestFinished(real.stop);
        const as = (token) => new Client(real.url, { ca: space.ca }, { authorization: `Bearer ${token}` });
        const whoIs = async (token) => {
          const { code, body } = await as(token).post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {});
          return code === 201 ? body.status.userInfo : code;
        };
        return { as, whoIs };
      },
    };
  }

  test.each([
    ["as printed", {}],
    ["in its default version", { "authentication-token-webhook-version": null }],
  ])("asks the token webhook %s", SLOW, async (_, changes) => {
    const { server, admin, create, token, install, startCluster } = await setUp();
    const printed = Object.fromEntries(parse(await install("token")).map((flag) => flag.slice(2).split("=")));
    const { whoIs } = await startCluster({ ...printed, ...changes, "api-audiences": `${DEFAULT_AUDIENCE},prod` });
    await create(POD);
    // The cluster remembers each good token for 10 seconds, so every step has one of its own.
    const bound = { audiences: ["prod"], boundObjectRef: { apiVersion: "v1", kind: "Pod", name: "web" } };
    const [first, second, unbound] = [await token(bound), await token(bound), await token({ audiences: ["prod"] })];

    expect(await whoIs(first)).toEqual(GUEST);
    expect(await whoIs(await token({}))).toBe(401);
    expect(await whoIs(await token({ audiences: ["test"] }))).toBe(401);
    expect((await admin.delete(`${pathOf(POD)}?gracePeriodSeconds=0`)).code).toBe(200);
    expect(await whoIs(second)).toBe(401);
    expect(await whoIs(await token({ audiences: ["prod"] }))).toEqual(GUEST);
    await server.stop();
    expect(await whoIs(unbound)).toBe(401);
  });

  test.each(["v1", "v1beta1"])("asks the authorization webhook in %s", SLOW, async (version) => {
    const { server, admin, space, create, install, startCluster } = await setUp();
    const config = (await install("authorization")).replace(/(?<= subjectAccessReviewVersion: ).*/, (printed) =>
      printed.replace("v1", version),
    );
    const { as } = await startCluster({
      "authorization-mode": null,
      "authorization-config": space.file("a.yaml", config),
    });
    const read = async (user, what) => (await as(`${user}-token`).get(`/api/v1/namespaces/default/${what}`)).code;
    const binding = {
      apiVersion: `${RBAC}/v1`,
      kind: "RoleBinding",
      metadata: { name: "dev", namespace: "default" },
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "view" },
      subjects: [{ kind: "Group", name: "dev" }],
    };

    expect(await read("alice", "pods")).toBe(403);
    await create(binding);
    expect(await read("alice", "pods?labelSelector=a=b&fieldSelector=spec.nodeName!=n")).toBe(200);
    expect([await read("alice", "pods"), await read("alice", "secrets"), await read("bob", "pods")]).toEqual([
      200, 403, 403,
    ]);
    await admin.delete(pathOf(binding));
    expect(await read("alice", "pods")).toBe(403);

    await create(POD);
    const resourceAttributes = { verb: "get", resource: "secrets", namespace: "default", name: "s" };
    const spec = { user: "system:node:node-a", groups: ["system:nodes"], resourceAttributes };
    const atKubevouch = await admin.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
    expect([atKubevouch.body.status.allowed, await read("node-a", "secrets/s")]).toEqual([true, 403]);

    await create(binding);
    await server.stop();
    expect([await read("alice", "pods"), await read("admin", "pods")]).toEqual([500, 200]);
  });

  test("checks tokens against the issuer's public keys", SLOW, async () => {
    const port = await freePort();
    const url = `https://127.0.0.1:${port}`;
    const open = ["--public-issuer-discovery", "--anonymous-auth=false"];
    const { server, admin, space, print, token, startCluster } = await setUp([
      `--secure-port=${port}`,
      `--service-account-issuer=${url}`,
      ...open,
    ]);
    const config = await print(
      "issuer",
      "--issuer",
      url,
      "--audience",
      "prod",
      "--ca-file",
      join(server.dataDir, "ca.crt"),
    );
    const { whoIs } = await startCluster({ "authentication-config": space.file("a.yaml", config) });
    const fresh = () => token({ audiences: ["prod"] });
    const rotate = async (spec) =>
      expect((await admin.post("/apis/kubevouch.io/v1/keyrotations", { spec })).code).toBe(201);

    await vi.waitFor(async () => expect(await whoIs(await fresh())).toEqual(GUEST), { timeout: 30_000, interval: 200 });
    expect(await whoIs(await token({}))).toBe(401);
    expect(await whoIs(await token({ audiences: ["prod"], expirationSeconds: 3601 }))).toBe(401);

    const [retired, droppedButCached, dropped] = [await fresh(), await fresh(), await fresh()];
    await rotate({});
    expect([await whoIs(await fresh()), await whoIs(retired)]).toEqual([GUEST, GUEST]);
    await rotate({ dropOld: true });
    // The limit that the documentation states: only an unknown key makes the cluster fetch the keys again.
    expect(await whoIs(droppedButCached)).toEqual(GUEST);
    expect([await whoIs(await fresh()), await whoIs(dropped)]).toEqual([GUEST, 401]);
  });
});
