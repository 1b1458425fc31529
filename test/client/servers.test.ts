// The same builder against kubevouch, and against real servers with and without TokenRequest.
import { AuthenticationV1Api, CoreV1Api, Watch } from "@kubernetes/client-node";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { serviceAccountClient } from "../../src/client/index.ts";
import { unverifiedClaims } from "../../src/client/untrusted-json.ts";
import { base64, isolate } from "../outbound/support.ts";
import { startProduct, startReference } from "../parity/lib/servers.mjs";
import { Workspace } from "../parity/lib/workspace.mjs";
import { describeWith } from "../support/programs.ts";

const ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts";
const WITHOUT_TOKEN_REQUEST = {
  "insecure-port": 0,
  "service-account-issuer": null,
  "service-account-signing-key-file": null,
};

function suite(start, { hasTokenRequest }) {
  let space: Workspace;
  let server: Awaited<ReturnType<typeof startProduct>>;
  let kubeconfig: string;
  beforeAll(async () => {
    space = new Workspace();
    server = await start(space);
    const { cert, key } = space.certificate("parent", ["system:masters"]);
    kubeconfig = space.kubeconfig(server.url, {
      "client-certificate-data": base64(cert),
      "client-key-data": base64(key),
    });
    await vi.waitFor(async () => expect((await server.admin.get("/api/v1/namespaces/default")).code).toBe(200), 20_000);
  });
  afterAll(async () => {
    await server?.stop();
    space?.remove();
  });
  beforeEach(() => void isolate());
  const build = (name, options = {}) => serviceAccountClient({ name, kubeconfig, ...options });
  const review = async (spec) => {
    const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec };
    return (await server.admin.post("/apis/authentication.k8s.io/v1/tokenreviews", body)).body.status;
  };
  const listCode = (config) =>
    config
      .makeApiClient(CoreV1Api)
      .listNamespacedSecret({ namespace: "default" })
      .catch(({ code }) => code);
  const watchCode = (config) =>
    new Promise((done) =>
      new Watch(config).watch(
        "/api/v1/secrets",
        {},
        () => done(200),
        (error) => done(error?.statusCode),
      ),
    );

  test("creates the account once, and acts as it and not as the builder", async () => {
    const [client] = await Promise.all([build("web"), build("web")]);
    const token = await client.token();
    expect((await review({ token })).user.username).toBe("system:serviceaccount:default:web");
    expect("exp" in unverifiedClaims(token)).toBe(hasTokenRequest);
    const api = (await client.kubeConfig()).makeApiClient(AuthenticationV1Api);
    await expect(api.createTokenReview({ body: { spec: { token } } })).rejects.toThrow(/serviceaccount:default:web/);
  });

  test.each([
    ["client", listCode],
    ["watch", watchCode],
  ])("a 401 that a %s meets drops the token", async (name, codeOf) => {
    const client = await build(name);
    const [config, first] = [await client.kubeConfig(), await client.token()];
    await server.admin.delete(`${ACCOUNTS}/${name}`);
    // A real server learns of the deletion a moment later. The 403 shows that the new token is accepted.
    await vi.waitFor(async () => expect(await codeOf(config)).toBe(401), { timeout: 20_000, interval: 500 });
    await vi.waitFor(async () => expect(await codeOf(config)).toBe(403), { timeout: 5000, interval: 200 });
    expect(await client.token()).not.toBe(first);
  });

  test("says what stands in the way", async () => {
    await expect(build("absent", { createAccount: false })).rejects.toMatchObject({ code: "not-found" });
    await expect(build("web", { namespace: "absent" })).rejects.toMatchObject({ code: "not-found" });
    const powerless = await (await build("powerless")).kubeConfig();
    await expect(build("web", { kubeconfig: powerless })).rejects.toMatchObject({ code: "forbidden" });
  });

  test(hasTokenRequest ? "gets the audiences and lifetime that it asks for" : "can be kept from Secrets", async () => {
    const strict = build("strict", { audiences: ["vault"], expirationSeconds: 700, allowSecretToken: false });
    if (!hasTokenRequest) return expect(strict).rejects.toMatchObject({ code: "token-request-unsupported" });
    const { aud, exp, iat } = unverifiedClaims(await (await strict).token());
    expect([aud, exp - iat]).toEqual([["vault"], 700]);
  });
}

describeWith(["openssl"], "kubevouch", () => suite(startProduct, { hasTokenRequest: true }));

describeWith(["openssl", "etcd", "kube-apiserver"], "Kubernetes 1.34", () =>
  suite((space) => startReference(space, { controllers: false }), { hasTokenRequest: true }),
);

describeWith(["openssl", "etcd", "kube-apiserver@1.17.5", "kube-controller-manager@1.17.5"], "Kubernetes 1.17", () =>
  suite((space) => startReference(space, { version: "1.17.5", flags: WITHOUT_TOKEN_REQUEST }), {
    hasTokenRequest: false,
  }),
);
