// The same middleware tests against kubevouch and the real server, with each adapter.
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { createGuard } from "../../../src/client/index.ts";
import { isolate, kubeconfigOf, mockServer, saved } from "../../outbound/support.ts";
import { startProduct, startReference } from "../../parity/lib/servers.mjs";
import { ISSUER, Workspace } from "../../parity/lib/workspace.mjs";
import { describeWith } from "../../support/programs.ts";
import { FRAMEWORKS, serve } from "./frameworks.ts";

const RBAC = "rbac.authorization.k8s.io";
const SALES = { verb: "get", group: "example.com", resource: "reports", namespace: "shop", name: "sales" };
const refused = (status) => ({ status, entered: false });

async function populate(admin) {
  const create = async (path, body) => {
    const reply = await admin.post(path, body);
    expect(reply.code, reply.body.message).toBe(201);
    return reply.body;
  };
  const grant = async (name, subject, rules) => {
    if (rules) await create(`/apis/${RBAC}/v1/clusterroles`, { metadata: { name }, rules });
    const roleRef = { apiGroup: RBAC, kind: "ClusterRole", name };
    await create(`/apis/${RBAC}/v1/clusterrolebindings`, { metadata: { name }, roleRef, subjects: [subject] });
  };
  const inShop = "/api/v1/namespaces/shop";
  const issue = async (namespace, name, spec) =>
    (await create(`/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`, { spec })).status.token;
  for (const name of ["shop", "other"]) {
    await create("/api/v1/namespaces", { metadata: { name } });
    for (const account of ["web", "guard"])
      await create(`/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: account } });
  }
  await create("/api/v1/nodes", { metadata: { name: "node-a" } });
  const spec = { serviceAccountName: "web", nodeName: "node-a", containers: [{ name: "c", image: "i" }] };
  await create(`${inShop}/pods`, { metadata: { name: "web-1" }, spec });
  await grant("absent", { kind: "Group", name: "system:serviceaccounts:other" });
  await grant("guard", { kind: "ServiceAccount", namespace: "shop", name: "guard" }, [
    { apiGroups: ["authentication.k8s.io"], resources: ["tokenreviews"], verbs: ["create"] },
    { apiGroups: ["authorization.k8s.io"], resources: ["subjectaccessreviews"], verbs: ["create"] },
  ]);
  await grant("sales", { kind: "Group", name: "system:serviceaccounts:shop" }, [
    { apiGroups: ["example.com"], resources: ["reports"], resourceNames: ["sales"], verbs: ["get"] },
    { nonResourceURLs: ["/stats"], verbs: ["get"] },
  ]);
  const boundObjectRef = { apiVersion: "v1", kind: "Pod", name: "web-1" };
  return {
    own: await issue("shop", "guard", {}),
    powerless: await issue("other", "guard", {}),
    web: await issue("shop", "web", { audiences: ["vault", "reports"], boundObjectRef }),
    stranger: await issue("other", "web", { audiences: ["reports"] }),
    forVault: await issue("shop", "web", { audiences: ["vault"] }),
    forApiServer: await issue("shop", "web", {}),
  };
}

function suite(start) {
  let space: Workspace;
  let server: Awaited<ReturnType<typeof startProduct>>;
  let tokens: Awaited<ReturnType<typeof populate>>;
  const connection = (token) => space.kubeconfig(server.url, { token });
  const guardWith = (options = {}) =>
    createGuard({ kubeconfig: connection(tokens.own), audiences: ["reports"], onError: () => {}, ...options });
  /** A kubeconfig for a relay that stands between the guard and the server. */
  const through = async (relay) => saved(kubeconfigOf(await mockServer(relay), { token: "relayed" }));
  const forward = async ({ url, body }) => [201, (await server.admin.post(url, body)).body];

  beforeAll(async () => {
    space = new Workspace();
    server = await start(space);
    tokens = await populate(server.admin);
    // A real server learns of new objects a moment later.
    const guard = await guardWith({ cacheSeconds: 0 });
    await vi.waitFor(() => guard.check(`Bearer ${tokens.web}`, SALES), { timeout: 30_000, interval: 200 });
  });
  afterAll(async () => {
    await server?.stop();
    space?.remove();
  });
  beforeEach(() => void isolate());

  describe.each(Object.keys(FRAMEWORKS))("%s", (framework) => {
    const service = async (access, options = {}) => serve(framework, await guardWith(options), access);

    test("a grant to system:serviceaccounts:NS lets in that namespace's accounts alone", async () => {
      const call = await service(() => SALES);
      expect(await call(tokens.web)).toMatchObject({
        status: 200,
        body: {
          username: "system:serviceaccount:shop:web",
          extra: { "authentication.kubernetes.io/pod-name": ["web-1"] },
        },
      });
      // The server's reason names the stranger's binding to a missing role.
      const { body, ...rest } = await call(tokens.stranger);
      expect(rest).toMatchObject(refused(403));
      expect(body).toEqual({ code: 403, message: "this request is not allowed" });
    });

    test("the verb, name, subresource and path all count", async () => {
      const statusOf = async (access) => (await (await service(access))(tokens.web)).status;
      for (const change of [{ verb: "delete" }, { name: "wages" }, { name: undefined }, { subresource: "raw" }])
        expect(await statusOf({ ...SALES, ...change })).toBe(403);
      expect(await statusOf({ verb: "get", path: "/stats" })).toBe(200);
      expect(await statusOf({ verb: "get", path: "/stats/all" })).toBe(403);
    });

    test("a token that is missing, bad or for another audience gets 401", async () => {
      const call = await service("authenticated");
      for (const token of [
        undefined,
        "rubbish",
        `${tokens.web} x`,
        tokens.forVault,
        tokens.forApiServer,
        "admin-token",
      ])
        expect(await call(token)).toMatchObject({ ...refused(401), headers: { "www-authenticate": "Bearer" } });
      expect((await call(tokens.stranger)).status).toBe(200);
    });

    test("a server that ignores audiences vouches only for its own", async () => {
      const kubeconfig = await through(async ({ url, body }) => {
        const [code, review] = await forward({ url, body: { ...body, spec: { token: body.spec.token } } });
        return [code, { ...review, status: { ...review.status, audiences: undefined } }];
      });
      expect(await (await service("authenticated", { kubeconfig }))(tokens.forApiServer)).toMatchObject(refused(401));
      const waived = { kubeconfig, audiences: undefined, unsafeAcceptApiServerTokens: true };
      const call = await service("authenticated", waived);
      expect((await call(tokens.forApiServer)).status).toBe(200);
      expect(await call(tokens.forVault)).toMatchObject(refused(401));
    });

    test.each(["tokenreviews", "subjectaccessreviews"])("an outage of %s gives 503, and then ends", async (api) => {
      let down = true;
      const kubeconfig = await through((call) => (down && call.url.endsWith(api) ? [502, {}] : forward(call)));
      const call = await service(SALES, { kubeconfig });
      expect(await call(tokens.web)).toMatchObject({ ...refused(503), headers: { "retry-after": "1" } });
      down = false;
      await vi.waitFor(async () => expect((await call(tokens.web)).status).toBe(200), 5000);
    });

    test("a refusal of the service's own credential is an outage", async () => {
      for (const [own, code] of [
        ["rubbish", "unauthenticated"],
        [tokens.powerless, "forbidden"],
      ]) {
        const onError = vi.fn();
        const call = await service(SALES, { kubeconfig: connection(own), onError });
        expect(await call(tokens.web)).toMatchObject(refused(503));
        expect(onError.mock.calls).toMatchObject([[{ code }]]);
      }
    });

    test("a mapping that throws or gives nothing lets nobody in", async () => {
      expect(await (await service(() => undefined))(tokens.web)).toMatchObject(refused(403));
      expect(await (await service(() => Promise.reject(undefined)))(tokens.web)).toMatchObject(refused(500));
    });

    test("local verification gives the user that a review gives", async () => {
      const call = await service(SALES, { verifyLocally: { issuer: ISSUER } });
      const reviewed = await (await guardWith()).check(`Bearer ${tokens.web}`, SALES);
      expect((await call(tokens.web)).body).toEqual(reviewed);
      expect(await call(tokens.forVault)).toMatchObject(refused(401));
      expect(await call(tokens.stranger)).toMatchObject(refused(403));
    });
  });

  test("once the server has stopped, every adapter gives 503", async () => {
    await server.stop();
    for (const framework of Object.keys(FRAMEWORKS))
      expect(await (await serve(framework, await guardWith(), SALES))(tokens.web)).toMatchObject(refused(503));
  });
}

describeWith(["openssl"], "kubevouch", () => suite(startProduct));

describeWith(["openssl", "etcd", "kube-apiserver"], "Kubernetes 1.34", () =>
  suite((space) => startReference(space, { controllers: false })),
);
