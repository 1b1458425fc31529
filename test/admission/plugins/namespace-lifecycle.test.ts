import { describe, expect, it } from "vitest";
import { namespaceLifecycle } from "../../../src/admission/plugins/namespace-lifecycle.ts";
import { MemoryCluster } from "../../../src/store/memory-cluster.ts";
import { outcome, write } from "../support.ts";

const objects = new MemoryCluster();
objects.put("namespaces", { metadata: { name: "shop" }, status: { phase: "Active" } });
objects.put("namespaces", { metadata: { name: "going" }, status: { phase: "Terminating" } });
const plugin = namespaceLifecycle({ objects });

describe.each(["mutate", "validate"])("in %s", (phase) => {
  it.each([
    ["CREATE", "secrets", "shop", "x", "ok"],
    ["CREATE", "secrets", "absent", "x", 404],
    ["UPDATE", "secrets", "absent", "x", 404],
    ["DELETE", "secrets", "absent", "x", "ok"],
    ["CREATE", "serviceaccounts/token", "going", "x", 403],
    ["UPDATE", "secrets", "going", "x", "ok"],
    ["CREATE", "localsubjectaccessreviews.authorization.k8s.io", "absent", "", "ok"],
    ["CREATE", "nodes", "", "x", "ok"],
    ["CREATE", "namespaces", "new", "new", "ok"],
    ["DELETE", "namespaces", "", "kube-system", 403],
    ["DELETE", "namespaces", "", "kube-node-lease", "ok"],
  ])("%s %s in %j named %j: %s", async (operation, target, namespace, name, expected) => {
    expect(await outcome(plugin, write(operation, target, { namespace, name }), [phase])).toBe(expected);
  });
});

it("gives the cause on which controllers stop retrying", () => {
  const causes = [expect.objectContaining({ reason: "NamespaceTerminating", field: "metadata.namespace" })];
  expect(() => plugin.mutate(write("CREATE", "pods", { namespace: "going" }))).toThrow(
    expect.objectContaining({ details: expect.objectContaining({ causes }) }),
  );
});
