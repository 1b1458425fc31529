// Makes installs of a folder of real manifests: one for each method, with an upgrade and an uninstall.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { namespace } from "../lib/objects.mjs";
import { atVersion, HOME } from "./generator.mjs";

/** The first three name addresses that the server would dial. */
const LEFT_OUT = /^(Service|APIService|\w+WebhookConfiguration|Kustomization|Namespace)$/;

/** A conversion webhook would be dialled too. */
const withoutConversion = (crd) => ({ ...crd, spec: { ...crd.spec, conversion: undefined } });

export function readInstalls(folder) {
  const all = readdirSync(folder, { recursive: true })
    .filter((file) => /\.ya?ml$/.test(file))
    .sort()
    .flatMap((file) => loadAll(readFileSync(join(folder, file), "utf8")))
    .flatMap((each) => each?.items ?? each)
    .filter((each) => each?.metadata?.name && !LEFT_OUT.test(each.kind));
  const isCrd = ({ kind }) => kind === "CustomResourceDefinition";
  const [crds, others] = [all.filter(isCrd).map(withoutConversion), all.filter((each) => !isCrd(each))];
  const names = new Set([HOME, ...all.map(({ metadata }) => metadata.namespace)]);
  const existing = [...names].filter((name) => name && !/^(default$|kube-)/.test(name)).map(namespace);
  return ["helm", "apply", "server-side"].map((method) => {
    const isHelm = method === "helm";
    const objects = atVersion(isHelm ? others : [...crds, ...others], "2");
    return { name: folder, method, flags: ["--uninstall"], existing, crds: isHelm ? crds : [], objects };
  });
}
