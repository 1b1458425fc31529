// The objects that are mutated: those of seeds.yaml and of the given folders.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { KINDS } from "./cases.mjs";

/** Each pod template, and each pod, also becomes a seed of every other kind that holds one. */
const HOLDERS = {
  Pod: ({ metadata, spec }) => ({ metadata, spec }),
  PodTemplate: (template) => ({ template }),
  ReplicationController: (template) => ({ spec: { template: running(template) } }),
  ReplicaSet: selecting,
  Deployment: selecting,
  DaemonSet: selecting,
  StatefulSet: selecting,
  Job: (template) => ({ spec: { template: finishing(template) } }),
  CronJob: (template) => ({
    spec: { schedule: "0 * * * *", jobTemplate: { spec: { template: finishing(template) } } },
  }),
};

function running({ metadata, spec }) {
  return { metadata, spec: { ...spec, restartPolicy: undefined, activeDeadlineSeconds: undefined } };
}

function finishing({ metadata, spec }) {
  return { metadata, spec: { ...spec, restartPolicy: "Never" } };
}

function selecting(template) {
  return { spec: { selector: { matchLabels: template.metadata.labels }, template: running(template) } };
}

/** Returns the seeds as they were written, and those that were made from their pod templates. */
export function readSeeds(folders) {
  const files = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true })
      .filter((name) => /\.ya?ml$/.test(name))
      .sort()
      .map((name) => join(folder, name)),
  );
  const written = [new URL("seeds.yaml", import.meta.url), ...files].flatMap(readObjects).map(asSeed);
  const made = written
    .flatMap(templateOf)
    .flatMap((template) =>
      Object.entries(HOLDERS).map(([kind, hold]) =>
        asSeed({ apiVersion: KINDS[kind].apiVersion, kind, ...hold(template) }),
      ),
    );
  return { written, made };
}

function readObjects(file) {
  return parseAllDocuments(readFileSync(file, "utf8"))
    .filter(({ errors }) => errors.length === 0)
    .map((document) => document.toJS({ maxAliasCount: -1 }))
    .filter((object) => object?.apiVersion && KINDS[object.kind]?.apiVersion === object.apiVersion);
}

function asSeed({ metadata, ...rest }) {
  const { labels, annotations } = metadata ?? {};
  const text = JSON.stringify({ ...rest, metadata: { name: "sample", labels, annotations } });
  return JSON.parse(text, (_, value) => value ?? undefined);
}

function templateOf(object) {
  const { metadata, spec } = (object.kind === "Pod" ? object : object.spec?.template) ?? {};
  // A StatefulSet's containers may mount claims that its template does not list.
  if (!spec || object.spec.volumeClaimTemplates) return [];
  return [{ metadata: { labels: metadata?.labels ?? { app: "web" }, annotations: metadata?.annotations }, spec }];
}
