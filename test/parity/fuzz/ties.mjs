// Random pods, volumes, attachments and slices, and nodes' questions aimed at what those tie.
import { object, pod } from "../lib/objects.mjs";
import { ACCOUNTS, AUDIENCES, NAMES, NODES, nodeUser, RESOURCES, SPACES, VERBS } from "./words.mjs";

export const MIRROR = { "kubernetes.io/config.mirror": "x" };
export const DRIVER = "disk.test";
const STORAGE = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const CSI_SECRETS = ["nodePublish", "nodeStage", "nodeExpand", "controllerPublish", "controllerExpand"];

export const claim = (ns, name) =>
  object("v1", "PersistentVolumeClaim", name, ns, { spec: { ...STORAGE, volumeName: name } });

export const attachment = (name, nodeName) =>
  object("storage.k8s.io/v1", "VolumeAttachment", name, undefined, {
    spec: { attacher: DRIVER, nodeName, source: { persistentVolumeName: name } },
  });

export const slice = (name, nodeName) =>
  object("resource.k8s.io/v1", "ResourceSlice", name, undefined, {
    spec: {
      driver: DRIVER,
      pool: { name: "pool", resourceSliceCount: 1 },
      ...(nodeName ? { nodeName } : { allNodes: true }),
    },
  });

export const volume = (name, claimRef, source = { csi: { driver: DRIVER, volumeHandle: "h" } }) =>
  object("v1", "PersistentVolume", name, undefined, {
    spec: { capacity: { storage: "1Gi" }, accessModes: STORAGE.accessModes, claimRef, ...source },
  });

const sourcesWithSecret = (secretRef) => [
  { cephfs: { monitors: ["m"], secretRef } },
  { flexVolume: { driver: "a/b", secretRef } },
  { iscsi: { targetPortal: "p", iqn: "iqn.2001-04.test.example:a", lun: 0, secretRef } },
  { rbd: { monitors: ["m"], image: "i", secretRef } },
  { scaleIO: { gateway: "g", system: "s", volumeName: "v", secretRef } },
];
const sourcesWithPlacedSecret = (secretRef) => [
  { cinder: { volumeID: "v", secretRef } },
  { storageos: { volumeName: "v", secretRef } },
];

export function randomPodVolume({ one, maybe }) {
  const ref = { name: one(NAMES) };
  const token = { serviceAccountToken: { path: "t", audience: maybe(0.8, one(AUDIENCES)) } };
  return one([
    one([...sourcesWithSecret(ref), ...sourcesWithPlacedSecret(ref)]),
    one([{ azureFile: { secretName: ref.name, shareName: "s" } }, { emptyDir: {} }]),
    { secret: { secretName: ref.name } },
    { configMap: ref },
    { projected: { sources: [one([{ secret: ref }, { configMap: ref }, token, token])] } },
    { csi: { driver: one([DRIVER, DRIVER, "absent.test"]), nodePublishSecretRef: maybe(0.7, ref) } },
    { ephemeral: { volumeClaimTemplate: { spec: STORAGE } } },
    ...Array(5).fill({ persistentVolumeClaim: { claimName: ref.name } }),
  ]);
}

function randomContainer({ one, maybe }, name) {
  const from = { [one(["secretRef", "configMapRef"])]: { name: one(NAMES) } };
  const valueFrom = { [one(["secretKeyRef", "configMapKeyRef"])]: { name: one(NAMES), key: "k" } };
  return { name, image: "app", envFrom: maybe(0.2, [from]), env: maybe(0.2, [{ name: "E", valueFrom }]) };
}

function randomPod(dice, ns, name) {
  const { next, one, some, maybe } = dice;
  if (next() < 0.1) {
    const volumes = [{ name: "v", ...one([{ configMap: { name } }, { persistentVolumeClaim: { claimName: name } }]) }];
    return pod(ns, name, { nodeName: one(NODES), volumes }, { annotations: MIRROR });
  }
  return pod(ns, name, {
    nodeName: maybe(0.85, one(NODES)),
    serviceAccountName: one(ACCOUNTS),
    automountServiceAccountToken: maybe(0.4, false),
    imagePullSecrets: maybe(0.15, [{ name: one(NAMES) }]),
    containers: [randomContainer(dice, "app")],
    initContainers: maybe(0.3, [randomContainer(dice, "init")]),
    resourceClaims: maybe(0.6, [
      { name: "gpu", [one(["resourceClaimName", "resourceClaimTemplateName"])]: one(NAMES) },
    ]),
    volumes: some(["u", "v", "w"], 3).map((each) => ({ name: each, ...randomPodVolume(dice) })),
  });
}

/** The writes that change what a stored pod ties. */
function podUpdate(dice, { metadata: { name, namespace }, spec }, { slices, ephemeralContainers }) {
  const { one } = dice;
  if (!spec.nodeName) {
    const body = object("v1", "Binding", name, namespace, { target: { kind: "Node", name: one(NODES) } });
    return { method: "POST", subresource: "/binding", body, spec: { nodeName: body.target.name } };
  }
  const patch = (subresource, body) => ({ method: "PATCH", subresource, body });
  // A server without ResourceSlices drops a pod's claims too.
  if (slices && spec.resourceClaims?.[0].resourceClaimTemplateName)
    return patch("/status", { status: { resourceClaimStatuses: [{ name: "gpu", resourceClaimName: one(NAMES) }] } });
  if (!ephemeralContainers || spec.ephemeralContainers || !spec.serviceAccountName)
    return patch("/status", { status: { phase: "Failed" } });
  const added = {
    ephemeralContainers: [{ ...randomContainer(dice, "debug"), envFrom: [{ secretRef: { name: one(NAMES) } }] }],
  };
  return { ...patch("/ephemeralcontainers", { spec: added }), spec: added };
}

function randomVolume({ one, some, maybe }, name) {
  const placed = () => ({ namespace: one(SPACES), name: one(NAMES) });
  const loose = { namespace: maybe(0.5, one(SPACES)), name: one(NAMES) };
  const refs = Object.fromEntries(some(CSI_SECRETS, 3).map((use) => [`${use}SecretRef`, placed()]));
  const azureFile = { secretName: loose.name, secretNamespace: loose.namespace, shareName: "s" };
  const inTree = one([...sourcesWithSecret(loose), ...sourcesWithPlacedSecret(placed()), { azureFile }]);
  const claimRef = { namespace: one(SPACES), name: maybe(0.15, `${one(NAMES)}-v`) ?? one(NAMES) };
  return volume(
    name,
    maybe(0.9, claimRef),
    maybe(0.5, inTree) ?? { csi: { driver: DRIVER, volumeHandle: "h", ...refs } },
  );
}

export function tieSlots(dice, { slices = true, ephemeralContainers = true } = {}) {
  const { one, maybe } = dice;
  const rebind = ({ spec }) => ({ spec: { claimRef: spec.claimRef ?? null } });
  return NAMES.flatMap((name) => [
    ...SPACES.map((ns) => ({
      make: () => randomPod(dice, ns, name),
      update: (stored) => podUpdate(dice, stored, { slices, ephemeralContainers }),
    })),
    { make: () => randomVolume(dice, name), change: rebind },
    { make: () => attachment(name, one(NODES)) },
    ...(slices ? [{ make: () => slice(name, maybe(0.8, one(NODES))) }] : []),
  ]);
}

const READ = ["get", "list", "watch"];
const CHANGE = ["update", "patch"];
/** Resource, subresource and the verbs that a node is likely to have. */
const LIKELY = [
  ...["secrets", "secrets", "secrets", "secrets", "configmaps", "configmaps", "pods"].map((each) => [each, "", READ]),
  ...[
    "persistentvolumeclaims",
    "persistentvolumes",
    "persistentvolumes",
    "serviceaccounts",
    "resourceclaims",
    "volumeattachments",
  ].map((each) => [each, "", ["get"]]),
  ...["resourceslices", "leases", "csinodes", "nodes", "pods"].map((each) => [each, "", VERBS]),
  ...["persistentvolumeclaims", "pods", "nodes"].map((each) => [each, "status", CHANGE]),
  ["serviceaccounts", "token", ["create"]],
  ["pods", "eviction", ["create"]],
];

export function randomFieldSelector({ one, some, maybe }, node) {
  const key = maybe(0.8, "spec.nodeName") ?? one(["metadata.name", "spec.nodename", "nodeName"]);
  const term = `${key}${one(["=", "=", "==", "!=", " = ", "=\\"])}${node}`;
  const rawSelector = one([term, term, `a=b,${term}`, `${term},spec.nodeName=${one(NODES)}`, `${term},`, `${term},x`]);
  const operator = one(["In", "In", "In", "NotIn", "in"]);
  const requirement = { key, operator, values: maybe(0.7, [node]) ?? some(NODES, 2) };
  const beside =
    maybe(0.3, [
      one([
        { key: "a", operator: "Exists" },
        { key, operator: "NotIn", values: [node] },
      ]),
    ]) ?? [];
  return one([{ rawSelector }, { requirements: [...beside, requirement] }]);
}

/** A Secret that a volume names, asked for by a node whose pod uses the volume's claim. Chance would rarely find one. */
function volumeSecretReview({ one }, objects) {
  const uses = ({ metadata, spec }, { namespace, name }) =>
    metadata.namespace === namespace && spec.volumes.some((each) => each.persistentVolumeClaim?.claimName === name);
  const pods = objects.filter(({ kind, spec }) => kind === "Pod" && spec.nodeName);
  const volumes = objects.filter(({ spec }) => spec?.claimRef);
  const pair = one(
    volumes.flatMap(({ spec }) => pods.filter((each) => uses(each, spec.claimRef)).map((each) => [each, spec])),
  );
  if (!pair) return undefined;
  const [user, { claimRef: _claimRef, ...source }] = pair;
  const name = one(namesIn(source));
  const resourceAttributes = { verb: one(READ), resource: "secrets", namespace: one(SPACES), name };
  return { ...nodeUser(user.spec.nodeName), resourceAttributes };
}

const namesIn = (value) => JSON.stringify(value).match(/(?<=")[a-f](?=")/g);

export function nodeReview(dice, objects) {
  return (dice.next() < 0.2 && volumeSecretReview(dice, objects)) || podReview(dice, objects);
}

function podReview(dice, objects) {
  const { one, maybe } = dice;
  const from = one(objects.filter(({ kind, spec }) => kind === "Pod" && spec.nodeName)) ?? randomPod(dice, "red", "a");
  const node = from.spec.nodeName ?? one(NODES);
  const [resource, subresource, verbs] = maybe(0.1, [one(RESOURCES).resource, "", VERBS]) ?? one(LIKELY);
  const { group } = one(RESOURCES.filter((each) => each.resource === resource));
  const rare = one([`${from.metadata.name}-v`, "kube-root-ca.crt", "default", ""]);
  const name = /nodes$|leases/.test(resource) ? node : (maybe(0.12, rare) ?? one(namesIn(from)));
  const clusterWide = /nodes$|volumes$|attachments|slices/.test(resource);
  const namespace = clusterWide ? "" : resource === "leases" ? "kube-node-lease" : from.metadata.namespace;
  const fieldSelector = maybe(/pods|slices|nodes/.test(resource) ? 0.6 : 0.05, randomFieldSelector(dice, node));
  const what = { verb: one(verbs), group, resource, subresource, namespace, name, fieldSelector };
  return { ...nodeUser(node), resourceAttributes: what };
}
