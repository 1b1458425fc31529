// The indexed node authorizer against a model that walks from every pod for every question.
import fc from "fast-check";
import { expect, it } from "vitest";
import { NodeAuthorizer } from "../../src/authz/node/node-authorizer.ts";
import { NodeGraph } from "../../src/authz/node/node-graph.ts";
import { NODES } from "../../src/model/types/core.ts";
import { MIRROR_ANNOTATION, PODS } from "../../src/model/types/pod.ts";
import { PERSISTENT_VOLUMES, RESOURCE_SLICES, VOLUME_ATTACHMENTS } from "../../src/model/types/storage.ts";
import { MemoryCluster } from "../../src/store/memory-cluster.ts";
import { actionOf, applyWrite, few, maybe, nodeUser, oneOf, writeOf } from "./support.ts";

const link = (kind, { namespace = "", name }) => `${kind} ${namespace}/${name}`;
const under = (head, chains) => [[head], ...chains.map((chain) => [head, ...chain])];

function chainsFromClaim(cluster, claim) {
  const volumes = cluster
    .list(PERSISTENT_VOLUMES)
    .filter(({ spec }) => spec.claimRef && link("", spec.claimRef) === link("", claim));
  const chains = volumes.flatMap(({ metadata, spec }) => {
    const secrets = [spec.csi.nodeStageSecretRef, spec.csi.nodePublishSecretRef].filter(Boolean);
    return under(
      link("PersistentVolume", metadata),
      secrets.map((secret) => [link("Secret", secret)]),
    );
  });
  return under(link("PersistentVolumeClaim", claim), chains);
}

function chainsFromPod(cluster, { metadata, spec }) {
  const { namespace } = metadata;
  const chains = spec.volumes.flatMap(({ secret, configMap, persistentVolumeClaim }) => {
    if (secret) return [[link("Secret", { namespace, name: secret.secretName })]];
    if (configMap) return [[link("ConfigMap", { namespace, name: configMap.name })]];
    return chainsFromClaim(cluster, { namespace, name: persistentVolumeClaim.claimName });
  });
  return under(link("Pod", metadata), metadata.annotations ? [] : chains);
}

/** Every true chain that starts at the node. */
function modelChains(cluster, node) {
  const assigned = (resource) => cluster.list(resource).filter(({ spec }) => spec.nodeName === node);
  const source = cluster.get(NODES, "", node)?.spec.configSource.configMap;
  return [
    ...assigned(PODS).flatMap((pod) => chainsFromPod(cluster, pod)),
    ...assigned(VOLUME_ATTACHMENTS).map(({ metadata }) => [link("VolumeAttachment", metadata)]),
    ...assigned(RESOURCE_SLICES).map(({ metadata }) => [link("ResourceSlice", metadata)]),
    ...(source ? [[link("ConfigMap", source)]] : []),
  ];
}

const NODE_NAMES = ["x", "y"];
const nodeName = oneOf(...NODE_NAMES, ...NODE_NAMES, undefined);
const name = oneOf("a", "b");
const reference = maybe(fc.record({ namespace: oneOf("n", "n", "m"), name }));
const volume = fc.oneof(
  name.map((secretName) => ({ secret: { secretName } })),
  name.map((name) => ({ configMap: { name } })),
  { arbitrary: name.map((claimName) => ({ persistentVolumeClaim: { claimName } })), weight: 3 },
);
const withSpec = (fields, metadata = {}) => fc.record({ metadata: fc.record(metadata), spec: fc.record(fields) });
const annotations = oneOf(undefined, undefined, undefined, { [MIRROR_ANNOTATION]: "" });
const csi = fc.record({
  nodeStageSecretRef: reference,
  nodePublishSecretRef: reference,
  controllerPublishSecretRef: reference,
});
const write = fc.oneof(
  {
    arbitrary: writeOf(
      PODS,
      ["n/a", "n/b", "n/c", "m/a"],
      withSpec({ nodeName, volumes: few(volume, 3) }, { annotations }),
    ),
    weight: 5,
  },
  { arbitrary: writeOf(PERSISTENT_VOLUMES, ["a", "b", "c"], withSpec({ claimRef: reference, csi })), weight: 4 },
  writeOf(NODES, NODE_NAMES, withSpec({ configSource: fc.record({ configMap: reference }) })),
  writeOf(VOLUME_ATTACHMENTS, ["a", "b"], withSpec({ nodeName })),
  writeOf(RESOURCE_SLICES, ["a", "b"], withSpec({ nodeName })),
);

const QUESTIONS = Object.entries({
  Pod: PODS,
  Secret: "secrets",
  ConfigMap: "configmaps",
  PersistentVolumeClaim: "persistentvolumeclaims",
  PersistentVolume: PERSISTENT_VOLUMES,
  VolumeAttachment: VOLUME_ATTACHMENTS,
  ResourceSlice: RESOURCE_SLICES,
}).flatMap(([kind, resource]) =>
  ["a", "b", "n/a", "n/b", "m/a"].map((target) => [kind, actionOf(`get ${resource} ${target}`)]),
);

function compare(cluster, authorizer, node) {
  const chains = modelChains(cluster, node);
  return QUESTIONS.map(([kind, action]) => {
    const proofs = chains.filter((chain) => chain.at(-1) === link(kind, action));
    const { decision, because } = authorizer.authorize({ user: nodeUser(node), action });
    expect(decision).toBe(proofs.length > 0 ? "allow" : "no-opinion");
    if (because) expect(proofs).toContainEqual(because.chain.map((object) => link(object.kind, object)));
    return because?.chain;
  });
}

it("agrees with the model after every write, with true evidence, and keeps nothing at the end", () => {
  let volumeSecretAllows = 0;
  const property = fc.property(fc.array(write, { minLength: 20, maxLength: 40 }), (writes) => {
    const cluster = new MemoryCluster();
    const ties = new NodeGraph(cluster, { configSources: true });
    for (const one of writes) {
      applyWrite(cluster, one);
      const chains = NODE_NAMES.flatMap((node) => compare(cluster, new NodeAuthorizer(ties), node));
      volumeSecretAllows += chains.filter((chain) => chain?.length === 4).length;
    }
    for (const one of writes) applyWrite(cluster, { ...one, body: null });
    expect(ties.size).toBe(0);
  });
  fc.assert(property, { seed: 4, numRuns: 80 });
  expect(volumeSecretAllows).toBeGreaterThan(100);
});
