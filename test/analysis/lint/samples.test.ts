import { join } from "node:path";
import { expect, test } from "vitest";
import { lint } from "../../../src/analysis/lint/lint.ts";
import { AccessModel } from "../../../src/analysis/shared/access-model.ts";
import { onlyRoot } from "../../../src/sources/inventory/inventory.ts";
import { loadInventories } from "../../../src/sources/load.ts";
import { hasSamples, SAMPLES } from "../../support/samples.ts";

const CLEAN = [
  "argo-cd",
  "calico",
  "cert-manager",
  "flux",
  "ingress-nginx",
  "istio",
  "kube-prometheus",
  "kubeflow-roles",
];

test.runIf(hasSamples).each(CLEAN)("raises no alarm on %s", { timeout: 30_000 }, async (name) => {
  const defaultNamespace = name === "argo-cd" ? "argocd" : "default";
  const inventory = onlyRoot(await loadInventories({ paths: [join(SAMPLES, name)], defaultNamespace }));
  expect(lint(new AccessModel(inventory))).toEqual([]);
});
