// Builders for the scenarios of the plug-ins that default, limit and count what a namespace holds.
import { object, pod } from "../../lib/objects.mjs";

export const quota = (ns, name, hard, rest) => object("v1", "ResourceQuota", name, ns, { spec: { hard, ...rest } });
export const limitRange = (ns, name, ...limits) => object("v1", "LimitRange", name, ns, { spec: { limits } });
export const priorityClass = (name, value, rest) =>
  object("scheduling.k8s.io/v1", "PriorityClass", name, undefined, { value, ...rest });
export const storageClass = (name, rest) =>
  object("storage.k8s.io/v1", "StorageClass", name, undefined, { provisioner: "example.test/disk", ...rest });
export const claim = (ns, name, storage = "1Gi", spec = {}, metadata = {}) =>
  object("v1", "PersistentVolumeClaim", name, ns, {
    metadata,
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } }, ...spec },
  });
export const container = (name, requests, limits, rest) => ({
  name,
  image: "app",
  resources: { requests, limits },
  ...rest,
});
export const sizedPod = (ns, name, requests, limits, spec) =>
  pod(ns, name, { containers: [container("app", requests, limits)], ...spec });

export const post = (t, sent, client = t.admin) => client.post(t.collection(sent), sent);
export const tryOut = (t, sent, client = t.admin) => client.post(`${t.collection(sent)}?dryRun=All`, sent);
export const merge = (client, path, patch) => client.patch(path, patch, "merge");
/** The reply, with its message in place of a refusal's reason, for the messages that clients match on. */
export const message = async (pending) => (await pending).body.message;
