import { describe, expect, test } from "vitest";
import { DEFAULT_OPTIONS } from "../../../src/server/config/options.ts";
import { clientOf, testEngine } from "../../support/engine.ts";
import { runningServer } from "../../support/running.ts";

const [OWN] = DEFAULT_OPTIONS.serviceAccountIssuer;
const RBAC = "rbac.authorization.k8s.io";
const TOKEN = "/api/v1/namespaces/default/serviceaccounts/default/token";
const tokenReview = (spec, version = "v1") => ({
  apiVersion: `authentication.k8s.io/${version}`,
  kind: "TokenReview",
  spec,
});
const accessReview = (spec, version = "v1") => ({
  apiVersion: `authorization.k8s.io/${version}`,
  kind: "SubjectAccessReview",
  spec,
});
const grant = (group, rule) => [
  { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", metadata: { name: "it" }, rules: [rule] },
  {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: "it" },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "it" },
    subjects: [{ kind: "Group", name: group }],
  },
];

test.each([
  ["/webhooks/token", tokenReview({ token: "x" })],
  ["/webhooks/authorization", accessReview({ user: "x", nonResourceAttributes: { verb: "get", path: "/" } })],
])("%s needs its own permission, and a review of its kind", async (path, review) => {
  const { app, as, create } = await testEngine();
  await create(grant("dev", { nonResourceURLs: [path], verbs: ["post"] }));
  const code = async (client, body = review) => (await client.post(path, body)).code;
  const callers = [as("alice"), as("bob"), as("nobody"), clientOf(app)];
  expect(await Promise.all(callers.map((client) => code(client)))).toEqual([200, 403, 401, 403]);
  for (const change of [{ kind: "Pod" }, { apiVersion: "v1" }, { spec: null }, { spec: { token: 1, user: 1 } }])
    expect(await code(as("alice"), { ...review, ...change })).toBe(400);
  expect(await code(as("alice"), { ...review, extra: JSON.parse("[".repeat(1000) + "]".repeat(1000)) })).toBe(413);
});

describe("the token webhook", () => {
  async function setUp() {
    const { admin, create } = await testEngine();
    const issue = async (spec) => (await admin.post(TOKEN, { spec })).body.status.token;
    const ask = async (...review) => (await admin.post("/webhooks/token", tokenReview(...review))).body;
    return { admin, create, issue, ask };
  }

  test.each(["v1", "v1beta1"])("answers %s with names that are nobody's in the cluster", async (version) => {
    const { create, issue, ask } = await setUp();
    await create({ apiVersion: "v1", kind: "Node", metadata: { name: "n" } });
    const token = await issue({ audiences: ["prod"], boundObjectRef: { apiVersion: "v1", kind: "Node", name: "n" } });
    expect(await ask({ token, audiences: [OWN, "prod"] }, version)).toEqual({
      apiVersion: `authentication.k8s.io/${version}`,
      kind: "TokenReview",
      status: {
        authenticated: true,
        audiences: ["prod"],
        user: {
          username: "kubevouch:system:serviceaccount:default:default",
          uid: expect.any(String),
          groups: ["kubevouch:system:serviceaccounts", "kubevouch:system:serviceaccounts:default"],
          extra: { "authentication.kubernetes.io/credential-id": [expect.stringMatching(/^JTI=/)] },
        },
      },
    });
  });

  test.each([[undefined], [[]], [[OWN]], [[OWN, "prod"]], [["prod"]], [[""]]])(
    "refuses tokens for kubevouch or another cluster when asked for %j",
    async (audiences) => {
      const { issue, ask } = await setUp();
      for (const token of ["admin", await issue({}), await issue({ audiences: ["test"] })])
        expect((await ask({ token, audiences })).status).toEqual({ authenticated: false, error: expect.any(String) });
    },
  );

  test("refuses a revoked token", async () => {
    const { admin, issue, ask } = await setUp();
    const spec = { token: await issue({ audiences: ["prod"] }), audiences: ["prod"] };
    const [credentialIDs] = Object.values((await ask(spec)).status.user.extra);
    await admin.post("/apis/kubevouch.io/v1/revocations", {
      metadata: { name: "r" },
      spec: { credentialIDs },
    });
    expect((await ask(spec)).status.authenticated).toBe(false);
  });
});

test.each([
  ["v1", "groups", "get", true],
  ["v1", "groups", "list", false],
  ["v1", "group", "get", false],
  ["v1beta1", "group", "get", true],
  ["v1beta1", "groups", "get", false],
])("the authorization webhook in %s, with %s, on %s: %s", async (version, field, verb, allowed) => {
  const { admin, create } = await testEngine();
  await create(grant("dev", { apiGroups: [""], resources: ["pods"], verbs: ["get"] }));
  const spec = { user: "ann", [field]: ["dev"], resourceAttributes: { verb, resource: "pods" } };
  const { body } = await admin.post("/webhooks/authorization", accessReview(spec, version));
  expect(body).toMatchObject({ apiVersion: `authorization.k8s.io/${version}`, status: { allowed } });
  expect(body.status.denied).toBeUndefined();
});

describe("--public-issuer-discovery", () => {
  const PATHS = ["/.well-known/openid-configuration", "/openid/v1/jwks"];
  const codes = (client, method, paths) =>
    Promise.all(paths.map(async (path) => (await client.send(method, path)).code));

  test("opens the reading of two paths and nothing else", async () => {
    const { as } = await runningServer({ options: { publicIssuerDiscovery: true, anonymousAuth: false } });
    const stranger = as("unknown");
    for (const method of ["GET", "HEAD"]) expect(await codes(stranger, method, PATHS)).toEqual([200, 200]);
    for (const method of ["POST", "PUT", "DELETE"]) expect(await codes(stranger, method, PATHS)).toEqual([401, 401]);
    const near = [
      "/",
      "/version",
      "/openid/v1",
      "/openid/v1/jwks/",
      "/openid/v1/jwks/../../../api",
      "//openid/v1/jwks",
    ];
    expect(await codes(stranger, "GET", near)).toEqual(near.map(() => 401));
  });

  test("is off by default", async () => {
    expect(await codes((await runningServer()).as("alice"), "GET", PATHS)).toEqual([403, 403]);
  });

  test("stops the start where there is nothing to publish", async () => {
    const options = { publicIssuerDiscovery: true, serviceAccountIssuer: ["plain"] };
    await expect(runningServer({ options })).rejects.toThrow(/--public-issuer-discovery needs/);
  });
});
