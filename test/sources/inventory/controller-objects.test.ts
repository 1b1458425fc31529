// What the inventory keeps of Flux, Argo CD and EKS, and that it keeps nothing else of them.
import { expect, test } from "vitest";
import { keepControllerArguments } from "../../../src/sources/inventory/controller-settings.ts";
import { formatSnapshot, readSnapshot } from "../../../src/sources/inventory/snapshot.ts";
import { object, pod } from "../../parity/lib/objects.mjs";
import { modelOf } from "../../support/access-model.ts";

const HIDDEN = "hunter2";
const configMap = (name, data = {}) => object("v1", "ConfigMap", name, "argocd", { data: { other: HIDDEN, ...data } });

test.each([
  [["--default-service-account", "tenant", "--token", HIDDEN], ["--default-service-account=tenant"]],
  [["--no-cross-namespace-refs", HIDDEN], ["--no-cross-namespace-refs"]],
  [["/usr/local/bin/argocd-application-controller", `--redis=${HIDDEN}`], ["argocd-application-controller"]],
  [
    ["sh", "-c", `KEY=${HIDDEN} helm-controller --watch-all-namespaces=false`],
    ["helm-controller", "--watch-all-namespaces=false"],
  ],
  [[`--default-service-account-token=${HIDDEN}`, "--name", "helm-controller"], undefined],
])("of the arguments %j it keeps %j", (given, kept) => {
  expect([keepControllerArguments(given), keepControllerArguments(kept)]).toEqual([kept, kept]);
});

test("a snapshot has the settings and nothing else, and reads back the same", () => {
  const container = {
    name: "manager",
    image: `example.com/${HIDDEN}`,
    args: ["--application-namespaces=from-flag", `--password=${HIDDEN}`],
    env: [
      { name: "ARGOCD_APPLICATION_NAMESPACES", value: "from-variable" },
      { name: "PASSWORD", value: HIDDEN },
    ],
  };
  const { inventory } = modelOf([
    pod("argocd", "controller", { containers: [container] }),
    configMap("argocd-cmd-params-cm", { "application.namespaces": "from-config" }),
    configMap("argocd-cm"),
    configMap("aws-auth", { mapRoles: HIDDEN }),
    configMap(HIDDEN),
    object("argoproj.io/v1alpha1", "AppProject", "team", "argocd", {
      metadata: { annotations: { note: HIDDEN } },
      spec: { sourceRepos: [`https://me:${HIDDEN}@example.com`], sourceNamespaces: ["from-project"], roles: [HIDDEN] },
    }),
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", "shop", {
      spec: { serviceAccountName: "from-release", values: { password: HIDDEN } },
    }),
    object("source.toolkit.fluxcd.io/v1", "GitRepository", "repo", "shop", { spec: { url: HIDDEN } }),
  ]);
  const text = formatSnapshot(inventory);
  expect(text).not.toContain(HIDDEN);
  for (const place of ["flag", "variable", "config", "project", "release"]) expect(text).toContain(`from-${place}`);
  const read = readSnapshot({ object: JSON.parse(text), file: "snapshot.json", line: 1 });
  expect(JSON.parse(formatSnapshot(read))).toEqual(JSON.parse(text));
});
