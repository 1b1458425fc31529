import { describe, expect, test } from "vitest";
import { kubeconfigText } from "../../src/outbound/kubeconfig-text.ts";
import { TOKEN_WEBHOOK_PATH } from "../../src/server/api/webhooks/names.ts";
import { tokenMatcher } from "../../src/tokens/quoted-tokens.ts";
import { add, configuration, on, webhookServer } from "../admission/plugins/admission-webhooks/support.ts";
import { mockServer } from "../outbound/support.ts";
import { configMap, secret, TOKEN_REVIEW, tokenRequest, tokenReview } from "../parity/lib/objects.mjs";
import { folderWith } from "../support/folder.ts";
import { auditedEngine } from "./support.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";
const CANARY = "c4nary0123456789";
const quotesToken = (text, tokens) => tokenMatcher(tokens)(text);
const base64 = (text) => Buffer.from(text).toString("base64");
const FORMS = [
  "application/json",
  "application/yaml",
  "application/json;as=Table;g=meta.k8s.io;v=v1",
  "application/yaml;as=Table;g=meta.k8s.io;v=v1",
  "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
];

test.each(["Metadata", "Request", "RequestResponse"])("no token reaches the log at %s", async (level) => {
  const { admin, as, create, idle, text, events } = await auditedEngine([{ level }]);
  const issue = (accept) =>
    as("admin", { accept }).post("/api/v1/namespaces/default/serviceaccounts/default/token", tokenRequest());
  const issued = (await issue("application/json")).body.status.token;
  const issuedAsYaml = /eyJ[\w.-]+/.exec((await issue("application/yaml")).body)[0];

  const legacy = secret("default", "legacy", { type: "kubernetes.io/service-account-token" });
  legacy.metadata.annotations = { "kubernetes.io/service-account.name": "default" };
  const bootstrap = secret("default", "joining", { stringData: { "token-id": "abcdef", "token-secret": CANARY } });
  const copy = JSON.stringify(bootstrap);
  bootstrap.metadata.annotations = {
    "kubectl.kubernetes.io/last-applied-configuration": copy,
    "example.com/original": copy,
  };
  await create(legacy, bootstrap, configMap("default", "misplaced", { data: { config: `user:\n${issued}` } }));
  await idle();
  const held = (await admin.get(`${SECRETS}/legacy`)).body.data.token;

  for (const token of [issued, CANARY]) {
    await admin.post(TOKEN_REVIEW, tokenReview(token));
    await admin.send("POST", TOKEN_REVIEW, `spec: {token: ${token}}`, { "content-type": "application/yaml" });
    await admin.post(TOKEN_REVIEW, { spec: { token, audiences: token } });
    await as(token).get(SECRETS);
  }
  const path = `${SECRETS}/joining`;
  await admin.patch(path, { stringData: { token: CANARY } });
  await admin.patch(path, { data: { token: base64(CANARY) } }, "strategic");
  await admin.patch(path, { data: { token: `${CANARY}!` } });
  await admin.patch(
    `${path}?fieldManager=m&force=true`,
    `apiVersion: v1\nkind: Secret\nmetadata: {name: joining}\nstringData: {token: ${CANARY}}`,
    "apply",
  );
  await admin.patch(
    path,
    [
      { op: "add", path: "/data/x", value: base64(CANARY) },
      { op: "move", from: "/data/x", path: "/data/token" },
    ],
    "json",
  );
  await admin.patch(path, [{ op: "test", path: "/type", value: CANARY }], "json");
  await admin.patch(`${SECRETS}/legacy`, [{ op: "copy", from: "/data/token", path: "/data/other" }], "json");
  await admin.put(path, bootstrap);
  for (const accept of FORMS)
    for (const url of [SECRETS, path, `${SECRETS}/legacy`])
      await as("admin", { accept }).get(`${url}?includeObject=Object`);
  await admin.delete(SECRETS);

  const signatures = [issued, issuedAsYaml, Buffer.from(held, "base64").toString()].map((jwt) => jwt.split(".")[2]);
  expect([CANARY, base64(CANARY), held, ...signatures].filter((canary) => text().includes(canary))).toEqual([]);
  const stillThere = events().some(({ responseObject }) => responseObject?.data?.["token-id"] === base64("abcdef"));
  expect(stillThere).toBe(level === "RequestResponse");
});

test("redaction changes neither the answer nor what is stored, nor other kinds' fields", async () => {
  const { admin, create, last } = await auditedEngine([{ level: "RequestResponse" }]);
  expect((await create(secret("default", "s", { stringData: { token: CANARY } }))).data.token).toBe(base64(CANARY));
  expect((await admin.get(SECRETS)).body.items[0].data.token).toBe(base64(CANARY));
  await create(configMap("default", "c", { data: { token: "a word" } }));
  expect(last().requestObject.data).toEqual({ token: "a word" });
});

test("an annotation that quotes a token is known, in either encoding", () => {
  expect(quotesToken(`saw ${CANARY}`, [base64(CANARY)])).toBe(true);
  expect(quotesToken(`saw ${base64(CANARY)}`, [CANARY])).toBe(true);
  expect(quotesToken("saw a token", [CANARY])).toBe(false);
  expect(quotesToken("saw a token", ["x".repeat(2 ** 20)])).toBe(true);
});

test.each(["Metadata", "RequestResponse"])("nor does one sent to the token webhook's path, at %s", async (level) => {
  const { admin, create, text, last } = await auditedEngine([{ level }]);
  const mock = await webhookServer(({ object: { spec } }) => ({
    allowed: false,
    status: { message: `not ${spec.token}` },
    auditAnnotations: { seen: spec.token, other: "kept" },
  }));
  await create(configuration("Validating", mock, on("tokenreviews")));
  const review = { ...tokenReview(CANARY), spec: { token: CANARY, audiences: ["cluster"] } };
  expect((await admin.post(TOKEN_WEBHOOK_PATH, review)).body.message).toContain(CANARY);
  expect(text()).not.toContain(CANARY);
  expect([last().annotations["hook-0.example.com/other"], last().requestObject]).toEqual(["kept", undefined]);
});

describe("no annotation or message quotes a token", () => {
  const LONG = "Zq8-long-static-token-0a1b2c3d4e5f6a7b8c9d0e1f2a3b4c5d6e7f";
  const held = (name = "held", token = CANARY) => secret("default", name, { stringData: { token } });
  const policy = (name, resource, operations, spec, bound) => {
    const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name } };
    const matchConstraints = { resourceRules: on(resource, { operations }).rules };
    return [
      { ...common, kind: "ValidatingAdmissionPolicy", spec: { matchConstraints, ...spec } },
      { ...common, kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: name, ...bound } },
    ];
  };
  const quoting = (expression) => ({
    validations: [{ expression: "false", messageExpression: `'saw ' + ${expression}` }],
    auditAnnotations: [
      { key: "seen", valueExpression: `'saw ' + ${expression}` },
      { key: "other", valueExpression: "'kept'" },
    ],
  });
  const BOTH = { validationActions: ["Deny", "Audit"] };

  test.each([
    ["p", "oldObject.data.token"],
    ["p", "oldObject.data.token.substring(3, 50)"],
    ["authorization.k8s.io", "oldObject.data.token"],
  ])("of a stored Secret, by the policy %s with %s", async (name, expression) => {
    const { admin, create, text, last } = await auditedEngine([{ level: "RequestResponse" }]);
    await create(held("held", LONG), policy(name, "secrets", ["UPDATE", "DELETE"], quoting(expression), BOTH));
    const piece = base64(LONG).slice(10, 40);
    for (const send of [
      () => admin.patch(`${SECRETS}/held`, { metadata: { labels: { a: "b" } } }),
      () => admin.put(`${SECRETS}/held`, held("held", "another-token")),
      () => admin.delete(`${SECRETS}/held`),
      () => admin.delete(SECRETS),
    ]) {
      expect((await send()).body.message).toContain(piece);
      expect(last().annotations).toMatchObject({ [`${name}/seen`]: "[redacted]", [`${name}/other`]: "kept" });
    }
    expect(text()).not.toContain(piece);
  });

  test("of a Secret that is a policy's parameter", async () => {
    const { admin, create, text, last } = await auditedEngine([{ level: "Metadata" }]);
    const spec = { ...quoting("params.data.token"), paramKind: { apiVersion: "v1", kind: "Secret" } };
    const paramRef = { name: "held", namespace: "default", parameterNotFoundAction: "Deny" };
    await create(held(), policy("p", "configmaps", ["CREATE"], spec, { ...BOTH, paramRef }));
    expect((await admin.post("/api/v1/namespaces/default/configmaps", configMap("default", "c"))).code).toBe(422);
    expect(last().annotations).toMatchObject({ "p/seen": "[redacted]", "p/other": "kept" });
    expect(text()).not.toContain(base64(CANARY));
  });

  test("that a webhook decodes, puts in a key, or adds itself", async () => {
    const { admin, create, text, last } = await auditedEngine([{ level: "Metadata" }]);
    await create(held());
    const mock = await webhookServer(({ oldObject }) => {
      const token = atob(oldObject.data.token);
      return {
        ...add("/data/token", base64(LONG)),
        auditAnnotations: { [token]: "a", old: token, new: LONG, other: "kept" },
      };
    });
    await create(configuration("Mutating", mock, on("secrets")));
    expect((await admin.patch(`${SECRETS}/held`, { metadata: { labels: { a: "b" } } })).code).toBe(200);
    expect([CANARY, LONG].filter((token) => text().includes(token))).toEqual([]);
    expect(last().annotations["hook-0.example.com/other"]).toBe("kept");
  });

  test("in a request for another kind, if it is the caller's or has a token's form", async () => {
    const tokenAuthFile = `${folderWith({ tokens: `admin,admin,1,system:masters\n${LONG},ann,2,system:masters` })}/tokens`;
    const { admin, as, create, text, last } = await auditedEngine([{ level: "Metadata" }], { tokenAuthFile });
    const issued = await admin.post("/api/v1/namespaces/default/serviceaccounts/default/token", tokenRequest());
    const tokens = [base64(issued.body.status.token), `abcdef.${CANARY}`, LONG];
    const message = `${tokens.join(" ")} policy.internalservices.example`;
    const mock = await webhookServer(() => ({ allowed: false, status: { message }, auditAnnotations: { message } }));
    await create(configuration("Validating", mock));
    await as(LONG).post("/api/v1/namespaces/default/configmaps", configMap("default", "c"));
    const shown = "[redacted] abcdef.[redacted] [redacted] policy.internalservices.example";
    expect(last().annotations["hook-0.example.com/message"]).toBe(shown);
    expect(last().responseStatus.message).toContain(shown);
    expect(tokens.filter((token) => text().includes(token))).toEqual([]);
  });

  test("in an authorizer's reason", async () => {
    const { as, last } = await auditedEngine([{ level: "Metadata" }], await authorizerThatSays(`not abcdef.${CANARY}`));
    await as("alice").get(SECRETS);
    expect(last().annotations["authorization.k8s.io/reason"]).toContain("not abcdef.[redacted]");
  });
});

async function authorizerThatSays(reason) {
  const { server, ca } = await mockServer(({ body }) => [200, { ...body, status: { allowed: false, reason } }]);
  const folder = folderWith({ kubeconfig: kubeconfigText({ server, ca, user: { name: "api", token: "unused" } }) });
  return { authorizationMode: ["RBAC", "Webhook"], authorizationWebhookConfigFile: `${folder}/kubeconfig` };
}
