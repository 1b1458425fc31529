import { expect, test } from "vitest";
import { configuration, on } from "../../admission/plugins/admission-webhooks/support.ts";
import { collectionOf, testEngine } from "../../support/engine.ts";

const service = (rest) => ({ clientConfig: { service: { namespace: "a", name: "b", ...rest } } });
const url = (text) => ({ clientConfig: { url: text } });

async function faultsOf(hook) {
  const { admin } = await testEngine();
  const object = configuration("Mutating", { server: "https://127.0.0.1", ca: "" }, hook);
  const { body } = await admin.post(`${collectionOf(object)}?dryRun=All`, object);
  expect(JSON.stringify(body)).not.toContain("password@");
  return body.details?.causes.map(({ field }) => field.replace("webhooks[0].", "")) ?? [];
}

test.each([
  [service({ path: "/a/b.c/" }), []],
  [service({ path: "/a//b" }), ["clientConfig.service.path"]],
  [service({ path: "a" }), ["clientConfig.service.path"]],
  [service({ port: 0 }), ["clientConfig.service.port"]],
  [url("https://user:password@127.0.0.1/"), ["clientConfig.url"]],
  [url("https:///path"), ["clientConfig.url"]],
  [{ failurePolicy: "" }, ["failurePolicy"]],
  [{ admissionReviewVersions: ["v1", "v1"] }, ["admissionReviewVersions[1]"]],
  [on(["pods/*", "pods/log"]), ["rules[0].resources[1]"]],
  [on(["*/*", "pods"]), ["rules[0].resources"]],
  [{ matchConditions: [{ name: "a", expression: "params == null" }] }, ["matchConditions[0].expression"]],
  [
    { matchConditions: Array.from({ length: 65 }, (_, i) => ({ name: `c${i}`, expression: "true" })) },
    ["matchConditions"],
  ],
])("a webhook's faults are named by field (%#)", async (hook, fields) => {
  expect(await faultsOf(hook)).toEqual(fields);
});
