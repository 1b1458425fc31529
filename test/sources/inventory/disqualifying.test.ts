import { expect, test } from "vitest";
import { cronJob, inDefault, job, template, workload } from "../../parity/scenarios/support/controllers.mjs";
import { modelOf } from "../../support/access-model.ts";

const podSpec = (container, spec) => ({ containers: [{ name: "app", image: "app", ...container }], ...spec });
const deployment = (container, spec) => workload("Deployment", { template: template(podSpec(container, spec)) });
const secretVolume = (secret) => ({ volumes: [{ name: "data", secret }] });
const secretKeyRef = { name: "token", key: "a" };
const fileKeyRef = { volumeName: "data", path: "env", key: "A" };

function read(object) {
  const { items, problems, blindSpots } = modelOf([object]).inventory;
  return { counts: items.some(({ origin }) => origin.from === "file"), noted: [problems.length, blindSpots.length] };
}

test.each([
  ["a probe without a handler", deployment({ livenessProbe: {} })],
  ["a value beside its source", deployment({ env: [{ name: "A", value: "a", valueFrom: { secretKeyRef } }] })],
  ["a variable without a source", deployment({ env: [{ name: "A", valueFrom: {} }] })],
  [
    "a variable from a file, as Kubernetes 1.35 allows",
    deployment({ env: [{ name: "A", valueFrom: { fileKeyRef } }] }),
  ],
  ["a mode in decimal", deployment({}, secretVolume({ secretName: "token", defaultMode: 644 }))],
  [
    "privileges without escalation",
    deployment({ securityContext: { privileged: true, allowPrivilegeEscalation: false } }),
  ],
  ["a wrong strategy", workload("DaemonSet", { updateStrategy: { type: "Recreate" } })],
  ["a claim without a size", workload("StatefulSet", { volumeClaimTemplates: [{ metadata: { name: "data" } }] })],
  ["indexes without completions", job({ completionMode: "Indexed", parallelism: 2 })],
  [
    "restarts beside a failure policy",
    job({ podFailurePolicy: {}, template: template({ restartPolicy: "OnFailure" }) }),
  ],
  ["a schedule of six fields", cronJob({ schedule: "0 0 * * * *" })],
  ["a port without a number", inDefault("v1", "Pod", podSpec({ ports: [{}] }))],
])("a workload with %s still counts", (_, object) => {
  expect(read(object)).toEqual({ counts: true, noted: [0, 0] });
});

test.each([
  ["no selector", workload("Deployment", { selector: undefined })],
  ["no image", deployment({ image: undefined, livenessProbe: {} })],
  ["a malformed account", deployment({}, { serviceAccountName: "Admin" })],
  ["a Secret without a name", deployment({}, secretVolume({}))],
  ["a mount of no volume", inDefault("v1", "Pod", podSpec({ volumeMounts: [{ name: "data", mountPath: "/a" }] }))],
  ["no restart policy, as in a patch", job({ template: template() })],
  ["no containers", cronJob({ jobTemplate: {} })],
])("a workload with %s is left out, as a blind spot", (_, object) => {
  expect(read(object)).toEqual({ counts: false, noted: [1, 1] });
});
