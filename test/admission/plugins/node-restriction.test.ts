import { webcrypto } from "node:crypto";
import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import { describe, expect, it } from "vitest";
import { nodeRestriction } from "../../../src/admission/plugins/node-restriction/index.ts";
import { NO_OPINION } from "../../../src/authz/authorizer.ts";
import { CSI_NODES, LEASES, RESOURCE_SLICES } from "../../../src/model/types/storage.ts";
import { MemoryCluster } from "../../../src/store/memory-cluster.ts";
import { MIRROR, NODE_A, outcome, pod, projected, volume, write } from "../support.ts";

const objects = new MemoryCluster();
objects.put("nodes", { metadata: { name: "a", uid: "uid-a" } });
const plugin = nodeRestriction({ objects, authorizer: { authorize: () => NO_OPINION } });
const asNode = (operation, target, rest) => outcome(plugin, write(operation, target, { user: NODE_A, ...rest }));
const named = (name, metadata, spec) => ({ metadata: { name, ...metadata }, spec });

describe("who is confined", () => {
  it.each([
    ["system:node:a", ["system:nodes", "system:masters"], 403],
    ["system:node:a", [], "ok"],
    ["a", ["system:nodes"], "ok"],
  ])("%s in %j deleting another Node: %s", async (username, groups, expected) => {
    expect(await asNode("DELETE", "nodes", { user: { username, groups }, oldObject: named("b") })).toBe(expected);
  });

  it("lets other resources pass without waiting, except for a node without a name", async () => {
    expect(plugin.mutate(write("CREATE", "events", { user: NODE_A, object: named("e") }))).toBeUndefined();
    const user = { ...NODE_A, username: "system:node:" };
    expect(await asNode("CREATE", "events", { user, object: named("e") })).toBe(403);
  });
});

describe("a node's own Node", () => {
  it.each([
    ["team", "ok"],
    ["kubernetes.io", "ok"],
    ["notkubernetes.io/x", "ok"],
    ["kubernetes.io/hostname", "ok"],
    ["x.node.kubernetes.io/y", "ok"],
    ["xnode.kubernetes.io/y", 403],
    ["kubernetes.io/role", 403],
    ["node-restriction.kubernetes.io/x", 403],
    ["x.k8s.io/y", 403],
  ])("setting or removing the label %s: %s", async (label, expected) => {
    const labelled = named("a", { labels: { [label]: "" } });
    expect(await asNode("CREATE", "nodes", { object: labelled })).toBe(expected);
    expect(await asNode("UPDATE", "nodes/status", { oldObject: labelled, object: named("a") })).toBe(expected);
    expect(await asNode("UPDATE", "nodes", { oldObject: labelled, object: labelled })).toBe("ok");
  });

  const source = (name) => named("a", {}, { configSource: { configMap: { name } } });
  const tainted = (...keys) => named("a", {}, { taints: keys.map((key) => ({ key })) });
  it.each([
    ["registers with taints", undefined, tainted("x"), "ok"],
    ["registers with a config source", undefined, source("x"), 403],
    ["registers with an empty config source", undefined, named("a", {}, { configSource: {} }), 403],
    ["reorders taints", tainted("x", "y"), tainted("y", "x"), 403],
    ["sends no taints as an empty list", named("a"), tainted(), "ok"],
    ["adds an owner", named("a"), named("a", { ownerReferences: [{ name: "x" }] }), 403],
    ["repeats its config source", source("x"), source("x"), "ok"],
    ["clears its config source", source("x"), named("a"), "ok"],
    ["moves its config source", source("x"), source("y"), 403],
  ])("%s", async (_, oldObject, object, expected) => {
    expect(await asNode(oldObject ? "UPDATE" : "CREATE", "nodes", { oldObject, object })).toBe(expected);
  });
});

describe("mirror pods", () => {
  const owner = { apiVersion: "v1", kind: "Node", name: "a", uid: "uid-a", controller: true };
  const mirror = (spec, metadata) =>
    pod({ nodeName: "a", ...spec }, { ...MIRROR, ownerReferences: [owner], ...metadata });

  it.each([
    [volume({ hostPath: { path: "/" } }), "ok"],
    [volume({ rbd: {} }), "ok"],
    [projected({ downwardAPI: {} }), "ok"],
    [{ nodeName: "b" }, 403],
    [{ serviceAccountName: "default" }, 403],
    [{ initContainers: [{ envFrom: [{ configMapRef: { name: "x" } }] }] }, 403],
    [{ resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "x" }] }, 403],
    [volume({ rbd: { secretRef: { name: "x" } } }), 403],
    [volume({ csi: { driver: "x" } }), 403],
    [volume({ glusterfs: {} }), 403],
    [volume({ ephemeral: {} }), 403],
    [projected({ serviceAccountToken: {} }), 403],
    [projected({ downwardAPI: {}, clusterTrustBundle: {} }), 403],
  ])("with %j: %s", async (spec, expected) => {
    expect(await asNode("CREATE", "pods", { object: mirror(spec) })).toBe(expected);
  });

  it.each([
    { annotations: {} },
    { ownerReferences: [] },
    { ownerReferences: [owner, owner] },
    ...[{ uid: "old" }, { name: "b" }, { kind: "Pod" }, { controller: false }, { blockOwnerDeletion: true }].map(
      (change) => ({ ownerReferences: [{ ...owner, ...change }] }),
    ),
  ])("refuses %j", async (metadata) => {
    expect(await asNode("CREATE", "pods", { object: mirror({}, metadata) })).toBe(403);
  });

  it("is 404 before the Node exists", async () => {
    const object = mirror({ nodeName: "b" }, { ownerReferences: [{ ...owner, name: "b" }] });
    expect(await asNode("CREATE", "pods", { object, user: { ...NODE_A, username: "system:node:b" } })).toBe(404);
  });
});

describe("stored pods", () => {
  const [mine, theirs] = [pod({ nodeName: "a" }), pod({ nodeName: "b" })];
  const status = (change) => ({ oldObject: mine, object: { ...mine, ...change } });
  it.each([
    ["DELETE", "pods", { oldObject: mine }, "ok"],
    ["DELETE", "pods", { oldObject: theirs, name: "" }, 403],
    ["CREATE", "pods/eviction", { parent: mine, object: named("web") }, "ok"],
    ["CREATE", "pods/eviction", { parent: theirs, object: named("web") }, 403],
    ["CREATE", "pods/eviction", { object: named("web") }, 404],
    ["CREATE", "pods/binding", { parent: mine, object: named("web") }, 403],
    ["UPDATE", "pods", status({}), 403],
    ["UPDATE", "pods/status", status({ status: { phase: "Running", resourceClaimStatuses: [] } }), "ok"],
    ["UPDATE", "pods/status", { oldObject: theirs, object: mine }, 403],
    ["UPDATE", "pods/status", status({ metadata: { labels: { a: "" } } }), 403],
    ["UPDATE", "pods/status", status({ status: { resourceClaimStatuses: [{ name: "gpu" }] } }), 403],
    ["UPDATE", "pods/status", status({ status: { extendedResourceClaimStatus: { resourceClaimName: "x" } } }), 403],
  ])("%s %s, case %#", async (operation, target, rest, expected) => {
    expect(await asNode(operation, target, rest)).toBe(expected);
  });
});

describe("other objects", () => {
  const claim = { ...named("data", { resourceVersion: "1" }, { volumeName: "v" }), status: { phase: "Bound" } };
  const claimWith = (change) => ({ oldObject: claim, object: { ...claim, ...change } });
  const resized = claimWith({ metadata: { name: "data" }, status: { phase: "Bound", capacity: { storage: "2" } } });
  const slice = (nodeName) => named("s", {}, { nodeName });
  it.each([
    ["UPDATE", "persistentvolumeclaims/status", resized, "ok"],
    ["UPDATE", "persistentvolumeclaims", resized, 403],
    ["UPDATE", "persistentvolumeclaims/status", claimWith({ status: { phase: "Lost" } }), 403],
    ["UPDATE", "persistentvolumeclaims/status", claimWith({ spec: { volumeName: "stolen" } }), 403],
    ["CREATE", LEASES, { object: named("a", { namespace: "kube-node-lease" }) }, "ok"],
    ["CREATE", LEASES, { object: named("b", { namespace: "kube-node-lease" }) }, 403],
    ["CREATE", LEASES, { object: named("a", { namespace: "kube-system" }) }, 403],
    ["DELETE", CSI_NODES, { oldObject: named("a") }, "ok"],
    ["DELETE", CSI_NODES, { oldObject: named("a"), name: "" }, 403],
    ["CREATE", RESOURCE_SLICES, { object: slice("a") }, "ok"],
    ["CREATE", RESOURCE_SLICES, { object: slice(undefined) }, 403],
    ["DELETE", RESOURCE_SLICES, { oldObject: slice("a"), name: "" }, "ok"],
    ["DELETE", RESOURCE_SLICES, { oldObject: slice("b"), name: "" }, 403],
  ])("%s %s, case %#", async (operation, target, rest, expected) => {
    expect(await asNode(operation, target, rest)).toBe(expected);
  });
});

describe("signing requests", () => {
  async function requestFor(commonName) {
    const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
    const keys = await webcrypto.subtle.generateKey(algorithm, false, ["sign", "verify"]);
    const name = [{ CN: [commonName] }];
    return (await Pkcs10CertificateRequestGenerator.create({ name, keys, signingAlgorithm: algorithm })).toString();
  }

  it.each([
    ["kubernetes.io/kubelet-serving", "system:node:a", "ok"],
    ["kubernetes.io/kubelet-serving", "system:node:b", 403],
    ["kubernetes.io/kube-apiserver-client-kubelet", "system:node:b", 403],
    ["kubernetes.io/kubelet-serving", undefined, 403],
    ["example.test/signer", "system:node:b", "ok"],
  ])("to %s for %s: %s", async (signerName, commonName, expected) => {
    const object = named("r", {}, { signerName, request: btoa(commonName ? await requestFor(commonName) : "junk") });
    expect(await asNode("CREATE", "certificatesigningrequests.certificates.k8s.io", { object })).toBe(expected);
  });
});
