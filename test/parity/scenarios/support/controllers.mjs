// Valid workloads, each taking the fields that a case changes.
import { object } from "../../lib/objects.mjs";

const labels = { app: "web" };

export const inDefault = (apiVersion, kind, spec, name = "sample") =>
  object(apiVersion, kind, name, "default", { spec });
export const template = (spec) => ({
  metadata: { labels },
  spec: { containers: [{ name: "app", image: "app" }], ...spec },
});
export const workload = (kind, spec) =>
  inDefault("apps/v1", kind, { selector: { matchLabels: labels }, template: template(), ...spec });
export const job = (spec, name) =>
  inDefault("batch/v1", "Job", { template: template({ restartPolicy: "Never" }), ...spec }, name);
export const cronJob = (spec) =>
  inDefault("batch/v1", "CronJob", { schedule: "0 * * * *", jobTemplate: { spec: job().spec }, ...spec });

/** Observes a dry run of each object's create. */
export async function seeCreates(t, cases) {
  for (const [name, made] of Object.entries(cases))
    await t.see(name, t.admin.post(`${t.collection(made)}?dryRun=All`, made));
}

/** Stores the object, and observes a dry run of each merge patch. One that has a status goes to that subresource. */
export async function seePatches(t, made, patches) {
  await t.must(t.admin.post(t.collection(made), made));
  for (const [name, patch] of Object.entries(patches))
    await t.see(name, t.admin.patch(`${t.path(made)}${patch.status ? "/status" : ""}?dryRun=All`, patch));
}
