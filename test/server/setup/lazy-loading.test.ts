// What the built server loads. V8's coverage report names every file and function that ran.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configuration, MAPS, map, webhookServer } from "../../admission/plugins/admission-webhooks/support.ts";
import { policyText } from "../../audit/support.ts";
import { configText, fileWith } from "../../authn/support.ts";
import { kubeconfigOf, saved } from "../../outbound/support.ts";
import { collectionOf } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";
import { startServer } from "../../support/server.ts";

/** What is left of each is its flags, or the index that notices its first object. */
const FEATURES = {
  "front proxy": /^src\/.*\/front-proxy\./,
  "token webhook": /^src\/authn\/webhook\//,
  "JWT issuers": /^src\/authn\/jwt\/(?!issuer\.)/,
  ABAC: /^src\/authz\/abac\//,
  "authorization webhook": /^src\/authz\/webhook\//,
  "admission webhooks": /^src\/admission\/plugins\/admission-webhooks\/(?!index\.|hook-index\.)/,
  "admission policies": /^src\/admission\/plugins\/validating-admission-policy\/(?!index\.|policy-index\.)/,
  audit: /^src\/(audit\/|server\/(api\/audit\/|config\/audit\/|setup\/audit\.))/,
  "configuration files": /^src\/server\/config\/(?!options\.|limits\.|controllers\.)/,
  CEL: /^src\/cel\/|node_modules\/(@[^/]+\/cel[^/]*|re2js)\//,
};

async function featuresLoaded(flags, objects = []) {
  const reports = folderWith();
  const server = await startServer(flags, { env: { NODE_V8_COVERAGE: reports } });
  const admin = server.admin();
  for (const object of [...objects, map()]) expect((await admin.post(collectionOf(object), object)).code).toBe(201);
  const issued = await admin.post("/api/v1/namespaces/default/serviceaccounts/default/token", { spec: {} });
  const review = await admin.post("/apis/authentication.k8s.io/v1/tokenreviews", { spec: issued.body.status });
  expect(review.body.status.authenticated).toBe(true);
  for (const url of [MAPS, "/metrics"]) expect((await admin.get(url)).code).toBe(200);
  await server.stop();
  const sources = readdirSync(reports)
    .flatMap((name) => JSON.parse(readFileSync(join(reports, name), "utf8")).result)
    .flatMap(sourcesOf);
  expect(sources).toContain("src/server/setup/engine.ts");
  return Object.keys(FEATURES).filter((name) => sources.some((source) => FEATURES[name].test(source)));
}

/** In the bundle, each module is a function with the name of its source. */
function sourcesOf({ url, functions }) {
  if (!url.endsWith("program.bundle.js")) return [url];
  return functions.filter(({ ranges }) => ranges[0].count > 0).map(({ functionName }) => functionName);
}

test("a server that uses no optional way in or check loads none", { timeout: 60_000 }, async () => {
  expect(await featuresLoaded([])).toEqual([]);
});

test("a server that uses them all is seen to load them all", { timeout: 60_000 }, async () => {
  const mock = await webhookServer();
  const kubeconfig = saved(kubeconfigOf(mock));
  const hook = configuration("Validating", mock);
  const admission = (kind, spec) => ({ apiVersion: hook.apiVersion, kind, metadata: { name: "it" }, spec });
  const flags = [
    `--requestheader-client-ca-file=${fileWith(mock.ca)}`,
    `--authentication-token-webhook-config-file=${kubeconfig}`,
    `--authentication-config=${fileWith(configText({ jwt: [] }))}`,
    "--authorization-mode=RBAC,ABAC,Webhook",
    `--authorization-policy-file=${fileWith('{"user":"ann"}')}`,
    `--authorization-webhook-config-file=${kubeconfig}`,
    `--audit-policy-file=${fileWith(policyText([{ level: "Metadata" }]))}`,
    "--audit-log-path=audit.log",
  ];
  const objects = [
    hook,
    admission("ValidatingAdmissionPolicy", {
      matchConstraints: { resourceRules: hook.webhooks[0].rules },
      validations: [{ expression: "true" }],
    }),
    admission("ValidatingAdmissionPolicyBinding", { policyName: "it", validationActions: ["Deny"] }),
  ];
  expect(await featuresLoaded(flags, objects)).toEqual(Object.keys(FEATURES));
});
