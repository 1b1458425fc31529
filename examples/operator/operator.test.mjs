import { readFileSync } from "node:fs";
import { CoreV1Api, CustomObjectsApi, KubeConfig, loadAllYaml } from "@kubernetes/client-node";
import { startTestServer } from "kubevouch/testing";
import { expect, onTestFinished, test } from "vitest";
import { GREETINGS, startOperator } from "./operator.mjs";

const DEPLOY = new URL("deploy/", import.meta.url);
const OPERATOR = { serviceAccount: "greetings/greeter" };
const namespace = "greetings";
const role = loadAllYaml(readFileSync(new URL("rbac.yaml", DEPLOY), "utf8")).find(({ kind }) => kind === "Role");

test("the operator works with its role, and needs all of it", async () => {
  const server = await serverWith([DEPLOY]);
  await greetTwice(server);
  expect(server.refusals()).toEqual([]);
  expect(grantsOf(server.smallestRoles(OPERATOR)[0])).toEqual(grantsOf(role));
});

test.each(grantsOf(role))("it fails without %s on %s", async (verb, resource) => {
  const rules = role.rules
    .map((rule) => ({ ...rule, verbs: rule.verbs.filter((each) => each !== verb || rule.resources[0] !== resource) }))
    .filter(({ verbs }) => verbs.length > 0);
  const server = await serverWith([DEPLOY, { ...role, rules }]);
  await expect(greetTwice(server)).rejects.toThrow(/forbidden/i);
  expect(server.refusals(OPERATOR)[0].explanation).toContain(`Missing: ${verb} on ${resource}`);
});

/** The operator runs as its service account. The test itself acts as the administrator. */
async function greetTwice(server) {
  const admin = kubeConfigAt(server.kubeconfig);
  const [core, custom] = [admin.makeApiClient(CoreV1Api), admin.makeApiClient(CustomObjectsApi)];
  const greeting = { ...GREETINGS, namespace, name: "hello" };
  const errors = [];
  const { kubeconfig } = await server.credentials(OPERATOR);
  const stop = await startOperator(kubeConfigAt(kubeconfig), namespace, (error) => errors.push(error));
  const expectMessage = async (observedGeneration, message) => {
    const isDone = async () =>
      (await custom.getNamespacedCustomObject(greeting)).status?.observedGeneration === observedGeneration;
    await expect.poll(async () => errors.length > 0 || isDone(), { timeout: 20_000 }).toBe(true);
    if (errors.length > 0) throw errors[0];
    expect((await core.readNamespacedConfigMap(greeting)).data).toEqual({ message });
  };
  try {
    const body = { apiVersion: "example.com/v1", kind: "Greeting", metadata: { name: "hello" }, spec: { name: "Ada" } };
    await custom.createNamespacedCustomObject({ ...greeting, body });
    await expectMessage(1, "Hello, Ada!");
    await custom.patchNamespacedCustomObject({ ...greeting, body: [{ op: "add", path: "/spec/name", value: "Bo" }] });
    await expectMessage(2, "Hello, Bo!");
  } finally {
    await stop();
  }
}

async function serverWith(manifests) {
  const server = await startTestServer({ manifests });
  onTestFinished(server.stop);
  return server;
}

function kubeConfigAt(path) {
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromFile(path);
  return kubeConfig;
}

function grantsOf({ rules }) {
  return rules.flatMap(({ verbs, resources }) => verbs.flatMap((verb) => resources.map((each) => [verb, each]))).sort();
}
