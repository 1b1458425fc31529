import { expect, test } from "vitest";
import { MINUTE } from "../../../../src/base/clock.ts";
import { kubeconfigOf, mockServer, saved } from "../../../outbound/support.ts";
import { pathOf, testEngine } from "../../../support/engine.ts";
import { map, on } from "../admission-webhooks/support.ts";

const admission = (kind, spec) => ({
  apiVersion: "admissionregistration.k8s.io/v1",
  kind,
  metadata: { name: "p" },
  spec,
});

test("a policy's question to a slow authorization webhook neither holds up the start nor is skipped", async () => {
  const before = await testEngine();
  await before.create(
    admission("ValidatingAdmissionPolicy", {
      failurePolicy: "Ignore",
      matchConstraints: { resourceRules: on("configmaps", { operations: ["DELETE"] }).rules },
      validations: [{ expression: "authorizer.path('/tidy').check('post').allowed()" }],
    }),
    admission("ValidatingAdmissionPolicyBinding", { policyName: "p", validationActions: ["Deny"] }),
    map("a", { ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name: "gone", uid: "gone" }] }),
  );
  await before.idle();
  await before.stop();

  const hold = { release: (_answer) => {} };
  const answer = new Promise((release) => Object.assign(hold, { release }));
  const authorizationWebhookConfigFile = saved(kubeconfigOf(await mockServer(() => answer)));
  const { journal, generated, clock } = before;
  const options = { authorizationMode: ["RBAC", "Webhook"], authorizationWebhookConfigFile };
  const { admin, idle } = await testEngine({ journal, generated, clock, options });
  expect((await admin.get(pathOf(map()))).code).toBe(200);

  hold.release([200, { status: { allowed: true } }]);
  await expect
    .poll(async () => {
      clock.advance(MINUTE);
      await idle();
      return (await admin.get(pathOf(map()))).code;
    })
    .toBe(404);
});
