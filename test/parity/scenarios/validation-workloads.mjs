// The rules of Deployments, ReplicaSets, DaemonSets, StatefulSets and ReplicationControllers.
import { inDefault, seeCreates, seePatches, template, workload } from "./support/controllers.mjs";

const deployment = (spec) => workload("Deployment", spec);
const rolling = (rollingUpdate) => deployment({ strategy: { rollingUpdate } });
const daemons = (rollingUpdate, type) => workload("DaemonSet", { updateStrategy: { type, rollingUpdate } });
const set = (spec) => workload("StatefulSet", spec);
const claims = (spec, name = "data") => set({ volumeClaimTemplates: [{ metadata: { name }, spec }] });
const STORAGE = { resources: { requests: { storage: "1Gi" } } };

export default async function (t) {
  await seeCreates(t, {
    "a surge above 100%": rolling({ maxSurge: "200%" }),
    "more than all unavailable": rolling({ maxUnavailable: "101%" }),
    "a count as text": rolling({ maxSurge: "1" }),
    "no surge": rolling({ maxSurge: 0 }),
    "no surge and 0% unavailable": rolling({ maxSurge: 0, maxUnavailable: "0%" }),
    Recreate: deployment({ strategy: { type: "Recreate" } }),
    "Recreate with settings": deployment({ strategy: { type: "Recreate", rollingUpdate: {} } }),
    "a DaemonSet's strategy in a Deployment": deployment({ strategy: { type: "OnDelete" } }),
    "ready before the deadline": deployment({ minReadySeconds: 599 }),
    "ready at the deadline": deployment({ minReadySeconds: 600 }),
    "an empty selector": deployment({ selector: {} }),
    "NotIn without values": deployment({ selector: { matchExpressions: [{ key: "app", operator: "NotIn" }] } }),
    "a deadline for running pods": workload("ReplicaSet", { template: template({ activeDeadlineSeconds: 5 }) }),
    "daemons that surge": daemons({ maxSurge: 1, maxUnavailable: 0 }),
    "daemons that surge and stop": daemons({ maxSurge: 1 }),
    "daemons that do neither": daemons({ maxUnavailable: 0 }),
    "ignored settings of daemons": daemons({ maxUnavailable: 0 }, "OnDelete"),
    "a partition under OnDelete": set({ updateStrategy: { type: "OnDelete", rollingUpdate: { partition: 1 } } }),
    "a negative partition": set({ updateStrategy: { rollingUpdate: { partition: -1 } } }),
    "a hostname that is replaced": set({ template: template({ hostname: "A.b", subdomain: "A.b" }) }),
    "a hostname that is used": deployment({ template: template({ hostname: "A.b" }) }),
    "a faulty volume that a claim replaces": set({
      ...claims({ ...STORAGE, accessModes: ["ReadWriteOnce"] }).spec,
      template: template({ volumes: [{ name: "data", secret: {} }] }),
    }),
    "a claim as a device": set({
      ...claims({ ...STORAGE, accessModes: ["ReadWriteOnce"] }).spec,
      template: template({
        containers: [{ name: "app", image: "app", volumeDevices: [{ name: "data", devicePath: "/dev/x" }] }],
      }),
    }),
    "a service name with a dot": set({ serviceName: "a.b" }),
    "a misspelt retention": set({ persistentVolumeClaimRetentionPolicy: { whenScaled: "Keep" } }),
    "a claim": claims({ ...STORAGE, accessModes: ["ReadWriteOnce"] }),
    "a claim without a name": claims({ ...STORAGE, accessModes: ["ReadWriteOnce"] }, ""),
    "a claim with a dot in its name": claims({ ...STORAGE, accessModes: ["ReadWriteOnce"] }, "a.b"),
    "two claims of one name": set({
      volumeClaimTemplates: [0, 1].map(() => ({
        metadata: { name: "data" },
        spec: { ...STORAGE, accessModes: ["ReadWriteOnce"] },
      })),
    }),
    "an empty surge": rolling({ maxSurge: "" }),
    "a claim without access modes": claims(STORAGE),
    "a controller without a template": inDefault("v1", "ReplicationController", { selector: { app: "web" } }),
  });
  for (const length of [247, 248]) {
    const made = deployment({ template: template({ containers: [{ name: "app", image: "a".repeat(length) }] }) });
    const policy = ({ spec }) => spec.template.spec.containers[0].imagePullPolicy;
    await t.see(`an image of ${length} characters`, t.admin.post(`${t.collection(made)}?dryRun=All`, made), policy);
  }
  await seePatches(t, deployment(), {
    "another strategy": { spec: { strategy: { type: "Recreate", rollingUpdate: null } } },
    "another strategy with the old settings": { spec: { strategy: { type: "Recreate" } } },
    "all replicas ready": { status: { replicas: 1, readyReplicas: 1, availableReplicas: 1 } },
    "more ready than there are": { status: { readyReplicas: 1 } },
    "more available than ready": { status: { replicas: 1, availableReplicas: 1 } },
  });
}
