import { beforeEach, describe, expect, it } from "vitest";
import { explain } from "../../src/authz/explain.ts";
import { NodeAuthorizer } from "../../src/authz/node/node-authorizer.ts";
import { NodeGraph } from "../../src/authz/node/node-graph.ts";
import { NODES } from "../../src/model/types/core.ts";
import { MIRROR_ANNOTATION, PODS, SOURCES_WITH_SECRET_REF } from "../../src/model/types/pod.ts";
import { PERSISTENT_VOLUMES, RESOURCE_SLICES, VOLUME_ATTACHMENTS } from "../../src/model/types/storage.ts";
import { MemoryCluster } from "../../src/store/memory-cluster.ts";
import { actionOf, nodeUser, objectOf, userOf } from "./support.ts";

let cluster: MemoryCluster;
let authorizer: NodeAuthorizer;
beforeEach(() => {
  cluster = new MemoryCluster();
  authorizer = new NodeAuthorizer(new NodeGraph(cluster, { configSources: true }));
});

const verdict = (asked, user = nodeUser("a"), rest = {}) =>
  authorizer.authorize({ user, action: actionOf(asked, rest) });
const can = (asked, user = nodeUser("a"), rest = {}) => verdict(asked, user, rest).decision === "allow";
const putPod = (spec, rest = {}) =>
  cluster.put(PODS, objectOf("shop/web", { spec: { nodeName: "a", ...spec }, ...rest }));
const putVolume = (source) =>
  cluster.put(PERSISTENT_VOLUMES, objectOf("x", { spec: { claimRef: { namespace: "shop", name: "x" }, ...source } }));
const volume = (source) => ({ volumes: [{ name: "v", ...source }] });
const X = { name: "x" };
const CLAIM = { persistentVolumeClaim: { claimName: "x" } };

describe("verbs", () => {
  const VERBS = "get list watch create update patch delete deletecollection * GET".split(" ");
  beforeEach(() => {
    const volumes = [{ secret: { secretName: "x" } }, { configMap: X }, CLAIM];
    putPod({ volumes, serviceAccountName: "x", resourceClaims: [{ resourceClaimName: "x" }] });
    putVolume({});
    for (const resource of [VOLUME_ATTACHMENTS, RESOURCE_SLICES])
      cluster.put(resource, objectOf("x", { spec: { nodeName: "a" } }));
  });

  it.each([
    ["secrets shop/x", "get list watch", ""],
    ["secrets shop/", "", ""],
    ["secrets x", "", ""],
    ["secrets/status shop/x", "", ""],
    ["secrets.example.test shop/x", "", ""],
    ["configmaps shop/x", "get list watch", ""],
    ["persistentvolumeclaims shop/x", "get", ""],
    ["persistentvolumeclaims/status shop/x", "update patch", ""],
    ["persistentvolumes x", "get", ""],
    ["persistentvolumes shop/x", "", ""],
    ["serviceaccounts shop/x", "get", ""],
    ["serviceaccounts/token shop/x", "create", ""],
    ["resourceclaims.resource.k8s.io shop/x", "get", ""],
    ["resourceslices.resource.k8s.io x", "get create update patch delete", "create"],
    ["volumeattachments.storage.k8s.io x", "get", ""],
    ["pods shop/web", "get list watch create delete", "create delete"],
    ["pods/status shop/web", "update patch", "update patch"],
    ["pods/eviction shop/web", "create", "create"],
    ["pods/exec shop/web", "", ""],
    ["nodes a", "get list watch create update patch", "create update patch"],
    ["nodes/status a", "update patch", "update patch"],
    ["nodes/proxy a", "", ""],
    ["leases.coordination.k8s.io kube-node-lease/a", "get create update patch delete", "create"],
    ["leases.coordination.k8s.io/status kube-node-lease/a", "get create update patch delete", "create"],
    ["leases.coordination.k8s.io shop/a", "", ""],
    ["csinodes.storage.k8s.io a", "get create update patch delete", "create"],
    ["csinodes.storage.k8s.io/status a", "", ""],
    ["services", "get list watch", "get list watch"],
    ["csidrivers.storage.k8s.io", "get list watch", "get list watch"],
    ["runtimeclasses.node.k8s.io", "get list watch", "get list watch"],
    ["endpoints", "get", "get"],
    ["events", "create update patch", "create update patch"],
    ["events.events.k8s.io", "", ""],
    ["certificatesigningrequests.certificates.k8s.io", "get list watch create", "get list watch create"],
    ["certificatesigningrequests.certificates.k8s.io/approval", "", ""],
    ["tokenreviews.authentication.k8s.io", "create", "create"],
    ["subjectaccessreviews.authorization.k8s.io", "create", "create"],
    ["localsubjectaccessreviews.authorization.k8s.io", "create", "create"],
    ["/metrics", "", ""],
  ])("on %s: [%s] for its node, [%s] for another", (what, own, other) => {
    const verbsOf = (node) => VERBS.filter((verb) => can(`${verb} ${what}`, nodeUser(node))).join(" ");
    expect([verbsOf("a"), verbsOf("b"), verbsOf("")]).toEqual([own, other, ""]);
  });

  it("takes both the name and the group to be a node", () => {
    const users = [userOf("system:node:a"), userOf("a", "system:nodes"), nodeUser("A")];
    expect(users.filter((user) => can("get secrets shop/x", user))).toEqual([]);
  });

  it("takes a subresource spelled in the resource, but still requires the tie", () => {
    const spelled = (verb, resource, name) => can(`${verb} x`, nodeUser("a"), { resource, namespace: "shop", name });
    putPod({ serviceAccountName: "x" });
    expect(spelled("update", "pods/status", "web")).toBe(true);
    expect(spelled("create", "serviceaccounts/token", "x")).toBe(true);
    expect(spelled("create", "serviceaccounts/token", "other")).toBe(false);
    expect(spelled("patch", "persistentvolumeclaims/status", "x")).toBe(false);
    expect(spelled("get", "serviceaccounts/", "x")).toBe(false);
  });

  it("does not confuse a dotted resource with a group, or a slash in a name with a namespace", () => {
    expect(can("get x x", nodeUser("a"), { resource: VOLUME_ATTACHMENTS })).toBe(false);
    putPod(volume({ secret: { secretName: "y/z" } }));
    expect(can("get secrets", nodeUser("a"), { namespace: "shop/y", name: "z" })).toBe(false);
  });
});

describe("field selectors", () => {
  const term = (operator, values, key = "spec.nodeName") => ({ key, operator, values });
  const ASKED = ["list pods", "watch pods", `list ${RESOURCE_SLICES}`, `deletecollection ${RESOURCE_SLICES}`];
  const NEVER = ["get pods shop/web", "deletecollection pods", "list secrets", "list nodes"];

  it.each([
    [{ fieldSelector: [term("In", ["a"])] }, ASKED],
    [{ fieldSelector: [term("In", ["b"]), term("In", ["a"])] }, ASKED],
    [{ fieldSelector: [term("In", ["b"])] }, []],
    [{ fieldSelector: [term("In", ["a", "b"])] }, []],
    [{ fieldSelector: [term("NotIn", ["a"])] }, []],
    [{ fieldSelector: [term("In", ["a"], "metadata.name")] }, []],
    [{ labelSelector: [term("In", ["a"])] }, []],
  ])("%j", (selector, expected) => {
    expect([...ASKED, ...NEVER].filter((asked) => can(asked, nodeUser("a"), selector))).toEqual(expected);
  });
});

describe("a pod's references", () => {
  const ASKED = [
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
    "serviceaccounts",
    "resourceclaims.resource.k8s.io",
  ];
  const reached = () => ASKED.filter((resource) => can(`get ${resource} shop/x`));

  it.each([
    ...["containers", "initContainers", "ephemeralContainers"].flatMap((list) => [
      ["secrets", { [list]: [{ env: [{}, { valueFrom: { secretKeyRef: X } }] }] }],
      ["secrets", { [list]: [{ envFrom: [{ secretRef: X }] }] }],
      ["configmaps", { [list]: [{ env: [{ valueFrom: { configMapKeyRef: X } }] }] }],
      ["configmaps", { [list]: [{ envFrom: [{ configMapRef: X }] }] }],
    ]),
    ...SOURCES_WITH_SECRET_REF.map((source) => ["secrets", volume({ [source]: { secretRef: X } })]),
    ["secrets", { imagePullSecrets: [X] }],
    ["secrets", volume({ azureFile: { secretName: "x" } })],
    ["secrets", volume({ csi: { nodePublishSecretRef: X } })],
    ["secrets", volume({ projected: { sources: [{ secret: X }] } })],
    ["configmaps", volume({ projected: { sources: [{ configMap: X }] } })],
    ["persistentvolumeclaims", volume(CLAIM)],
    ["serviceaccounts", { serviceAccountName: "x" }],
    ["resourceclaims.resource.k8s.io", { resourceClaims: [{ resourceClaimName: "x" }] }],
  ])("tie %s through %j, except in a mirror pod", (resource, spec) => {
    putPod(spec);
    expect(reached()).toEqual([resource]);
    putPod(spec, { metadata: { annotations: { [MIRROR_ANNOTATION]: "" } } });
    expect(reached()).toEqual([]);
  });

  it("name an ephemeral volume's claim after the pod", () => {
    putPod(volume({ ephemeral: {} }));
    expect(["web-v", "v"].filter((name) => can(`get persistentvolumeclaims shop/${name}`))).toEqual(["web-v"]);
  });

  it("take a template's claim from the matching entry of the status", () => {
    const spec = { resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "x" }] };
    putPod(spec, { status: { resourceClaimStatuses: [{ name: "other", resourceClaimName: "x" }] } });
    expect(reached()).toEqual([]);
    putPod(spec, { status: { resourceClaimStatuses: [{ name: "gpu", resourceClaimName: "x" }] } });
    expect(reached()).toEqual(["resourceclaims.resource.k8s.io"]);
  });

  it("may lack any field", () => {
    for (const resource of [PODS, NODES, PERSISTENT_VOLUMES, RESOURCE_SLICES]) cluster.put(resource, objectOf("bare"));
    putPod({ containers: null, resourceClaims: [{}], volumes: [{}, { secret: {} }, { projected: { sources: null } }] });
    putVolume({ csi: {}, azureFile: {}, rbd: { secretRef: {} } });
    expect([can("get pods shop/web"), can("list secrets shop/")]).toEqual([true, false]);
  });
});

describe("a volume's Secret", () => {
  const IN_VAULT = { namespace: "vault", name: "x" };
  beforeEach(() => putPod(volume(CLAIM)));

  it.each([
    ...SOURCES_WITH_SECRET_REF.map((source) => [{ [source]: { secretRef: IN_VAULT } }, ["vault"]]),
    ...["cephfs", "flexVolume", "iscsi", "rbd", "scaleIO"].map((source) => [{ [source]: { secretRef: X } }, ["shop"]]),
    ...["cinder", "storageos"].map((source) => [{ [source]: { secretRef: X } }, []]),
    ...["nodePublish", "nodeStage", "nodeExpand"].map((use) => [{ csi: { [`${use}SecretRef`]: IN_VAULT } }, ["vault"]]),
    [{ csi: { controllerPublishSecretRef: IN_VAULT, controllerExpandSecretRef: IN_VAULT, nodeStageSecretRef: X } }, []],
    [{ azureFile: { secretName: "x" } }, ["shop"]],
    [{ azureFile: { secretName: "x", secretNamespace: "vault" } }, ["vault"]],
  ])("of %j is tied in %j", (source, expected) => {
    putVolume(source);
    expect(["shop", "vault", ""].filter((namespace) => can(`get secrets ${namespace}/x`))).toEqual(expected);
  });

  it("is explained by the whole chain", () => {
    putVolume({ csi: { nodeStageSecretRef: IN_VAULT } });
    expect(explain(verdict("get secrets vault/x").because)).toBe(
      'Node: allowed by the node graph: Node "a" -> Pod "shop/web" -> PersistentVolumeClaim "shop/x" -> PersistentVolume "x" -> Secret "vault/x"',
    );
  });
});
