import { describe, expect, test, vi } from "vitest";
import { buildServerOptions } from "../../../src/cli/commands/serve/options.ts";
import { inClusterEndpoint } from "../../../src/outbound/in-cluster.ts";
import { readAuthorizationConfig } from "../../../src/server/config/authorization/config-file.ts";
import { configFile, RBAC, webhookEntry } from "../../authz/webhook-support.ts";
import { isolate } from "../../outbound/support.ts";
import { clientOf, testEngine } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";

vi.mock("../../../src/outbound/in-cluster.ts", { spy: true });

const hook = (more, name) => webhookEntry({ server: "https://127.0.0.1:1" }, more, name);
const conditions = (...expressions) => ({ matchConditions: expressions.map((expression) => ({ expression })) });
const read = (...given) => readAuthorizationConfig(configFile(...given));
const readText = (text) => readAuthorizationConfig(`${folderWith({ config: text })}/config`);
const YAML =
  "apiVersion: apiserver.config.k8s.io/v1\nkind: AuthorizationConfiguration\nauthorizers:\n- type: RBAC\n  name: rbac\n";

test.each(["v1", "v1beta1", "v1alpha1"])("%s is read, with its defaults", (version) => {
  expect(read([RBAC, hook({ authorizedTTL: "0s", cacheUnauthorizedRequests: false })], version)).toMatchObject([
    "RBAC",
    { name: "hook", timeout: 3000, authorizedTtl: 300_000, unauthorizedTtl: 0 },
  ]);
});

test.each([`\ufeff${YAML.replaceAll("\n", "\r\n")}`, `# a note\n---\n${YAML}---\n`])("%j is read", (text) => {
  expect(readText(text)).toEqual(["RBAC"]);
});

test.each([
  ["# nothing\n", /config is empty$/],
  [`${YAML}---\n${YAML}`, /holds 2 YAML documents/],
  [`${YAML}...\n${YAML}`, /holds 2 YAML documents/],
  [`${YAML}  name: again\n`, /authorizers\[0\]\.name: is given more than once/],
  [YAML.replace("Authorization", "Authentication"), /kind: must be AuthorizationConfiguration/],
  [YAML.replace("/v1", "/v2"), /apiVersion: must be one of/],
  [`${YAML}\t- [`, /config: not valid YAML: .* line 6/],
])("%j is refused", (text, cause) => {
  expect(() => readText(text)).toThrow(cause);
});

test.each([
  [() => [], "authorizers: needs at least one"],
  [() => [{ type: "rbac", name: "a" }], "authorizers[0].type: must be one of"],
  [() => [{ type: "RBAC" }], "authorizers[0].name: is required"],
  [() => [{ type: "RBAC", name: "RBAC" }], "authorizers[0].name: "],
  [() => [RBAC, { ...RBAC, name: "b" }], "authorizers[1].type: is the same as that of authorizers[0]"],
  [() => [hook(), hook()], "authorizers[1].name: is the same"],
  [() => [{ type: "Node", name: "a" }], "authorizers[0].name: must be node"],
  [() => [{ ...hook(), type: "Node" }], "webhook: is only for the type Webhook"],
  [() => [{ type: "Webhook", name: "a" }], "authorizers[0].webhook: is required"],
])("authorizers are refused (%#)", (authorizers, cause) => {
  expect(() => read(authorizers())).toThrow(cause);
});

test.each([
  [{ timeout: null }, "webhook.timeout: is required"],
  [{ timeout: "31s" }, "at most 30s"],
  [{ timeout: 3 }, "must be a duration"],
  [{ authorizedTTL: "-1s" }, "authorizedTTL: must be a duration"],
  [{ failurePolicy: "Ignore" }, "failurePolicy: must be one of NoOpinion, Deny"],
  [{ failurepolicy: "Deny" }, 'unknown field "failurepolicy"'],
  [{ cacheAuthorizedRequests: "false" }, "must be true or false"],
  [{ subjectAccessReviewVersion: null }, "subjectAccessReviewVersion: is required"],
  [{ ...conditions("true"), matchConditionSubjectAccessReviewVersion: null }, "ReviewVersion: is required"],
  [conditions("true", "true"), "matchConditions[1].expression: is the same"],
  [conditions("request.user"), "must evaluate to bool"],
  [conditions("request.username == 'a'"), "matchConditions[0].expression: "],
  [conditions(...Array.from({ length: 65 }, (_, n) => `${n} == 1`)), "64 at most"],
  [{ connectionInfo: { type: "KubeConfigFile", kubeConfigFile: "relative" } }, "must be an absolute path"],
  [{ connectionInfo: { type: "KubeConfigFile", kubeConfigFile: "/no/such/file" } }, "kubeConfigFile: the kubeconfig"],
  [{ connectionInfo: { type: "InClusterConfig", kubeConfigFile: "/a" } }, "only for the type KubeConfigFile"],
  [{ connectionInfo: { type: "InClusterConfig" } }, "works only in a pod"],
])("a webhook is refused (%#)", (fields, cause) => {
  isolate();
  expect(() => read([hook(fields)])).toThrow(cause);
});

test("InClusterConfig asks the reviews of the pod's own cluster", () => {
  const pod = { server: "https://127.0.0.1:1", ca: "authority", token: () => "token" };
  vi.mocked(inClusterEndpoint).mockReturnValueOnce(pod);
  const [{ endpoint }] = read([hook({ connectionInfo: { type: "InClusterConfig" } })]);
  expect(endpoint).toEqual({ ...pod, server: `${pod.server}/apis/authorization.k8s.io/v1/subjectaccessreviews` });
});

test("the file's authorizers decide on default roles and anonymous access", async () => {
  const authorizationConfig = configFile([{ type: "AlwaysAllow", name: "alwaysallow" }]);
  const { app, admin } = await testEngine({ options: { authorizationConfig } });
  expect((await clientOf(app).get("/api")).code).toBe(401);
  expect((await admin.get("/apis/rbac.authorization.k8s.io/v1/clusterroles")).body.items).toEqual([]);
});

describe("flags that do not fit together stop the start", () => {
  test.each([
    [() => ({ authorizationMode: ["ABAC"] }), "needs --authorization-policy-file"],
    [() => ({ authorizationPolicyFile: "a" }), "needs ABAC"],
    [() => ({ authorizationMode: ["Webhook"] }), "needs --authorization-webhook-config-file"],
    [() => ({ authorizationWebhookConfigFile: "a" }), "need Webhook"],
    [() => ({ authorizationConfig: configFile([RBAC]), authorizationWebhookVersion: "v1" }), "not both"],
    [() => ({ authorizationConfig: configFile([RBAC]), authorizationMode: ["RBAC"] }), "not both"],
  ])("%#", async (flags, cause) => {
    const start = async () => testEngine({ options: buildServerOptions({ ...flags(), inMemory: true }) });
    await expect(start()).rejects.toThrow(cause);
  });
});
