// What the scenario pod-validation cannot show: the causes' places, templates, and pods from a released version.
import { expect, test } from "vitest";
import { defaultPod } from "../../../src/kinds/core/pod/defaults.ts";
import { collectionOf, pathOf, testEngine } from "../../support/engine.ts";

const metadata = { namespace: "default", name: "a" };
const podWith = (fields, spec = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata,
  spec: { automountServiceAccountToken: false, containers: [{ name: "c", image: "app", ...fields }], ...spec },
});
const cronJobWith = ({ spec }) => ({
  apiVersion: "batch/v1",
  kind: "CronJob",
  metadata,
  spec: { schedule: "@daily", jobTemplate: { spec: { template: { spec: { ...spec, restartPolicy: "Never" } } } } },
});

test.each([
  ["spec", (pod) => pod],
  ["spec.jobTemplate.spec.template.spec", cronJobWith],
])("every fault under %s is named by its place", async (at, wrap) => {
  const { admin } = await testEngine();
  const wrong = wrap(
    podWith(
      { ports: [{ containerPort: 80 }, { containerPort: 80, protocol: "udp" }], livenessProbe: {} },
      { volumes: [{ name: "v", secret: { secretName: "s", defaultMode: 644 } }] },
    ),
  );
  const { body } = await admin.post(collectionOf(wrong), wrong);
  expect(Object.fromEntries(body.details.causes.map(({ field, reason }) => [field, reason]))).toEqual({
    [`${at}.containers[0].ports[1].protocol`]: "FieldValueNotSupported",
    [`${at}.containers[0].livenessProbe`]: "FieldValueRequired",
    [`${at}.volumes[0].secret.defaultMode`]: "FieldValueInvalid",
  });
});

test("a template loses its disabled fields, and may hold an image that a pod may not", async () => {
  const { create } = await testEngine();
  const { spec } = await create(cronJobWith(podWith({ image: " " }, { hostnameOverride: "a" })));
  expect(spec.jobTemplate.spec.template.spec).not.toHaveProperty("hostnameOverride");
});

test("a stored pod keeps its disabled fields and its lack of defaults through an update", async () => {
  const { admin, create, store } = await testEngine();
  const pod = await create(podWith());
  const { resourceVersion, ...storedMetadata } = pod.metadata;
  const spec = {
    ...pod.spec,
    containers: [{ ...pod.spec.containers[0], restartPolicy: "Never", volumeMounts: [{ name: "v", mountPath: "/v" }] }],
    volumes: [{ name: "v", image: { reference: "data" } }],
    resources: { limits: { cpu: "1" } },
  };
  const json = JSON.stringify({ ...pod, metadata: storedMetadata, spec });
  await store.commit({ resource: "pods", ...metadata }, Number(resourceVersion), json, "");
  const { code, body } = await admin.patch(pathOf(pod), {
    metadata: { labels: { a: "b" } },
    spec: { hostnameOverride: "a" },
  });
  expect([code, body.spec]).toEqual([200, spec]);
});

test("label keys are bounded, since each grows into a requirement", async () => {
  const { admin } = await testEngine();
  const post = (count) => {
    const term = { topologyKey: "zone", labelSelector: {}, mismatchLabelKeys: Array(count).fill("a") };
    const pod = podWith({}, { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } });
    return admin.post(`${collectionOf(pod)}?dryRun=All`, pod);
  };
  expect([(await post(5000)).code, (await post(5001)).code]).toEqual([201, 422]);
});

test.each([
  ["app", "Always"],
  ["app:latest", "Always"],
  ["app:1", "IfNotPresent"],
  ["[fd00::1]:5000/app", "Always"],
  ["a".repeat(64), "IfNotPresent"],
  ["a".repeat(256), "IfNotPresent"],
])("the image %s is pulled %s", (image, policy) => {
  const pod = podWith({ image });
  defaultPod(pod);
  expect(pod.spec.containers[0].imagePullPolicy).toBe(policy);
});
