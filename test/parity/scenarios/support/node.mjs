// Builders and questions that the node-* scenarios share.
import { execFileSync } from "node:child_process";
import { accessReview, binding, object, pod, role, SAR, verdict } from "../../lib/objects.mjs";
import { tool } from "../../lib/tools.mjs";

export const NODES = ["node-a", "node-b", "node-c"];
export const VERBS = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
export const MIRROR = "kubernetes.io/config.mirror";
export const ALL_NODES = { kind: "Group", name: "system:nodes" };
export const nodeSubject = (name) => ({ kind: "User", name: `system:node:${name}` });
export const identity = (name) => ({ user: `system:node:${name}`, groups: ["system:nodes"] });

const GROUPS = {
  leases: "coordination.k8s.io",
  csinodes: "storage.k8s.io",
  volumeattachments: "storage.k8s.io",
  resourceclaims: "resource.k8s.io",
  resourceslices: "resource.k8s.io",
};

/** `what` is `resource[.group][/subresource]`; `target` is `name`, `namespace/name` or `namespace/`. */
export function attributes(verb, what, target = "") {
  const [qualified, subresource] = what.split("/");
  const [resource, ...group] = qualified.split(".");
  const [name, namespace] = target.split("/").reverse();
  return { verb, group: group.join(".") || GROUPS[resource], resource, subresource, namespace, name };
}

export const review = async (t, spec) => verdict(await t.must(t.admin.post(SAR, accessReview(spec))));

/** The verdict for one node. */
export const ask = (t, node, verb, what, target, more) =>
  review(t, { ...identity(node), resourceAttributes: { ...attributes(verb, what, target), ...more } });

async function keep(list, question) {
  const verdicts = await Promise.all(list.map(question));
  return list.filter((_, index) => verdicts[index] === "allowed");
}

/** Which of NODES may get the object: those left out are the near misses. */
export const readers = (t, what, target, verb = "get") => keep(NODES, (node) => ask(t, node, verb, what, target));

/** Which of VERBS the node may use. */
export const verbs = (t, node, what, target) => keep(VERBS, (verb) => ask(t, node, verb, what, target));

/** Upstream's graph follows writes a little later. */
export const catchUp = (t) => t.settle(350);

export async function add(t, ...objects) {
  const stored = await t.create(...objects);
  await catchUp(t);
  return stored;
}

export async function change(t, path, patch) {
  const stored = await t.must(t.admin.patch(path, patch));
  await catchUp(t);
  return stored;
}

/** Deletes at once, whatever finalizers or grace period the objects have. */
export async function remove(t, ...objects) {
  for (const path of objects.flat().map(t.path)) {
    const { metadata } = await t.must(t.admin.get(path));
    if (metadata.finalizers?.length) await t.must(t.admin.patch(path, { metadata: { finalizers: null } }));
    await t.must(t.admin.delete(`${path}?gracePeriodSeconds=0`));
  }
  await catchUp(t);
}

/** Binds one rule, in a namespace or everywhere, and returns the binding. */
export function grant(t, name, subject, rule, ns = null) {
  const granted = role(ns, name, [{ apiGroups: [""], ...rule }]);
  return add(t, granted, binding(ns, name, granted, [subject]));
}

/** Reads the object as the administrator, lets `edit` change it, and sends it back as `client`. */
export async function rewrite(t, client, path, edit, subresource = "") {
  const stored = await t.must(t.admin.get(path));
  edit(stored);
  return client.put(path + subresource, stored);
}

export const container = (name, rest) => ({ name, image: "app", ...rest });
export const volumes = (...sources) => ({
  volumes: sources.map((source, index) => ({ name: `v${index}`, ...source })),
});
export const secretVolume = (secretName) => ({ secret: { secretName } });
export const claimVolume = (claimName) => ({ persistentVolumeClaim: { claimName } });
export const tokenVolume = (audience) => ({
  projected: { sources: [{ serviceAccountToken: { path: "token", audience } }] },
});
export const podOn = (nodeName, ns, name, spec, metadata) => pod(ns, name, { nodeName, ...spec }, metadata);

const CLAIM = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
export const ephemeralVolume = () => ({ ephemeral: { volumeClaimTemplate: { spec: CLAIM } } });
export const claim = (ns, name, spec) =>
  object("v1", "PersistentVolumeClaim", name, ns, { spec: { ...CLAIM, ...spec } });
export const csi = (rest) => ({ csi: { driver: "disk.test", volumeHandle: "handle", ...rest } });

/** `boundTo` is `namespace/name` of a claim, or null. */
export function persistentVolume(name, boundTo, source = csi()) {
  const [namespace, claimName] = boundTo?.split("/") ?? [];
  const claimRef = boundTo ? { namespace, name: claimName } : undefined;
  return object("v1", "PersistentVolume", name, undefined, {
    spec: { accessModes: CLAIM.accessModes, capacity: { storage: "1Gi" }, claimRef, ...source },
  });
}

export const attachment = (name, nodeName, persistentVolumeName = "disk") =>
  object("storage.k8s.io/v1", "VolumeAttachment", name, undefined, {
    spec: { attacher: "disk.test", nodeName, source: { persistentVolumeName } },
  });
export const csiDriver = (name, ...audiences) =>
  object("storage.k8s.io/v1", "CSIDriver", name, undefined, {
    spec: { tokenRequests: audiences.map((audience) => ({ audience })) },
  });
export const csiNode = (name) => object("storage.k8s.io/v1", "CSINode", name, undefined, { spec: { drivers: [] } });
export const lease = (ns, name) =>
  object("coordination.k8s.io/v1", "Lease", name, ns, { spec: { holderIdentity: name } });
export const eviction = (namespace, name) =>
  object("policy/v1", "Eviction", name, namespace, { deleteOptions: { gracePeriodSeconds: 0 } });
export const podBinding = (ns, name, node) =>
  object("v1", "Binding", name, ns, { target: { kind: "Node", name: node } });
export const podReference = ({ metadata: { name, uid } }) => ({ apiVersion: "v1", kind: "Pod", name, uid });
export const controlledBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  apiVersion,
  kind,
  name,
  uid,
  controller: true,
});

/** A slice of one node, or of all nodes where nodeName is null. */
export const slice = (name, nodeName) =>
  object("resource.k8s.io/v1", "ResourceSlice", name, undefined, {
    spec: {
      driver: "gpu.test",
      pool: { name, generation: 1, resourceSliceCount: 1 },
      ...(nodeName ? { nodeName } : { allNodes: true }),
    },
  });

export function signingRequest(t, name, signerName, subject) {
  const args = ["req", "-new", "-key", t.space.serving.keyFile, "-subj", subject];
  const request = execFileSync(tool("openssl"), args, { stdio: "pipe" }).toString("base64");
  const usages = ["digital signature", signerName.endsWith("serving") ? "server auth" : "client auth"];
  return object("certificates.k8s.io/v1", "CertificateSigningRequest", name, undefined, {
    spec: { signerName, request, usages },
  });
}

export const names = (list) => list.items.map((item) => item.metadata.name);
