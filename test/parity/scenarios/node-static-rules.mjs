// The verbs that a node has on each resource: first whatever the object, then by its tie to the object.
import { namespace, object } from "../lib/objects.mjs";
import {
  add,
  ask,
  attachment,
  claimVolume,
  identity,
  persistentVolume,
  podOn,
  review,
  secretVolume,
  slice,
  verbs,
  volumes,
} from "./support/node.mjs";

const ANY_OBJECT = `
  services services/status services/proxy endpoints endpointslices.discovery.k8s.io events events.events.k8s.io namespaces
  limitranges resourcequotas replicationcontrollers podtemplates bindings componentstatuses
  tokenreviews.authentication.k8s.io subjectaccessreviews.authorization.k8s.io localsubjectaccessreviews.authorization.k8s.io
  certificatesigningrequests.certificates.k8s.io certificatesigningrequests.certificates.k8s.io/approval
  certificatesigningrequests.certificates.k8s.io/status certificatesigningrequests.certificates.k8s.io/selfnodeclient
  clustertrustbundles.certificates.k8s.io podcertificaterequests.certificates.k8s.io
  csidrivers.storage.k8s.io storageclasses.storage.k8s.io csistoragecapacities.storage.k8s.io volumeattributesclasses.storage.k8s.io
  runtimeclasses.node.k8s.io priorityclasses.scheduling.k8s.io deviceclasses.resource.k8s.io resourceclaimtemplates.resource.k8s.io
  deployments.apps daemonsets.apps jobs.batch poddisruptionbudgets.policy networkpolicies.networking.k8s.io
  roles.rbac.authorization.k8s.io clusterrolebindings.rbac.authorization.k8s.io customresourcedefinitions.apiextensions.k8s.io
  services.example.test users groups *`;

// resource: [the node's own object, somebody else's, subresources]
const TIED = {
  secrets: ["shop/mine", "shop/theirs", ["status"]],
  configmaps: ["shop/mine", "shop/theirs", ["status"]],
  persistentvolumeclaims: ["shop/mine", "shop/theirs", ["status"]],
  persistentvolumes: ["mine", "theirs", ["status"]],
  resourceclaims: ["shop/mine", "shop/theirs", ["status"]],
  volumeattachments: ["mine", "theirs", ["status"]],
  resourceslices: ["mine", "theirs", ["status"]],
  serviceaccounts: ["shop/mine", "shop/theirs", ["token"]],
  pods: [
    "shop/mine",
    "shop/theirs",
    ["status", "eviction", "binding", "log", "exec", "proxy", "ephemeralcontainers", "resize"],
  ],
  nodes: ["node-a", "node-b", ["status", "proxy", "metrics"]],
  leases: ["kube-node-lease/node-a", "kube-node-lease/node-b", ["status"]],
  csinodes: ["node-a", "node-b", ["status"]],
};

export default async function (t) {
  await add(t, namespace("shop"));
  for (const [name, node] of [
    ["mine", "node-a"],
    ["theirs", "node-b"],
  ]) {
    const spec = {
      serviceAccountName: name,
      resourceClaims: [{ name: "gpu", resourceClaimName: name }],
      ...volumes(secretVolume(name), { configMap: { name } }, claimVolume(name)),
    };
    await add(t, object("v1", "ServiceAccount", name, "shop"));
    await add(
      t,
      podOn(node, "shop", name, spec),
      persistentVolume(name, `shop/${name}`),
      attachment(name, node),
      slice(name, node),
    );
  }

  for (const what of ANY_OBJECT.trim().split(/\s+/))
    await t.see(`any of ${what}`, verbs(t, "node-a", what, "shop/anything"));
  for (const what of ["services", "endpoints", "events"])
    await t.see(`${what} in all namespaces`, verbs(t, "node-a", what));

  for (const [resource, [mine, theirs, subresources]] of Object.entries(TIED)) {
    for (const what of [resource, ...subresources.map((subresource) => `${resource}/${subresource}`)]) {
      await t.see(`${what}: its own`, verbs(t, "node-a", what, mine));
      await t.see(`${what}: another node's`, verbs(t, "node-a", what, theirs));
    }
    await t.see(`${resource}: no name`, verbs(t, "node-a", resource, mine.replace(/[^/]*$/, "")));
    await t.see(`${resource}: its own, in another API group`, verbs(t, "node-a", `${resource}.example.test`, mine));
    const [scope, target] = mine.includes("/")
      ? ["without its namespace", mine.split("/")[1]]
      : ["with a namespace", `shop/${mine}`];
    await t.see(`${resource}: its own, ${scope}`, verbs(t, "node-a", resource, target));
  }

  for (const verb of ["*", "GET", "impersonate", "proxy"])
    await t.see(`verb ${verb} on its secret`, ask(t, "node-a", verb, "secrets", "shop/mine"));
  await t.see("the API version does not matter", ask(t, "node-a", "get", "secrets", "shop/mine", { version: "v9" }));
  for (const path of ["/metrics", "/api", "/logs", "/openid/v1/jwks"]) {
    await t.see(`path ${path}`, review(t, { ...identity("node-a"), nonResourceAttributes: { verb: "get", path } }));
  }

  const nodeA = t.as("node-a");
  const event = object("v1", "Event", "started", "shop", {
    involvedObject: { kind: "Pod", namespace: "shop", name: "theirs" },
    reason: "Started",
  });
  await t.see("request: event about another node's pod", nodeA.post(t.collection(event), event));
  await t.see("request: read that event", nodeA.get(t.path(event)));
  await t.see("request: list services", nodeA.get("/api/v1/services"));
  await t.see("request: list namespaces", nodeA.get("/api/v1/namespaces"));
  await t.see("request: get the namespace of its pod", nodeA.get("/api/v1/namespaces/shop"));
}
