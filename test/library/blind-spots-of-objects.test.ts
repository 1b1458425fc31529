import { expect, test } from "vitest";
import { loadEngine } from "../../src/library/index.ts";
import { object } from "../parity/lib/objects.mjs";

test("a program's objects are understood as a file's are", async () => {
  const clusterPermissions = [
    { serviceAccountName: "tool", rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }] },
  ];
  const chart = { spec: { chart: "tool", sourceRef: { kind: "HelmRepository", name: "tools" } } };
  const engine = await loadEngine({
    objects: [
      object("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "tool.v1", "tools", {
        spec: { install: { strategy: "deployment", spec: { clusterPermissions } } },
      }),
      object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "other", "tools", { spec: { chart } }),
      object("example.com/v1", "Widget", "plain", "tools"),
    ],
  });
  expect(engine.decide({ user: "system:serviceaccount:tools:tool", verb: "get", resource: "secrets" })).toBe(true);
  expect(engine.blindSpots.map(({ message }) => message)).toEqual([expect.stringContaining("HelmRelease")]);
});
