import { once } from "node:events";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { webhookRouter } from "../../src/testing/webhook-routes.ts";
import { ADMIN, call, started } from "./support.ts";

const CONFIGURATION = {
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "ValidatingWebhookConfiguration",
  metadata: { name: "chart" },
  webhooks: [
    {
      name: "check.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { service: { namespace: "shop", name: "hook", path: "/check" } },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["secrets"] }],
    },
  ],
};

const serverWith = (webhooks) => started({ manifests: [CONFIGURATION], webhooks });
const write = async (server) =>
  call(server, await server.credentials(ADMIN), "POST", "/api/v1/namespaces/default/secrets", {
    metadata: { name: "a" },
  });

async function denyingWebhook() {
  const webhook = createServer(async (request, answer) => {
    const { apiVersion, kind, request: asked } = await json(request);
    const response = { uid: asked.uid, allowed: false, status: { message: `no, says ${request.url}` } };
    answer.setHeader("content-type", "application/json").end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(webhook.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void webhook.close());
  return webhook;
}

test("a webhook is called on its local port, and its denial is a refusal", async () => {
  const webhook = await denyingWebhook();
  const server = await serverWith({ "shop/hook": webhook.address().port });
  webhook.setSecureContext(await server.webhookCertificate());
  expect((await write(server)).code).toBe(400);
  expect(server.refusals()).toMatchObject([{ by: "admission", explanation: expect.stringContaining("says /check") }]);
});

test("a webhook's certificate must be from the CA that is given", async () => {
  const [webhook, issuer] = await Promise.all([denyingWebhook(), started()]);
  webhook.setSecureContext(await issuer.webhookCertificate());
  const { port } = webhook.address();
  expect((await write(await serverWith({ "shop/hook": { port, ca: issuer.ca } }))).code).toBe(400);
  expect((await write(await serverWith({ "shop/hook": port }))).code).toBe(500);
});

test.each([false, { "shop/hook": false }, { "check.example.com": false }])("%j switches it off", async (webhooks) => {
  expect((await write(await serverWith(webhooks))).code).toBe(201);
});

test("one that is not placed fails with advice", async () => {
  const { code, body } = await write(await serverWith(undefined));
  expect([code, body.message]).toEqual([500, expect.stringContaining('webhooks: { "shop/hook": PORT }')]);
});

test.each([
  ["https://127.0.0.1:1/a", true],
  ["https://localhost/a", true],
  ["https://hook.shop.svc/a", false],
  ["https://127.0.0.1.example.com/a", false],
])("whether %s may be dialled is %s", (url, may) => {
  expect(webhookRouter(undefined, "")({ name: "a", clientConfig: { url } }).unreachable === undefined).toBe(may);
});

test.each([
  [{ converts: true, clientConfig: { url: "https://127.0.0.1:1/convert" } }, true],
  [{ converts: true, clientConfig: { service: { namespace: "shop", name: "hook" } } }, false],
  [{ clientConfig: { url: "https://127.0.0.1:1/validate" } }, false],
])("whether %j is still called with webhooks off is %s", (hook, isCalled) => {
  expect(webhookRouter(false, "")({ name: "a", ...hook }) !== undefined).toBe(isCalled);
});
