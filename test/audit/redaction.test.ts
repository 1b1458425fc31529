import { expect, test } from "vitest";
import { quotesToken } from "../../src/audit/redact.ts";
import { TOKEN_WEBHOOK_PATH } from "../../src/server/api/webhooks/names.ts";
import { configuration, on, webhookServer } from "../admission/plugins/admission-webhooks/support.ts";
import { configMap, secret, TOKEN_REVIEW, tokenRequest, tokenReview } from "../parity/lib/objects.mjs";
import { auditedEngine } from "./support.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";
const CANARY = "c4nary0123456789";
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
