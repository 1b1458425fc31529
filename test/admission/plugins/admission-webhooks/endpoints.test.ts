import { once } from "node:events";
import { createServer } from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { issueServingCertificate } from "../../../../src/pki/issue.ts";
import { readAdmissionConfig } from "../../../../src/server/config/admission.ts";
import { authority, base64, saved } from "../../../outbound/support.ts";
import { testEngine } from "../../../support/engine.ts";
import { failedStart } from "../../../support/server.ts";
import { configuration, MAPS, map, webhookServer } from "./support.ts";

const V1 = "apiserver.config.k8s.io/v1";
const quiet = { info() {}, warn() {}, error() {} };
const settings = (kubeConfigFile) => ({ apiVersion: V1, kind: "WebhookAdmissionConfiguration", kubeConfigFile });
const usersNamed = (...names) => saved({ users: names.map((name) => ({ name, user: { token: `for-${name}` } })) });
const fileWith = (entry, others = {}) =>
  saved(
    { apiVersion: V1, kind: "AdmissionConfiguration", plugins: [{ name: "ValidatingAdmissionWebhook", ...entry }] },
    others,
  );

test.each([
  ["hook.policy.svc", 201, ["hook.policy.svc:8443/check?timeout=10s"]],
  ["127.0.0.1", 500, []],
])("a service is dialled at its given address, where a certificate for %s gives %i", async (name, code, expected) => {
  const asked = [];
  const server = createServer(
    await issueServingCertificate(authority, [name], Date.now()),
    ({ headers, url }, response) => {
      asked.push(headers.host + url);
      response.end(JSON.stringify({ response: { allowed: true } }));
    },
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const webhookServiceAddress = new Map([["policy/hook", `127.0.0.1:${server.address().port}`]]);
  const { admin, create } = await testEngine({ options: { webhookServiceAddress } });
  const service = { namespace: "policy", name: "hook", port: 8443, path: "/check" };
  const hook = { clientConfig: { service, caBundle: base64(authority.cert) }, admissionReviewVersions: ["v1beta1"] };
  await create(configuration("Validating", { server: "", ca: "" }, hook));
  expect([(await admin.post(MAPS, map())).code, asked]).toEqual([code, expected]);
});

test("a credential goes only to its own address and type of webhook", async () => {
  const [known, other] = [await webhookServer(), await webhookServer()];
  const admissionControlConfigFile = fileWith({ configuration: settings(usersNamed(`127.0.0.1:${known.port}`)) });
  const { admin, create } = await testEngine({ options: { admissionControlConfigFile } });
  const another = { ...configuration("Validating", other), metadata: { name: "other" } };
  await create(configuration("Mutating", known), configuration("Validating", known), another);
  await admin.post(MAPS, map());
  expect([...known.calls, ...other.calls].map(({ token }) => token)).toEqual([
    undefined,
    `for-127.0.0.1:${known.port}`,
    undefined,
  ]);
});

test.each([
  ["a.b.svc:443", "a.b.svc"],
  ["a.b.svc:8443", "*.svc:8443"],
  ["c.b.svc:443", "*.b.svc"],
  ["a.b.svc:9443", "*"],
])("%s is shown the user %s", (target, user) => {
  const older = {
    apiVersion: `${V1}alpha1`,
    kind: "WebhookAdmission",
    kubeConfigFile: usersNamed("*", "*.b.svc", "a.b.svc", "*.svc:8443"),
  };
  const { validating } = readAdmissionConfig(
    fileWith({ path: "hooks" }, { hooks: JSON.stringify(older) }),
    quiet,
  ).webhookCredentials;
  expect(validating(target).token()).toBe(`for-${user}`);
});

test.each([
  [{ configuration: settings("relative") }, "plugins[0].configuration.kubeConfigFile: must be an absolute path"],
  [{ configuration: { ...settings("/a"), kubeconfig: "/a" } }, 'unknown field "kubeconfig"'],
  [{ path: "absent" }, "absent cannot be read"],
])("a bad file stops the start (%#)", async (entry, message) => {
  await expect(testEngine({ options: { admissionControlConfigFile: fileWith(entry) } })).rejects.toThrow(message);
});

test("a service address must have a port", async () => {
  const { stderr } = await failedStart(["--webhook-service-address", "policy/hook=127.0.0.1"]);
  expect(stderr).toContain("NAMESPACE/NAME=HOST:PORT");
});
